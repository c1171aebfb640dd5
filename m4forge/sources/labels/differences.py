"""Finds where two aligned photos differ in content, rather than in light, noise or parallax."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.masks import Bitmap, bounding_box, resize_mask
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box
from m4forge.sources.labels.alignment import shrunk

_Image = NDArray[np.float32]

# Lengths and areas are in pixels of an image with this long side.
_WORKING_SIDE = 480
_LARGEST_PARALLAX = 10
_JOINED_GAP = 11
_LEAST_CLEAR_AREA = 30
_LEAST_SIDE = 9
_LEAST_PIXELS_FITTED = 50

# In levels of 255. A change is a region above the first with a core above the second.
_FAINT = 9
_CLEAR = 20
_BLOWN_OUT = 245
_BLACK_LEVEL = 40

# As a share of the brightness.
_LEAST_EDGE = 0.14


class Differences(NamedTuple):
    boxes: tuple[Box, ...]
    """Of the clear changes."""
    suspect: Bitmap
    """The boxes, and whatever else may have changed."""


def find_differences(first: Pixels, second: Pixels) -> Differences:
    one, other = _evenly_exposed(*(shrunk(photo, _WORKING_SIDE) for photo in (first, second)))
    gap = np.minimum(_gap(one, other), _gap(one, _without_parallax(other, one)))
    # Only what stands out from this pair's own noise counts.
    gap /= max(1, 4 * float(np.percentile(gap, 60)) / _FAINT)
    faint = _morphed(gap > _FAINT, cv2.MORPH_OPEN, 3)
    edged = faint & _near_new_edges(one, other)
    regions = _morphed(faint, cv2.MORPH_CLOSE, _JOINED_GAP)
    count, labels = cv2.connectedComponents(regions.astype(np.uint8))
    clear = np.bincount(np.asarray(labels, int)[edged & (gap > _CLEAR)], minlength=count)
    changes = np.flatnonzero(clear >= _LEAST_CLEAR_AREA)
    found = [bounding_box(edged & (labels == label)) for label in changes]
    found = _merged([box for box in found if min(box.width, box.height) >= _LEAST_SIDE])

    size = size_of(first)
    boxes = tuple(sorted(box.rescaled(size_of(gap), size) for box in found))
    suspect = resize_mask(faint, size)
    for box in boxes:
        suspect[box.slices] = True
    return Differences(boxes, suspect)


def _evenly_exposed(first: Pixels, second: Pixels) -> tuple[_Image, _Image]:
    """Takes out a tone curve, a colour cast and a slow fall of light across the picture."""
    one, other = (
        np.asarray(cv2.GaussianBlur(photo.astype(np.float32), (0, 0), 1), np.float32)
        for photo in (first, second)
    )
    level = (one + other) / 510
    height, width, _ = level.shape
    y, x = np.meshgrid(
        *(np.linspace(-1, 1, n, dtype=np.float32) for n in (height, width)), indexing="ij"
    )
    explained = np.zeros_like(level)
    for channel in range(3):
        own = level[..., channel]
        tone = [np.ones_like(own), own, own**2, own**3, own**4]
        terms = np.stack([*tone, *(own * term for term in (x, y, x * x, x * y, y * y))], axis=-1)
        known = np.maximum(one, other)[::5, ::5, channel] < _BLOWN_OUT
        if known.sum() > _LEAST_PIXELS_FITTED:
            difference = (other - one)[::5, ::5, channel]
            explained[..., channel] = terms @ _robust_fit(terms[::5, ::5][known], difference[known])
    evened = one + explained / 2, other - explained / 2
    # A blown-out pixel may really be any brighter, so what exceeds it is no difference.
    brighter = np.maximum(*evened)
    return (
        np.where(one >= _BLOWN_OUT, brighter, evened[0]).astype(np.float32),
        np.where(other >= _BLOWN_OUT, brighter, evened[1]).astype(np.float32),
    )


def _robust_fit(terms: _Image, values: _Image) -> _Image:
    """Least squares that a changed object, being an outlier, hardly moves."""
    design, errors = terms.astype(np.float64), values - np.median(values)
    ridge = 1e-5 * len(values) * np.eye(design.shape[1])
    for _ in range(8):
        spread = max(2.0, 2.5 * float(np.median(np.abs(errors))))
        weighted = design.T / (1 + (errors / spread) ** 2)
        weights = np.linalg.solve(weighted @ design + ridge, weighted @ values)
        errors = values - design @ weights
    return np.asarray(weights, np.float32)


def _without_parallax(moved: _Image, fixed: _Image) -> _Image:
    """Near things shift against far ones when the camera moves, which no homography undoes."""
    greys = [image.mean(axis=2).clip(0, 255).astype(np.uint8) for image in (fixed, moved)]
    if min(greys[0].shape) < 32:
        return moved
    start = np.zeros((*greys[0].shape, 2), np.float32)
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    # Smoothed and limited, or the flow would explain real changes away too.
    flow = cv2.GaussianBlur(finder.calc(greys[0], greys[1], start), (0, 0), 4)
    places = np.indices(greys[0].shape)[::-1].transpose(1, 2, 0)
    x, y = cv2.split((places + flow.clip(-_LARGEST_PARALLAX, _LARGEST_PARALLAX)).astype(np.float32))
    warped = cv2.remap(moved, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped, np.float32)


def _gap(one: _Image, other: _Image) -> _Image:
    """How far each pixel lies outside the colours right around it in the other image."""
    near = np.ones((3, 3), np.uint8)
    outside = [
        np.maximum(ours - cv2.dilate(theirs, near), cv2.erode(theirs, near) - ours).max(axis=2)
        for ours, theirs in ((one, other), (other, one))
    ]
    return np.asarray(cv2.GaussianBlur(np.maximum(*outside).clip(min=0), (0, 0), 1.5), np.float32)


def _near_new_edges(one: _Image, other: _Image) -> Bitmap:
    """A thing that comes or goes has an outline. A soft shadow changes the light only gradually."""
    ratio = np.log(one.clip(min=0) + _BLACK_LEVEL) - np.log(other.clip(min=0) + _BLACK_LEVEL)
    steps = cv2.morphologyEx(ratio, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).max(axis=2)
    return _morphed(steps > _LEAST_EDGE, cv2.MORPH_DILATE, _JOINED_GAP)


def _morphed(bitmap: Bitmap, operation: int, width: int) -> Bitmap:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return np.asarray(cv2.morphologyEx(bitmap.astype(np.uint8), operation, disc) > 0)


def _merged(boxes: list[Box]) -> list[Box]:
    """Boxes that overlap are pieces of one change."""
    apart: list[Box] = []
    for box in boxes:
        while touching := [other for other in apart if other.overlaps(box)]:
            apart = [other for other in apart if other not in touching]
            box = Box.around([box, *touching])
        apart.append(box)
    return apart
