"""Places a view's panels in the window, as large as they fit."""

import math
from typing import NamedTuple

from m4forge.review.terminal.views import Panel, View


class Place(NamedTuple):
    """In cells. A cell is one pixel wide and two high, and the caption takes the row above."""

    panel: Panel
    column: int
    row: int
    columns: int
    rows: int


def arrange(view: View, columns: int, rows: int) -> list[Place]:
    """Empty if the window is too small to give each panel a cell."""
    panels = [panel for group in view for panel in group]
    if len(view) == 1:
        grids = [(panels, across) for across in range(len(panels), 0, -1)]
    else:
        # A group is never split: it runs along a row, or down a column.
        grids = [(panels, len(view[0]) * groups) for groups in range(len(view), 0, -1)]
        grids.append(([panel for turn in zip(*view, strict=True) for panel in turn], len(view)))
    return max(
        (_grid(ordered, across, columns, rows) for ordered, across in grids),
        key=lambda places: sum(place.columns * place.rows for place in places),
    )


def _grid(panels: list[Panel], across: int, columns: int, rows: int) -> list[Place]:
    down = math.ceil(len(panels) / across)
    most_columns, most_rows = (columns + 1) // across - 1, rows // down - 1
    if most_columns < 1 or most_rows < 1:
        return []
    sizes = []
    for panel in panels:
        width, height = panel.crop.width, panel.crop.height
        scale = min(most_columns / width, 2 * most_rows / height)
        sizes.append((max(1, round(width * scale)), max(1, round(height * scale / 2))))
    slot_columns = max(width for width, _ in sizes) + 1
    slot_rows = max(height for _, height in sizes) + 1
    left, top = (columns + 1 - slot_columns * across) // 2, (rows - slot_rows * down) // 2
    return [
        Place(
            panel,
            left + index % across * slot_columns + (slot_columns - 1 - size[0]) // 2,
            top + index // across * slot_rows + 1,
            *size,
        )
        for index, (panel, size) in enumerate(zip(panels, sizes, strict=True))
    ]
