"""Finds things to edit in a photograph that has no masks."""

from collections.abc import Iterator

import cv2
import numpy as np

from m4forge.imaging.masks import Bitmap, bounding_box, resize_mask
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize, within
from m4forge.schemas.geometry import Box

_WORKING_SIDE = 320
_SEED_SPACING = 10
_TOLERANCES = (11, 20)
_SHARES = (0.002, 0.08)
_MOST_LEAKAGE = 1.5
_LEAST_SOLIDITY = 0.7
_MOST_SEGMENTS = 12
_BOXED_SIDE = 80
_LEAST_SPAN = 0.8


def find_segments(pixels: Pixels) -> list[Bitmap]:
    """Well-bounded patches of one colour."""
    size = size_of(pixels)
    small = resize(pixels, within(size, 1, _WORKING_SIDE))
    lab = np.asarray(cv2.cvtColor(cv2.medianBlur(small, 3), cv2.COLOR_RGB2Lab), np.uint8)
    found = sorted(_patches(lab), key=lambda patch: patch[0])[:_MOST_SEGMENTS]
    return [resize_mask(patch, size) for _, patch in found]


def find_textures(pixels: Pixels) -> list[Bitmap]:
    """The discs, of a grid of them, that would look most different if they were mirrored."""
    width, height = size_of(pixels)
    side = max(width, height) // 8
    cells = [
        Box(x, y, x + side, y + side)
        for y in range(side // 4, height - side, side * 5 // 4)
        for x in range(side // 4, width - side, side * 5 // 4)
    ]

    def asymmetry(cell: Box) -> float:
        return float(cv2.norm(pixels[cell.slices], pixels[cell.slices][:, ::-1], cv2.NORM_L1))

    rows, columns = np.ogrid[:height, :width]
    centres = [cell.centre for cell in sorted(cells, key=asymmetry, reverse=True)[:_MOST_SEGMENTS]]
    return [(columns - x) ** 2 + (rows - y) ** 2 < (side / 2) ** 2 for x, y in centres]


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
                area, box, core = _flood(lab, x, y, tolerance)
                seen[box.slices] |= core[box.slices]
                if not smallest <= area <= largest:
                    continue
                wider_area, box, wider = _flood(lab, x, y, tolerance * 1.4)
                if wider_area <= area * _MOST_LEAKAGE and _is_thing(wider, box, wider_area):
                    yield wider_area / area, wider


def _flood(lab: Pixels, x: int, y: int, tolerance: float) -> tuple[int, Box, Bitmap]:
    mask = np.zeros((lab.shape[0] + 2, lab.shape[1] + 2), np.uint8)
    # Shading changes lightness much more than colour.
    spread = (tolerance * 2.2, tolerance * 0.7, tolerance * 0.7)
    flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | 1 << 8
    area, _, _, (x, y, width, height) = cv2.floodFill(
        lab, mask, (x, y), (0, 0, 0), spread, spread, flags
    )
    return area, Box(x, y, x + width, y + height), mask[1:-1, 1:-1].view(bool)


def _is_thing(patch: Bitmap, box: Box, area: int) -> bool:
    """Compact and clear of the edges, unlike a stretch of sky, water or ground."""
    if not Box.whole(size_of(patch)).grown(-2).contains(box):
        return False
    hull = cv2.convexHull(cv2.findNonZero(patch[box.slices].astype(np.uint8)))
    return area >= _LEAST_SOLIDITY * cv2.contourArea(hull)
