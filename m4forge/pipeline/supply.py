"""One task entry's items: its records, with their options settled and their twins beside them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from m4forge.pipeline.filling import Filler
from m4forge.pipeline.model_options import ModelOptions
from m4forge.review.authoring import AUTHORED
from m4forge.review.edits import Edits
from m4forge.rules.options import assign_letters
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Task
from m4forge.rules.twins.families import forms_of, make_items
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Item, Record
from m4forge.schemas.report import TaskReport

_REJECTED = "rejected in review"


@dataclass(frozen=True)
class Supplied:
    items: list[Item]
    """Lettered, in the order of their rows."""
    rejected: list[Item]
    """Made again, but rejected in review before; others were drawn in their place."""
    report: TaskReport


class Supply:
    def __init__(
        self,
        task: Task,
        rng: KeyedRng,
        filler: Filler,
        options: ModelOptions,
        rejected: Collection[str],
        edits: Edits,
    ) -> None:
        """`rejected` names items by the ids that the build gives them, before any edit."""
        self._edits = edits
        self._task, self._rng, self._filler, self._options = task, rng, filler, options
        self._rejected_ids = rejected
        self._rejected: list[Item] = []
        self._drawn_as: dict[str, str] = {}
        """From the id of a finished record or item to that of the filler's record."""

    def fill(self) -> Supplied:
        records, drops = self._finished_records()
        families = make_items(records, self._task, self._rng, self._rejected_ids)
        self._drawn_as |= {item.id: self._drawn_as[record.id] for item, record in families.made}
        items = assign_letters(self._edits.apply(made.item for made in families.made), self._rng)
        self._drawn_as |= {item.id: self._drawn_as[item.root] for item in items}
        drops += [*families.dropped, *(Drop(_REJECTED, twin.id) for twin in families.rejected)]
        by_model = self._options.report([self._drawn_as[record.id] for record in records])
        report = self._filler.report(len(items), drops).counting(items, model_options=by_model)
        return Supplied(
            items, assign_letters(self._rejected + families.rejected, self._rng), report
        )

    def replace(self, reasons: Mapping[str, str]) -> Supplied:
        """Drops the items with these ids, each for its reason, and draws others."""
        self._filler.discard({self._drawn_as[id]: Drop(why, id) for id, why in reasons.items()})
        return self.fill()

    def _finished_records(self) -> tuple[list[Record], list[Drop]]:
        """Draws until none is lost to the model or to review; and what the budget left out."""
        while True:
            drawn = self._filler.fill()
            finished, failed, unpaid = self._options.settle(drawn)
            self._drawn_as |= {record.id: id for id, record in finished.items()}
            for id, record in finished.items() if self._rejected_ids else ():
                # A record that was rejected in one form must not come back in another.
                for item in forms_of(record, self._task, self._rng):
                    if item.id in self._rejected_ids:
                        failed[id] = Drop(_REJECTED, item.id)
                        self._rejected.append(item)
            self._filler.discard(failed)
            if unpaid or not failed:
                return [record for id, record in finished.items() if id not in failed], unpaid


def written_report(name: str, items: Sequence[Item]) -> TaskReport:
    """Of a task that people wrote, and that the recipe therefore has no entry for."""
    sources = ", ".join(sorted({item.source for item in items}))
    return TaskReport(
        name=name,
        task=AUTHORED,
        source=sources,
        questions_by="person",
        requested=len(items),
        built=len(items),
        dropped=(),
    )
