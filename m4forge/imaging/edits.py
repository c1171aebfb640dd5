"""What edits share: comparing colours, growing and softening masks, and blending."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.masks import Bitmap
from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Box

Floats = NDArray[np.float32]
Colours = NDArray[np.complexfloating]
"""CIELAB's a* and b*."""

_NOTICEABLE_COLOUR_STEP = 24
_FEWEST_CHANGED = 350
_LEAST_CHANGED_SHARE = 0.16


class Patch(NamedTuple):
    """What a box holds after an edit."""

    box: Box
    pixels: Pixels

    def on(self, photo: Pixels) -> Pixels:
        edited = photo.copy()
        edited[self.box.slices] = self.pixels
        return edited


def differs_visibly(
    one: Pixels, other: Pixels, share: float = _LEAST_CHANGED_SHARE, fewest: int = _FEWEST_CHANGED
) -> bool:
    """Whether a good share of two patches differs by a step in colour that nobody would miss."""
    changed = smoothed_gaps(one, other) > _NOTICEABLE_COLOUR_STEP
    return bool(changed.sum() >= max(fewest, share * changed.size))


def smoothed_gaps(one: Pixels, other: Pixels) -> Floats:
    """The CIELAB distance at each pixel, with grain averaged out."""
    first, second = (lab_of(np.asarray(cv2.blur(p, (3, 3)), np.uint8)) for p in (one, other))
    return np.asarray(np.linalg.norm(first - second, axis=2), np.float32)


def lab_of(pixels: Pixels) -> Floats:
    return np.asarray(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)


def colours_in(lab: Floats) -> Colours:
    return np.asarray(lab[..., 1] + 1j * lab[..., 2])


def grown(mask: Bitmap, by: int) -> Bitmap:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by + 1, 2 * by + 1))
    return np.asarray(cv2.dilate(mask.astype(np.uint8), disc), bool)


def soft(mask: Bitmap) -> Floats:
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.9), np.float32)


def ramp(values: NDArray[np.floating], start: float, end: float) -> Floats:
    """0 up to `start`, 1 from `end` on, and a line between."""
    return np.asarray(((values - start) / (end - start)).clip(0, 1), np.float32)


def colour_steps(pixels: Pixels, reach: int) -> Floats:
    """How much the colour varies around each pixel."""
    lab = lab_of(np.asarray(cv2.blur(pixels, (3, 3)), np.uint8))
    ranges = cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, np.ones((reach, reach), np.uint8))
    return np.asarray(np.linalg.norm(ranges, axis=2), np.float32)


def blend(under: Pixels, over: NDArray[np.number], alpha: NDArray[np.floating]) -> Pixels:
    mixed = under + (over.astype(np.float32) - under) * alpha[..., None]
    return np.asarray(np.rint(mixed).clip(0, 255), np.uint8)
