"""The plain PNG files that releases hold: RGB, one filter for all rows, compressed by ISA-L.

They take a tenth of Pillow's time to write, for 5% more bytes. Any program can read them.
"""

import struct

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

CHUNK_OVERHEAD = 12

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">II5B")
_RGB_8_BITS = (8, 2, 0, 0, 0)
_UP_FILTER = 2
_WINDOW_BITS = 9  # Photos have no distant repeats, and not looking for them is quicker.


def write_png(pixels: NDArray[np.uint8]) -> bytes:
    height, width, _ = pixels.shape
    rows, filtered = pixels.reshape(height, -1), np.empty((height, 1 + 3 * width), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    data = _chunk(b"IDAT", isal_zlib.compress(filtered.data, 1, _WINDOW_BITS))
    return b"".join([_opening(width, height), data, _chunk(b"IEND", b"")])


def pad_png(file: bytes, extra: int) -> bytes:
    """Adds an empty private chunk before the closing one."""
    padding = _chunk(b"paDd", bytes(extra - CHUNK_OVERHEAD))
    return file[:-CHUNK_OVERHEAD] + padding + file[-CHUNK_OVERHEAD:]


def _opening(width: int, height: int) -> bytes:
    return _SIGNATURE + _chunk(b"IHDR", _HEADER.pack(width, height, *_RGB_8_BITS))


def _chunk(kind: bytes, content: bytes) -> bytes:
    check = isal_zlib.crc32(content, isal_zlib.crc32(kind))
    return b"".join([struct.pack(">I", len(content)), kind, content, struct.pack(">I", check)])
