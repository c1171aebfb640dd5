import math
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import View
from m4forge.rules.editing.cutouts import Cutout
from m4forge.rules.editing.free_spots import CELL, FreeSpots
from m4forge.rules.editing.kinds import may_move
from m4forge.rules.editing.things import Inventory
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Skip, Unusable
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair
from m4forge.rules.wording import whereabouts, with_images
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation

_IN_THE_PICTURE = "Give the direction as it appears in the picture."
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_OPTIONS = tuple(direction.capitalize() for direction in _DIRECTIONS)

_MIDDLES_TRIED = 5
_LEAST_MOVE = 8
_GIRTH = 0.085
_LEAST_ZONE = 3
"""The middle of a move is drawn from an area of at least this many squares of its length. In
a smaller one, the object would too often be seen at a side, from which it can go only one way."""


@TASKS.register("subtle_spatial")
class SubtleSpatial(Subtle):
    """Which way did one object move?"""

    kind = "spatial"
    needs = ((Annotation.OBJECTS,),)
    key_is_its_edit = True
    covers = ("subtlebench:spatial",)
    usual_wording = (
        "Between image 1 and image 2, {which} has moved. In which direction?",
        "From image 1 to image 2, {which} changes position. Which way does it move?",
        "Image 2 was taken after image 1, and {which} moved in between. Which way?",
    )
    blanks = ("noun", "which")
    outcomes = len(_OPTIONS)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        inventory, random = Inventory.of(studio, self.max_side), studio.random
        size = inventory.view.size
        half = math.ceil(max(self.between(0.07, 0.02) * max(size), HEADROOM * _LEAST_MOVE) / 2)
        view, cutout, middle = _room_to_move(inventory, half, random)

        direction, (x, y) = list(_DIRECTIONS.items())[draw.outcome]
        spots = [middle.shifted(x * step, y * step) for step in (-half, half)]
        zone = middle.grown(half)

        def measure(one: Pixels, other: Pixels) -> float:
            start, end = (_place_of(cutout, image[zone.slices]) for image in (one, other))
            return ((end[0] - start[0]) * x + (end[1] - start[1]) * y) / _LEAST_MOVE

        noun = cutout.thing.noun
        is_alone = view.edits and sum(thing.noun == noun for thing in inventory.things) == 1
        blanks = {"noun": noun, "which": f"the {noun}" if is_alone else f"one {noun}"}
        record = ask_of_pair(
            self,
            studio,
            [cutout.pasted(view, spot) for spot in spots],
            direction,
            measure,
            f"From image 1 to image 2, the {noun} {whereabouts(spots[0], size)} moves {direction}.",
            question=with_images(f"{self.any_wording(studio, blanks)} {_IN_THE_PICTURE}"),
            blanks=blanks,
            candidates=_OPTIONS,
            answer=_OPTIONS[draw.outcome],
            evidence={"label": noun, "copy": not view.edits, "boxes": list(map(list, spots))},
        )
        return [record]


def _room_to_move(inventory: Inventory, half: int, random: Random) -> tuple[View, Cutout, Box]:
    """A background, a cut-out, and a spot from which it can go `half` in all four directions."""
    reach = 2 * math.ceil(half / CELL) + 1
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (reach, reach))
    failure: type[Skip] = Unusable
    for view, cutout, spots in _movable(inventory, random):
        middles = np.argwhere(cv2.erode(spots.corners.astype(np.uint8), cross, borderValue=(0,)))
        if len(middles) < _LEAST_ZONE * (2 * half / CELL) ** 2:
            continue
        failure = Skip
        for _ in range(_MIDDLES_TRIED):
            middle = spots.spot(*middles[random.randrange(len(middles))].tolist())
            ends = (middle.shifted(x * half, y * half) for x, y in _DIRECTIONS.values())
            if all(cutout.stands_out(view.pixels[end.slices], HEADROOM) for end in ends):
                return view, cutout, middle
    raise failure("no object has room to move in every direction")


def _movable(inventory: Inventory, random: Random) -> Iterator[tuple[View, Cutout, FreeSpots]]:
    """The things that can leave their own place. In a drawing, a small copy has more room."""
    view, things = inventory.view, random.sample(inventory.things, len(inventory.things))
    for thing in (thing for thing in things if may_move(thing.noun)):
        if (ground := inventory.without(thing)) and (cutout := Cutout.lifted(thing, inventory)):
            without = view.edited(ground.on(view.pixels), op="remove", object=thing.label.id)
            yield without, cutout, FreeSpots(inventory, cutout, without.pixels, thing)
    for thing in (thing for thing in things if thing.is_exact):
        copy = Cutout.of(thing).another(_GIRTH * max(view.size), random)
        yield view, copy, FreeSpots(inventory, copy)


def _place_of(cutout: Cutout, zone: Pixels) -> tuple[int, int]:
    solid = (cutout.alpha > 0.9).astype(np.uint8)
    errors = cv2.matchTemplate(zone, cutout.pixels, cv2.TM_SQDIFF, mask=solid)
    x, y = cv2.minMaxLoc(errors)[2]
    return x, y
