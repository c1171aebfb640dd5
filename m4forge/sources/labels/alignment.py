"""Lays two handheld photos of one scene on each other.

Both are warped, each half of the way, so that neither is the one that looks resampled.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Size
from m4forge.sources.image_checks import Unusable

_Matrix = NDArray[np.floating[Any]]
_Points = NDArray[np.floating[Any]]

_LARGEST_SIDE = 1600
_FEATURE_SIDE = 720
_SMALLEST_SIDE = 64
_LEAST_MATCHES = 15
_LEAST_SPREAD = 0.1
_LARGEST_ZOOM = 2.0
_LEAST_SHARED = 0.4
# Interpolation reaches this far, and must find pixels there.
_MARGIN = 3

_FAILED = "photos cannot be aligned"


def shrunk(pixels: Pixels, side: int) -> Pixels:
    scale = side / max(size_of(pixels))
    if scale >= 1:
        return pixels
    size = [max(1, round(length * scale)) for length in size_of(pixels)]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def align(first: Pixels, second: Pixels) -> tuple[Pixels, Pixels]:
    """What both show, in one size and in the first one's shape. Raises Unusable."""
    first, second = shrunk(first, _LARGEST_SIDE), shrunk(second, _LARGEST_SIDE)
    if min(*size_of(first), *size_of(second)) < _SMALLEST_SIDE:
        raise Unusable(_FAILED, "too small")
    onto_second = _homography(first, second)
    # Half of a quarter turn would leave both askew, so the second is turned whole.
    angle = math.atan2(onto_second[1, 0] - onto_second[0, 1], onto_second[0, 0] + onto_second[1, 1])
    for _ in range(round(angle / (math.pi / 2)) % 4):
        turn = np.array([[0, 1, 0], [-1, 0, second.shape[1] - 1], [0, 0, 1]])
        second, onto_second = np.ascontiguousarray(np.rot90(second)), turn @ onto_second

    sizes = size_of(first), size_of(second)
    own = _corners(sizes[0])
    theirs = _mapped(onto_second, own)
    _check_view(onto_second, own, theirs, sizes[1])
    zoom = math.sqrt(_area(theirs) / _area(own))
    # In the first one's pixels, and enlarged so that neither photo is reduced by the warp.
    enlarged = max(1, zoom)
    middle = (own + theirs / zoom) / 2 * enlarged
    from_first = cv2.getPerspectiveTransform(own.astype(np.float32), middle.astype(np.float32))
    warps = from_first, from_first @ np.linalg.inv(onto_second)

    outlines = [_mapped(w, _corners(s, _MARGIN)) for w, s in zip(warps, sizes, strict=True)]
    (left, top), share = _largest_window(outlines, np.array(sizes[0]) * enlarged)
    if share**2 < _LEAST_SHARED:
        raise Unusable(_FAILED, "they overlap too little")
    crop = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]])
    window = [math.floor(side * enlarged * share) for side in sizes[0]]
    # Down to the coarser photo's detail, which then looks no softer than the other.
    side = round(max(sizes[0]) * min(1, zoom) * share)
    one, other = (
        np.asarray(
            cv2.warpPerspective(pixels, crop @ warp, window, flags=cv2.INTER_CUBIC), np.uint8
        )
        for pixels, warp in zip((first, second), warps, strict=True)
    )
    return shrunk(one, side), shrunk(other, side)


def _homography(first: Pixels, second: Pixels) -> _Matrix:
    (ours, our_looks), (theirs, their_looks) = _features(first), _features(second)
    found = cv2.BFMatcher().knnMatch(our_looks, their_looks, k=2)
    clear = [best for best, next_best in found if best.distance < 0.75 * next_best.distance]
    # Many points that all match one would agree on any map that shrinks them to it.
    matches = list({tuple(theirs[match.trainIdx]): match for match in clear}.values())
    if len(matches) < _LEAST_MATCHES:
        raise Unusable(_FAILED, "too few features match")
    ours = ours[[match.queryIdx for match in matches]]
    theirs = theirs[[match.trainIdx for match in matches]]
    tolerance = max(size_of(second)) / 300
    matrix, agreeing = cv2.findHomography(ours, theirs, cv2.USAC_MAGSAC, tolerance)
    if matrix is None or agreeing.sum() < _LEAST_MATCHES:
        raise Unusable(_FAILED, "too few features match")
    agreed = agreeing.ravel() > 0
    spread = cv2.contourArea(cv2.convexHull(ours[agreed].astype(np.float32)))
    if spread < _LEAST_SPREAD * math.prod(size_of(first)):
        # Perspective that is read from one patch goes wild away from it.
        rigid, _ = cv2.estimateAffinePartial2D(ours[agreed], theirs[agreed])
        if rigid is not None:
            matrix = np.vstack([rigid, (0, 0, 1)])
    return np.asarray(matrix / matrix[2, 2], np.float64)


def _features(pixels: Pixels) -> tuple[_Points, NDArray[np.float32]]:
    grey = cv2.cvtColor(shrunk(pixels, _FEATURE_SIDE), cv2.COLOR_RGB2GRAY)
    detector = cv2.SIFT.create(1500, contrastThreshold=0.01, enable_precise_upscale=True)
    points, looks = detector.detectAndCompute(grey, np.ones_like(grey))
    if len(points) < _LEAST_MATCHES:
        raise Unusable(_FAILED, "too little detail")
    scale = np.array(size_of(pixels)) / grey.shape[::-1]
    places = (np.array([point.pt for point in points]) + 0.5) * scale - 0.5
    return places, np.asarray(looks, np.float32)


def _check_view(matrix: _Matrix, own: _Points, theirs: _Points, second: Size) -> None:
    depths = own @ matrix[2, :2] + matrix[2, 2]
    zoom_squared = _area(theirs) / (second.width * second.height)
    if (
        depths.min() * _LARGEST_ZOOM < depths.max()
        or not _LARGEST_ZOOM**-2 < zoom_squared < _LARGEST_ZOOM**2
    ):
        raise Unusable(_FAILED, "the viewpoints are too far apart")


def _largest_window(outlines: list[_Points], shape: _Points) -> tuple[_Points, float]:
    """Its top left corner, and its size as a share of `shape`, inside all these convex outlines."""
    starts = np.concatenate(outlines)
    sides = np.concatenate([np.roll(outline, -1, axis=0) - outline for outline in outlines])
    inward = sides[:, ::-1] * (-1, 1)
    steps = np.linspace(-0.25, 0.25, 101)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    centres = starts.mean(axis=0) + offsets * shape
    room = centres @ inward.T - (starts * inward).sum(axis=1)
    shares = (room / (np.abs(inward) @ shape / 2)).min(axis=1)
    best = np.argmax(shares - 0.1 * np.abs(offsets).sum(axis=1))  # Among equals, the middle.
    return centres[best] - shares[best] * shape / 2, max(0, float(shares[best]))


def _corners(size: Size, margin: int = 0) -> _Points:
    """Clockwise."""
    right, bottom = size.width - 1 - margin, size.height - 1 - margin
    return np.array([[margin, margin], [right, margin], [right, bottom], [margin, bottom]], float)


def _mapped(matrix: _Matrix, points: _Points) -> _Points:
    return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)


def _area(outline: _Points) -> float:
    """Negative if it is mirrored."""
    return float(cv2.contourArea(outline.astype(np.float32), oriented=True))
