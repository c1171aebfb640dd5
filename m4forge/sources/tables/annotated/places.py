"""Points and boxes that are followed through a row's images."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Outline, PointTrack, Track
from m4forge.sources.image_checks import Unusable, clipped_to
from m4forge.sources.labels.changes import parse_box
from m4forge.sources.tables.annotated.entries import (
    Entry,
    entries_in,
    is_absent,
    require_one_each,
    without_number,
)
from m4forge.sources.tables.annotated.numbers import Numbers
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.tabular import cell_text

_AXES = {"points": ("x", "y"), "tracks": Box._fields}
_PLACES_KEYS = ("places", "points", "boxes", "box", "bbox")
_DESCRIBED = re.compile(r"(.*?)\s*\((.+)\)", re.DOTALL)
_LEAVE_OUT = "write - or null where it is out of view"

_Places = list[list[float] | None]


def points_in(cell: Any, sizes: Sequence[Size], numbers: Numbers) -> list[PointTrack]:
    """Those without a name get a blank one."""
    series = list(_series(cell, "points", len(sizes), numbers))
    known = [value for _, places in series for place in places for value in place or ()]
    if known and max(known) <= 1 and not all(value.is_integer() for value in known):
        raise Unusable("malformed points", "they look like shares of the image; give pixels")
    for _, places in series:
        for place, (width, height) in zip(places, sizes, strict=True):
            if place and not (0 <= place[0] <= width and 0 <= place[1] <= height):
                raise Unusable("point outside its image", f"{place}; {_LEAVE_OUT}")
    return [PointTrack(name=entry.name or "", places=places) for entry, places in series]


def tracks_in(cell: Any, description: Any, sizes: Sequence[Size], numbers: Numbers) -> list[Track]:
    """Those without an id get a blank one. `description` is for a cell with one track."""
    tracks = []
    for entry, places in _series(cell, "tracks", len(sizes), numbers):
        name, words = entry.name, entry.get("description", "expression") or description
        if not entry.keys and (match := _DESCRIBED.fullmatch(name or "")):
            name, words = match.groups()
        category = entry.get("category", "label") if entry.keys else without_number(name)
        tracks.append(
            Track(
                id=name or "",
                category=cell_text(category),
                description=cell_text(words),
                outlines=tuple(map(_outline, places, sizes)),
            )
        )
    if cell_text(description) and len(tracks) > 1:
        raise Unusable(
            "malformed tracks", "one description for several; write `name (description): ...`"
        )
    return tracks


def _outline(corners: list[float] | None, size: Size) -> Outline | None:
    if corners is None:
        return None
    # With one decimal, none can pass for a number with a thousands separator.
    box = parse_box([round(corner, 1) for corner in corners] if max(corners) > 1 else corners)
    if (inside := clipped_to(box, size)) is None:
        raise Unusable("box outside its image", f"{list(box)}; {_LEAVE_OUT}")
    return Outline(box=inside)


def _series(cell: Any, field: str, count: int, numbers: Numbers) -> Iterator[tuple[Entry, _Places]]:
    axes = _AXES[field]
    listed = unpacked(cell)
    if count > 1 and isinstance(listed, list) and any(map(_is_one_place, listed)):
        entries = [Entry(None, listed)]
    else:
        entries = entries_in(cell, (*_PLACES_KEYS, axes[0]), "|\n" if count > 1 else ";|\n")
    for entry in entries:
        value = (entry.get(*_PLACES_KEYS) or dict(entry.keys)) if entry.keys else entry.value
        places = _by_image(value, count)
        require_one_each(places, count, field)
        yield entry, [_place(place, field, numbers) for place in places]


def _is_one_place(value: Any) -> bool:
    if isinstance(value, dict):
        return any(value.keys() == set(axes) for axes in _AXES.values())
    return isinstance(value, list) and bool(value) and all(type(n) in (int, float) for n in value)


def _by_image(value: Any, count: int) -> list[Any]:
    value = unpacked(value)
    if isinstance(value, str):
        pieces = value.split(";")
        return pieces[:-1] if len(pieces) > count and not pieces[-1].strip() else pieces
    several = isinstance(value, list) and not _is_one_place(value)
    return value if several and (count > 1 or len(value) == 1) else [value]


def _place(value: Any, field: str, numbers: Numbers) -> list[float] | None:
    axes = _AXES[field]
    if isinstance(value, dict) and value.keys() >= set(axes):
        value = [value[axis] for axis in axes]
    if is_absent(value):
        return None
    return numbers.several(value, field, {len(axes)}, f"{' '.join(axes)}, in pixels")
