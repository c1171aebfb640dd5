import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from random import Random
from typing import Self

import numpy as np
from pydantic import model_validator

from m4forge.imaging.patches import Floats, Grid
from m4forge.imaging.views import View
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip, Unusable
from m4forge.rules.tasks.masked_patch.task import Extent
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Sample

_Arrangement = tuple[int, ...]
"""The image in each cell, row by row."""

_ROW_NAMES = {2: ("top", "bottom"), 3: ("top", "middle", "bottom")}
_MOST_COLUMNS = 4
_TILE, _SMALLEST_CELL = 224, 64
_NARROWEST_WINDOW = 0.55
_TRIES = 10
# In mean squared steps across the seams.
_LEAST_RATIO, _LEAST_LEAD = 2, 200
_CONVENTION = "An option lists each row's images by number, from left to right. No piece is turned."


@TASKS.register("jigsaw")
class Jigsaw(Generator):
    """How do the shuffled pieces of a photo fit together?"""

    usual_wording = (
        "Which arrangement puts the {pieces} pieces back together?",
        "How must the pieces be laid out to form one picture?",
        "In which arrangement does every piece continue its neighbours?",
    )
    usual_context = "A picture was cut into {rows} rows of {columns} pieces."
    blanks = ("pieces", "rows", "columns")

    grid: Extent = Size(3, 2)
    """Columns x rows, from 2x2 to 4x3."""

    @model_validator(mode="after")
    def _grid_gives_enough_options(self) -> Self:
        columns, rows = self.grid
        if rows not in _ROW_NAMES or not 2 <= columns <= _MOST_COLUMNS:
            raise ValueError(f"`grid` must have 2 to {_MOST_COLUMNS} columns and 2 or 3 rows.")
        if (most := math.factorial(columns) ** rows) < self.options:
            raise ValueError(
                f"A `grid` of {columns}x{rows} allows only {most} options. Enlarge it, or lower "
                "`options`."
            )
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return replace(self.plan_singly(samples, rng, 1), records_per_draw=self.options)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        photo, (columns, rows) = studio.view(draw.samples[0]), self.grid
        if min(photo.size.width // columns, photo.size.height // rows) < _SMALLEST_CELL:
            raise Unusable(f"its pieces would be under {_SMALLEST_CELL} pixels a side")
        arrangements, count = self._arrangements(studio.random), columns * rows
        pieces = []
        for true in arrangements:
            cells = self._cut(photo, arrangements, studio.random)
            pieces += [cells[true.index(image)].filed_under(photo.stem) for image in range(count)]
        pictures = studio.release(pieces)
        return [
            self.ask(
                studio,
                pictures[at * count : (at + 1) * count],
                {"pieces": count, "rows": rows, "columns": columns},
                _CONVENTION,
                candidates=sorted(map(self._written, arrangements)),
                answer=self._written(true),
                evidence={"image_in_cell": list(true)},
            )
            for at, true in enumerate(arrangements)
        ]

    def _arrangements(self, random: Random) -> list[_Arrangement]:
        """They agree on each piece's row, which a piece of sky or floor would tell on its own."""
        columns, count = self.grid.width, math.prod(self.grid)
        images = random.sample(range(count), count)
        rows = [images[start : start + columns] for start in range(0, count, columns)]
        found: dict[_Arrangement, None] = {}
        while len(found) < self.options:
            found[tuple(image for row in rows for image in random.sample(row, columns))] = None
        return list(found)

    def _cut(self, photo: View, arrangements: Sequence[_Arrangement], random: Random) -> list[View]:
        """The cells of a window in which any of the arrangements would clearly beat the others."""
        mistakes = {tuple(map(true.index, wrong)) for true, wrong in permutations(arrangements, 2)}
        for _ in range(_TRIES):
            window = self._window(photo, random)
            grid = Grid(window.pixels, self.grid)
            if _decides(grid, mistakes):
                cells = range(math.prod(self.grid))
                return [window.cropped(grid.cell(cell), Size(_TILE, _TILE)) for cell in cells]
        raise Skip("its pieces are blank or interchangeable")

    def _window(self, photo: View, random: Random) -> View:
        """Off centre and perhaps mirrored, so that no column is known by what it usually shows."""
        (width, height), (columns, rows) = photo.size, self.grid
        side = int(min(width / columns, height / rows) * random.uniform(_NARROWEST_WINDOW, 1))
        box = Box(0, 0, columns * side, rows * side)
        box = box.shifted(random.randint(0, width - box.x2), random.randint(0, height - box.y2))
        side = min(side, _TILE)
        window = photo.cropped(box, Size(columns * side, rows * side))
        if random.random() < 0.5:
            return window
        return window.edited(np.ascontiguousarray(window.pixels[:, ::-1]), op="mirror")

    def _written(self, arrangement: _Arrangement) -> str:
        rows = np.reshape(arrangement, self.grid[::-1]) + 1
        listed = (
            f"{name} row: {', '.join(map(str, row))}"
            for name, row in zip(_ROW_NAMES[len(rows)], rows, strict=True)
        )
        return "; ".join(listed).capitalize()


def _decides(grid: Grid, mistakes: set[tuple[int, ...]]) -> bool:
    """Each mistake is an order of the grid's cells, row by row."""
    cells = range(math.prod(grid.shape))
    if len(grid.informative()) < len(cells):
        return False
    beside, below = _joins(grid)

    def roughness(order: Sequence[int]) -> float:
        laid = np.reshape(order, grid.shape[::-1])
        return float(
            np.r_[
                beside[laid[:, :-1], laid[:, 1:]].ravel(), below[laid[:-1], laid[1:]].ravel()
            ].mean()
        )

    least = _LEAST_RATIO * roughness(cells) + _LEAST_LEAD
    return all(roughness(order) >= least for order in mistakes)


def _joins(grid: Grid) -> list[Floats]:
    """Cells x cells: the mean squared step if the second lies right of the first, or below it."""
    tiles = np.stack([grid.patch(cell) for cell in range(math.prod(grid.shape))])
    edges = [(tiles[:, :, -1], tiles[:, :, 0]), (tiles[:, -1], tiles[:, 0])]
    return [((end[:, None].astype(float) - start) ** 2).mean(axis=(2, 3)) for end, start in edges]
