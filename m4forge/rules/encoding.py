"""Encodes released images so that the files say nothing that the pixels don't."""

import io
import struct
from collections.abc import Sequence
from typing import Literal

import numpy as np
from isal import isal_zlib
from PIL import Image

from m4forge.store.pixels import Pixels

ImageFormat = Literal["jpeg", "png"]

EXTENSIONS: dict[ImageFormat, str] = {"jpeg": "jpg", "png": "png"}

_PNG_CHUNK_OVERHEAD = 12
_PNG_UP_FILTER = 2
_JPEG_SEGMENT_OVERHEAD = 4
_JPEG_SEGMENT_LIMIT = 60_000


def encode_alike(images: Sequence[Pixels], image_format: ImageFormat) -> list[bytes]:
    """Files without metadata, all padded to one length.

    Similar pictures compress to similar sizes, so without the padding a file listing would tell
    "same object" from "different object" and "no difference" from an edit.
    """
    files = [_encode(pixels, image_format) for pixels in images]
    if len(files) == 1:
        return files
    length = max(map(len, files)) + _PNG_CHUNK_OVERHEAD
    pad = _pad_jpeg if image_format == "jpeg" else _pad_png
    return [pad(file, length - len(file)) for file in files]


def _encode(pixels: Pixels, image_format: ImageFormat) -> bytes:
    if image_format == "png":
        return _png(pixels)
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=92, subsampling="4:4:4")
    return buffer.getvalue()


def _png(pixels: Pixels) -> bytes:
    """One filter for all rows, and ISA-L: ten times as fast as Pillow, for 5% more bytes."""
    height, width, _ = pixels.shape
    rows, filtered = pixels.reshape(height, -1), np.empty((height, 1 + 3 * width), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _PNG_UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            _chunk(b"IHDR", struct.pack(">II5B", width, height, 8, 2, 0, 0, 0)),
            _chunk(b"IDAT", isal_zlib.compress(filtered.data, 2)),
            _chunk(b"IEND", b""),
        ]
    )


def _chunk(kind: bytes, content: bytes) -> bytes:
    check = isal_zlib.crc32(content, isal_zlib.crc32(kind))
    return b"".join([struct.pack(">I", len(content)), kind, content, struct.pack(">I", check)])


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
    padding = _chunk(b"paDd", bytes(extra - _PNG_CHUNK_OVERHEAD))
    return file[:-_PNG_CHUNK_OVERHEAD] + padding + file[-_PNG_CHUNK_OVERHEAD:]
