"""Frames a pair closer where what is asked about is small."""

import math
from collections.abc import Sequence
from random import Random

from m4forge.imaging.views import View, seen_through
from m4forge.schemas.geometry import Box

_PLAIN_GIRTH, _MOST_ZOOM, _MARGIN = 80, 1.8, 24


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
