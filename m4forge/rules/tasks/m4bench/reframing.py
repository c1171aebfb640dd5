"""Looks at a photo again through another window: moved, zoomed and slightly turned."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.views import View
from m4forge.schemas.geometry import Box, Size

_TRIES = 60
_MOST_DEGREES = 9


@dataclass(frozen=True)
class Reframing:
    centre: tuple[int, int]
    width: int
    """Of the window, in the photo's pixels."""
    degrees: int
    frame: Size

    @property
    def matrix(self) -> NDArray[np.float64]:
        """From the photo to the frame."""
        matrix = np.asarray(
            cv2.getRotationMatrix2D(self.centre, self.degrees, self.frame.width / self.width),
            np.float64,
        )
        matrix[:, 2] += np.array(self.frame) / 2 - self.centre
        return matrix

    def view(self, view: View) -> View:
        pixels = cv2.warpAffine(
            view.pixels,
            self.matrix,
            self.frame,
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return view.edited(
            np.asarray(pixels, np.uint8),
            op="reframe",
            centre=list(self.centre),
            width=self.width,
            degrees=self.degrees,
        )

    def mask_box(self, mask: Bitmap) -> Box:
        return bounding_box(cv2.warpAffine(mask.astype(np.uint8), self.matrix, self.frame) > 0)

    def box(self, box: Box) -> Box:
        """Around the turned box; it may reach beyond the frame."""
        return mapped(box, self.matrix)

    def lies_in(self, size: Size) -> bool:
        window = mapped(Box.whole(self.frame), cv2.invertAffineTransform(self.matrix))
        return Box.whole(size).grown(1).contains(window)


def reframe(
    size: Size, subject: Box, kept: Sequence[Box], frame: Size, random: random.Random
) -> Reframing | None:
    """A random window within the photo that shows most of `subject` and all of `kept`."""
    shape = frame.width / frame.height
    widest = min(size.width, size.height * shape)
    snug = max(subject.width, subject.height * shape)
    for _ in range(_TRIES):
        degrees = random.randint(-_MOST_DEGREES, _MOST_DEGREES)
        turn = math.radians(abs(degrees))
        room = widest / (math.cos(turn) + math.sin(turn) * max(shape, 1 / shape))
        width = min(snug * 1.5, room) * random.uniform(0.72, 1)
        half = width / 2 * widest / room
        x, y = (
            min(max(middle + random.uniform(-0.15, 0.15) * width, reach), extent - reach)
            for middle, reach, extent in zip(
                subject.centre, (half, half / shape), size, strict=True
            )
        )
        window = Reframing((round(x), round(y)), round(width), degrees, frame)
        if window.lies_in(size) and all(Box.whole(frame).contains(window.box(b)) for b in kept):
            return window
    return None


def mapped(box: Box, matrix: cv2.typing.MatLike) -> Box:
    corners = np.array([(x, y, 1) for x in (box.x1, box.x2) for y in (box.y1, box.y2)]) @ matrix.T
    return Box.covering(*corners.min(axis=0), *corners.max(axis=0))
