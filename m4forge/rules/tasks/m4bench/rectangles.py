"""Four markers on four parts of an object, placed so that their coordinates tell nothing.

Any other four points give their parts away: a wheel is the lowest, a door the most central. The
corners of a centred rectangle can all be swapped by flipping the picture, so after a random flip
each part is equally likely at each corner.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import size_of
from m4forge.imaging.views import BAR_GREY, View, resize
from m4forge.rules.tasks.m4bench.landmarks import Landmark
from m4forge.rules.tasks.m4bench.reframing import mapped
from m4forge.schemas.geometry import Box, Size

_DIAGONALS = 3000
_ANGLES = 24

_Points = NDArray[np.complex128]
Corners = Sequence[Landmark]
"""In order round a rectangle, each moved to its corner."""


@dataclass(frozen=True)
class Framing:
    centre: tuple[float, float]
    degrees: float
    scale: float
    flips: tuple[bool, bool]
    """Left to right, and top to bottom."""
    frame: Size

    @classmethod
    def squaring(
        cls, corners: Corners, scale: float, flips: tuple[bool, bool], frame: Size
    ) -> Self:
        """Centres the rectangle and tilts it square, by at most 45 degrees, before the flips."""
        points = [complex(corner.x, corner.y) for corner in corners]
        centre, side = sum(points) / 4, cmath.phase(points[1] - points[0])
        tilt = round((math.degrees(side) + 45) % 90 - 45, 1)
        return cls(
            (round(centre.real, 1), round(centre.imag, 1)), tilt, round(scale, 4), flips, frame
        )

    @property
    def _matrix(self) -> NDArray[np.float64]:
        """From the photo to the frame, in coordinates where a pixel's centre is at a half."""
        signs = np.where(self.flips, -1, 1)[:, None]
        linear = signs * cv2.getRotationMatrix2D((0, 0), self.degrees, self.scale)[:, :2]
        return np.column_stack([linear, np.array(self.frame) / 2 - linear @ self.centre])

    def points(self, corners: Corners) -> list[tuple[float, float]]:
        """The corners in the frame, symmetric to the pixel."""
        middle = np.array(self.frame) / 2
        offsets = np.array([(c.x, c.y, 1) for c in corners]) @ self._matrix.T - middle
        reach = np.abs(offsets).mean(axis=0).round()
        return [(x, y) for x, y in (middle + np.sign(offsets) * reach).tolist()]

    def box(self, box: Box) -> Box:
        return mapped(box, self._matrix).intersection(Box.whole(self.frame))

    def view(self, view: View) -> View:
        # warpAffine samples without averaging, so a large photo is reduced first.
        shrink = min(1, 1.25 * self.scale)
        size = Size(*(max(1, round(side * shrink)) for side in view.size))
        matrix = self._matrix
        matrix[:, :2] *= np.array(view.size) / size
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5
        pixels = cv2.warpAffine(
            resize(view.pixels, size),
            matrix,
            self.frame,
            flags=cv2.INTER_CUBIC,
            borderValue=(BAR_GREY,) * 3,
        )
        return view.edited(
            np.asarray(pixels, np.uint8),
            op="square up",
            centre=list(self.centre),
            degrees=self.degrees,
            scale=self.scale,
            flips=list(self.flips),
        )


def find_rectangles(
    landmarks: Sequence[Landmark], marker: float, longest: float, size: Size
) -> list[Corners]:
    """For each four landmarks of different families that allow one, the clearest rectangle.

    Its sides are at most `longest`, and long enough to keep markers of side `marker` apart.
    """
    owners = np.full((size.height, size.width), -1, np.int16)
    clarity = np.zeros(owners.shape, np.float32)
    inner = Box.whole(size).grown(-math.ceil(marker / 2))
    choices = []
    for index, landmark in enumerate(landmarks):
        points, clear = landmark.marker_centres(marker)
        xs, ys = points.T
        inside = (xs >= inner.x1) & (xs < inner.x2) & (ys >= inner.y1) & (ys < inner.y2)
        if inside.any():
            xs, ys = xs[inside], ys[inside]
            owners[ys, xs], clarity[ys, xs] = index, clear[inside]
            choices.append(xs + 1j * ys + 0.5 + 0.5j)
    if len(choices) < 4:
        return []

    corners = _random_rectangles(choices, owners, 1.1 * marker)
    ys, xs = _pixels_at(corners, owners)
    sides = np.abs(np.diff(corners[:, :3]))
    fitting = np.flatnonzero(((sides >= 1.1 * marker) & (sides <= longest)).all(axis=1))
    ranked = fitting[np.argsort(-clarity[ys, xs].min(axis=1)[fitting], kind="stable")]
    fours = np.sort(owners[ys[ranked], xs[ranked]])
    _, firsts = np.unique(np.ravel_multi_index(fours.T, (len(landmarks),) * 4), return_index=True)

    rectangles: list[Corners] = []
    for row in ranked[firsts]:
        moved = tuple(
            replace(landmarks[index], x=point.real, y=point.imag)
            for index, point in zip(
                owners[ys[row], xs[row]].tolist(), corners[row].tolist(), strict=True
            )
        )
        if len({corner.family for corner in moved}) == 4:
            rectangles.append(moved)
    return rectangles


def _random_rectangles(
    choices: Sequence[_Points], owners: NDArray[np.int16], shortest: float
) -> _Points:
    """Rows of four corners, all on landmarks. One diagonal joins two; the other is it, turned."""

    def owner(points: _Points) -> NDArray[np.int16]:
        return owners[_pixels_at(points, owners)]

    random = np.random.default_rng(0)
    pool = np.concatenate([random.choice(points, _DIAGONALS) for points in choices])
    one, opposite = random.choice(pool, (2, _DIAGONALS))
    turns = random.random((_DIAGONALS, _ANGLES))
    # Each test spares the next most of its work.
    apart = (owner(one) != owner(opposite)) & (np.abs(one - opposite) >= math.sqrt(2) * shortest)
    one, opposite = (ends[apart].repeat(_ANGLES) for ends in (one, opposite))
    centre = (one + opposite) / 2
    turned = (one - centre) * np.exp(1j * math.pi * turns[apart].ravel())
    kept = np.flatnonzero(owner(centre + turned) >= 0)
    kept = kept[owner(centre[kept] - turned[kept]) >= 0]
    centre, turned = centre[kept], turned[kept]
    return np.column_stack([one[kept], centre + turned, opposite[kept], centre - turned])


def _pixels_at(
    points: _Points, image: NDArray[np.int16]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows and columns, the nearest within the image."""
    width, height = size_of(image)
    return points.imag.astype(int).clip(0, height - 1), points.real.astype(int).clip(0, width - 1)
