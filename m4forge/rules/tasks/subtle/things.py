"""The labelled things in a photo, and which of them can be lifted out of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random

import cv2
import numpy as np

from m4forge.imaging.edits import Floats, Retouching, Target, grown, lab_of
from m4forge.imaging.masks import Bitmap, decode_mask, piece_boxes, resize_mask
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.segments import mask_in_box
from m4forge.imaging.views import View
from m4forge.rules.wording import category_noun
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object

SHORTEST_SIDE = 22

_LEAST_GIRTH = 34
_LARGEST_SHARE = 0.25
_LEAST_FILL = 0.38
_MOST_CONTACT = 0.12
_LEAST_OUTLINE_STEP = 11
_WORST_SEAM = 9
_PLAIN_STEP = 10
_ALIVE = frozenset({"person", "animal"})
# Built in, worn or see-through: cut out, these are only a piece of what surrounds them.
_INSEPARABLE = frozenset(
    {"sink", "oven", "dining table", "bed", "tie", "tennis racket", "wine glass", "bicycle"}
)


@dataclass(frozen=True, eq=False)
class Thing:
    label: Object
    photo: Pixels
    box: Box
    given_mask: Bitmap | None
    is_exact: bool
    """Whether its outline is right to the pixel, as a generator's is."""

    @property
    def noun(self) -> str:
        return category_noun(self.label.category)

    @property
    def girth(self) -> float:
        """The side of a square as large as its box."""
        return math.sqrt(self.box.area)

    @property
    def is_alive(self) -> bool:
        return not _ALIVE.isdisjoint({self.label.category, self.label.supercategory})

    @cached_property
    def target(self) -> Target:
        mask = mask_in_box(self.photo, self.box) if self.given_mask is None else self.given_mask
        return Target(self.noun, mask, frozenset())

    def mark_on(self, bitmap: Bitmap) -> None:
        if self.given_mask is None:
            bitmap[self.box.slices] = True
        else:
            bitmap |= self.given_mask

    def may_carry(self, other: "Thing") -> bool:
        """As a table carries a cup."""
        return (
            not (self.is_alive or self.label.crowd)
            and self.noun != other.noun
            and self.box.area > 5 * other.box.area
            and self.box.intersection(other.box).area > 0.9 * other.box.area
        )


class Inventory:
    def __init__(self, view: View, original: Size) -> None:
        """`original` is the size of the photo before it became `view`."""
        self.view = view
        self.things = [
            Thing(
                label,
                view.pixels,
                box,
                resize_mask(decode_mask(label.mask, original), view.size) if label.mask else None,
                is_exact=view.sample.complete,
            )
            for label in view.sample.objects
            if (box := label.box.rescaled(original, view.size).intersection(self.frame)).area
        ]
        self._whole: dict[Thing, bool] = {}
        self._without: dict[Thing, Pixels | None] = {}

    @property
    def frame(self) -> Box:
        return Box.whole(self.view.size)

    def whole_things(self, random: Random) -> Iterator[Thing]:
        return filter(self.is_whole, random.sample(self.things, len(self.things)))

    def is_whole(self, thing: Thing) -> bool:
        """Whether it would still be recognised on its own."""
        if thing not in self._whole:
            self._whole[thing] = self._has_fit_box(thing) and self._has_clear_outline(thing)
        return self._whole[thing]

    def others(self, thing: Thing) -> Bitmap:
        """Where the other things are, but for those that carry this one."""
        taken = np.zeros(self.view.pixels.shape[:2], bool)
        for other in self.things:
            if other is not thing and not other.may_carry(thing):
                other.mark_on(taken)
        return taken

    def without(self, thing: Thing) -> Pixels | None:
        """The photo with a whole thing removed, if that leaves no trace."""
        if thing not in self._without:
            self._without[thing] = self._removed(thing)
        return self._without[thing]

    def _has_fit_box(self, thing: Thing) -> bool:
        box = thing.box
        return (
            thing.label.is_clear
            and thing.noun not in _INSEPARABLE
            and min(box.width, box.height) >= SHORTEST_SIDE
            and thing.girth >= _LEAST_GIRTH
            and box.area <= _LARGEST_SHARE * self.frame.area
            and self.frame.grown(-3).contains(box)
            # A squat person is mostly a head and shoulders behind something unlabelled.
            and (thing.noun != "person" or box.height > 1.9 * box.width)
        )

    def _has_clear_outline(self, thing: Thing) -> bool:
        window = thing.box.grown(6).intersection(self.frame).slices
        mask = thing.target.mask[window]
        if mask.sum() < _LEAST_FILL * thing.box.area or len(piece_boxes(mask)) > 1:
            return False
        rim = grown(mask, 3) & ~mask
        if self.others(thing)[window][rim].mean() > _MOST_CONTACT:
            return False
        # An estimated outline may lie some pixels off the edge.
        steps = colour_steps(self.view.pixels[window], 5 if thing.given_mask is not None else 11)
        return bool(np.quantile(steps[grown(mask, 1) & ~mask], 0.25) >= _LEAST_OUTLINE_STEP)

    def _removed(self, thing: Thing) -> Pixels | None:
        target, others = thing.target, self.others(thing)
        patch = Retouching(self.view.pixels, (), others).remove(target, _WORST_SEAM)
        if patch is None:
            return None
        # The fill is a piece of the photo, which may show another, unlabelled thing.
        mask, steps = target.mask[target.box.slices], colour_steps(patch, 5)
        within, around = (float(np.quantile(steps[part], 0.9)) for part in (mask, ~mask))
        if within > max(_PLAIN_STEP, around):
            return None
        pixels = self.view.pixels.copy()
        pixels[target.box.slices] = patch
        return pixels


def colour_steps(pixels: Pixels, reach: int) -> Floats:
    """How much the colour varies around each pixel."""
    lab = lab_of(np.asarray(cv2.blur(pixels, (3, 3)), np.uint8))
    ranges = cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, np.ones((reach, reach), np.uint8))
    return np.asarray(np.linalg.norm(ranges, axis=2), np.float32)
