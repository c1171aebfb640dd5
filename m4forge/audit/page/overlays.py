"""Lays out the lettered boxes that are drawn over a picture."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from m4forge.audit.page.wording import letter
from m4forge.schemas.geometry import Box, Size

# In the overlay's own units, each about a pixel on screen.
_WIDTH = 200
_LOWEST, _HIGHEST = 60, 250
_TAG_HEIGHT, _CHARACTER_WIDTH, _TAG_PADDING = 15, 8, 6


class Mark(NamedTuple):
    outline: Box
    tag: Box
    """Where the label goes."""
    label: str
    is_key: bool


class Overlay(NamedTuple):
    size: Size
    marks: list[Mark]


def overlay_of(image: Size, options_at: Mapping[Box, Sequence[int]], key: int) -> Overlay:
    """The image lies centred in the overlay, with margins only if it is very wide or tall."""
    height = min(_HIGHEST, max(_LOWEST, round(_WIDTH * image.height / image.width)))
    size = Size(_WIDTH, height)
    scale = min(size.width / image.width, size.height / image.height)
    fitted = Size(max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    margins = (size.width - fitted.width) // 2, (size.height - fitted.height) // 2
    outlines = {
        box: box.intersection(Box.whole(image)).rescaled(image, fitted).shifted(*margins)
        for box in options_at
    }
    marks: list[Mark] = []
    # The key comes last, to be drawn on top.
    for box, options in sorted(options_at.items(), key=lambda pair: key in pair[1]):
        # A box that wrong options share with the key does not tell them apart.
        is_key = list(options) == [key]
        label = _label(options) + (" ✓" if is_key else "")
        tag = _tag_for(outlines[box], label, size, [m.tag for m in marks], list(outlines.values()))
        marks.append(Mark(outlines[box], tag, label, is_key))
    return Overlay(size, marks)


def _label(options: Sequence[int]) -> str:
    if len(options) > 2 and options[-1] - options[0] == len(options) - 1:
        return f"{letter(options[0])}\N{EN DASH}{letter(options[-1])}"
    return ",".join(map(letter, options))


def _tag_for(
    outline: Box, label: str, size: Size, tags: Sequence[Box], outlines: Sequence[Box]
) -> Box:
    """At the corner where it hides least: first of other tags, then of what the boxes hold."""
    width = min(size.width, _CHARACTER_WIDTH * len(label) + _TAG_PADDING)
    corners = [
        (x, y)
        for y in (outline.y1 - _TAG_HEIGHT, outline.y2)
        for x in (outline.x1, outline.x2 - width)
    ] + [(x, outline.y1) for x in (outline.x1, outline.x2, outline.x1 - width)]
    candidates = [
        Box(0, 0, width, _TAG_HEIGHT).shifted(
            min(max(0, x), size.width - width), min(max(0, y), size.height - _TAG_HEIGHT)
        )
        for x, y in corners
    ]
    return min(candidates, key=lambda tag: (_hidden(tag, tags), _hidden(tag, outlines)))


def _hidden(tag: Box, boxes: Sequence[Box]) -> float:
    return sum(tag.intersection(box).area / max(1, box.area) for box in boxes)
