"""Identities: the traits that tell one object from another of its kind."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import permutations, product

import numpy as np

from m4forge.synthetic.chance import pick, pick_distinct
from m4forge.synthetic.colours import CREAM, HUES, TRIMS, Colour, darker


class Pattern(StrEnum):
    PLAIN = "plain"
    STRIPED = "striped"
    DOTTED = "dotted"
    CHEQUERED = "chequered"


@dataclass(frozen=True)
class Look:
    """Every kind shows all of these traits, in every state."""

    hue: str
    """Names the body's colour."""
    accent: Colour
    """Of at least one large part."""
    trim: Colour
    pattern: Pattern
    """On the body."""
    boxy: bool
    """Chooses between the kind's angular and its rounded build."""

    @property
    def body(self) -> Colour:
        return HUES[self.hue]


def look_alikes(rng: np.random.Generator) -> tuple[Look, Look]:
    """Two looks that differ in exactly two of accent, pattern and build.

    Both come from one distribution, so neither picture alone says which of the two it shows.
    """
    hue, trim = pick(rng, list(HUES)), pick(rng, TRIMS)
    contrasting = [other for other in HUES if _steps_apart(hue, other) >= 2]
    accents = pick(rng, [two for two in permutations(contrasting, 2) if _steps_apart(*two) >= 3])
    patterns = pick_distinct(rng, list(Pattern), 2)
    builds = pick_distinct(rng, (False, True), 2)
    shared = pick(rng, ("accent", "pattern", "build"))
    first, second = (
        Look(
            hue=hue,
            accent=HUES[accents[0 if shared == "accent" else own]],
            trim=trim,
            pattern=patterns[0 if shared == "pattern" else own],
            boxy=builds[0 if shared == "build" else own],
        )
        for own in (0, 1)
    )
    return first, second


def variants(rng: np.random.Generator) -> list[Look]:
    """Two builds in every mix of two body colours, two accents and two trims."""
    wheel = list(HUES)
    first = int(rng.integers(len(wheel)))
    hues, accents = ([wheel[(first + at) % len(wheel)] for at in two] for two in ((0, 4), (2, 6)))
    trims = darker(pick(rng, TRIMS), 0.5), CREAM
    return [
        Look(hue, HUES[accent], trim, Pattern.PLAIN, boxy)
        for hue, accent, trim, boxy in product(hues, accents, trims, (False, True))
    ]


def _steps_apart(hue: str, other: str) -> int:
    wheel = list(HUES)
    steps = abs(wheel.index(hue) - wheel.index(other))
    return min(steps, len(wheel) - steps)
