"""Reads from an option's text which images and boxes it points at."""

import re
from collections.abc import Sequence
from functools import lru_cache

from m4forge.audit.benchmark import Place
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import IMAGE_MARK, Region

_NUMBER = r"\s*(-?\d{1,6}(?:\.\d+)?)\s*"
_BOX = re.compile(rf"[\[(]{_NUMBER},{_NUMBER}(?:,|\)\s*,\s*\(){_NUMBER},{_NUMBER}[\])]")
_ROWS = re.compile(r"(?:\[[-+\d\s.,eE]+\][\s,;]*){3,}")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_IMAGE = r"(?:image|figure|picture|photo|img)"
_NAMED = re.compile(
    rf"\b{_IMAGE}[\s_#-]*([1-9]\d?)\b|\b({'|'.join(_ORDINALS)})\s+{_IMAGE}\b", re.IGNORECASE
)


def places_in(lead: str, options: Sequence[str], images: int) -> tuple[tuple[Place, ...], ...]:
    """`lead` is the text before the options, whose `<image>` marks take the first images."""
    marks = sum(option.count(IMAGE_MARK) for option in options)
    # Where the question leaves its own images unmarked, the options have the last ones.
    upcoming = lead.count(IMAGE_MARK) or max(0, images - marks)
    places = []
    for option in options:
        own = range(upcoming, upcoming := upcoming + option.count(IMAGE_MARK))
        places.append(_places_of(option, own, images))
    return tuple(places)


def has_boxes(options: Sequence[str]) -> bool:
    return any(map(_BOX.search, options))


def boxes_marked(option: str, prefix: str, images: int) -> tuple[str, list[Region]]:
    """The option with its boxes as `<box:NAME>` marks, if it is plain which image each lies in."""
    places = _places_of(option, (), images)
    if not len(places) == len(_boxes_in(option)) == len(_BOX.findall(option)):
        return option, []
    regions = [
        Region(name=f"{prefix}{number}", image=image, box=box)
        for number, (image, box) in enumerate(places)
        if box
    ]
    marks = (region.mark for region in regions)
    return _BOX.sub(lambda _: next(marks), option), regions


@lru_cache(256)
def _places_of(option: str, marked: Sequence[int], images: int) -> tuple[Place, ...]:
    boxes = _boxes_in(option)
    named = marked or [
        int(number) - 1 if number else _ORDINALS.index(ordinal.lower())
        for number, ordinal in _NAMED.findall(option)
    ]
    if not boxes:
        return (Place(named[0]),) if len(named) == 1 else ()
    if len(named) == len(boxes):
        return tuple(map(Place, named, boxes))
    if len(boxes) == images:
        return tuple(map(Place, range(images), boxes))
    return tuple(Place(image, box) for box in boxes for image in named or range(max(1, images)))


def _boxes_in(option: str) -> list[Box]:
    """Neither the rows of a matrix nor an order of four things, such as [2, 1, 4, 3], are boxes."""
    text = _ROWS.sub(lambda rows: "" if _is_matrix(rows[0]) else rows[0], option)
    found = _corners_in(text)
    if len(found) == 1 and _is_order(text, found[0]):
        return []
    return [Box.covering(*corners) for corners in found]


def _corners_in(text: str) -> list[list[float]]:
    return [[float(number) for number in corners] for corners in _BOX.findall(text)]


def _is_matrix(rows: str) -> bool:
    boxes = [0 <= x1 < x2 and 0 <= y1 < y2 for x1, y1, x2, y2 in _corners_in(rows)]
    return sum(boxes) < rows.count("[")


def _is_order(text: str, numbers: list[float]) -> bool:
    located = _NAMED.search(text) or text.count("(") > 1
    return not located and sorted(numbers) in ([0, 1, 2, 3], [1, 2, 3, 4])
