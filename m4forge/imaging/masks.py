"""Masks between their stored form and arrays."""

import json
import warnings
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as rle

from m4forge.imaging.pixels import size_of
from m4forge.schemas.geometry import Box, Mask, Size

Bitmap = NDArray[np.bool_]


def encode_mask(bitmap: Bitmap) -> Mask:
    encoded = rle.encode(np.asfortranarray(bitmap, dtype=np.uint8))
    return Mask(size=size_of(bitmap), counts=encoded["counts"].decode())


def decode_mask(mask: Mask, size: Size) -> Bitmap:
    """The mask on an image of this size: cut or padded at the right and the bottom."""
    bitmap = np.zeros((size.height, size.width), bool)
    box, inside = decode_cropped(mask, size)
    bitmap[box.slices] = inside
    return bitmap


def decode_cropped(mask: Mask, size: Size) -> tuple[Box, Bitmap]:
    """A box that holds all of the mask on an image of this size, and its pixels within that."""
    encoded = _as_rle(mask)
    box = _box_of(encoded).intersection(Box.whole(size))
    if not box.area:
        return Box(0, 0, 0, 0), np.zeros((0, 0), bool)
    with warnings.catch_warnings():
        # pycocotools 2.0.11 predates NumPy 2's copy keyword.
        warnings.simplefilter("ignore", DeprecationWarning)
        columns = rle.decode(encoded)[box.slices].T
    return box, np.asarray(cv2.transpose(columns)).view(bool)


def drawn(mask: Mask) -> Mask | None:
    """With its polygons turned into runs. None if they cover no pixel."""
    if not mask.polygons:
        return mask
    encoded = _as_rle(mask)
    return Mask(size=mask.size, counts=encoded["counts"].decode()) if rle.area(encoded) else None


def mask_box(mask: Mask) -> Box:
    """The box around a stored mask, found without decoding it."""
    return _box_of(_as_rle(mask))


def mask_area(mask: Mask) -> int:
    return int(rle.area(_as_rle(mask)))


def resize_mask(bitmap: Bitmap, size: Size) -> Bitmap:
    if size_of(bitmap) == size:
        return bitmap
    return np.asarray(cv2.resize(bitmap * np.uint8(255), size) > 127)


def touches_edge(bitmap: Bitmap) -> bool:
    return bool(
        bitmap[:2].any() or bitmap[-2:].any() or bitmap[:, :2].any() or bitmap[:, -2:].any()
    )


def bounding_box(bitmap: Bitmap) -> Box:
    x, y, width, height = cv2.boundingRect(bitmap.astype(np.uint8))
    return Box(x, y, x + width, y + height)


def piece_boxes(bitmap: Bitmap) -> tuple[Box, ...]:
    """The box of each connected piece."""
    if not (whole := bounding_box(bitmap)).area:
        return ()
    _, _, stats, _ = cv2.connectedComponentsWithStats(bitmap[whole.slices].astype(np.uint8))
    boxes = (Box(x, y, x + w, y + h) for x, y, w, h, _ in stats[1:].tolist())
    return tuple(sorted(box.shifted(whole.x1, whole.y1) for box in boxes))


def _box_of(encoded: Any) -> Box:
    x, y, width, height = map(int, rle.toBbox(encoded))
    return Box(x, y, x + width, y + height)


def _as_rle(mask: Mask) -> Any:
    if mask.polygons:
        width, height = mask.size
        return rle.merge(rle.frPyObjects(json.loads(mask.polygons), height, width))
    return {"size": [mask.size.height, mask.size.width], "counts": mask.counts}
