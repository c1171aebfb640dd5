"""Draws images side by side with the boxes of a question's options, for people to look at."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont, ImageOps

from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import LETTERS

# All light, so that a black letter reads on each.
_COLOURS = ("#ffd700", "#00e5ff", "#ff7ae0", "#7dff4f", "#ff9540", "#b3a1ff")
_SHARED = "#ffffff"
_GAP = 8
_MOST_IN_A_LINE = 6

Mark = tuple[str, int, Box]
"""An option's letter, the index of an image, and a box in it."""


class Outline(NamedTuple):
    box: Box
    label: str
    """Blank on a box that all options share."""
    colour: str


def colour_of(letter: str) -> str:
    return _COLOURS[LETTERS.index(letter) % len(_COLOURS)]


def outlines_on(marks: Sequence[Mark], image: int, only: str | None = None) -> tuple[Outline, ...]:
    """Each box once: of all options, or of the one with the letter `only`."""
    boxed = {letter for letter, _, _ in marks}
    owners: dict[Box, set[str]] = defaultdict(set)
    for letter, index, box in marks:
        if index == image:
            owners[box].add(letter)
    return tuple(
        Outline(box, min(letters), colour_of(min(letters)))
        if len(letters) == 1
        else Outline(box, "" if letters == boxed else ",".join(sorted(letters)), _SHARED)
        for box, letters in owners.items()
        if only is None or only in letters
    )


def draw_sheet(
    images: Sequence[Image.Image], marks: Sequence[Mark], width: int | None = None
) -> Image.Image:
    """At their full size, or fitted to a width. It shows nothing of the key."""
    lines = math.ceil(len(images) / _MOST_IN_A_LINE)
    columns = math.ceil(len(images) / lines)
    side = width and min((width + _GAP) // columns - _GAP, width * 3 // 5)
    tiles = [_tile(image, at, outlines_on(marks, at), side) for at, image in enumerate(images)]
    across, down = (max(tile.size[axis] for tile in tiles) + _GAP for axis in (0, 1))
    sheet = Image.new("RGB", (columns * across - _GAP, lines * down - _GAP), "white")
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % columns * across, index // columns * down))
    return sheet


def _tile(
    image: Image.Image, index: int, outlines: Iterable[Outline], side: int | None
) -> Image.Image:
    tile = image.convert("RGB")
    tile = ImageOps.contain(tile, (side, side), Image.Resampling.LANCZOS) if side else tile
    pen, font = ImageDraw.Draw(tile), ImageFont.load_default(15)
    pen.text((4, 2), str(index + 1), "black", font, stroke_width=2, stroke_fill="white")
    for own, label, colour in outlines:
        # The line runs outside the box, and has a dark rim for light ground.
        box = own.rescaled(Size(*image.size), Size(*tile.size)).grown(2)
        pen.rectangle((box.x1 - 1, box.y1 - 1, box.x2, box.y2), outline="black")
        pen.rectangle((box.x1, box.y1, box.x2 - 1, box.y2 - 1), outline=colour, width=2)
        if label:
            corner = max(0, box.x1), max(18, box.y1)
            pen.rectangle(pen.textbbox(corner, f" {label} ", font, "ld"), fill=colour)
            pen.text(corner, f" {label} ", "black", font, "ld")
    return tile
