"""Pasted copies of a tracked object, for clips that have too few objects to choose from.

A wrong box on bare background would be seen to be wrong in the last frame alone.
"""

from collections.abc import Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from m4forge.imaging.edits import blend, soft
from m4forge.imaging.masks import decode_mask, mask_area
from m4forge.imaging.views import View
from m4forge.rules.tasks.tracking.following import are_clear
from m4forge.rules.tasks.tracking.takes import Trail, trail_of
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Track

_TRIES = 30
_LEAST_SHOWN = 0.7
"""An original's area in a frame, as a share of that in the frame before or after."""


class Double(NamedTuple):
    original: Track
    trail: Trail


def find_doubles(
    tracks: Sequence[Track], count: int, indices: Sequence[int], size: Size, random: Random
) -> list[Double]:
    """Up to `count`, which glide in straight lines and keep clear of all other objects."""
    originals = [track for track in tracks if _stays_in_sight(track, indices)]
    trails, doubles = list(map(trail_of, tracks)), list[Double]()
    for _ in range(_TRIES * count if originals else 0):
        original = random.choice(originals)
        trail = _gliding(trail_of(original), indices, size, random)
        pairs = ((trail[at], other[at]) for other in trails for at in indices)
        if all(are_clear([one, other]) for one, other in pairs if one and other):
            trails.append(trail)
            doubles.append(Double(original, trail))
            if len(doubles) == count:
                break
    return doubles


def with_doubles(view: View, index: int, doubles: Sequence[Double]) -> View:
    bare = view.pixels
    for original, trail in doubles:
        if (own := original.outlines[index]) and own.mask and (place := trail[index]):
            pixels, cut = view.pixels.copy(), own.box.slices
            cover = soft(decode_mask(own.mask, view.size))[cut]
            pixels[place.slices] = blend(pixels[place.slices], bare[cut], cover)
            view = view.edited(pixels, op="paste double", of=original.id, box=list(place))
    return view


def _stays_in_sight(track: Track, indices: Sequence[int]) -> bool:
    """The copies of an object that passes behind a tree would fade away in the open."""
    outlines = (track.outlines[at] for at in indices)
    areas = [mask_area(own.mask) for own in outlines if own and own.mask and are_clear([own.box])]
    return len(areas) == len(indices) and all(
        min(two) >= _LEAST_SHOWN * max(two) for two in pairwise(areas)
    )


def _gliding(original: Trail, indices: Sequence[int], size: Size, random: Random) -> Trail:
    first, last = ((random.random(), random.random()) for _ in range(2))
    trail: list[Box | None] = [None] * len(original)
    places = np.linspace(first, last, len(indices)).tolist()
    for at, (across, down) in zip(indices, places, strict=True):
        if box := original[at]:
            left, top = across * (size.width - box.width), down * (size.height - box.height)
            trail[at] = box.shifted(round(left) - box.x1, round(top) - box.y1)
    return trail
