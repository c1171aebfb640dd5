"""Estimates the mask of an object that has only a box."""

import cv2
import numpy as np

from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize, within
from m4forge.schemas.geometry import Box

_BOXED_SIDE = 80
_LEAST_SPAN = 0.8


def mask_in_box(pixels: Pixels, box: Box) -> Bitmap:
    """The outline of the thing that a box fits, by GrabCut. Empty if none spans the box."""
    window = box.grown(max(box.width, box.height) // 5).intersection(Box.whole(size_of(pixels)))
    size = size_of(pixels[window.slices])
    small = resize(pixels[window.slices], within(size, 1, _BOXED_SIDE))
    inner = box.shifted(-window.x1, -window.y1).rescaled(size, size_of(small))
    mask = np.zeros(pixels.shape[:2], bool)
    if min(inner.width, inner.height) < 4 or inner.area == small[..., 0].size:
        return mask
    labels = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    labels[inner.slices] = cv2.GC_PR_FGD
    # GrabCut clusters colours with OpenCV's own generator.
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(small, labels, (0, 0, 0, 0), *models, 2, cv2.GC_INIT_WITH_MASK)
    found = (labels == cv2.GC_PR_FGD).astype(np.uint8)
    outlines, _ = cv2.findContours(found, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return mask
    filled = cv2.fillPoly(np.zeros_like(found), [max(outlines, key=cv2.contourArea)], (255,))
    spanned = bounding_box(filled > 0)
    if min(spanned.width / inner.width, spanned.height / inner.height) >= _LEAST_SPAN:
        mask[window.slices] = cv2.resize(cv2.GaussianBlur(filled, (0, 0), 1), size) > 127
    return mask
