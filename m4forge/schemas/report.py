"""What a build made, and what it left out and why."""

from collections.abc import Iterable
from typing import NamedTuple

from m4forge.schemas.base import Model

_EXAMPLES_KEPT = 5


class Drop(NamedTuple):
    reason: str
    """A fixed phrase, so that drops can be counted by it."""
    example: str
    """Names what was dropped: the file, row or id."""


class DropCount(Model):
    reason: str
    count: int
    examples: tuple[str, ...]


def count_drops(drops: Iterable[Drop]) -> tuple[DropCount, ...]:
    by_reason: dict[str, list[str]] = {}
    for reason, example in drops:
        by_reason.setdefault(reason, []).append(example)
    return tuple(
        DropCount(
            reason=reason,
            count=len(examples),
            examples=tuple(sorted(set(examples))[:_EXAMPLES_KEPT]),
        )
        for reason, examples in sorted(by_reason.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    )


class SourceReport(Model):
    name: str
    kind: str
    revision: str | None = None
    samples: int
    dropped: tuple[DropCount, ...]


class TaskReport(Model):
    name: str
    task: str
    source: str
    requested: int
    built: int
    dropped: tuple[DropCount, ...]

    @property
    def shortfall(self) -> int:
        return self.requested - self.built


class BuildReport(Model):
    name: str
    sources: tuple[SourceReport, ...]
    tasks: tuple[TaskReport, ...]
    outputs: tuple[str, ...]
    """The folders or files that were written."""
