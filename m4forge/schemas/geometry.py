"""Sizes, boxes and masks, in pixels from the top left corner."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from m4forge.schemas.base import compact


class Size(NamedTuple):
    width: int
    height: int


class Box(NamedTuple):
    """Covers columns x1 to x2 - 1 and rows y1 to y2 - 1."""

    x1: int
    y1: int
    x2: int
    y2: int

    @classmethod
    def covering(cls, x1: float, y1: float, x2: float, y2: float) -> "Box":
        return cls(math.floor(x1), math.floor(y1), math.ceil(x2), math.ceil(y2))

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        x1, y1, x2, y2 = zip(*boxes, strict=True)
        return cls(min(x1), min(y1), max(x2), max(y2))

    @classmethod
    def whole(cls, size: Size) -> "Box":
        return cls(0, 0, *size)

    @property
    def width(self) -> int:
        return max(0, self.x2 - self.x1)

    @property
    def height(self) -> int:
        return max(0, self.y2 - self.y1)

    @property
    def area(self) -> int:
        x1, y1, x2, y2 = self
        return (x2 - x1) * (y2 - y1) if x2 > x1 and y2 > y1 else 0

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns, to index an array with."""
        return slice(self.y1, self.y2), slice(self.x1, self.x2)

    def intersection(self, other: "Box") -> "Box":
        return Box(
            max(self.x1, other.x1),
            max(self.y1, other.y1),
            min(self.x2, other.x2),
            min(self.y2, other.y2),
        )

    def overlaps(self, other: "Box") -> bool:
        (x1, y1, x2, y2), (u1, v1, u2, v2) = self, other
        return max(x1, u1) < min(x2, u2) and max(y1, v1) < min(y2, v2)

    def iou(self, other: "Box") -> float:
        """Intersection over union."""
        shared = self.intersection(other).area
        return shared / max(1, self.area + other.area - shared)

    def contains(self, other: "Box") -> bool:
        (x1, y1, x2, y2), (u1, v1, u2, v2) = self, other
        return x1 <= u1 and y1 <= v1 and u2 <= x2 and v2 <= y2

    def grown(self, margin: int) -> "Box":
        return Box(self.x1 - margin, self.y1 - margin, self.x2 + margin, self.y2 + margin)

    def shifted(self, dx: int, dy: int) -> "Box":
        return Box(self.x1 + dx, self.y1 + dy, self.x2 + dx, self.y2 + dy)

    def rescaled(self, old: Size, new: Size) -> "Box":
        """Where this box lies after its image is resized from `old` to `new`."""
        return Box.covering(
            self.x1 * new.width / old.width,
            self.y1 * new.height / old.height,
            self.x2 * new.width / old.width,
            self.y2 * new.height / old.height,
        )


@compact
class Mask:
    """A binary mask whose top left corner is the image's."""

    size: Size
    counts: str = ""
    """COCO's compressed run-length encoding."""
    polygons: str = ""
    """In place of `counts` until the image is checked: COCO's list of polygons, as JSON."""
    by: str | None = None
    """The model that drew it, with its revision. None if the source has it."""
