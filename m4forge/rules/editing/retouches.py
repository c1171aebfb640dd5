"""What a generative editor is asked to do to an object, and what is taken from its picture."""

from collections.abc import Collection, Iterator
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from m4forge.imaging.edits import Patch, blend, differs_visibly, grown, smoothed_gaps
from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize, square_around
from m4forge.rules.editing.edits import Edit
from m4forge.rules.editing.kinds import colours_of, wears_its_colour
from m4forge.rules.editing.things import Inventory, Thing
from m4forge.rules.editing.toggling import CANDIDATES
from m4forge.schemas.geometry import Box, Size

FLAG = "a generative model made its edits"

_SHORTEST_SIDE, _LARGEST_SHARE, _SURROUNDINGS = 28, 0.2, 3
_LEAST_CHANGED, _MOST_DRIFT = 0.1, 12
_KEEP = "Leave all else exactly as it is, with the same framing, light and grain."


class Order(NamedTuple):
    thing: Thing
    kind: str
    prompt: str
    window: Box
    """The square of the photo that the editor is shown."""


def orders_for(
    inventory: Inventory, kinds: Collection[str], many_coloured: Collection[str], random: Random
) -> Iterator[Order]:
    """For up to three objects that lie apart."""
    taken: list[Box] = []
    for thing in random.sample(inventory.things, len(inventory.things)):
        box, noun = thing.box, thing.noun
        prompts = {
            "remove": f"Remove the {noun} and its shadow, and show what lies behind it.",
            "replace": f"Replace the {noun} with another object of its size that belongs there.",
        }
        if colours := colours_of(noun, many_coloured):
            what = f"{noun}'s clothes" if wears_its_colour(noun) else noun
            prompts["recolour"] = f"Change the colour of the {what} to {random.choice(colours)}."
        if (
            len(taken) < CANDIDATES
            and (allowed := sorted(prompts.keys() & set(kinds)))
            and thing.label.is_clear
            and min(box.width, box.height) >= _SHORTEST_SIDE
            and box.area <= _LARGEST_SHARE * inventory.frame.area
            and thing.mask.any()
            and (reach := bounding_box(reach_of(thing, inventory)))
            and not any(map(reach.overlaps, taken))
        ):
            taken.append(reach.grown(4))
            side = _SURROUNDINGS * max(box.width, box.height)
            window, kind = (
                square_around(box.centre, side, inventory.view.size),
                random.choice(allowed),
            )
            if window.contains(box):
                yield Order(thing, kind, f"{prompts[kind]} {_KEEP}", window)


def reach_of(thing: Thing, inventory: Inventory) -> Bitmap:
    """Where the editor may paint: on it and its shadow, and on no other thing."""
    return grown(thing.mask, 3 + round(thing.girth / 10)) & (thing.mask | ~inventory.others(thing))


def pasted_back(
    inventory: Inventory, thing: Thing, kind: str, window: Box, redrawn: Pixels, name: str
) -> Edit | None:
    """The editor redraws all that it is shown. None if it has moved that, or changed too little."""
    photo, reach = thing.photo[window.slices], reach_of(thing, inventory)[window.slices]
    redrawn, ring = resize(redrawn, Size(window.width, window.height)), grown(reach, 6) & ~reach
    if not ring.any():
        return None
    cast = np.median(np.subtract(photo, redrawn, dtype=np.float32)[ring], axis=0)
    matched = np.asarray((redrawn + cast).clip(0, 255), np.uint8)
    alpha = np.asarray(cv2.GaussianBlur(reach.astype(np.float32), (0, 0), 1.2), np.float32)
    box = bounding_box(alpha > 0.01).intersection(Box.whole(size_of(photo)))
    pixels = blend(photo, matched, alpha)[box.slices]
    has_drifted = np.quantile(smoothed_gaps(photo, matched)[ring], 0.75) > _MOST_DRIFT
    if has_drifted or not differs_visibly(photo[box.slices], pixels, _LEAST_CHANGED):
        return None
    return Edit(kind, thing, Patch(box.shifted(window.x1, window.y1), pixels), name)
