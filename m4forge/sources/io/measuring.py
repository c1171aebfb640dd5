"""An image's size, for labels that cannot be read without it."""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from m4forge.imaging.pixels import UnreadableImage, open_image
from m4forge.schemas.geometry import Size
from m4forge.schemas.limits import excess_of_pixels
from m4forge.sources.image_checks import Unusable, read_file

_QUICK = ("JPEG", "PNG")


class Extent(NamedTuple):
    stored: Size
    orientation: int
    """The EXIF orientation."""

    @property
    def upright(self) -> Size:
        width, height = self.stored
        return Size(height, width) if self.orientation >= 5 else self.stored


def measure(data: bytes) -> Extent:
    return _from_header(io.BytesIO(data)) or _from_pixels(data)


def measure_file(path: Path) -> Extent:
    return _from_header(path) or _from_pixels(read_file(path))


def _from_header(file: Path | io.BytesIO) -> Extent | None:
    """Of a JPEG or a PNG. The check of its images finds one that is damaged further on."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_QUICK) as image:
            if excess := excess_of_pixels(*image.size):
                raise Unusable("corrupt image", excess)
            # A PNG's own method would decode it.
            orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
            return Extent(Size(*image.size), orientation if orientation in range(1, 9) else 1)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _from_pixels(data: bytes) -> Extent:
    try:
        image, orientation = open_image(data)
    except UnreadableImage as error:
        raise Unusable("corrupt image", str(error)) from error
    return Extent(Size(*image.size), orientation)
