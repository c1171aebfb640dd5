"""A pinhole camera that stands where a photo was taken, and turns, zooms and rolls there."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box, Size

_FOCAL_LENGTH = 1.2
"""The photo's is unknown. This one, in its longer sides, is a normal lens."""


class Motion(NamedTuple):
    """About the camera's own axes, as its holder sees them."""

    right: float = 0
    up: float = 0
    """Both in longer sides of the frame."""
    clockwise: float = 0
    """In degrees."""
    closer: float = 0
    """The logarithm of the zoom."""

    def times(self, factor: float) -> "Motion":
        return Motion(*(amount * factor for amount in self))


@dataclass(frozen=True)
class Camera:
    axes: NDArray[np.float64]
    """Its right, down and forward as columns, in those of the photo's own camera."""
    zoom: float = 1

    @classmethod
    def of_photo(cls) -> Self:
        return cls(np.eye(3))

    def moved(self, motion: Motion) -> Self:
        focal = _FOCAL_LENGTH * self.zoom
        turn = [math.atan(motion.up / focal), math.atan(motion.right / focal), 0]
        roll = [0, 0, math.radians(motion.clockwise)]
        turning, rolling = (cv2.Rodrigues(np.array(axis, float))[0] for axis in (turn, roll))
        return replace(
            self, axes=self.axes @ turning @ rolling, zoom=self.zoom * math.exp(motion.closer)
        )

    def stays_in(self, photo: Size, frame: Size) -> bool:
        corners = np.array([(x, y, 1) for x in (0, frame.width) for y in (0, frame.height)])
        seen = corners @ self._homography(photo, frame).T
        points = seen[:, :2] / seen[:, 2:]
        return bool((points >= 0).all() and (points <= np.array(photo) - 1).all())

    def shot(self, photo: Pixels, frame: Size) -> Pixels:
        shot = cv2.warpPerspective(
            photo,
            self._homography(size_of(photo), frame),
            frame,
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.asarray(shot, np.uint8)

    def seen(self, box: Box, size: Size) -> Box:
        """Where a box of a photo lies in a shot of the same size, which may cut it off."""
        corners = np.array([(x, y, 1) for x in (box.x1, box.x2) for y in (box.y1, box.y2)])
        seen = corners @ np.linalg.inv(self._homography(size, size)).T
        points = (seen[:, :2] / seen[:, 2:]).round(3)
        return Box.covering(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    def _homography(self, photo: Size, frame: Size) -> NDArray[np.float64]:
        """From the frame to the photo."""
        return _lens(photo, 1) @ self.axes @ np.linalg.inv(_lens(frame, self.zoom))


def _lens(size: Size, zoom: float) -> NDArray[np.float64]:
    focal = _FOCAL_LENGTH * zoom * max(size)
    return np.array(
        [[focal, 0, (size.width - 1) / 2], [0, focal, (size.height - 1) / 2], [0, 0, 1]]
    )
