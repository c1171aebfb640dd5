"""Places on an object that a marker can point to, from its parts or its keypoints."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.masks import Bitmap, decode_mask
from m4forge.rules.tasks.m4bench.parts import family_of, kind_of, long_side, pieces
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object, Sample

_FILLS_A_MARKER = 0.55
_STANDS_OUT_IN_A_MARKER = 0.2
_INTRUDES_ON_A_MARKER = 0.15


@dataclass(frozen=True)
class Landmark:
    owner: Object
    name: str
    x: float
    y: float
    visible: bool = True
    outline: Box | None = None
    shape: Bitmap | None = None
    """The part's pixels within `outline`; a keypoint has neither."""
    attributes: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return kind_of(self.name)

    @property
    def family(self) -> str:
        return family_of(self.name)

    @cached_property
    def area(self) -> int:
        """In pixels; a keypoint has none."""
        return 0 if self.shape is None else int(np.count_nonzero(self.shape))

    def marker(self, side: float) -> Box:
        half = side / 2
        return Box(
            *(round(v) for v in (self.x - half, self.y - half, self.x + half, self.y + half))
        )

    def is_shown_by(self, marker: Box) -> bool:
        """A large part must fill its marker, and a small one lie mostly inside and not be lost."""
        if self.shape is None:
            return self.visible
        inside = self.area_in(marker)
        least = _STANDS_OUT_IN_A_MARKER if inside >= 0.6 * self.area else _FILLS_A_MARKER
        return inside >= least * marker.area

    def stands_out_in(self, marker: Box) -> bool:
        return self.area_in(marker) >= _STANDS_OUT_IN_A_MARKER * marker.area

    def intrudes_on(self, marker: Box) -> bool:
        if self.shape is None:
            near = marker.grown(marker.width // 12)
            return near.x1 <= self.x <= near.x2 and near.y1 <= self.y <= near.y2
        inside = self.area_in(marker)
        return bool(inside >= min(_INTRUDES_ON_A_MARKER * marker.area, 0.3 * self.area))

    def area_in(self, marker: Box) -> int:
        if self.outline is None or self.shape is None or not marker.overlaps(self.outline):
            return 0
        shared = marker.intersection(self.outline)
        inside = self.shape[shared.shifted(-self.outline.x1, -self.outline.y1).slices]
        return int(np.count_nonzero(inside))


def find_landmarks(sample: Sample, size: Size) -> list[Landmark]:
    """Of every object in the image, since a neighbour's part can get into a marker too."""
    landmarks = [landmark for thing in sample.objects for landmark in _landmarks(thing, size)]
    covered = cache(lambda index: _covered(sample.objects[index], size))

    def crowded(point: Landmark) -> bool:
        """A keypoint has no outline to tell it from the next person's face or arm."""
        around = point.marker(long_side(point.owner.box) / 8).intersection(Box.whole(size))
        return any(
            covered(index)[around.slices].mean() > _INTRUDES_ON_A_MARKER
            for index, other in enumerate(sample.objects)
            if other is not point.owner
            and other.category == point.owner.category
            and other.box.overlaps(around)
        )

    return [
        replace(mark, visible=False) if mark.shape is None and crowded(mark) else mark
        for mark in landmarks
    ]


def _covered(thing: Object, size: Size) -> Bitmap:
    if thing.mask:
        return decode_mask(thing.mask, size)
    filled = np.zeros((size.height, size.width), bool)
    filled[thing.box.slices] = True
    return filled


def _landmarks(thing: Object, size: Size) -> Iterator[Landmark]:
    for part in thing.parts:
        for outline, shape in pieces(part, size):
            x, y = _heart(shape)
            x, y = outline.x1 + x, outline.y1 + y
            yield Landmark(thing, part.name, x, y, True, outline, shape, part.attributes)
    if not thing.parts:
        for point in thing.keypoints:
            yield Landmark(thing, point.name, point.x, point.y, point.visible)


def depth_within(shape: Bitmap) -> NDArray[np.float32]:
    """How far each of its pixels is from its outline."""
    padded = cv2.copyMakeBorder(shape.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return np.asarray(cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1], np.float32)


def _heart(shape: Bitmap) -> tuple[float, float]:
    """Of the points deep inside a shape, the one nearest its middle."""
    depth = depth_within(shape)
    deep = _points_of(depth >= 0.85 * depth.max())
    sums = cv2.moments(shape.view(np.uint8))
    middle = sums["m10"] / sums["m00"], sums["m01"] / sums["m00"]
    x, y = deep[np.linalg.norm(deep - middle, axis=1).argmin()]
    return float(x) + 0.5, float(y) + 0.5


def _points_of(bitmap: Bitmap) -> NDArray[np.intp]:
    """Rows of x and y."""
    found = cv2.findNonZero(bitmap.view(np.uint8))
    return np.asarray(() if found is None else found, np.intp).reshape(-1, 2)
