"""Finds copies of a photograph."""

import cv2

from m4forge.store.pixels import Pixels

_THUMBNAIL_SIDE = 32


def thumbnail(pixels: Pixels) -> bytes:
    size = (_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).tobytes()
