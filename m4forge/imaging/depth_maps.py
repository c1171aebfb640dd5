"""Reads and writes depth maps."""

import io
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from m4forge.imaging.pixels import UnreadableImage, open_image
from m4forge.schemas.limits import MOST_PIXELS, TOO_MANY_PIXELS
from m4forge.schemas.space import Depth

Metres = NDArray[np.float32]

_DEEP_MODES = ("I;16", "I;16B", "I;16L", "I", "F")
# Kinect recordings mark what the sensor missed with the largest value.
_SATURATED = 2**16 - 1


class UnreadableDepth(Exception):
    pass


def load_depth(depth: Depth) -> Metres:
    """NaN where it is unknown. Raises UnreadableDepth."""
    units = stored_depth(Path(depth.location))
    known = np.isfinite(units) & (units > 0) & (units != _SATURATED)
    return np.where(known, units * depth.metres_per_unit, np.nan).astype(np.float32)


def stored_depth(path: Path) -> NDArray[Any]:
    """The numbers of an image of 16 bits or more, or of a .npy file."""
    try:
        units = _from_array(path) if path.suffix.lower() == ".npy" else _from_image(path)
    except OSError as error:
        raise UnreadableDepth(error.strerror) from error
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise UnreadableDepth("a damaged file") from error
    if units.ndim != 2 or not units.size or units.dtype.kind not in "uif":
        raise UnreadableDepth("not one number for each pixel")
    return units


def millimetre_png(metres: Metres) -> bytes:
    file = io.BytesIO()
    units = np.nan_to_num(metres * 1000, nan=0, posinf=0).round()
    Image.fromarray(np.where(units < 2**16, units, 0).astype(np.uint16)).save(file, "PNG")
    return file.getvalue()


def _from_array(path: Path) -> NDArray[Any]:
    mapped = np.lib.format.open_memmap(path, "r")
    if mapped.size > MOST_PIXELS:
        raise UnreadableDepth(f"it has {TOO_MANY_PIXELS}")
    return np.array(mapped).squeeze()


def _from_image(path: Path) -> NDArray[Any]:
    try:
        image, _ = open_image(path.read_bytes())
    except UnreadableImage as error:
        raise UnreadableDepth(str(error)) from error
    if image.mode not in _DEEP_MODES:
        raise UnreadableDepth("a picture of 8 bits a channel; export 16 bits, or .npy")
    return np.asarray(image)
