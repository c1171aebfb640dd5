"""Finds something that is in two frames, and that moves between them."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize, within
from m4forge.schemas.geometry import Box, Size

# Shares of the frame's longer side.
_LEAST_TRAVEL = 0.012
# Higher, as matching also follows what merely wobbles.
_LEAST_MATCHED_TRAVEL = 0.025
_SMALLEST_THING = 0.05

_WORKING_SIDE = 480
_CHANGED_LEVELS = 24
_LEAST_AREA_KEPT = 0.4
_LEAST_MATCHES = 8
_CLEARLY_BEST = 0.75


class Motion(NamedTuple):
    """From the earlier frame to the later, in shares of the frame's longer side."""

    right: float
    down: float
    travel: float
    """Of whatever edge or spot went furthest."""
    growth: float = 0
    """Of a box that keeps one of its sides where it was."""

    def __str__(self) -> str:
        if self.growth:
            return "grows" if self.growth > 0 else "shrinks"
        furthest = max(abs(self.right), abs(self.down))
        ways = [
            names[shift > 0]
            for shift, names in ((self.down, ("up", "down")), (self.right, ("left", "right")))
            if abs(shift) >= max(furthest, _LEAST_TRAVEL) / 2
        ]
        return f"moves {' and '.join(ways)}" if ways else "changes its outline"


class Frame:
    """Reduced, with its exposure evened out, which a camera may adjust from frame to frame."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = resize(pixels, within(size_of(pixels), _WORKING_SIDE, _WORKING_SIDE))
        self._soft = cv2.GaussianBlur(self.pixels, (0, 0), 1)

    def changed_from(self, other: "Frame") -> NDArray[np.bool_]:
        shift = self._soft.astype(np.int16) - other._soft
        exposure = np.median(shift[::4, ::4], axis=(0, 1)).astype(np.int16)
        red, green, blue = np.abs(shift - exposure).transpose(2, 0, 1)
        changed: NDArray[np.bool_] = np.maximum(np.maximum(red, green), blue) > _CHANGED_LEVELS
        return changed


def tracked_motion(before: Box, after: Box, size: Size) -> Motion | None:
    """None if the thing is tiny, mostly hidden in one frame, or all but still."""
    side, areas = max(size), sorted((before.area, after.area))
    if areas[0] < max((_SMALLEST_THING * side) ** 2, _LEAST_AREA_KEPT * areas[1]):
        return None
    left, top, right, bottom = ((new - old) / side for old, new in zip(before, after, strict=True))
    edges = [abs(edge) for edge in (left, top, right, bottom)]
    if max(edges) < _LEAST_TRAVEL:
        return None
    cut_off = not all(Box.whole(size).contains(box.grown(1)) for box in (before, after))
    anchored = sorted(edges)[-2] < _LEAST_TRAVEL / 4 and not cut_off
    growth = right - left + bottom - top if anchored else 0
    return Motion((left + right) / 2, (top + bottom) / 2, max(edges), growth)


def matched_motion(before: Frame, after: Frame, changed: NDArray[np.bool_]) -> Motion | None:
    """Follows details from where one frame changed into the other.

    What only appears or vanishes has no counterpart there, and so no motion.
    """
    near = cv2.dilate(changed.astype(np.uint8), np.ones((5, 5), np.uint8))
    detector = cv2.SIFT.create(400, contrastThreshold=0.02)
    (ours, our_looks), (theirs, their_looks) = (
        detector.detectAndCompute(frame.pixels, near) for frame in (before, after)
    )
    if min(len(ours), len(theirs)) < _LEAST_MATCHES:
        return None
    shifts = np.array(
        [
            np.subtract(theirs[best.trainIdx].pt, ours[best.queryIdx].pt) / _WORKING_SIDE
            for best, second in cv2.BFMatcher().knnMatch(our_looks, their_looks, k=2)
            if best.distance < _CLEARLY_BEST * second.distance
        ]
    ).reshape(-1, 2)
    shifts = shifts[np.hypot(*shifts.T) >= _LEAST_MATCHED_TRAVEL]
    # Details of one thing go one way; false matches scatter.
    agreeing = (
        np.linalg.norm(shifts[:, None] - shifts, axis=2) <= 0.3 * np.hypot(*shifts.T)[:, None]
    )
    most = max(agreeing, key=np.count_nonzero, default=())
    if np.count_nonzero(most) < _LEAST_MATCHES:
        return None
    right, down = np.median(shifts[most], axis=0).tolist()
    return Motion(right, down, float(np.hypot(right, down)))
