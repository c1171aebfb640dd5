"""Draws a masked-patch item's candidates, without knowing which of them will be the target."""

from random import Random

import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.patches import Floats, Grid

_TRIES = 12
# In grey levels, between blocks. Closer patches could not be told apart by eye.
_LEAST_DISTANCE = 14

_Bools = NDArray[np.bool_]


def choose_cells(
    grid: Grid,
    cells: list[int],
    count: int,
    min_distance: int,
    lookalike: bool,
    hard: bool,
    random: Random,
) -> list[int] | None:
    """`count` of `cells`, in random order, that lie apart and differ visibly."""
    glimpses = grid.glimpses(cells)
    compatible = _distances(glimpses.reshape(len(cells), -1)) >= _LEAST_DISTANCE
    compatible &= grid.steps_between(cells) >= min_distance
    # Sorted, a patch's blocks say which colours it has, and not where.
    unlikeness = (
        _distances(np.sort(glimpses, axis=1).reshape(len(cells), -1)) if lookalike else None
    )
    outdone = _outdone(grid, cells) if hard else None
    for _ in range(_TRIES):
        order = random.sample(range(len(cells)), len(cells))
        chosen = order[:1] if outdone is None else _circle(outdone & compatible, compatible, order)
        if chosen and unlikeness is not None:
            order.sort(key=unlikeness[chosen[0]].tolist().__getitem__)
        if chosen and len(chosen := _filled(chosen, order, count, compatible, outdone)) == count:
            return [cells[index] for index in random.sample(chosen, count)]
    return None


def _distances(rows: Floats) -> Floats:
    """The root mean square between all pairs. Whole numbers keep it the same on every machine."""
    whole = rows.round()
    squares = (whole**2).sum(axis=1)
    return np.asarray(np.sqrt((squares[:, None] + squares - 2 * whole @ whole.T) / rows.shape[1]))


def _outdone(grid: Grid, cells: list[int]) -> _Bools:
    """Holes x patches: whether edge matching prefers that patch to the hole's own."""
    errors = grid.seams(cells, cells)
    return np.asarray(errors < errors.diagonal()[:, None])


def _circle(outdone: _Bools, compatible: _Bools, order: list[int]) -> list[int]:
    """Two or three cells of which each is outdone by the next.

    Keeping the items that edge matching happens to miss would favour some kinds of target. From
    such a circle, and cells that its members outdo, it misses whichever is made the target.
    """
    for first in order:
        rivals = [cell for cell in order if outdone[first, cell]]
        for second in rivals:
            if outdone[second, first]:
                return [first, second]
        for second in rivals:
            if (thirds := outdone[second] & outdone[:, first] & compatible[first]).any():
                return [first, second, next(cell for cell in order if thirds[cell])]
    return []


def _filled(
    start: list[int], order: list[int], count: int, compatible: _Bools, outdone: _Bools | None
) -> list[int]:
    chosen, free = list(start), np.logical_and.reduce(compatible[start])
    while len(chosen) < count:
        fitting = free if outdone is None else free & outdone[:, chosen].any(axis=1)
        if not fitting.any():
            break
        chosen.append(order[int(fitting[order].argmax())])
        free &= compatible[chosen[-1]]
    return chosen
