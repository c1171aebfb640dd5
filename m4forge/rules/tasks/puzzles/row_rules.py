"""The rules that one attribute can follow along the three rows of a matrix puzzle.

Values are numbered from 1, and a matrix is its nine values, row by row.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations, product
from typing import Literal, get_args

Rule = Literal["constant", "progression", "distribute_three", "arithmetic"]
RULES: tuple[Rule, ...] = get_args(Rule)
Values = tuple[int, ...]


@cache
def matrices(rule: Rule, levels: int, last: int) -> list[Values]:
    """Those that follow the rule and end in `last`, where no other rule would end otherwise."""
    return [
        values
        for values in _following(rule, levels)
        if values[-1] == last and _endings(values[:-1]) == {last}
    ]


def _following(rule: Rule, levels: int) -> Iterator[Values]:
    values = range(1, levels + 1)
    rows = list(product(values, repeat=3))
    match rule:
        case "constant":
            yield from ((a, a, a, b, b, b, c, c, c) for a, b, c in permutations(values, 3))
        case "distribute_three":
            for a, b, c in permutations(values, 3):
                yield from ((a, b, c, b, c, a, c, a, b), (a, b, c, c, a, b, b, c, a))
        case "progression":
            for step in (-1, 1):
                fitting = [(a, b, c) for a, b, c in rows if b - a == c - b == step]
                yield from (sum(three, ()) for three in product(fitting, repeat=3))
        case "arithmetic":
            for sign in (-1, 1):
                fitting = [(a, b, c) for a, b, c in rows if a + sign * b == c]
                yield from (sum(three, ()) for three in permutations(fitting, 3))


def _endings(shown: Sequence[int]) -> set[int]:
    """What each rule that fits the eight values would put last. They are read generously."""
    top, middle, (left, beside) = shown[:3], shown[3:6], shown[6:]
    endings = set()
    if all(b - a == c - b for a, b, c in (top, middle)):
        endings.add(2 * beside - left)
    if set(top) == set(middle) and len(missing := set(top) - {left, beside}) == 1:
        endings |= missing
    for sign in (-1, 1):
        if all(a + sign * b == c for a, b, c in (top, middle)):
            endings.add(left + sign * beside)
    return endings
