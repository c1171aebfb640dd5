"""Which pixels of a mask are its background, and which nobody labelled."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from m4forge.imaging.masks import Bitmap
from m4forge.sources.image_checks import Unusable

VOID = 255
"""In a mask of numbers, what nobody labelled. In a black and white one, the object."""
JPEG_NOISE = 32

_VOID_COLOUR = (224, 224, 192)
_WHITE = 200


def in_void_colour(mask: Image.Image) -> Bitmap:
    """The cream in which VOC, DAVIS and LabelMe show the number 255."""
    if mask.mode not in ("P", "RGB", "RGBA") or mask.format == "JPEG":
        return np.zeros((mask.height, mask.width), bool)
    red, green, blue = np.moveaxis(np.asarray(mask.convert("RGBA")), 2, 0)[:3]
    return np.asarray(
        (red == _VOID_COLOUR[0]) & (green == _VOID_COLOUR[1]) & (blue == _VOID_COLOUR[2])
    )


def other_background(mask: Image.Image, cure: str) -> Bitmap | None:
    """A background of white, or of the lowest value where that is not 0; else None.

    Raises Unusable for black on white, which may as well be a large white mark.
    """
    if mask.mode.startswith(("I", "F")):
        darkest = brightest = np.asarray(mask)
        white = np.isin(darkest, (255, 65535))
    elif mask.mode == "L" and not mask.has_transparency_data:
        darkest = brightest = np.asarray(mask)
        white = darkest >= _WHITE
    else:
        red, green, blue, alpha = np.moveaxis(np.asarray(mask.convert("RGBA")), 2, 0)
        if alpha.min() < 128:
            return None
        darkest = np.minimum(np.minimum(red, green), blue)
        brightest = np.maximum(np.maximum(red, green), blue)
        white = darkest >= _WHITE
    if _surrounds(white):
        if brightest.min() <= JPEG_NOISE * (mask.format == "JPEG"):
            raise Unusable(f"mask is mostly white; {cure}")
        return np.asarray(white)
    if brightest.min() <= JPEG_NOISE * (mask.format == "JPEG"):
        return None
    numbers: NDArray[np.generic] = np.asarray(mask) if mask.mode == "P" else brightest
    lowest = np.asarray(numbers == numbers.min())
    return lowest if _surrounds(lowest) else None


def _surrounds(bitmap: Bitmap) -> bool:
    border = np.concatenate([bitmap[0], bitmap[-1], bitmap[:, 0], bitmap[:, -1]])
    return bool(border.mean() > 0.5 and bitmap.mean() > 0.5)
