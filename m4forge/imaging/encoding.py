"""Encodes released images so that the files say nothing that the pixels don't."""

import io
import struct
from collections.abc import Sequence
from typing import Literal

from PIL import Image

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.png import CHUNK_OVERHEAD, pad_png, write_png

ImageFormat = Literal["jpeg", "png"]

EXTENSIONS: dict[ImageFormat, str] = {"jpeg": "jpg", "png": "png"}

_JPEG_SEGMENT_OVERHEAD = 4
_JPEG_SEGMENT_LIMIT = 60_000


def encode_alike(images: Sequence[Pixels], image_format: ImageFormat) -> list[bytes]:
    return padded_alike([encode(pixels, image_format) for pixels in images], image_format)


def padded_alike(files: list[bytes], image_format: ImageFormat) -> list[bytes]:
    """All padded to one length.

    Similar pictures compress to similar sizes, so without the padding a file listing would tell
    "same object" from "different object" and "no difference" from an edit.
    """
    if len(files) == 1:
        return files
    length = max(map(len, files)) + CHUNK_OVERHEAD
    pad = _pad_jpeg if image_format == "jpeg" else pad_png
    return [pad(file, length - len(file)) for file in files]


def encode(pixels: Pixels, image_format: ImageFormat) -> bytes:
    """Without metadata."""
    if image_format == "png":
        return write_png(pixels)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=92, subsampling="4:4:4")
    return buffer.getvalue()


def _pad_jpeg(file: bytes, extra: int) -> bytes:
    """Adds empty APP15 segments after the JFIF header."""
    count = -(-extra // _JPEG_SEGMENT_LIMIT)
    lengths = [extra // count + (index < extra % count) for index in range(count)]
    padding = b"".join(
        b"\xff\xef" + struct.pack(">H", length - 2) + bytes(length - _JPEG_SEGMENT_OVERHEAD)
        for length in lengths
    )
    header_end = 4 + int.from_bytes(file[4:6], "big")
    return file[:header_end] + padding + file[header_end:]
