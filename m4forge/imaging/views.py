"""A View is a source image on its way to being released, with a log of what was done to it."""

import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePosixPath

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.licenses import forbids_edits
from m4forge.schemas.sample import Sample, SourceImage

_GRAIN_TILE = 512
MOST_CROPPED = 0.25
BAR_GREY = 128


@dataclass(frozen=True)
class View:
    pixels: Pixels
    sample: Sample
    image: SourceImage
    edits: tuple[dict[str, JsonValue], ...] = ()
    folders: tuple[str, ...] = ()

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    @property
    def stem(self) -> str:
        return PurePosixPath(self.image.name).stem

    def edited(self, pixels: Pixels, **edit: JsonValue) -> "View":
        """Every change of content goes through here: the log is part of the item's id."""
        return replace(self, pixels=pixels, edits=(*self.edits, edit))

    def filed_under(self, *folders: str | None) -> "View":
        return replace(self, folders=tuple(filter(None, folders)))

    def resized(self, size: Size) -> "View":
        return replace(self, pixels=resize(self.pixels, size))

    def cropped(self, window: Box, size: Size) -> "View":
        return self.edited(resize(self.pixels[window.slices], size), op="crop", box=list(window))

    def fitted(self, size: Size, most_cropped: float = MOST_CROPPED) -> "View":
        """Fills a frame of any shape: by cropping up to that share away, then with grey bars."""
        if self.size == size:
            return self
        if forbids_edits(self.sample.license):
            most_cropped = 0
        width, height = self.size
        shape = size.width / size.height
        kept = Size(
            round(max(min(width, height * shape), width * (1 - most_cropped))),
            round(max(min(height, width / shape), height * (1 - most_cropped))),
        )
        scale = min(size.width / kept.width, size.height / kept.height)
        inner = Size(*(max(1, round(side * scale)) for side in kept))
        if abs(inner.width - size.width) + abs(inner.height - size.height) <= 4:
            inner = size
        frame = np.full((size.height, size.width, 3), BAR_GREY, np.uint8)
        middle = self.pixels[_centred(kept, self.size).slices]
        frame[_centred(inner, size).slices] = resize(middle, inner)
        return replace(self, pixels=frame)

    def with_grain(self, random: random.Random) -> "View":
        """Adds noise too faint to see, so that no two views are equal anywhere."""
        left, top = random.randrange(_GRAIN_TILE), random.randrange(_GRAIN_TILE)
        width, height = self.size
        tiled = np.tile(
            _grain(), ((top + height) // _GRAIN_TILE + 1, (left + width) // _GRAIN_TILE + 1)
        )
        grain = cv2.cvtColor(tiled[top : top + height, left : left + width], cv2.COLOR_GRAY2RGB)
        pixels = cv2.addWeighted(self.pixels, 1, grain, 1, -2)
        return self.edited(np.asarray(pixels, np.uint8), op="grain", offset=[left, top])


def resize(pixels: Pixels, size: Size) -> Pixels:
    if size_of(pixels) == size:
        return pixels
    method = cv2.INTER_AREA if size.width < pixels.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, size, interpolation=method), np.uint8)


def covering(pixels: Pixels, size: Size) -> Pixels:
    """The largest middle part that has the shape of `size`, resized to it."""
    width, height = size_of(pixels)
    kept = Size(
        max(1, min(width, round(height * size.width / size.height))),
        max(1, min(height, round(width * size.height / size.width))),
    )
    return resize(pixels[_centred(kept, size_of(pixels)).slices], size)


def within(size: Size, shortest: int, longest: int) -> Size:
    """The same shape, with its longer side brought into this range."""
    scale = min(max(max(size), shortest), longest) / max(size)
    return Size(max(1, round(size.width * scale)), max(1, round(size.height * scale)))


def common_size(sizes: list[Size], shortest: int, longest: int) -> Size:
    """A frame of the images' average shape, no sharper than the smallest of them."""
    shape = float(np.exp(np.mean([np.log(width / height) for width, height in sizes])))
    side = min(map(max, sizes))
    size = Size(side, round(side / shape)) if shape >= 1 else Size(round(side * shape), side)
    return within(size, shortest, longest)


def square_around(centre: tuple[float, float], side: float, size: Size) -> Box:
    """Shrunk and moved as far as it must be to lie in an image of this size."""
    whole = max(1, min(round(side), *size))
    x, y = (
        min(max(0, round(middle - whole / 2)), extent - whole)
        for middle, extent in zip(centre, size, strict=True)
    )
    return Box(x, y, x + whole, y + whole)


def seen_through(box: Box, window: Box, size: Size) -> Box:
    """Where a box lies once its image is cropped to `window` and resized to `size`."""
    return box.shifted(-window.x1, -window.y1).rescaled(Size(window.width, window.height), size)


def _centred(inner: Size, outer: Size) -> Box:
    return Box.whole(inner).shifted(
        (outer.width - inner.width) // 2, (outer.height - inner.height) // 2
    )


@cache
def _grain() -> NDArray[np.uint8]:
    noise = np.frombuffer(random.Random(0).randbytes(_GRAIN_TILE**2), np.uint8)
    return (noise % 5).reshape(_GRAIN_TILE, _GRAIN_TILE).astype(np.uint8)
