"""A thing cut out of its photo, to be pasted at another place or size."""

from dataclasses import dataclass, replace
from random import Random
from typing import Self

import cv2
import numpy as np

from m4forge.imaging.edits import Floats, blend, grown, lab_of, ramp, smoothed_gaps, soft
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import View, resize
from m4forge.rules.editing.kinds import may_be_mirrored
from m4forge.rules.editing.things import SHORTEST_SIDE, Inventory, Thing
from m4forge.schemas.geometry import Box, Size

_SMALLEST_SCALE = 0.38
_GROUND_STEPS = (5, 13)
_LEAST_LIFTED, _MOST_STRAY = 450, 0.3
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
        window = thing.outline.grown(1).intersection(Box.whole(size_of(thing.photo)))
        # Outlines are mostly drawn a little wide, and would bring a halo of background along.
        mask = thing.mask[window.slices]
        inner = mask if thing.is_exact else ~grown(~mask, 1)
        return cls(thing, thing.photo[window.slices], soft(inner))

    @classmethod
    def lifted(cls, thing: Thing, inventory: Inventory) -> Self | None:
        """With its own edge and its shadow, which show against its place without it."""
        if thing.is_exact:
            return cls.of(thing)
        if not (ground := inventory.without(thing)):
            return None
        pixels, mask = thing.photo[ground.box.slices], thing.mask[ground.box.slices]
        unlike = ramp(smoothed_gaps(pixels, ground.pixels), *_GROUND_STEPS)
        darker = ramp(lab_of(ground.pixels)[..., 0] - lab_of(pixels)[..., 0], *_GROUND_STEPS)
        foot = np.arange(len(mask))[:, None] > thing.outline.y2 - ground.box.y1 - len(mask) / 5
        # Where its place differs from the fill in other ways, that would travel with it.
        is_own = grown(mask, 1)
        if mask.sum() < _LEAST_LIFTED or unlike[~grown(mask, 3) & ~foot].mean() > _MOST_STRAY:
            return None
        edge = np.where(is_own, unlike, darker * foot)
        alpha = np.maximum(edge, ~grown(~mask, 3), dtype=np.float32)
        return cls(thing, pixels, np.asarray(cv2.GaussianBlur(alpha, (0, 0), 0.6), np.float32))

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def scaled(self, scale: float) -> Self:
        size = Size(*(round(side * scale) for side in self.size))
        alpha = np.asarray(cv2.resize(self.alpha, size), np.float32)
        return replace(self, pixels=resize(self.pixels, size), alpha=alpha)

    def another(self, girth: float, random: Random) -> Self:
        """One more of its kind, facing either way, and shrunk towards `girth` as far as fits."""
        scale = min(1, max(girth / self.thing.girth, _SMALLEST_SCALE)) * random.uniform(0.92, 1)
        copy = self.scaled(min(1, max(scale, SHORTEST_SIDE / min(self.size))))
        if may_be_mirrored(self.thing.noun) and random.random() < 0.5:
            return replace(copy, pixels=copy.pixels[:, ::-1], alpha=copy.alpha[:, ::-1])
        return copy

    def over(self, background: Pixels) -> Pixels:
        return blend(background, self.pixels, self.alpha)

    def pasted(self, view: View, spot: Box) -> View:
        pixels = view.pixels.copy()
        pixels[spot.slices] = self.over(pixels[spot.slices])
        return view.edited(pixels, op="paste", object=self.thing.label.id, box=list(spot))

    def stands_out(self, background: Pixels, least: float) -> bool:
        """Whether most of it shows against this background, with a `presence` of `least`."""
        pasted = self.over(background)
        typical = np.median(smoothed_gaps(background, pasted)[self.alpha > 0.9])
        return bool(typical >= _STANDING_OUT_STEP) and presence(background, pasted) >= least


def presence(one: Pixels, other: Pixels) -> float:
    """How much of two patches clearly differs, in multiples of the least area that is noticed."""
    return int(clearly_changed(one, other).sum()) / _FEWEST_CHANGED_PIXELS


def clearly_changed(one: Pixels, other: Pixels) -> Bitmap:
    return smoothed_gaps(one, other) > _NOTICEABLE_STEP
