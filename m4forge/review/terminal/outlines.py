"""The boxes to draw on a card's images, each once."""

from collections import defaultdict
from typing import NamedTuple

from m4forge.review.cards import Card
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import LETTERS

# All light, so that a black letter reads on each.
_COLOURS = ("#ffd700", "#00e5ff", "#ff7ae0", "#7dff4f", "#ff9540", "#b3a1ff")
_SHARED = "#ffffff"


class Outline(NamedTuple):
    box: Box
    label: str
    """Blank on a box that all options share."""
    colour: str


def colour_of(letter: str) -> str:
    return _COLOURS[LETTERS.index(letter) % len(_COLOURS)]


def outlines_on(card: Card, image: int, only: str | None = None) -> tuple[Outline, ...]:
    """Of all options, or of the one with the letter `only`."""
    boxed = {mark.letter for mark in card.marks}
    owners: dict[Box, set[str]] = defaultdict(set)
    for mark in card.marks:
        if mark.image == image:
            owners[mark.box].add(mark.letter)
    outlines = []
    for box, letters in owners.items():
        if only and only not in letters:
            continue
        if len(letters) == 1:
            outlines.append(Outline(box, min(letters), colour_of(min(letters))))
        else:
            outlines.append(
                Outline(box, "" if letters == boxed else ",".join(sorted(letters)), _SHARED)
            )
    return tuple(outlines)
