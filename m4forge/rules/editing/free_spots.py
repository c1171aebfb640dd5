"""Where a cut-out can be pasted: on bare ground like its own, and as far from the camera."""

from collections.abc import Iterator, Sequence
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.edits import Floats, grown, lab_of
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize
from m4forge.rules.editing.cutouts import Cutout
from m4forge.rules.editing.things import Inventory, Thing
from m4forge.schemas.geometry import Box, Size

CELL = 4
"""Spots lie on a grid of this many pixels."""

_EDGE_STEP = 14
_MOST_EDGES = 0.07
"""With more, a copy could hide an unlabelled one of its kind, and spoil a count."""
_ROUGHEST = 0.45
_MOST_UNLIKE, _MOST_UNLIKE_DRAWN = 9, 16
# Shading changes a surface's lightness much more than its colour.
_LIKENESS_WEIGHTS = np.array([0.55, 1, 1], np.float32)
# Of the photo's height. Further up or down, a thing would be of another size, or hang on a wall.
_MOST_RISE_AND_FALL, _MOST_DRAWN_RISE_AND_FALL = (0.08, 0.13), (0.14, 0.35)
_TRIES = 30


class FreeSpots:
    def __init__(
        self,
        inventory: Inventory,
        cutout: Cutout,
        emptied: Pixels | None = None,
        gone: Thing | None = None,
    ) -> None:
        """`emptied` is the photo without the thing that is `gone`, whose place is then free too."""
        self._cutout, thing = cutout, cutout.thing
        self._photo = inventory.view.pixels if emptied is None else emptied
        taken = inventory.in_the_way_of(thing, gone)
        lab = lab_of(_in_cells(self._photo))
        ranges = cv2.morphologyEx(lab, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        edges = np.linalg.norm(ranges, axis=2) > _EDGE_STEP
        blocked = grown(_in_cells(taken.astype(np.uint8) * 255) > 0, 1)

        # Each map has an entry for every cell at which the cut-out's top left corner can lie.
        extent = Size(*(-(-side // CELL) for side in cutout.size))
        colours = _window_means(lab, extent)
        unlike = [
            np.linalg.norm((colours - ground) * _LIKENESS_WEIGHTS, axis=2)
            for ground in _grounds(thing)
        ]
        feet = (np.arange(len(colours))[:, None] + extent.height) * CELL
        # Grass and gravel have edges of their own, on every side of a thing.
        around = grown(_in_cells(thing.mask * np.uint8(255)) > 0, 2)
        sides = np.array_split(edges[grown(around, 4) & ~around & ~blocked], 2)
        own = min(side.mean() if side.size else 0 for side in sides)
        most_edges = max(_MOST_EDGES, min(_ROUGHEST, 1.2 * own))
        rise, fall = _MOST_DRAWN_RISE_AND_FALL if thing.is_exact else _MOST_RISE_AND_FALL
        self.corners: Bitmap = (
            (_window_means(blocked, extent) == 0)
            & (_window_means(edges, extent) <= most_edges)
            & (np.min(unlike, axis=0) <= (_MOST_UNLIKE_DRAWN if thing.is_exact else _MOST_UNLIKE))
            & (feet >= thing.box.y2 - rise * len(self._photo))
            & (feet <= thing.box.y2 + fall * len(self._photo))
        )

    def spot(self, row: int, column: int) -> Box:
        return Box.whole(self._cutout.size).shifted(column * CELL, row * CELL)

    def allows(self, spot: Box) -> bool:
        return bool(self.corners[spot.y1 // CELL :][:1, spot.x1 // CELL :][:, :1].any())

    def apart(self, random: Random, least: float, used: Sequence[Box] = ()) -> Iterator[Box]:
        """Random spots, clear of `used` and each other, where it shows with this `presence`."""
        corners = self.corners.copy()
        for box in used:
            self._close(corners, box)
        for _ in range(_TRIES):
            if not len(free := np.argwhere(corners)):
                return
            spot = self.spot(*free[random.randrange(len(free))].tolist())
            if self._cutout.stands_out(self._photo[spot.slices], least):
                self._close(corners, spot)
                yield spot

    def _close(self, corners: Bitmap, box: Box) -> None:
        width, height = self._cutout.size
        left, top = max(0, (box.x1 - width) // CELL), max(0, (box.y1 - height) // CELL)
        corners[top : box.y2 // CELL + 2, left : box.x2 // CELL + 2] = False


def _in_cells(pixels: Pixels) -> Pixels:
    cells = Size(*(side // CELL for side in size_of(pixels)))
    return resize(pixels[: cells.height * CELL, : cells.width * CELL], cells)


def _window_means(values: NDArray[np.generic], extent: Size) -> Floats:
    sums = cv2.integral(values.astype(np.float32), sdepth=cv2.CV_64F).astype(np.float64)
    across, down = extent
    within = sums[down:, across:] - sums[:-down, across:] - sums[down:, :-across]
    return np.asarray((within + sums[:-down, :-across]) / (across * down), np.float32)


def _grounds(thing: Thing) -> list[Floats]:
    """The usual colour around the thing, and around its lowest third."""
    window = thing.box.grown(12).intersection(Box.whole(size_of(thing.photo))).slices
    lab, mask = lab_of(thing.photo[window]), thing.mask[window]
    ring = grown(mask, 10) & ~grown(mask, 2)
    low = 2 * len(ring) // 3
    return [np.median(lab[start:][ring[start:]], axis=0) for start in (0, low)]
