"""Reads masks whose values number the objects in an image."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from m4forge.imaging.masks import encode_mask, mask_box
from m4forge.imaging.pixels import UnreadableImage, open_image, size_of, turn_upright
from m4forge.schemas.sample import Outline
from m4forge.sources.image_checks import Unusable, read_file
from m4forge.sources.io.measuring import Extent
from m4forge.sources.labels.mask_values import JPEG_NOISE, VOID, in_void_colour, other_background

Ids = NDArray[np.int32]

_MOST_OBJECTS = 255
_MOST_GREY_SHARE = 0.3
_SHAPE_TOLERANCE = 0.02


def read_outlines(path: Path, image: Extent) -> dict[int, Outline]:
    """By value, without the background, on the image as displayed."""
    try:
        mask, orientation = open_image(read_file(path, "mask"))
    except UnreadableImage as error:
        raise Unusable("corrupt mask", str(error)) from error
    ids = turn_upright(_objects(mask), orientation)
    if size_of(ids) == image.stored != image.upright:  # Drawn on the image as stored.
        ids = turn_upright(ids, image.orientation)
    values = np.unique(ids[ids != 0]).tolist()
    if len(values) > _MOST_OBJECTS:
        raise Unusable("corrupt mask", f"it has {len(values)} different values")

    (width, height), size = size_of(ids), image.upright
    if abs(width * size.height / (height * size.width) - 1) > _SHAPE_TOLERANCE:
        sizes = f"{width}x{height}, not {size.width}x{size.height}"
        raise Unusable("mask of another shape than its image", sizes)
    if (width, height) != size:
        ids = np.asarray(Image.fromarray(ids).resize(size, Image.Resampling.NEAREST))
    masks = {value: encode_mask(bitmap) for value in values if (bitmap := ids == value).any()}
    return {value: Outline(box=mask_box(mask), mask=mask) for value, mask in masks.items()}


def _objects(mask: Image.Image) -> Ids:
    background = other_background(mask, "invert it if its objects are the black parts")
    if background is None:
        ids = _ids(mask)
    elif mask.format == "JPEG":
        ids = np.where(background, 0, VOID)
    else:
        ids = _ids(mask)
        ids = np.where(background, 0, np.where(ids == 0, ids.max() + 1, ids))
    return np.where(in_void_colour(mask), 0, ids).astype(np.int32)


def _ids(mask: Image.Image) -> Ids:
    if mask.mode.startswith(("I", "F")):
        return np.asarray(mask).astype(np.int32)
    rgba = np.asarray(mask.convert("RGBA"))
    red, green, blue, alpha = cv2.split(rgba)
    if mask.mode == "P" and not (rgba[np.asarray(mask) != 0, :3] == 0).all(axis=1).any():
        return np.asarray(mask).astype(np.int32)  # Black is entry 0, as in DAVIS and VOC.
    brightest = np.maximum(np.maximum(red, green), blue).astype(np.uint8)
    if alpha.min() < 128:  # Painted on a clear layer.
        brightest = np.asarray(alpha, np.uint8) if not brightest[alpha > 0].any() else brightest
        brightest = np.where(alpha > 127, brightest, 0).astype(np.uint8)
    if mask.format == "JPEG" or _has_soft_edges(brightest):
        return _black_and_white(brightest)
    if np.array_equal(red, green) and np.array_equal(green, blue):
        return brightest.astype(np.int32)
    colours = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue.astype(np.int32)
    # Kept clear of VOID, which pure blue would equal.
    return np.where(brightest > 0, colours + VOID + 1, 0).astype(np.int32)


def _black_and_white(values: NDArray[np.uint8]) -> Ids:
    peak = int(values.max())
    if ((values > JPEG_NOISE) & (values < peak - JPEG_NOISE)).mean() > _MOST_GREY_SHARE:
        raise Unusable("corrupt mask", "it looks like a photograph")
    return np.where(values > max(JPEG_NOISE, peak // 2), VOID, 0).astype(np.int32)


def _has_soft_edges(values: NDArray[np.uint8]) -> bool:
    """A resized black and white mask has greys, but unlike objects they cover no area."""
    between = (values > 0) & (values < values.max())
    if values.max() < 128 or not between.any():
        return False
    flat = cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    return bool(flat[between].mean() < 0.1)
