"""A matrix puzzle's panel: copies of one cut-out object on a plain ground."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from m4forge.imaging.edits import blend, grown, soft
from m4forge.imaging.views import View, within
from m4forge.rules.editing.cutouts import Cutout
from m4forge.rules.editing.things import Inventory
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Object

Attribute = Literal["object", "count", "size", "tone"]
Panel = Mapping[Attribute, int]
"""Each attribute's value, from 1."""

_SIDE = 288
_SIZES = (50, 80, 128)
_TONES = (244, 180, 116)
_PLACES = (
    ((2, 2),),
    ((1, 2), (3, 2)),
    ((2, 1), (1, 3), (3, 3)),
    ((1, 1), (3, 1), (1, 3), (3, 3)),
)
"""In quarters of the panel."""
LEVELS: dict[Attribute, int] = {
    "object": 3,
    "count": len(_PLACES),
    "size": len(_SIZES),
    "tone": len(_TONES),
}

_OUTLINE, _INK = 2, 30
_SHORTEST_SIDE, _MOST_ELONGATED = 40, 2.6
_WORKING_SIDE = 1024


@dataclass(frozen=True)
class Sticker:
    cutout: Cutout
    photo: View

    def panel(self, panel: Panel) -> View:
        cutout = self.cutout.scaled(_SIZES[panel["size"] - 1] / max(self.cutout.size))
        pixels = np.full((_SIDE, _SIDE, 3), _TONES[panel["tone"] - 1], np.uint8)
        # An outline keeps an object in sight on a ground of its own tone.
        outline = soft(grown(np.pad(cutout.alpha > 0.5, _OUTLINE + 1), _OUTLINE))
        width, height = cutout.size
        for x, y in _PLACES[panel["count"] - 1]:
            spot = Box.whole(cutout.size).shifted(
                x * _SIDE // 4 - width // 2, y * _SIDE // 4 - height // 2
            )
            around = spot.grown(_OUTLINE + 1).slices
            pixels[around] = blend(pixels[around], np.array(_INK), outline)
            pixels[spot.slices] = cutout.over(pixels[spot.slices])
        values = [panel[attribute] for attribute in LEVELS if attribute != "object"]
        label = self.cutout.thing.label.id
        return self.photo.edited(pixels, op="panel", object=label, count_size_tone=[*values])


def may_be_cut_out(label: Object) -> bool:
    short, long = sorted((label.box.width, label.box.height))
    fits = short >= _SHORTEST_SIDE and long <= _MOST_ELONGATED * short
    return fits and label.mask is not None and label.is_clear


def stickers_in(photo: View) -> Iterator[Sticker]:
    inventory = Inventory(photo.resized(within(photo.size, 1, _WORKING_SIDE)), photo.size)
    for thing in inventory.things:
        if may_be_cut_out(thing.label) and (thing.is_exact or inventory.is_whole(thing)):
            yield Sticker(Cutout.of(thing), photo)
