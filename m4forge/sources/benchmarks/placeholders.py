"""Puts boxes in the place of M4Bench's placeholders, such as `<A_bbox>` and `<bbox:1>`."""

import re
from collections.abc import Mapping
from typing import Any

from m4forge.schemas.geometry import Box
from m4forge.sources.tables.tabular import Row, Table

_PLACEHOLDER = re.compile(r"<(?:([A-Z])_)?bbox(:\d)?>")


def with_boxes(table: Table) -> Table:
    if not table.find("A_bbox"):
        return table
    rows = (Row(number, {**cells, **_filled(cells)}) for number, cells in table.rows)
    return table._replace(rows=rows)


def _filled(cells: Mapping[str, Any]) -> dict[str, Any]:
    def box(found: re.Match[str]) -> str:
        try:
            own = cells[f"{found[1] or 'question'}_bbox"]
            own = own[f"<bbox{found[2]}>"] if found[2] else own
            return str([own[corner] for corner in Box._fields])
        except (KeyError, TypeError):
            return found[0]

    def filled(cell: Any) -> Any:
        if isinstance(cell, list):
            return list(map(filled, cell))
        return _PLACEHOLDER.sub(box, cell) if isinstance(cell, str) else cell

    return {name: filled(cells[name]) for name in ("question", "options") if name in cells}
