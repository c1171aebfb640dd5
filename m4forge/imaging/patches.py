"""A photo cut into a grid: what its cells look like, and how well one continues another's place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box, Size

Floats = NDArray[np.float64]

_BLOCKS = 4
_LEAST_SPREAD, _DARKEST, _LIGHTEST = 6, 16, 240


@dataclass(frozen=True)
class Grid:
    """Cells are numbered row by row from 0. Spare pixels at the right and bottom are in none."""

    pixels: Pixels
    shape: Size
    """In columns and rows."""
    gap: int = 0
    """How much of each side of a cell its patch leaves out."""

    @cached_property
    def cell_size(self) -> Size:
        width, height = size_of(self.pixels)
        return Size(width // self.shape.width, height // self.shape.height)

    def cell(self, index: int) -> Box:
        row, column = divmod(index, self.shape.width)
        width, height = self.cell_size
        return Box.whole(self.cell_size).shifted(column * width, row * height)

    def patch(self, index: int) -> Pixels:
        return self.pixels[self.cell(index).grown(-self.gap).slices]

    def steps_between(self, cells: Sequence[int]) -> NDArray[np.intp]:
        rows, columns = np.divmod(np.array(cells), self.shape.width)
        return np.asarray(abs(rows[:, None] - rows) + abs(columns[:, None] - columns), np.intp)

    def informative(self) -> list[int]:
        """The cells whose patches are neither flat, black nor white."""
        sums, squares = cv2.integral2(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY))
        mean, square = (self._block_means(table, 1)[:, 0] for table in (sums, squares))
        varied = square - mean**2 >= _LEAST_SPREAD**2
        return np.flatnonzero(varied & (mean >= _DARKEST) & (mean <= _LIGHTEST)).tolist()

    def glimpses(self, cells: Sequence[int]) -> Floats:
        """Cells x blocks x RGB: each patch's colours, in 4 x 4 blocks."""
        return self._block_means(cv2.integral(self.pixels), _BLOCKS)[list(cells)]

    def seams(self, holes: Sequence[int], patches: Sequence[int]) -> Floats:
        return seam_errors(self.pixels, list(map(self.cell, holes)), list(map(self.patch, patches)))

    def difficulty(self, cells: Sequence[int], target: int) -> dict[str, float]:
        """MPF-Bench's three scores and their blend. `target` is an index into `cells`."""
        greys = [cv2.cvtColor(self.patch(cell), cv2.COLOR_RGB2GRAY) for cell in cells]
        levels = [cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel() for grey in greys]
        shares = np.array(levels, float) / greys[0].size
        # Its entropy is that of a density over grey levels, and so is at most 0.34.
        density = _binned(shares[target], 64) * 64 / 255 + 1e-8
        entropy = -(density * np.log(density)).sum() / math.log(64)
        coarse = _binned(shares, 32)
        similarity = np.delete(np.minimum(coarse, coarse[target]).sum(axis=1), target).max()
        [errors] = self.seams([cells[target]], cells)
        ambiguity = 1 / (1 + abs(errors[target] - np.delete(errors, target).min()))
        scores = {
            "target_entropy": entropy,
            "best_negative_similarity": similarity,
            "boundary_ambiguity": ambiguity,
            "difficulty_score": 0.4 * entropy + 0.4 * similarity + 0.2 * ambiguity,
        }
        return {name: round(float(score), 6) for name, score in scores.items()}

    def _block_means(self, integral: cv2.typing.MatLike, blocks: int) -> Floats:
        """From a summed-area table, for all cells at once."""

        def cuts(count: int, side: int) -> NDArray[np.intp]:
            within = self.gap + np.arange(blocks + 1) * (side - 2 * self.gap) // blocks
            return np.arange(count)[:, None] * side + within

        across, down = map(cuts, self.shape, self.cell_size)
        corners = integral[down[:, None, :, None], across[None, :, None, :]].astype(float)
        sums = np.diff(np.diff(corners, axis=2), axis=3)
        areas = np.outer(np.diff(down[0]), np.diff(across[0])).ravel()
        sums = sums.reshape(-1, blocks**2, *integral.shape[2:])
        return np.asarray(sums / (areas[:, None] if sums.ndim == 3 else areas), float)


def seam_errors(photo: Pixels, holes: Sequence[Box], patches: Sequence[Pixels]) -> Floats:
    """Holes x patches: the mean squared step from a patch's edges to the lines around a hole.

    This is edge matching. The patches have one size, and lie in the middle of a larger hole. Sides
    at the photo's border do not count.
    """
    stack, (width, height) = np.stack(patches), size_of(photo)
    edges = [
        edge.reshape(len(stack), -1).astype(float)
        for edge in (stack[:, 0], stack[:, -1], stack[:, :, 0], stack[:, :, -1])
    ]
    errors = np.zeros((len(holes), len(stack)))
    for row, hole in enumerate(holes):
        left = hole.x1 + (hole.width - stack.shape[2]) // 2
        top = hole.y1 + (hole.height - stack.shape[1]) // 2
        across, down = slice(left, left + stack.shape[2]), slice(top, top + stack.shape[1])
        lines = [
            photo[hole.y1 - 1, across] if hole.y1 else None,
            photo[hole.y2, across] if hole.y2 < height else None,
            photo[down, hole.x1 - 1] if hole.x1 else None,
            photo[down, hole.x2] if hole.x2 < width else None,
        ]
        steps = [
            ((edge - line.ravel()) ** 2).mean(axis=1)
            for edge, line in zip(edges, lines, strict=True)
            if line is not None
        ]
        errors[row] = sum(steps) / max(1, len(steps))
    return errors


def _binned(shares: Floats, bins: int) -> Floats:
    """From 256 grey levels to equal bins over 0 to 255."""
    starts = np.ceil(np.arange(bins) * 255 / bins).astype(int)
    return np.asarray(np.add.reduceat(shares, starts, axis=-1), float)
