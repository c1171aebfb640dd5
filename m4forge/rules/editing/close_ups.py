"""Frames a pair: closer where what is asked about is small, or each image in its own way."""

import math
from collections.abc import Sequence
from itertools import combinations, permutations
from random import Random

from m4forge.imaging.retakes import Retake
from m4forge.imaging.views import View, seen_through
from m4forge.schemas.geometry import Box

_PLAIN_GIRTH, _MOST_ZOOM, _MARGIN = 80, 1.8, 24
_REACHES = [1.0] * 8 + [0.6] * 8 + [0.3] * 8 + [0.0]
_LEAST_KEPT, _MOST_INTRUDING = 0.85, 0.1
_LOOSENINGS = (0.5, 0.35, 0.2, 0.1, 0)


def closed_in(
    views: Sequence[View], boxes: Sequence[Box], random: Random
) -> tuple[list[View], list[Box]]:
    """Through one window, which holds all the boxes."""
    size = views[0].size
    held = Box.around(boxes).grown(_MARGIN).intersection(Box.whole(size))
    wanted = max(min(box.area for box in boxes) ** 0.5 / _PLAIN_GIRTH, 1 / _MOST_ZOOM)
    if (share := max(wanted, held.width / size.width, held.height / size.height)) > 0.9:
        return list(views), list(boxes)
    width, height = (math.ceil(side * share) for side in size)
    x = random.randint(max(0, held.x2 - width), min(held.x1, size.width - width))
    y = random.randint(max(0, held.y2 - height), min(held.y1, size.height - height))
    window = Box(x, y, x + width, y + height)
    shown = [seen_through(box, window, size) for box in boxes]
    return [view.cropped(window, size) for view in views], shown


def retaken(
    views: Sequence[View], boxes: Sequence[Box], random: Random
) -> tuple[list[View], list[Box]]:
    """Each by a camera of its own. A box then holds its thing in both, as loosely as it can."""
    size = views[0].size
    frame = Box.whole(size)
    for reach in _REACHES:
        retakes = [Retake.drawn(size, random, reach) for _ in views]
        places = [[retake.camera.seen(box, size) for retake in retakes] for box in boxes]
        held = [Box.around(own).intersection(frame) for own in places]
        is_cut = any(_share(one, frame) < _LEAST_KEPT for own in places for one in own)
        if not is_cut and all(
            _share(place, held[other]) <= _MOST_INTRUDING
            for at, other in permutations(range(len(boxes)), 2)
            for place in places[at]
        ):
            break
    for by in _LOOSENINGS:
        loose = [box.grown(round(by * box.area**0.5)).intersection(frame) for box in held]
        if not any(one.overlaps(other) for one, other in combinations(loose, 2)):
            break
    return [retake.of(view, random) for retake, view in zip(retakes, views, strict=True)], loose


def _share(box: Box, within: Box) -> float:
    return box.intersection(within).area / box.area
