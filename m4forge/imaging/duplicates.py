"""Finds copies of a photograph.

`CopyIndex` searches a whole source for resized and re-encoded copies, and `spot_gap` confirms one
where a small mark may matter. `Likeness` also finds cropped, shifted, mirrored and brightened ones.
All judge by the spot that differs most, as two photographs may be alike but for one detail.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.store.spool import Spool

_Floats = NDArray[np.float32]

_THUMBNAIL_SIDE = 32
_THUMBNAIL_TOLERANCE = 14
_COARSE_TOLERANCE = 4

SPOT_TOLERANCE = 16
_SPOT_SIDE, _SPOT_BLUR, _MOST_STRETCH = 512, 1.5, 0.02

_WORKING_SIDE = 320
_LEAST_MATCHES = 12
_LEAST_OVERLAP = 0.4
_ALIGNED_TOLERANCE = 28


def thumbnail(pixels: Pixels) -> bytes:
    size = (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
    small = cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YUV)
    # JPEG keeps colour at half the resolution of lightness, so colour gets twice the tolerance.
    return (small // np.array([1, 2, 2], np.uint8)).tobytes()


class CopyIndex:
    def __init__(self) -> None:
        self._names: list[str] = []
        self._thumbnails = Spool[int, bytes]()
        self._coarse = np.empty((0, 4 * 4 * 3), np.float32)
        self._is_copy: set[int] = set()

    def add(self, images: Sequence[tuple[str, bytes]]) -> dict[str, str]:
        """Takes names and thumbnails. Maps each new copy to the earlier image that it repeats."""
        if not images:
            return {}
        first, cell = len(self._names), _THUMBNAIL_SIDE // 4
        self._names += [name for name, _ in images]
        self._thumbnails.update(enumerate((data for _, data in images), start=first))
        pixels = np.frombuffer(b"".join(data for _, data in images), np.uint8)
        coarse = pixels.reshape(-1, 4, cell, 4, cell, 3).mean(axis=(2, 4), dtype=np.float32)
        self._coarse = np.concatenate([self._coarse, coarse.reshape(len(images), -1)])
        copies = {}
        for new, near in enumerate(_near(self._coarse, first), start=first):
            for old in near:
                if old < new and old not in self._is_copy and self._look_the_same(old, new):
                    copies[self._names[new]] = self._names[old]
                    self._is_copy.add(new)
                    break
        return copies

    def _look_the_same(self, one: int, other: int) -> bool:
        ours, theirs = (np.frombuffer(self._thumbnails[at], np.uint8) for at in (one, other))
        return cv2.norm(ours, theirs, cv2.NORM_INF) <= _THUMBNAIL_TOLERANCE


def _near(points: _Floats, first: int) -> Iterator[list[int]]:
    """For each point from the `first` on, those that are within the tolerance, in order."""
    from scipy.spatial import KDTree

    tree = KDTree(points)
    return (
        sorted(tree.query_ball_point(one, _COARSE_TOLERANCE, p=np.inf)) for one in points[first:]
    )


def reduced(pixels: Pixels) -> Pixels:
    """For `spot_gap`."""
    scale = min(1, _SPOT_SIDE / max(size_of(pixels)))
    size = [max(1, round(side * scale)) for side in size_of(pixels)]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def spot_gap(ours: Pixels, theirs: Pixels) -> float:
    """The largest difference at any spot, between two images of one shape."""
    small, large = sorted((size_of(ours), size_of(theirs)))
    if abs(math.log(small.width * large.height / (small.height * large.width))) > _MOST_STRETCH:
        return math.inf
    first, second = (
        cv2.resize(pixels, small, interpolation=cv2.INTER_AREA).astype(np.float32)
        for pixels in (ours, theirs)
    )
    apart = cv2.GaussianBlur(cv2.cvtColor(first - second, cv2.COLOR_RGB2YUV), (0, 0), _SPOT_BLUR)
    # OpenCV centres colour on 0.5.
    return float(np.abs((apart - (0, 0.5, 0.5)) / (1, 2, 2)).max())


class Likeness:
    def __init__(self, pixels: Pixels) -> None:
        scale = _WORKING_SIDE / max(size_of(pixels))
        size = [max(1, round(side * scale)) for side in size_of(pixels)]
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        self._pixels = np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)

    def is_copy_of(self, other: "Likeness") -> bool:
        return self._coincides_with(other) or self._mirrored._coincides_with(other)

    def overlaps(self, other: "Likeness") -> bool:
        """Whether they show a stretch of one view, whatever has changed in it."""
        return any(one._alignment(other) is not None for one in (self, self._mirrored))

    @cached_property
    def _mirrored(self) -> "Likeness":
        return Likeness(np.ascontiguousarray(self._pixels[:, ::-1]))

    @cached_property
    def _features(self) -> tuple[_Floats, _Floats] | None:
        """Where its corners are, and the bits of their descriptors as -1 and 1."""
        if min(size_of(self._pixels)) < 32:
            return None
        grey = cv2.cvtColor(self._pixels, cv2.COLOR_RGB2GRAY)
        detector = cv2.ORB.create(400, nlevels=5, fastThreshold=8)
        points, descriptors = detector.detectAndCompute(grey, None)
        if len(points) < _LEAST_MATCHES:
            return None
        signs = np.unpackbits(np.asarray(descriptors, np.uint8), axis=1).astype(np.float32) * 2 - 1
        return np.asarray(cv2.KeyPoint.convert(points), np.float32), signs

    def _alignment(self, other: "Likeness") -> _Floats | None:
        """The affine map that lays this image on the other, if their features agree on one."""
        if self._features is None or other._features is None:
            return None
        (ours, our_looks), (theirs, their_looks) = self._features, other._features
        # A product of matrices finds the mutually nearest several times as fast as cv2.BFMatcher.
        agreement = our_looks @ their_looks.T
        nearest = agreement.argmax(axis=1)
        matches = np.flatnonzero(agreement.argmax(axis=0)[nearest] == np.arange(len(nearest)))
        if len(matches) < _LEAST_MATCHES:
            return None
        matrix, agreeing = cv2.estimateAffine2D(
            ours[matches],
            theirs[nearest[matches]],
            ransacReprojThreshold=2,
            maxIters=200,
        )
        if matrix is None or agreeing.sum() < max(_LEAST_MATCHES, len(matches) / 5):
            return None
        return np.asarray(matrix, np.float32)

    def _coincides_with(self, other: "Likeness") -> bool:
        """Whether no spot differs much in colour, after aligning position and exposure."""
        matrix = self._alignment(other)
        if matrix is None:
            return False
        size = size_of(other._pixels)
        covered = cv2.warpAffine(np.ones(self._pixels.shape[:2], np.uint8), matrix, size)
        shared = np.flatnonzero(cv2.erode(covered, np.ones((15, 15), np.uint8), borderValue=0) > 0)
        if len(shared) < _LEAST_OVERLAP * covered.size:
            return False
        laid = cv2.warpAffine(self._pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        ours, theirs = (
            image.reshape(-1, 3).take(shared[::4], axis=0).astype(np.float32)
            for image in (_blurred(laid), other._smooth)
        )
        # One gain and offset for all channels: a change of colour is a real difference.
        gain = np.clip(theirs.std() / max(ours.std(), 1), 0.7, 1.4)
        relit = (ours - ours.mean()) * gain + theirs.mean()
        return bool(np.abs(relit - theirs).max() <= _ALIGNED_TOLERANCE)

    @cached_property
    def _smooth(self) -> cv2.typing.MatLike:
        return _blurred(self._pixels)


def _blurred(pixels: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return cv2.GaussianBlur(pixels, (0, 0), 3)
