"""Pairs of toy shelves, with a statement that neither picture can settle alone."""

from collections.abc import Callable, Sequence
from itertools import count, permutations

import numpy as np

from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Statement
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.toys import COLOURS, SHELVED, STATES, Cell, Toy, shelved, some_cells

_Test = Callable[[Sequence[Toy]], bool]


@LAYOUTS.register("claims")
def claims(seed: int, number: int, size: Size) -> Drawing:
    """A family pairs two first pictures with two second ones; a fact holds in one of each two."""
    family, member = divmod(number, 4)
    rng = generator(seed, "claims", family)
    cast = pick_distinct(rng, SHELVED, 3)
    fact, holds = _fact(rng, cast)
    of_one = bool(rng.random() < 0.5)
    text = (
        f"Exactly one of the two images shows {fact}."
        if of_one
        else f"Either both images show {fact}, or neither does."
    )
    truths = [bool(bit) for bit in divmod(member, 2)]
    (first, objects), (second, _) = (
        shelved(_toys(cast, holds, truth, seed, family, at), 3, size, seed, "claims", family, at)
        for at, truth in enumerate(truths)
    )
    statement = Statement(text=text, true=(truths[0] != truths[1]) == of_one)
    fields = {"objects": objects, "statements": (statement,), "group": f"claim-{family}"}
    return Drawing([first, second], fields)


def _toys(cast: Sequence[str], holds: _Test, truth: bool, *key: object) -> list[Toy]:
    rng = generator("claims", *key, truth)
    tries = (
        [Toy.any(rng, pick(rng, cast), cell) for cell in some_cells(rng, 3, pick(rng, (3, 4, 5)))]
        for _ in count()
    )
    return next(toys for toys in tries if holds(toys) == truth)


def _fact(rng: np.random.Generator, cast: Sequence[str]) -> tuple[str, _Test]:
    kind, other, _ = cast
    colour, (state, in_state) = pick(rng, COLOURS), pick(rng, list(STATES[kind].items()))
    row, (word, number) = pick(rng, (0, 1)), pick(rng, (("one", 1), ("two", 2)))

    def some(fits: Callable[[Toy], bool]) -> _Test:
        return lambda toys: any(toy.kind == kind and fits(toy) for toy in toys)

    def placed(fit: Callable[[Cell, Cell], bool]) -> _Test:
        return lambda toys: any(
            (a.kind, b.kind) == (kind, other) and fit(a.cell, b.cell)
            for a, b in permutations(toys, 2)
        )

    facts: dict[str, _Test] = {
        f"a {colour} {kind}": some(lambda toy: toy.colour == colour),
        f"a {kind} {in_state}": some(lambda toy: toy.state == state),
        f"a {kind} on the {('upper', 'lower')[row]} shelf": some(lambda toy: toy.cell[0] == row),
        f"a {kind} directly above a {other}": placed(lambda a, b: b == (a[0] + 1, a[1])),
        f"a {kind} on the same shelf as a {other}": placed(lambda a, b: a[0] == b[0]),
        f"precisely {word} {kind}{'s' * (number > 1)}": lambda toys: (
            sum(toy.kind == kind for toy in toys) == number
        ),
    }
    return pick(rng, list(facts.items()))
