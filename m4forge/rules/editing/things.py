"""The labelled things in a photo, and which of them can be repainted or lifted out of it."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from m4forge.imaging.coats import coat_on, reaches_skin
from m4forge.imaging.edits import Patch, colour_steps, grown
from m4forge.imaging.fills import Hole
from m4forge.imaging.masks import (
    Bitmap,
    bounding_box,
    decode_mask,
    piece_boxes,
    resize_mask,
    touches_edge,
)
from m4forge.imaging.paints import Coat, Paint
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.segments import mask_in_box
from m4forge.imaging.views import View, within
from m4forge.rules.editing.kinds import family_of, paints_for, wears_its_colour
from m4forge.rules.studio import Memo, Studio
from m4forge.rules.wording import category_noun
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object

SMALLEST_SIDE = 448
"""Of a photo as it is shown."""
SHORTEST_SIDE = 22
"""Of a thing."""

_THINNEST = 13
_LEAST_GIRTH = 34
_LARGEST_SHARE = 0.25
_LEAST_FILL = 0.38
_MOST_CONTACT = 0.12
_LEAST_OUTLINE_STEP = 11
_MOST_CLUTTER = 15
_MOST_SYMMETRY = 0.84
_DULLEST = 22
_LARGEST_PAINTED_SHARE = 0.4
_LARGEST_ANIMAL = 100
_ALIVE = frozenset({"person", "animal"})
# Built in, worn, see-through or holding flowers: these are only a piece of what surrounds them.
_INSEPARABLE = {"sink", "oven", "toilet", "dining table", "bed", "vase"}
_INSEPARABLE |= {"tie", "tennis racket", "wine glass", "bicycle"}


@dataclass(frozen=True, eq=False)
class Thing:
    label: Object
    photo: Pixels
    box: Box
    given_mask: Bitmap | None
    is_exact: bool
    """Whether its outline is right to the pixel, as a generator's is."""
    inventory: "Inventory"

    @property
    def noun(self) -> str:
        return category_noun(self.label.category)

    @property
    def girth(self) -> float:
        """The side of a square as large as its box."""
        return math.sqrt(self.box.area)

    @property
    def family(self) -> str | None:
        return self.label.supercategory or family_of(self.noun)

    @property
    def is_alive(self) -> bool:
        return not _ALIVE.isdisjoint({self.label.category, self.family})

    @cached_property
    def mask(self) -> Bitmap:
        """Over the whole photo."""
        return mask_in_box(self.photo, self.box) if self.given_mask is None else self.given_mask

    @cached_property
    def outline(self) -> Box:
        return bounding_box(self.mask)

    @cached_property
    def coat(self) -> Coat | None:
        if (
            not (self.label.is_clear and self.mask.any())
            or min(self.box.width, self.box.height) < _THINNEST * (1 + touches_edge(self.mask))
            or self.box.area > _LARGEST_PAINTED_SHARE * self.mask.size
            # Its eyes and nose would be seen to have the colour of its fur.
            or (self.family == "animal" and self.girth > _LARGEST_ANIMAL and not self.is_exact)
        ):
            return None
        others, is_worn = self.inventory.others(self), wears_its_colour(self.noun)
        coat = coat_on(self.photo, self.mask, others, self.is_exact, is_worn)
        if not coat or self.is_exact:
            return coat
        # If dull, paint cannot be told from glass and chrome, nor a coat from dirt and shade.
        is_dull = coat.paint.chroma < _DULLEST and self.family in ("vehicle", "animal")
        # Its mask may take in the hand that holds it.
        is_held = not is_worn and reaches_skin(coat.paint.degrees) and self._may_be_held()
        return None if is_dull or is_held else coat

    def paints(self, many_coloured: Collection[str]) -> tuple[Paint, ...]:
        """Drawings come in every colour."""
        named = [self.noun] if self.is_exact else list(map(category_noun, many_coloured))
        return paints_for(self.noun, named)

    def mark_on(self, bitmap: Bitmap) -> None:
        if self.outline.area:
            bitmap[self.outline.slices] |= self.mask[self.outline.slices]
        else:
            bitmap[self.box.slices] = True

    def _may_be_held(self) -> bool:
        return any(
            wears_its_colour(one.noun)
            and one.girth > self.girth
            and one.box.overlaps(self.box)
            and one.mask[grown(self.mask, 2)].any()
            for one in self.inventory.things
        )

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
                inventory=self,
            )
            for label in view.sample.objects
            if (box := label.box.rescaled(original, view.size).intersection(self.frame)).area
        ]
        self._whole: dict[Thing, bool] = {}
        self._without: dict[Thing, Patch | None] = {}
        self.memo = Memo(fewest=512)
        """For the edits that draws on this photo have tried."""

    @classmethod
    def of(cls, studio: Studio, max_side: int) -> "Inventory":
        """Of the draw's first photo, at the size at which it is shown."""
        view = studio.view(studio.samples[0])
        size = within(view.size, SMALLEST_SIDE, max_side)
        return studio.memo(("things", view.sample.id), lambda: cls(view.resized(size), view.size))

    @property
    def frame(self) -> Box:
        return Box.whole(self.view.size)

    def is_whole(self, thing: Thing) -> bool:
        """Whether it would still be recognised on its own."""
        if thing not in self._whole:
            self._whole[thing] = self._has_fit_box(thing) and self._has_clear_outline(thing)
        return self._whole[thing]

    def others(self, thing: Thing) -> Bitmap:
        return self.in_the_way_of(thing, gone=thing)

    def in_the_way_of(self, thing: Thing, gone: Thing | None) -> Bitmap:
        """Where the things are, but for one that is `gone` and those that carry this one."""
        taken = np.zeros(self.view.pixels.shape[:2], bool)
        for other in self.things:
            if other is not gone and not other.may_carry(thing):
                other.mark_on(taken)
        return taken

    def is_behind_glass(self, thing: Thing) -> bool:
        """As a driver is, whose mask lies within the car's."""
        return wears_its_colour(thing.noun) and any(
            other is not thing and other.box.contains(thing.box) and other.family == "vehicle"
            for other in self.things
        )

    def without(self, thing: Thing) -> Patch | None:
        """Its place with it and its shadow removed, if that leaves no trace."""
        if thing not in self._without:
            hole = self._hole(thing, both_ways=False)
            self._without[thing] = hole.emptied(thing.photo, self.others(thing)) if hole else None
        return self._without[thing]

    def mirrored(self, thing: Thing) -> Patch | None:
        """Its place with it facing the other way, if that leaves no trace."""
        shape = thing.mask[thing.outline.slices]
        if (shape & shape[:, ::-1]).sum() > _MOST_SYMMETRY * shape.sum():
            return None
        hole = self._hole(thing, both_ways=True)
        return hole.mirrored(thing.photo) if hole else None

    def _hole(self, thing: Thing, both_ways: bool) -> Hole | None:
        if (
            not (thing.label.is_clear and thing.mask.any())
            or thing.noun in _INSEPARABLE
            or min(thing.box.width, thing.box.height) < _THINNEST
            or thing.girth < 1.5 * _THINNEST
            or thing.box.area > _LARGEST_SHARE * self.frame.area
        ):
            return None
        others = self.others(thing)
        if not (hole := Hole.around(thing.mask, others, thing.is_exact, both_ways)):
            return None
        if thing.is_exact:
            return hole
        # Animals stand on grass and earth, which take a patch better than walls and tables do.
        most = _MOST_CLUTTER * (1 + (thing.family == "animal"))
        if hole.clutter(thing.photo) > most or hole.is_striped(thing.photo):
            return None
        return None if hole.leaves_a_trace(thing.photo, thing.mask, others) else hole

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
        mask = thing.mask[window]
        if mask.sum() < _LEAST_FILL * thing.box.area or len(piece_boxes(mask)) > 1:
            return False
        rim = grown(mask, 3) & ~mask
        if self.others(thing)[window][rim].mean() > _MOST_CONTACT:
            return False
        # An estimated outline may lie some pixels off the edge.
        steps = colour_steps(self.view.pixels[window], 5 if thing.given_mask is not None else 11)
        return bool(np.quantile(steps[grown(mask, 1) & ~mask], 0.25) >= _LEAST_OUTLINE_STEP)
