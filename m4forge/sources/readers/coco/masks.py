"""COCO's three forms of segmentation, as Masks.

pycocotools is C that trusts its input, so everything is checked before it gets there.
"""

import math
from functools import lru_cache
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle

from m4forge.schemas.geometry import Mask, Size
from m4forge.schemas.limits import excess_of_pixels

_LONGEST_SIDE = 1 << 16
_REACH = 4
"""How far a polygon may stray, in lengths of its image."""


def sound_polygons(segmentation: msgspec.Raw, image: Size) -> str | None:
    """For `Mask.polygons`. None unless they are plainly sound.

    Drawing takes longer than all the rest of reading, and a build uses few of a large file's masks.
    """
    try:
        polygons = _polygon_decoder(image).decode(segmentation)
    except ValueError:
        return None
    for polygon in polygons:
        if len(polygon) % 2:
            return None
    return str(segmentation, "ascii").replace(" ", "") if polygons else None


@lru_cache(1 << 14)
def _polygon_decoder(image: Size) -> msgspec.json.Decoder[list[list[float]]]:
    reach = _REACH * max(_checked(image))
    coordinate: Any = Annotated[float, msgspec.Meta(ge=-reach, le=reach)]
    return msgspec.json.Decoder(list[Annotated[list[coordinate], msgspec.Meta(min_length=6)]])


def read_segmentation(segmentation: Any, image: Size | None) -> Mask | None:
    """None if it covers nothing. Raises ValueError if it is malformed."""
    if not segmentation:
        return None
    try:
        if isinstance(segmentation, dict):
            encoded = _from_runs(segmentation["counts"], segmentation["size"], image)
        else:
            encoded = _from_polygons(segmentation, image)
    except (KeyError, TypeError, OverflowError) as error:
        raise ValueError("the segmentation is neither polygons nor RLE") from error
    if encoded is None or not rle.area(encoded):
        return None
    height, width = encoded["size"]
    return Mask(size=Size(width, height), counts=encoded["counts"].decode())


def _from_polygons(polygons: list[Any], image: Size | None) -> Any:
    if not isinstance(polygons[0], list):
        polygons = [polygons]
    outlines = [np.asarray(polygon, np.float64).ravel() for polygon in polygons]
    if any(len(outline) % 2 for outline in outlines):
        raise ValueError("a polygon has an odd number of coordinates")
    # A line or a point has no inside, and pycocotools would take two points for a box.
    outlines = [outline for outline in outlines if len(outline) >= 6]
    if not outlines:
        return None
    points = np.concatenate(outlines).reshape(-1, 2)
    reach = _REACH * max(image) if image else _LONGEST_SIDE
    if not np.abs(points).max() <= reach:
        raise ValueError("a polygon lies far outside the image")
    size = _checked(image or Size(*(max(1, math.ceil(side)) for side in points.max(axis=0))))
    return rle.merge(rle.frPyObjects(outlines, size.height, size.width))


def _from_runs(counts: Any, shape: Any, image: Size | None) -> Any:
    height, width = map(int, shape)
    size = _checked(Size(width, height))
    if image not in (None, size):
        raise ValueError(f"the mask is {width}x{height}, unlike its image")
    runs = _unpacked(counts) if isinstance(counts, str) else np.asarray(counts, np.int64)
    pixels = width * height
    if runs.ndim != 1 or ((runs < 0) | (runs > pixels)).any() or runs.sum() != pixels:
        raise ValueError("the RLE counts do not add up to the mask's size")
    if not runs[1::2].any():
        return None
    if isinstance(counts, str):
        return {"size": [height, width], "counts": counts.encode()}
    return rle.frPyObjects({"size": [height, width], "counts": runs.tolist()}, height, width)


def _unpacked(counts: str) -> NDArray[np.int64]:
    """Run lengths from compressed RLE: signed numbers, five bits a character, low bits first."""
    codes = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - ord("0")
    if not len(codes) or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise ValueError("the RLE counts are not in COCO's encoding")
    ends = np.flatnonzero(codes & 32 == 0)
    lengths = np.diff(ends, prepend=-1)
    if lengths.max() > 6:
        raise ValueError("the RLE counts are not in COCO's encoding")
    starts = ends - lengths + 1
    places = np.arange(len(codes)) - np.repeat(starts, lengths)
    runs: NDArray[np.int64] = np.add.reduceat((codes & 31) << (5 * places), starts)
    runs -= (codes[ends] >> 4 & 1) << (5 * lengths)
    # From the fourth on, each number is the difference to the run two before it.
    runs[1::2] = runs[1::2].cumsum()
    runs[2::2] = runs[2::2].cumsum()
    return runs


def _checked(size: Size) -> Size:
    if excess := excess_of_pixels(*size):
        raise ValueError(excess)
    if min(size) < 1 or max(size) > _LONGEST_SIDE:
        raise ValueError(f"a mask cannot be {size.width}x{size.height}")
    return size
