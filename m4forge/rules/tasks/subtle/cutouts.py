"""A thing cut out of its photo, to be pasted at another place or size."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from m4forge.imaging.edits import Floats, blend, grown, smoothed_gaps, soft
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import View, resize
from m4forge.rules.tasks.subtle.things import SHORTEST_SIDE, Thing
from m4forge.schemas.geometry import Box, Size

_SMALLEST_SCALE = 0.38
_MOST_OVERSIZE = 1.7
_NOTICEABLE_STEP = 15
_FEWEST_CHANGED_PIXELS = 300
_STANDING_OUT_STEP = 23


@dataclass(frozen=True)
class Cutout:
    thing: Thing
    pixels: Pixels
    alpha: Floats

    @classmethod
    def of(cls, thing: Thing) -> Self:
        window = thing.target.outline.grown(1).intersection(Box.whole(size_of(thing.photo)))
        # Outlines are mostly drawn a little wide, and would bring a halo of background along.
        mask = thing.target.mask[window.slices]
        inner = mask if thing.is_exact else ~grown(~mask, 1)
        return cls(thing, thing.photo[window.slices], soft(inner))

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def scaled(self, scale: float) -> Self:
        size = Size(*(round(side * scale) for side in self.size))
        alpha = np.asarray(cv2.resize(self.alpha, size), np.float32)
        return replace(self, pixels=resize(self.pixels, size), alpha=alpha)

    def shrunk_towards(self, girth: float) -> Self | None:
        """It stays large enough to recognise. None if that leaves it far above `girth`."""
        own, girth = self.thing.girth, max(girth, SHORTEST_SIDE)
        scale = min(1, max(girth / own, _SMALLEST_SCALE, SHORTEST_SIDE / min(self.size)))
        return self.scaled(scale) if scale * own <= _MOST_OVERSIZE * girth else None

    def over(self, background: Pixels) -> Pixels:
        return blend(background, self.pixels, self.alpha)

    def pasted(self, view: View, spot: Box) -> View:
        pixels = view.pixels.copy()
        pixels[spot.slices] = self.over(pixels[spot.slices])
        return view.edited(pixels, op="paste", object=self.thing.label.id, box=list(spot))

    def stands_out(self, background: Pixels, least: float) -> bool:
        """Whether most of it shows against this background, with a `presence` of `least`."""
        pasted = self.over(background)
        typical = np.median(smoothed_gaps(background, pasted)[self.alpha > 0.5])
        return bool(typical >= _STANDING_OUT_STEP) and presence(background, pasted) >= least


def presence(one: Pixels, other: Pixels) -> float:
    """How much of two patches clearly differs, in multiples of the least area that is noticed."""
    return int(clearly_changed(one, other).sum()) / _FEWEST_CHANGED_PIXELS


def clearly_changed(one: Pixels, other: Pixels) -> Bitmap:
    return smoothed_gaps(one, other) > _NOTICEABLE_STEP
