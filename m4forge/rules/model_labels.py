"""Keeps track of what an item owes to models' labels."""

from collections.abc import Iterator, Sequence

from m4forge.rules.nouns import in_own_words
from m4forge.rules.task import Generator
from m4forge.schemas.record import MODEL_LABELLED, UNCONFIRMED, Record
from m4forge.schemas.sample import Annotation, Labels, Sample

_SERVE: dict[Labels, set[Annotation]] = {
    "objects": {Annotation.OBJECTS},
    "masks": {Annotation.OBJECTS, Annotation.TRACKS, Annotation.PARTS, Annotation.KEYPOINTS},
    "tracks": {Annotation.TRACKS},
    "change": {Annotation.CHANGE},
    "look_alikes": {Annotation.IDENTITY, Annotation.STATE},
}


def as_given_to(task: Generator, sample: Sample) -> Sample:
    """Without the models' labels that the task does not ask for, so no key rests on them unseen."""
    sample = in_own_words(task, sample)
    if not sample.labelled_by:
        return sample
    kept = {kind: by for kind, by in sample.labelled_by.items() if _SERVE[kind] & task.labels_used}
    withheld = sample.labelled_by.keys() - kept.keys() - {"masks"}
    blanks = {str(kind): Sample.model_fields[kind].default for kind in withheld}
    return sample.model_copy(update={**blanks, "labelled_by": kept})


def with_provenance(record: Record, task: Generator, samples: Sequence[Sample]) -> Record:
    """All of a draw's `samples` count, as one's labels may be another's wrong options."""
    labels = {kind: by for sample in samples for kind, by in sample.labelled_by.items()}
    is_proposed = any(one and one.proposed for s in samples for one in (s.change, s.question))
    if is_proposed or (labels.keys() & {"objects", "tracks"} and not task.key_is_its_edit):
        record = record.changed(flags=(*record.flags, UNCONFIRMED))
    if doubts := tuple(_doubts(record, task, samples)):
        record = record.changed(flags=(*record.flags, *doubts))
    if labels:
        told = "; ".join(f"{kind} by {by}" for kind, by in sorted(labels.items()))
        record = record.changed(metadata=record.metadata | {MODEL_LABELLED: told})
    return record


def _doubts(record: Record, task: Generator, samples: Sequence[Sample]) -> Iterator[str]:
    doubted = {sample.id: sample for sample in samples if sample.looks_like}
    for number, picture in enumerate(record.images, start=1):
        if sample := doubted.get(picture.sample):
            for kind in sorted(sample.looks_like.keys() & task.labels_used):
                yield (
                    f"the source gives image {number} the {kind} '{getattr(sample, kind)}', but to "
                    f"a model it looks like those of '{sample.looks_like[kind]}'"
                )
