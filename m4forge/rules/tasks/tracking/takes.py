"""Chooses the frames and the crops that show things move, so that only following them helps."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from m4forge.imaging.views import View
from m4forge.rules.tasks.sequence.shortcuts import wins_once
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Track

Trail = Sequence[Box | None]
"""Where a thing is in each of a sample's images."""

_STILL_TRIES, _PANNED_TRIES = 150, 450
_CLOSEST = 0.5
"""The smallest window, as a share of the image's side."""
_MARGIN = 0.03
_CLEAREST_STEP = 0.85


@dataclass(frozen=True)
class Take:
    """Some of a sample's images, each seen through a window."""

    indices: Sequence[int]
    windows: Sequence[Box]
    frame: Size

    @classmethod
    def still(cls, indices: Sequence[int], size: Size, frame: Size) -> Self:
        return cls(indices, [Box.whole(size)] * len(indices), frame)

    def point(self, x: float, y: float, at: int) -> tuple[float, float]:
        window, (width, height) = self.windows[at], self.frame
        return (x - window.x1) * width / window.width, (y - window.y1) * height / window.height

    def box(self, trail: Trail, at: int) -> Box:
        """Empty where the thing is hidden."""
        x1, y1, x2, y2 = trail[self.indices[at]] or Box(0, 0, 0, 0)
        corners = (*self.point(x1, y1, at), *self.point(x2, y2, at))
        return Box(*map(round, corners)).intersection(Box.whole(self.frame))

    def filmed(self, views: Iterable[View]) -> list[View]:
        """`views` are the images at `indices`."""
        return [one.cropped(box, self.frame) for one, box in zip(views, self.windows, strict=True)]


def trail_of(track: Track) -> Trail:
    return [outline.box if outline else None for outline in track.outlines]


def some_frames(count: int, most: int, random: Random) -> range:
    shown = min(count, most)
    step = random.randint(1, (count - 1) // (shown - 1))
    first = random.randrange(count - step * (shown - 1))
    return range(first, first + step * shown, step)


def takes_of(
    trails: Sequence[Trail], count: int, most: int, size: Size, frame: Size, random: Random
) -> Iterator[tuple[Take, list[int]]]:
    """Tries, each with `count` neighbouring trails that it shows throughout, in random order.

    The camera is left alone at first, and then pans and zooms to shift things that barely move.
    """
    for turn in range(_STILL_TRIES + _PANNED_TRIES):
        indices = some_frames(len(trails[0]), most, random)
        shown = {
            at: boxes
            for at, trail in enumerate(trails)
            if len(boxes := [box for index in indices if (box := trail[index])]) == len(indices)
        }
        if len(shown) < count:
            continue
        middle = random.choice(list(shown.values()))[0].centre
        near = sorted((math.dist(boxes[0].centre, middle), at) for at, boxes in shown.items())
        chosen = [at for _, at in random.sample(near[: 2 * count], count)]
        hulls = [Box.around(boxes) for boxes in zip(*(shown[at] for at in chosen), strict=True)]
        if turn < _STILL_TRIES:
            yield Take.still(indices, size, frame), chosen
        else:
            first, last = (_window_on(hulls[at], size, random) for at in (0, -1))
            yield Take(indices, _panning(first, last, hulls, size), frame), chosen


def _window_on(kept: Box, size: Size, random: Random) -> Box:
    """A random window of the image's shape that shows all of `kept`."""
    kept, share = _with_margin(kept, size), random.uniform(_CLOSEST, 1)
    width, height = _window_size(kept, share, size)
    left = random.randint(max(0, kept.x2 - width), min(kept.x1, size.width - width))
    top = random.randint(max(0, kept.y2 - height), min(kept.y1, size.height - height))
    return Box(left, top, left + width, top + height)


def _panning(first: Box, last: Box, hulls: Sequence[Box], size: Size) -> list[Box]:
    """Windows that glide from one to the other, but never let their hull out of sight."""
    windows = []
    for hull, (x1, y1, x2, _) in zip(hulls, np.linspace(first, last, len(hulls)), strict=True):
        kept = _with_margin(hull, size)
        width, height = _window_size(kept, (x2 - x1) / size.width, size)
        left = min(max(round(x1), kept.x2 - width), kept.x1, size.width - width)
        top = min(max(round(y1), kept.y2 - height), kept.y1, size.height - height)
        windows.append(Box(left, top, left + width, top + height))
    return [first, *windows[1:-1], last]


def can_be_followed(trail: Trail, trails: Sequence[Trail], indices: Sequence[int]) -> bool:
    """Whether at each step it is clearly the nearest of all to where it just was."""
    for before, after in pairwise(indices):
        if not ((was := trail[before]) and (now := trail[after])):
            return False
        reach = math.dist(was.centre, now.centre) / _CLEAREST_STEP
        rivals = (other[after] for other in trails if other is not trail)
        if any(box and math.dist(was.centre, box.centre) <= reach for box in rivals):
            return False
    return True


def place_tells_nothing(starts: ArrayLike, ends: ArrayLike) -> bool:
    """Whether the end nearest to a start is its own just once, and so is the farthest."""
    gaps = np.linalg.norm(np.asarray(starts)[:, None] - np.asarray(ends), axis=-1)
    return wins_once(gaps) and wins_once(-gaps)


def size_tells_nothing(starts: Sequence[Box], ends: Sequence[Box]) -> bool:
    """Sizes within a tenth of each other count as equal."""
    before, after = (np.log([(b.width, b.height) for b in boxes]) for boxes in (starts, ends))
    return wins_once(np.abs(before[:, None] - after).sum(axis=-1), 0.1)


def _with_margin(box: Box, size: Size) -> Box:
    return box.grown(round(_MARGIN * max(size))).intersection(Box.whole(size))


def _window_size(kept: Box, share: float, size: Size) -> Size:
    share = min(1, max(share, kept.width / size.width, kept.height / size.height))
    return Size(round(share * size.width), round(share * size.height))
