"""Labelled stretches of a sequence, as they are written and as indices of its images."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from m4forge.schemas.sample import Span
from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.annotated.conventions import Conventions, SpansIn
from m4forge.sources.tables.annotated.entries import Entry, entries_in, is_absent
from m4forge.sources.tables.tabular import cell_text

_DASH = re.compile(r"(?<=\d)\s*(?:-|\N{EN DASH}|to)\s*(?=\d)")
_ROUNDING = 1e-3
_NEEDS = {"seconds": "give `times`, or set `fps`", "order": "give a numeric `order` column"}


class Stretch(NamedTuple):
    label: str
    start: float
    end: float


def stretches_in(cell: Any, start: Any, end: Any, given: Conventions) -> list[Stretch]:
    """With a `start` and an `end`, the cell is only the label."""
    if is_absent([start, end]):
        entries = entries_in(cell, ("start", "first"), ";|\n")
    else:
        entries = [Entry(cell_text(cell), [start, end])]
    return [_stretch(entry, given) for entry in entries]


def as_span(
    stretch: Stretch, unit: SpansIn, count: int, times: Sequence[float], order: Sequence[float]
) -> Span:
    label, start, end = stretch
    places = {
        "seconds": times,
        "order": order,
        "frames_from0": range(count),
        "frames_from1": range(1, count + 1),
    }[unit]
    if not places:
        raise Unusable("spans cannot be placed", _NEEDS[unit])
    within = [at for at, one in enumerate(places) if start - _ROUNDING <= one <= end + _ROUNDING]
    # A count that overshoots starts from the other number. Clips do start and end between frames.
    overshoots = unit.startswith("frames") and (start < places[0] or end > places[-1])
    if overshoots or not within:
        raise Unusable(
            "span outside its images",
            f"{label[:40]}: {start:g} to {end:g} of {places[0]:g} to {places[-1]:g}; "
            "check it, and `spans_in`",
        )
    return Span(label=label, first=within[0], last=within[-1])


def _stretch(entry: Entry, given: Conventions) -> Stretch:
    label, ends = entry.name, entry.value
    if entry.keys:
        label = cell_text(entry.get("label", "text", "sentence", "name", "category"))
        ends = [entry.get("start", "first"), entry.get("end", "last")]
    if isinstance(ends, str):
        ends = _DASH.sub(" ", ends)
    words = given.numbers.words(ends, "spans", {2}, "a start and an end, as in `label: 2 5`")
    start, end = (given.numbers.seconds(word, "spans") for word in words)
    if not label or end < start:
        raise Unusable("malformed spans", "give a label, a start and a later end: `label: 2 5`")
    return Stretch(label, start, end)
