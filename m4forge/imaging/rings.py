"""Marks that are drawn into an image: a ring on the point asked about, and numbered ones."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import cv2

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import View
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Region

Point = tuple[float, float]

_RED, _WHITE, _BLACK = (235, 0, 40), (255, 255, 255), (0, 0, 0)
_SUBPIXEL_BITS = 3
_LEAST_RADII_APART = 3.2


def ring_radius(frame: Size) -> int:
    return max(8, round(max(frame) / 42))


def ring_box(point: Point, frame: Size) -> Box:
    return Box(0, 0, 0, 0).shifted(round(point[0]), round(point[1])).grown(ring_radius(frame))


def rings_fit(points: Sequence[Point], frame: Size) -> bool:
    """Whether each lies within the frame, and well clear of the others."""
    gap = _LEAST_RADII_APART * ring_radius(frame)
    return all(Box.whole(frame).contains(ring_box(point, frame)) for point in points) and all(
        math.dist(*two) >= gap for two in combinations(points, 2)
    )


def with_ring(view: View, point: Point) -> View:
    pixels = view.pixels.copy()
    _ring(pixels, point, ring_radius(view.size))
    return view.edited(pixels, op="ring", at=[round(value, 1) for value in point])


def with_numbered_rings(view: View, points: Sequence[Point]) -> View:
    pixels, radius = view.pixels.copy(), ring_radius(view.size)
    taken, scale = list(points), radius / 19
    for number, point in enumerate(points, 1):
        x, y = tag = _tag_place(point, [one for one in taken if one != point], view.size)
        taken.append(tag)
        cv2.circle(pixels, (round(x), round(y)), round(0.9 * radius), _BLACK, -1, cv2.LINE_AA)
        (width, height), _ = cv2.getTextSize(str(number), cv2.FONT_HERSHEY_DUPLEX, scale, 1)
        corner = round(x - width / 2), round(y + height / 2)
        cv2.putText(
            pixels, str(number), corner, cv2.FONT_HERSHEY_DUPLEX, scale, _WHITE, 1, cv2.LINE_AA
        )
        _ring(pixels, point, radius)
    places = [[round(value, 1) for value in point] for point in points]
    return view.edited(pixels, op="numbered rings", at=list(map(list, places)))


def ring_options(
    points: Sequence[Point], right: int, reference: Point, last: int, frame: Size
) -> dict[str, Any]:
    """The fields of a record with a ring in its first image and numbered ones in image `last`."""
    labels = [f"Point {number}" for number in range(1, len(points) + 1)]
    regions = [
        Region(name=f"p{at + 1}", image=last, box=ring_box(points[at], frame), option=label)
        for at, label in enumerate(labels)
    ]
    asked = Region(name="reference", image=0, box=ring_box(reference, frame), role="object")
    return {
        "regions": (asked, *regions),
        "candidates": labels,
        "answer": labels[right],
        "keeps_order": True,
    }


def _ring(pixels: Pixels, point: Point, radius: int) -> None:
    # OpenCV puts whole coordinates at the centres of pixels; ours are their corners.
    x, y = (round((value - 0.5) * 2**_SUBPIXEL_BITS) for value in point)
    width = max(2, radius // 4)
    for colour, thickness in ((_WHITE, width + 2), (_RED, width)):
        cv2.circle(
            pixels, (x, y), radius << _SUBPIXEL_BITS, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS
        )


def _tag_place(point: Point, others: Sequence[Point], frame: Size) -> Point:
    """Touching its own ring, within the frame, and as far as can be from the other marks."""
    reach = 2 * ring_radius(frame)
    around = [
        (point[0] + reach * math.cos(turn), point[1] + reach * math.sin(turn))
        for turn in (eighth * math.pi / 4 for eighth in range(8))
    ]
    return max(
        around,
        key=lambda tag: (rings_fit([tag], frame), min(math.dist(tag, one) for one in others)),
    )
