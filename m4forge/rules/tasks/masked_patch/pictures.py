"""Draws a masked-patch item's images from a photo and a few numbers, and from nothing else.

That is what lets a release be shared without its pixels and drawn again.
"""

from functools import cache
from math import prod
from operator import floordiv
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from m4forge.imaging.masks import Bitmap
from m4forge.imaging.patches import Grid
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.base import Model
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import LETTERS

MaskShape = Literal["rect", "ellipse"]

LONGEST_SIDE = 4096

_PAPER, _MASK, _RIM, _BLACKOUT, _INK = 245, 180, 70, 0, (0, 60, 200)
_MARGIN, _LABEL_HEIGHT, _DOT = 6, 22, 2
# A font's rendering changes with its library's version, so the digits are bitmaps: 7 rows of 5.
_DIGITS = (
    (14, 17, 17, 17, 17, 17, 14),
    (4, 12, 4, 4, 4, 4, 14),
    (14, 17, 1, 2, 4, 8, 31),
    (30, 1, 1, 14, 1, 1, 30),
    (2, 6, 10, 18, 31, 2, 2),
    (31, 16, 30, 1, 1, 17, 14),
    (6, 8, 16, 30, 17, 17, 14),
    (31, 1, 2, 4, 8, 8, 8),
    (14, 17, 17, 14, 17, 17, 14),
    (14, 17, 17, 15, 1, 2, 12),
)


class PatchPicture(Model):
    """One image of an item. It is also that image's entry in the log of edits."""

    op: Literal["masked_patch"] = "masked_patch"
    size: Size
    """To which the photo is cropped and resized."""
    grid: Size
    gap: int = 0
    hole: int | None = None
    """The masked cell. Without one, the picture is the one candidate's patch."""
    mask: MaskShape = "rect"
    blacked_out: tuple[int, ...] = ()
    candidates: tuple[int, ...] = ()
    """The cells whose patches it shows."""

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        """It may have come in someone else's file."""
        cells = [*self.candidates, *self.blacked_out, *([] if self.hole is None else [self.hole])]
        if not (min(self.grid) > 0 and max(self.size) <= LONGEST_SIDE and self.gap >= 0):
            raise ValueError("its size, grid or gap is out of range")
        if min(map(floordiv, self.size, self.grid)) <= 2 * self.gap:
            raise ValueError("its gap leaves nothing of a cell")
        if len(cells) > 2 * len(LETTERS) or not all(0 <= c < prod(self.grid) for c in cells):
            raise ValueError("its cells are too many, or not in its grid")
        if self.hole is None and len(self.candidates) != 1:
            raise ValueError("it needs a hole, or one candidate")
        return self

    def draw(self, photo: Pixels) -> tuple[Pixels, list[Box]]:
        """From the photo at `size`. Also returns where the candidates lie."""
        grid = Grid(photo, self.grid, self.gap)
        patches = list(map(grid.patch, self.candidates))
        if self.hole is None:
            return np.ascontiguousarray(patches[0]), []
        frame, boxes = self._layout(grid)
        canvas = np.empty((frame.height, frame.width, 3), np.uint8)
        canvas[self.size.height :] = canvas[:, self.size.width :] = _PAPER
        canvas[Box.whole(self.size).slices] = photo
        for cell in self.blacked_out:
            canvas[grid.cell(cell).slices] = _BLACKOUT
        hole = canvas[grid.cell(self.hole).slices]
        # Without its dark rim, the mask could not be found on a grey wall.
        for inset, grey in ((0, _RIM), (1, _MASK)):
            inner = hole[Box.whole(grid.cell_size).grown(-inset).slices]
            inner[_ellipse(size_of(inner)) if self.mask == "ellipse" else ...] = grey
        for number, (patch, box) in enumerate(zip(patches, boxes, strict=True), start=1):
            canvas[box.slices] = patch
            label = _label(number)
            left, top = (box.x1 + box.x2 - label.shape[1]) // 2, box.y2 + 4
            canvas[top : top + label.shape[0], left : left + label.shape[1]][label] = _INK
        return canvas, boxes

    def _layout(self, grid: Grid) -> tuple[Size, list[Box]]:
        """The photo is at the top left, so that its cells keep their coordinates."""
        if not self.candidates:
            return self.size, []
        patch = grid.cell(0).grown(-self.gap)
        across = max(patch.width, _label(len(self.candidates)).shape[1]) + _MARGIN
        down = patch.height + _LABEL_HEIGHT + _MARGIN
        fitting = (n for n in (8, 4, 2) if n * across <= 1.1 * self.size.width)
        in_a_row = min(next(fitting, 1), len(self.candidates))
        width = max(self.size.width, in_a_row * across + _MARGIN)
        left, top = (width - in_a_row * across) // 2, self.size.height + 2 * _MARGIN
        boxes = [
            Box(0, 0, patch.width, patch.height).shifted(
                left + place % in_a_row * across + (across - patch.width) // 2,
                top + place // in_a_row * down,
            )
            for place in range(len(self.candidates))
        ]
        return Size(width, boxes[-1].y2 + _LABEL_HEIGHT), boxes


@cache
def _ellipse(size: Size) -> Bitmap:
    across, down = ((2 * np.arange(side) + 1 - side) / side for side in size)
    return np.asarray(across**2 + down[:, None] ** 2 <= 1)


@cache
def _label(number: int) -> Bitmap:
    digits = [np.array(_DIGITS[int(d)])[:, None] >> np.arange(5, -1, -1) & 1 for d in str(number)]
    return np.hstack(digits)[:, 1:].repeat(_DOT, axis=0).repeat(_DOT, axis=1).astype(bool)
