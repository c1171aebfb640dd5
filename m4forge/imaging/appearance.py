"""How different two whole images look: in CIELAB units, or by their histograms."""

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.edits import lab_of
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import resize
from m4forge.schemas.geometry import Size

Colours = NDArray[np.float32]

_GLANCE = Size(32, 32)


def colour_gaps(one: Colours, other: Colours) -> Colours:
    return np.asarray(np.linalg.norm(one - other, axis=-1), np.float32)


def glance(pixels: Pixels) -> Colours:
    """Coarse enough that grain and compression average out."""
    return lab_of(resize(pixels, _GLANCE))


def overall_gap(one: Colours, other: Colours) -> float:
    return float(colour_gaps(one, other).mean())


def plainest_gap(one: Colours, other: Colours) -> float:
    """Over the four cells of two glances that differ most, so that no speck decides it."""
    return float(np.sort(colour_gaps(one, other), axis=None)[-4:].mean())


def colour_counts(pixels: Pixels) -> cv2.typing.MatLike:
    return cv2.calcHist([pixels], [0, 1, 2], None, [6] * 3, [0, 256] * 3)


def hue_profile(pixels: Pixels) -> Colours:
    """A unit vector of the hues in the middle, where grey and white count for little."""
    hsv = cv2.cvtColor(resize(pixels, Size(64, 64)), cv2.COLOR_RGB2HSV)[8:56, 8:56]
    hue, saturation, value = hsv.reshape(-1, 3).T.astype(float)
    roots = np.sqrt(np.histogram(hue, 36, (0, 180), weights=saturation * value + 1)[0])
    return np.asarray(roots / np.linalg.norm(roots), np.float32)


def histogram_gap(one: cv2.typing.MatLike, other: cv2.typing.MatLike) -> float:
    """From 0 to 1, between two `colour_counts`."""
    return cv2.compareHist(one, other, cv2.HISTCMP_BHATTACHARYYA)
