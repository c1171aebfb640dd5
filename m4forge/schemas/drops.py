"""Things that were left out, counted by reason."""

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
