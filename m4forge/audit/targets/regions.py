"""Reads the structured boxes of m4forge's own releases."""

from typing import Any

from m4forge.audit.benchmark import Place
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import LETTERS
from m4forge.sources.cells import unpacked


def option_places(cell: Any, options: int) -> tuple[tuple[Place, ...], ...] | None:
    """None if the cell gives no option a box, or is someone else's idea of `regions`."""
    try:
        places = tuple(
            tuple(
                Place(int(region["image"]), Box.covering(*region["box"]))
                for region in unpacked(cell) or ()
                if region["role"] == "option" and region["option"] == letter
            )
            for letter in LETTERS[:options]
        )
    except (LookupError, TypeError, ValueError, OverflowError):
        return None
    return places if any(places) and len(places) == options else None
