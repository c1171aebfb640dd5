"""Turns rows into Samples, for the readers whose data comes as a table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Change, Sample
from m4forge.sources.base import Reading
from m4forge.sources.changes import ChangeSource, parse_box
from m4forge.sources.columns import COMMON_FIELDS, labels_in, metadata_in, unmapped
from m4forge.sources.image_cells import ImageCells
from m4forge.sources.intake import Unusable
from m4forge.sources.question_rows import QuestionRows
from m4forge.sources.spelling import one_spelling_a_label
from m4forge.sources.tabular import Table, cell_text

_PAIR_FIELDS = ("before", "after", "mask", "boxes")


class RowSource(ChangeSource, QuestionRows):
    """A reader with one sample a row: a labelled image, a change pair or a question."""

    def used_columns(self, table: Table) -> set[str]:
        if self._asks_questions(table):
            used = self.question_columns(table).all
        else:
            used = set(self._label_columns(table).values())
        return used | set(map(table.require, self.metadata))

    def samples_from(
        self, table: Table, folder: Path | None, reading: Reading
    ) -> Iterator[Sample | Drop]:
        """Image paths are taken from `folder`; without one, only URLs and embedded images count."""
        read = self.question_samples if self._asks_questions(table) else self._label_samples
        return one_spelling_a_label(read(table, folder, reading))

    def _asks_questions(self, table: Table) -> bool:
        return bool(self.frames) or self.columns.hold_questions(table)

    def _label_samples(
        self, table: Table, folder: Path | None, reading: Reading
    ) -> Iterator[Sample | Drop]:
        columns = self._label_columns(table)
        carried = {name: table.require(name) for name in self.metadata}
        image_cells = ImageCells(reading.workspace, folder)
        for number, row in table.rows:
            cells = {field: row.get(column) for field, column in columns.items()}
            try:
                yield self._row_sample(cells, metadata_in(row, carried), image_cells, reading)
            except Unusable as problem:
                yield problem.drop(f"{table.name}, row {number}")

    def _label_columns(self, table: Table) -> dict[str, str]:
        mapped = self.columns.model_dump(exclude_none=True)
        columns = self.columns.found_in(table, ("image", *COMMON_FIELDS, *_PAIR_FIELDS))
        if "image" in mapped or not columns.keys() & {"before", "after"}:
            if "image" not in columns:
                raise unmapped(table, "image")
            return {field: column for field, column in columns.items() if field not in _PAIR_FIELDS}
        for field in ("before", "after"):
            if field not in columns:
                raise unmapped(table, field)
        if not columns.keys() & {"mask", "boxes"}:
            raise unmapped(table, "mask", " Pairs need a `mask` or a `boxes` column.")
        columns.pop("image", None)
        if "boxes" in mapped and "mask" not in mapped:
            columns.pop("mask", None)
        return columns

    def _row_sample(
        self,
        cells: dict[str, Any],
        metadata: dict[str, str],
        image_cells: ImageCells,
        reading: Reading,
    ) -> Sample:
        paired = "image" not in cells
        change = self._row_change(cells, image_cells) if paired else None
        fields = ("before", "after") if paired else ("image",)
        images = tuple(image_cells.image(cells[field]) for field in fields)
        return self.sample(
            reading,
            id=cell_text(cells.get("id")) or " > ".join(image.name for image in images),
            images=images,
            change=change,
            metadata=metadata,
            **labels_in(cells),
        )

    def _row_change(self, cells: dict[str, Any], image_cells: ImageCells) -> Change:
        before = image_cells.data(cells["before"], "image")
        if "boxes" in cells and not cells.get("mask"):
            return self.change_from_boxes(before, _boxes_in(cells["boxes"]))
        return self.change_from_mask(before, image_cells.data(cells["mask"], "mask"))


def _boxes_in(cell: Any) -> list[Box]:
    """From one box or a list of them, also written as JSON or as "1 2 3 4; 5 6 7 8"."""
    if cell_text(cell) is None:
        raise Unusable("missing boxes", "write [] if nothing changed")
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except json.JSONDecodeError:
            groups = (re.findall(r"[^\s,]+", group) for group in re.split(r"[][();|\n]", cell))
            cell = [group for group in groups if group]
    if not isinstance(cell, list) or (cell and not isinstance(cell[0], list | dict)):
        cell = [cell]
    return [parse_box(_corners(box)) for box in cell]


def _corners(box: Any) -> list[Any]:
    if isinstance(box, dict):
        return [box.get(corner) for corner in Box._fields]
    return box if isinstance(box, list) else [box]
