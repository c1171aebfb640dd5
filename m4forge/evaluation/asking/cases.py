"""A benchmark's items, ours or anyone's, in the one form in which they are asked."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from m4forge.errors import InputError, suggest
from m4forge.evaluation.protocol import Filters
from m4forge.evaluation.run import Benchmark
from m4forge.rules.pools import grouped
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.reasoning import ReasoningPath
from m4forge.schemas.record import Item

BREAKDOWNS = ("relationship", "domain", "difficulty")


class Unaskable(Exception):
    """Leaves an item out, for a reason that is a fixed phrase."""


class Pictured(NamedTuple):
    item: Item
    files: Sequence[Path]
    """PNG or JPEG; none if they were not asked for."""


@dataclass(frozen=True)
class Case:
    task: str
    id: str
    open: Callable[[bool], Pictured]
    """With or without the images. Fastest in the benchmark's own order."""
    names: tuple[str, ...]
    group: str
    split: str | None
    answerable: bool = True
    twin: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    caption: str | None = None
    reasoning: Sequence[ReasoningPath] = ()


@dataclass(frozen=True)
class EvalSet:
    benchmark: Benchmark
    cases: Sequence[Case]
    dropped: Sequence[Drop] = ()
    notes: Sequence[str] = ()

    def chosen(self, filters: Filters) -> list[Case]:
        cases = self._having("task", filters.tasks, self.cases, lambda case: case.task)
        if filters.split:
            cases = self._having("split", [filters.split], cases, lambda case: case.split)
        else:
            cases = [c for c in cases if not (c.split or "").startswith("train")] or cases
        cases = self._having("domain", filters.domains, cases, lambda c: c.labels.get("domain"))
        kept = {
            (case.task, case.id)
            for own in grouped(cases, lambda case: case.task).values()
            for case in sorted(own, key=_lot)[: filters.limit]
        }
        return [case for case in cases if (case.task, case.id) in kept]

    def _having(
        self,
        what: str,
        wanted: Collection[str],
        cases: Iterable[Case],
        of: Callable[[Case], str | None],
    ) -> list[Case]:
        known = set(filter(None, map(of, cases)))
        for name in sorted(set(wanted) - known):
            raise InputError(
                f"No chosen item of {self.benchmark} has the {what} '{name}'. "
                f"{suggest(name, known)}"
            )
        return [case for case in cases if not wanted or of(case) in wanted]


def _lot(case: Case) -> tuple[str, bool]:
    return digest(min(case.id, case.twin or case.id)), not case.answerable
