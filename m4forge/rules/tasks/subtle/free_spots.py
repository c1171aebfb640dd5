"""Where a cut-out can be pasted: on bare ground that resembles the ground it came from."""

from collections.abc import Iterator, Sequence
from random import Random

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.edits import Floats, grown, lab_of
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize
from m4forge.rules.tasks.subtle.cutouts import Cutout
from m4forge.rules.tasks.subtle.things import Inventory, Thing
from m4forge.schemas.geometry import Box, Size

CELL = 4
"""Spots lie on a grid of this many pixels."""

_EDGE_STEP = 14
_MOST_EDGES = 0.12
_MOST_UNLIKE = 16
# Shading changes a surface's lightness much more than its colour.
_LIKENESS_WEIGHTS = np.array([0.55, 1, 1], np.float32)
# In heights of the photo. Above its original, a copy soon hangs on a wall.
_MOST_RISE = 0.14
_MOST_FALL = 0.35
_TRIES = 30


class FreeSpots:
    def __init__(
        self,
        inventory: Inventory,
        cutout: Cutout,
        emptied: Pixels | None = None,
        most_edges: float = _MOST_EDGES,
    ) -> None:
        """`emptied` is the photo without the cut-out's thing, whose place is then free too."""
        self._cutout, thing = cutout, cutout.thing
        self._photo = inventory.view.pixels if emptied is None else emptied
        taken = inventory.others(thing)
        if emptied is None:
            thing.mark_on(taken)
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
        self.corners: Bitmap = (
            (_window_means(blocked, extent) == 0)
            & (_window_means(edges, extent) <= most_edges)
            & (np.min(unlike, axis=0) <= _MOST_UNLIKE)
            & (feet >= thing.box.y2 - _MOST_RISE * len(self._photo))
            & (feet <= thing.box.y2 + _MOST_FALL * len(self._photo))
        )

    def spot(self, row: int, column: int) -> Box:
        return Box.whole(self._cutout.size).shifted(column * CELL, row * CELL)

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
    lab, mask = lab_of(thing.photo[window]), thing.target.mask[window]
    ring = grown(mask, 10) & ~grown(mask, 2)
    low = 2 * len(ring) // 3
    return [np.median(lab[start:][ring[start:]], axis=0) for start in (0, low)]
