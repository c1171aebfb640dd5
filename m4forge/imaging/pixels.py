"""The one image loader: any valid file becomes upright 8-bit sRGB."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from m4forge.schemas.geometry import Size
from m4forge.schemas.limits import TOO_MANY_PIXELS, excess_of_pixels

Pixels = NDArray[np.uint8]
"""Rows x columns x RGB."""

_Scalar = TypeVar("_Scalar", bound=np.generic)

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".ppm"}
)

# Left open, Pillow would also hand EPS files to Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "GIF", "TIFF", "PPM")


class UnreadableImage(Exception):
    """The bytes are not an image that can be decoded."""


class Decoded(NamedTuple):
    pixels: Pixels
    orientation: int
    """The EXIF orientation that was applied; 1 if none was."""
    format: str


def size_of(array: NDArray[_Scalar]) -> Size:
    return Size(array.shape[1], array.shape[0])


def load_pixels(path: Path | str) -> Pixels:
    return decode(Path(path).read_bytes()).pixels


def decode(data: bytes) -> Decoded:
    """Takes an animation's first frame, and lays transparent images on white."""
    with _opening(data) as image:
        if (pixels := _read_plain_jpeg(image, data)) is None:
            image.load()
        orientation = _orientation_of(image)
    pixels = _to_rgb(image) if pixels is None else pixels
    return Decoded(turn_upright(pixels, orientation), orientation, image.format or "")


def open_image(data: bytes) -> tuple[Image.Image, int]:
    """The image as stored, in its own mode, and the EXIF orientation that it still needs."""
    with _opening(data) as image:
        image.load()
        return image, _orientation_of(image)


@contextmanager
def _opening(data: bytes) -> Iterator[Image.Image]:
    """Reads the header. Whatever goes wrong, there or in the block, is an UnreadableImage."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Odd metadata says nothing about the pixels.
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
            if excess := excess_of_pixels(*image.size):
                raise UnreadableImage(excess)
            yield image
    except UnidentifiedImageError as error:
        raise UnreadableImage("not a known image format") from error
    except Image.DecompressionBombError as error:
        raise UnreadableImage(f"it has {TOO_MANY_PIXELS}") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UnreadableImage(str(error)) from error


def _orientation_of(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return int(orientation) if orientation in range(1, 9) else 1


def _read_plain_jpeg(image: Image.Image, data: bytes) -> Pixels | None:
    """Pillow's pixels, without its copying of them. None unless it is a flawless sRGB JPEG."""
    if (image.format, image.mode) != ("JPEG", "RGB") or _foreign_profile(image):
        return None
    try:
        pixels = np.asarray(simplejpeg.decode_jpeg(data), np.uint8)
    except ValueError:
        return None
    pixels.flags.writeable = False
    return pixels


def turn_upright(array: NDArray[_Scalar], orientation: int) -> NDArray[_Scalar]:
    """Applies an EXIF orientation to an image or a mask."""
    if orientation >= 5:
        array = array.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        array = array[:, ::-1]
    if orientation in (3, 4, 7, 8):
        array = array[::-1]
    return np.ascontiguousarray(array)


def _to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith(("I", "F")):
        return _deep_grey_to_rgb(image)
    profile = _foreign_profile(image)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK"):
        image = _to_srgb(image, profile)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _foreign_profile(image: Image.Image) -> ImageCms.ImageCmsProfile | None:
    if not (embedded := image.info.get("icc_profile")):
        return None
    try:
        profile = ImageCms.getOpenProfile(io.BytesIO(embedded))
        return None if "sRGB" in ImageCms.getProfileDescription(profile) else profile
    except ImageCms.PyCMSError:
        return None


def _to_srgb(image: Image.Image, profile: ImageCms.ImageCmsProfile) -> Image.Image:
    """Released files carry no profile, so wide-gamut and print colours are converted here."""
    try:
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB") or image
    except ImageCms.PyCMSError:
        return image


def _deep_grey_to_rgb(image: Image.Image) -> Pixels:
    """Sensors rarely fill 16 bits, so the brightest value's bit depth is taken as white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0).clip(min=0)
    peak = values.max()
    white = 1.0 if image.mode == "F" and peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
    grey = np.rint(values.clip(max=white) * (255 / white)).astype(np.uint8)
    if "transparency" in image.info:
        grey[values == image.info["transparency"]] = 255
    return np.repeat(grey[..., None], 3, axis=2)
