"""The plain PNG files that releases hold: RGB, one filter for all rows, compressed by ISA-L.

They take a tenth of Pillow's time to write and half of it to read, for 5% more bytes. Any program
can read them.
"""

import struct

import numpy as np
from isal import isal_zlib
from isal.igzip_lib import IsalError
from numpy.typing import NDArray

CHUNK_OVERHEAD = 12

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">II5B")
_RGB_8_BITS = (8, 2, 0, 0, 0)
_UP_FILTER = 2
_WINDOW_BITS = 9  # Photos have no distant repeats, and not looking for them is quicker.
_DATA_START = len(_SIGNATURE) + CHUNK_OVERHEAD + _HEADER.size
# Larger ones are left to the general loader, which holds the limit on pixels.
_MOST_PIXELS = 1 << 24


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


def read_plain_png(file: bytes) -> NDArray[np.uint8] | None:
    """None for any file that `write_png` could not have written, padded or not."""
    if not file.startswith(_SIGNATURE) or file[_DATA_START + 4 : _DATA_START + 8] != b"IDAT":
        return None
    width, height, *_ = _HEADER.unpack_from(file, len(_SIGNATURE) + 8)
    end = _DATA_START + CHUNK_OVERHEAD + int.from_bytes(file[_DATA_START : _DATA_START + 4])
    if not (0 < width * height <= _MOST_PIXELS and file.startswith(_opening(width, height))):
        return None
    if file[end + 4 : end + 8] not in (b"IEND", b"paDd"):
        return None
    length, inflater = height * (1 + 3 * width), isal_zlib.decompressobj()
    try:
        raw = inflater.decompress(memoryview(file)[_DATA_START + 8 : end - 4], length + 1)
    except IsalError:  # type: ignore[misc]  # Its stub does not derive from Exception.
        return None
    if len(raw) != length or not inflater.eof:
        return None
    filtered = np.frombuffer(raw, np.uint8).reshape(height, -1)
    if (filtered[:, 0] != _UP_FILTER).any():
        return None
    rows, above = np.empty((height, 3 * width), np.uint8), np.zeros(3 * width, np.uint8)
    # Row by row, as np.cumsum down the columns is three times as slow.
    for row, steps in zip(rows, filtered[:, 1:], strict=True):
        above = np.add(above, steps, out=row)
    return rows.reshape(height, width, 3)


def _opening(width: int, height: int) -> bytes:
    return _SIGNATURE + _chunk(b"IHDR", _HEADER.pack(width, height, *_RGB_8_BITS))


def _chunk(kind: bytes, content: bytes) -> bytes:
    check = isal_zlib.crc32(content, isal_zlib.crc32(kind))
    return b"".join([struct.pack(">I", len(content)), kind, content, struct.pack(">I", check)])
