"""Unanswerable twins that a source already has. Its samples say so in their metadata."""

from collections.abc import Mapping, Sequence

from m4forge.rules.distractors.offers import Offer
from m4forge.rules.options import is_catch_all, to_item
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Sample


def is_twin(sample: Sample) -> bool:
    answer = (sample.question and sample.question.answer) or ""
    return sample.metadata.get("answerable", "").casefold() == "false" and is_catch_all(answer)


def with_their_twins(offered: Sequence[list[Offer]]) -> list[list[Offer]]:
    """Each twin follows its original in one draw, so that a count takes them together."""
    by_sample = {together[0].row.sample.id: together for together in offered}
    for id, together in list(by_sample.items()):
        if (original := _original_of(together[0].row.sample)) in by_sample and original != id:
            by_sample[original] = by_sample[original] + by_sample.pop(id)
    return list(by_sample.values())


def linked(records: Mapping[str, Record], samples: Mapping[str, Sample]) -> list[Record]:
    """Both by sample id. Only an Item can say that it is a twin or has one, so those become one."""
    made = dict(records)
    for id in filter(lambda id: is_twin(samples[id]), records):
        original = records.get(name := _original_of(samples[id]))
        made[id] = to_item(records[id]).changed(
            answerable=False, counterpart_id=original and original.id
        )
        if original:
            made[name] = to_item(original).changed(counterpart_id=records[id].id)
    return list(made.values())


def _original_of(sample: Sample) -> str:
    return sample.metadata.get("counterpart_id", "") if is_twin(sample) else ""
