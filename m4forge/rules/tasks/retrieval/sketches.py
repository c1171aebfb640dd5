"""Turns a photograph into a line drawing."""

import cv2
import numpy as np

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import View, resize, within
from m4forge.rules.task import Skip

_WORKING_SIDE = 384
_INKED_SHARE = 0.07
_SHORTEST_LINE = 24
_LEAST_LINE_IN_ALL = 300


def traced(view: View) -> View:
    """It has a size of its own, as thin lines would fade at that of a small photograph."""
    return view.edited(_lines(view.pixels), op="trace")


def _lines(pixels: Pixels) -> Pixels:
    """The strongest edges, so that a faint photograph gets as much ink as a busy one."""
    small = resize(pixels, within(size_of(pixels), _WORKING_SIDE, _WORKING_SIDE))
    smooth = cv2.GaussianBlur(cv2.medianBlur(small, 3), (0, 0), 1.3)
    dx, dy = cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)
    slopes = np.hypot(dx, dy).max(axis=2)
    strong = max(20.0, float(np.quantile(slopes, 1 - _INKED_SHARE)))
    edges = cv2.Canny(dx, dy, 0.4 * strong, strong, L2gradient=True)
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(edges)
    kept = (edges > 0) & (stats[:, cv2.CC_STAT_AREA] >= _SHORTEST_LINE)[np.asarray(pieces, int)]
    if kept.sum() < _LEAST_LINE_IN_ALL:
        raise Skip("a photograph has too few edges to trace")
    ink = cv2.GaussianBlur(kept.astype(np.float32), (0, 0), 0.7)
    return np.dstack([(255 - 440 * ink).clip(30, 255).astype(np.uint8)] * 3)
