"""Small JPEGs to embed."""

import base64
import io
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from m4forge.imaging.pixels import UnreadableImage, load_pixels, size_of
from m4forge.schemas.geometry import Size

_QUALITY = 70


class Thumbnail(NamedTuple):
    uri: str
    original: Size
    """The size that boxes refer to."""


def thumbnail_of(file: Path, side: int) -> Thumbnail | None:
    """None if the file is gone or is no image."""
    try:
        pixels = load_pixels(file)
    except (OSError, ValueError, UnreadableImage):  # ValueError: no file can have this name.
        return None
    image = Image.fromarray(pixels)
    image.thumbnail((side, side), Image.Resampling.HAMMING)
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=_QUALITY, optimize=True)
    uri = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return Thumbnail(uri, size_of(pixels))
