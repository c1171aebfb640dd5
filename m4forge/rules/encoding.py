"""Encodes released images so that the files say nothing that the pixels don't."""

import io
import struct
import zlib
from collections.abc import Sequence
from typing import Literal

from PIL import Image

from m4forge.store.pixels import Pixels

ImageFormat = Literal["jpeg", "png"]

EXTENSIONS: dict[ImageFormat, str] = {"jpeg": "jpg", "png": "png"}

_PNG_CHUNK_OVERHEAD = 12
_JPEG_SEGMENT_OVERHEAD = 4
_JPEG_SEGMENT_LIMIT = 60_000


def encode_alike(images: Sequence[Pixels], image_format: ImageFormat) -> list[bytes]:
    """Files without metadata, all padded to one length.

    Similar pictures compress to similar sizes, so without the padding a file listing would tell
    "same object" from "different object" and "no difference" from an edit.
    """
    files = [_encode(pixels, image_format) for pixels in images]
    length = max(map(len, files)) + _PNG_CHUNK_OVERHEAD
    pad = _pad_jpeg if image_format == "jpeg" else _pad_png
    return [pad(file, length - len(file)) for file in files]


def _encode(pixels: Pixels, image_format: ImageFormat) -> bytes:
    buffer = io.BytesIO()
    if image_format == "jpeg":
        Image.fromarray(pixels).save(buffer, "JPEG", quality=92, subsampling="4:4:4")
    else:
        Image.fromarray(pixels).save(buffer, "PNG", compress_level=1)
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


def _pad_png(file: bytes, extra: int) -> bytes:
    """Adds an empty private chunk before the closing one."""
    content = bytes(extra - _PNG_CHUNK_OVERHEAD)
    chunk = b"paDd" + content
    padding = struct.pack(">I", len(content)) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return file[:-_PNG_CHUNK_OVERHEAD] + padding + file[-_PNG_CHUNK_OVERHEAD:]
