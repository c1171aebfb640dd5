"""Reads the structured boxes of m4forge's own releases."""

from typing import Any, NamedTuple

from m4forge.audit.benchmark import Place
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import LETTERS
from m4forge.sources.tables.cells import unpacked

REGIONS = "regions"


class Regions(NamedTuple):
    places: tuple[tuple[Place, ...], ...] | None = None
    """For each option; None if no option has any."""
    hole: Place | None = None
    pointer: Place | None = None


def regions_in(cell: Any, options: int) -> Regions:
    """Empty if the cell is someone else's idea of `regions`."""
    try:
        regions = [
            (region["role"], region["option"], _place(region)) for region in unpacked(cell) or ()
        ]
    except (LookupError, TypeError, ValueError, OverflowError):
        return Regions()
    places = tuple(
        tuple(place for _, owner, place in regions if owner == letter)
        for letter in LETTERS[:options]
    )
    hole, pointer = (
        next((place for role, _, place in regions if role == wanted), None)
        for wanted in ("hole", "asked")
    )
    return Regions(places if any(places) and len(places) == options else None, hole, pointer)


def _place(region: Any) -> Place:
    box = None if region["role"] == "image" else Box.covering(*region["box"])
    return Place(int(region["image"]), box)
