"""Two square views of one photo that a given map takes into each other.

Matrices here are in unit coordinates: a view reaches from -0.5 to 0.5, with y pointing down.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.appearance import colour_gaps, glance
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import View, resize, within
from m4forge.rules.task import Skip, Unusable
from m4forge.schemas.geometry import Size

Matrix = NDArray[np.float64]

CORNERS: Matrix = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])

_SMALLEST_PHOTO, _SMALLEST_VIEW = 200, 320
_TRIES = 8
_CLEAR_STEP, _LEAST_CHANGED_SHARE, _LEAST_OVERLAP = 18, 0.15, 0.25


def turn(degrees: float) -> Matrix:
    """Clockwise."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([(cos, -sin, 0), (sin, cos, 0), (0, 0, 1)])


def stretch(across: float, down: float) -> Matrix:
    return np.diag([across, down, 1.0])


def shift(right: float, down: float) -> Matrix:
    return np.array([(1.0, 0, right), (0, 1, down), (0, 0, 1)])


def to_pixels(side: int) -> Matrix:
    """Whole numbers are the centres of pixels."""
    return shift((side - 1) / 2, (side - 1) / 2) @ stretch(side, side)


def corners_under(matrix: Matrix) -> Matrix:
    return np.asarray(cv2.perspectiveTransform(CORNERS[None], matrix)[0], np.float64)


@dataclass(frozen=True)
class Warper:
    photo: View
    detail: int
    """Every view is reduced to this side first, so that a closer one is no blurrier."""
    side: int
    """Of a view as it is released."""

    @classmethod
    def of(cls, photo: View, max_side: int) -> Self:
        if min(photo.size) < _SMALLEST_PHOTO:
            raise Unusable(f"a side is under {_SMALLEST_PHOTO} pixels")
        photo = photo.resized(within(photo.size, 1, 2 * max_side))
        detail = min(photo.size) // 2
        return cls(photo, detail, min(max(detail, _SMALLEST_VIEW), max_side))

    def pairs(
        self,
        changes: Sequence[Matrix],
        start: Callable[[Random], Matrix],
        tightest: float,
        random: Random,
    ) -> list[View]:
        """Two views for each change, between which it is visibly none of the others.

        `start` draws how a view lies on the photo. A pair spans at least the share `tightest` of
        what the photo has room for.
        """
        views: list[View] = []
        for change in changes:
            rivals = [other for other in changes if other is not change]
            for _ in range(_TRIES):
                first, second = self._pair(change, start(random), tightest, random)
                if all(_belies(rival, first.pixels, second.pixels) for rival in rivals):
                    views += (view.resized(Size(self.side, self.side)) for view in (first, second))
                    break
            else:
                raise Skip("too plain or symmetric to tell two options apart")
        return views

    def _pair(self, change: Matrix, start: Matrix, tightest: float, random: Random) -> list[View]:
        # Either view may be the one that `start` places, or the other would be the more distorted.
        windows = random.choice([(start, start @ np.linalg.inv(change)), (start @ change, start)])
        corners = np.vstack([corners_under(window) for window in windows])
        low, extent, room = corners.min(axis=0), np.ptp(corners, axis=0), np.array(self.photo.size)
        scale = ((room - 1) / extent).min() * tightest ** random.random()
        place = (room - 1 - scale * extent) * (random.random(), random.random()) - scale * low
        return [self._view(shift(*place) @ stretch(scale, scale) @ window) for window in windows]

    def _view(self, window: Matrix) -> View:
        fine = 2 * self.detail
        pixels = cv2.warpPerspective(
            self.photo.pixels,
            window @ np.linalg.inv(to_pixels(fine)),
            (fine, fine),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        reduced = resize(np.asarray(pixels, np.uint8), Size(self.detail, self.detail))
        corners = np.rint(corners_under(window)).astype(int).tolist()
        return self.photo.edited(reduced, op="warp", corners=corners)


def _belies(change: Matrix, first: Pixels, second: Pixels) -> bool:
    """Whether the second view clearly is not what this change would make of the first."""
    before, after = glance(first), glance(second)
    frame = to_pixels(len(before))
    matrix = frame @ change @ np.linalg.inv(frame)
    expected, known = (
        np.asarray(cv2.warpPerspective(one, matrix, after.shape[:2]), np.float32)
        for one in (before, np.ones(before.shape[:2], np.float32))
    )
    gaps = colour_gaps(expected, after)[known > 0.99]
    if gaps.size < _LEAST_OVERLAP * known.size:
        return False
    return bool((gaps > _CLEAR_STEP).mean() >= _LEAST_CHANGED_SHARE)
