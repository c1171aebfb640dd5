"""Draws lettered boxes: into an item's images, and over them for people to look at."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import LETTERS

RED = "#ff1428"
# All light, so that a black letter reads on each.
_COLOURS = ("#ffd700", "#00e5ff", "#ff7ae0", "#7dff4f", "#ff9540", "#b3a1ff")
_SHARED = "#ffffff"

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


def draw_outlines(image: Image.Image, outlines: Sequence[Outline]) -> None:
    """Lines and letters lie outside the boxes, wherever the image has room for them."""
    pen, frame = ImageDraw.Draw(image), Box.whole(Size(*image.size))
    line, height = max(2, max(image.size) // 350), max(17, max(image.size) // 30)
    taken = [one.box.grown(line + 1).intersection(frame) for one in outlines]
    for (x1, y1, x2, y2), (_, _, colour) in zip(taken, outlines, strict=True):
        # The rim shows it on ground of its own colour.
        rim = "white" if colour == RED else "black"
        pen.rectangle((x1 - 1, y1 - 1, x2, y2), outline=rim)
        pen.rectangle((x1, y1, x2 - 1, y2 - 1), outline=colour, width=line + (colour == RED))
    for box, (_, label, colour) in zip(taken[:], outlines, strict=True):
        if label:
            size = Size(round(pen.textlength(label, _font(height))) + height // 2, height)
            taken.append(tag := _tag_place(box, size, taken, frame))
            pen.rectangle((tag.x1, tag.y1, tag.x2 - 1, tag.y2 - 1), colour, "black")
            pen.text(tag.centre, label, "black", _font(height), "mm", stroke_width=0.4)


@cache
def _font(height: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(round(0.85 * height))


def _tag_place(box: Box, size: Size, taken: Sequence[Box], frame: Box) -> Box:
    """At the corner where it covers least of any box."""
    lefts, tops = (box.x1, box.x2 - size.width), (box.y1, box.y2 - size.height)
    corners = [(x, y) for y in (box.y1 - size.height, box.y2) for x in lefts]
    corners += [(x, y) for x in (box.x1 - size.width, box.x2) for y in tops]
    places = [
        Box.whole(size).shifted(
            min(max(0, x), frame.x2 - size.width), min(max(0, y), frame.y2 - size.height)
        )
        for x, y in corners
    ]
    return min(places, key=lambda tag: sum(tag.grown(2).intersection(one).area for one in taken))
