"""Things that were left out, counted by reason."""

from collections import Counter, defaultdict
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


def count_drops(drops: Iterable[Drop], counted: Iterable[DropCount] = ()) -> tuple[DropCount, ...]:
    """Together with those that were counted before."""
    counts, examples = Counter[str](), defaultdict[str, set[str]](set)
    for reason, example in drops:
        counts[reason] += 1
        examples[reason].add(example)
    for one in counted:
        counts[one.reason] += one.count
        examples[one.reason].update(one.examples)
    return tuple(
        DropCount(
            reason=reason, count=count, examples=tuple(sorted(examples[reason])[:_EXAMPLES_KEPT])
        )
        for reason, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    )
