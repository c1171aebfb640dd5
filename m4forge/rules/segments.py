"""Finds things to edit in a photograph that has no masks: well-bounded patches of one colour."""

from collections.abc import Iterator

import cv2
import numpy as np

from m4forge.rules.views import resize, within
from m4forge.store.masks import Bitmap
from m4forge.store.pixels import Pixels, size_of

_WORKING_SIDE = 320
_SEED_SPACING = 10
_TOLERANCES = (11, 20)
_SHARES = (0.002, 0.08)
_MOST_LEAKAGE = 1.6
_LEAST_SOLIDITY = 0.7
_MOST_SEGMENTS = 12


def find_segments(pixels: Pixels) -> list[Bitmap]:
    """The most sharply bounded first."""
    size = size_of(pixels)
    small = resize(pixels, within(size, 1, _WORKING_SIDE))
    lab = np.asarray(cv2.cvtColor(cv2.medianBlur(small, 3), cv2.COLOR_RGB2Lab), np.uint8)
    found = sorted(_patches(lab), key=lambda patch: patch[0])[:_MOST_SEGMENTS]
    return [cv2.resize(patch.astype(np.uint8) * 255, size) > 127 for _, patch in found]


def _patches(lab: Pixels) -> Iterator[tuple[float, Bitmap]]:
    """A patch is well bounded if it barely grows when more colours are let in."""
    width, height = size_of(lab)
    smallest, largest = (share * width * height for share in _SHARES)
    for tolerance in _TOLERANCES:
        seen = np.zeros((height, width), bool)
        for y in range(_SEED_SPACING // 2, height, _SEED_SPACING):
            for x in range(_SEED_SPACING // 2, width, _SEED_SPACING):
                if seen[y, x]:
                    continue
                area, core = _flood(lab, x, y, tolerance)
                seen |= core
                if not smallest <= area <= largest:
                    continue
                wider_area, wider = _flood(lab, x, y, tolerance * 1.4)
                if wider_area <= area * _MOST_LEAKAGE and _is_solid(wider):
                    yield wider_area / area, wider


def _flood(lab: Pixels, x: int, y: int, tolerance: float) -> tuple[int, Bitmap]:
    mask = np.zeros((lab.shape[0] + 2, lab.shape[1] + 2), np.uint8)
    # Shading changes lightness much more than colour.
    spread = (tolerance * 2.2, tolerance * 0.7, tolerance * 0.7)
    flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | 1 << 8
    area, *_ = cv2.floodFill(lab, mask, (x, y), (0, 0, 0), spread, spread, flags)
    return area, mask[1:-1, 1:-1].view(bool)


def _is_solid(patch: Bitmap) -> bool:
    hull = cv2.convexHull(cv2.findNonZero(patch.astype(np.uint8)))
    return bool(patch.sum() >= _LEAST_SOLIDITY * cv2.contourArea(hull))
