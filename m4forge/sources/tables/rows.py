"""Turns rows into Samples, for the readers whose data comes as a table."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Change, Sample, SourceImage
from m4forge.sources.base import Reading
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.text import bounded_json
from m4forge.sources.labels.changes import ChangeSource, parse_box
from m4forge.sources.labels.spelling import one_spelling_a_label, plain_label
from m4forge.sources.tables.annotated.conventions import Conventions
from m4forge.sources.tables.annotated.fields import LISTS, Fields, fields_of
from m4forge.sources.tables.annotated.joining import end_to_end, overlaid, sample_fields
from m4forge.sources.tables.annotated.pieces import Piece, read_piece
from m4forge.sources.tables.cells import is_blank
from m4forge.sources.tables.columns import metadata_in
from m4forge.sources.tables.image_cells import ImageCells
from m4forge.sources.tables.question_rows import QuestionRows
from m4forge.sources.tables.tabular import Row, Table, cell_id, cell_text


class RowSource(Conventions, ChangeSource, QuestionRows):
    """A reader of rows that hold annotated images, change pairs or questions."""

    def used_columns(self, table: Table) -> set[str]:
        if self._asks_questions(table):
            used = self.question_columns(table).all
        else:
            used = fields_of(table, self.columns).all
        return used | set(map(table.require, self.metadata))

    def samples_from(
        self, table: Table, folder: Path | None, reading: Reading
    ) -> Iterator[Sample | Drop]:
        """Image paths are taken from `folder`; without one, only URLs and embedded images count."""
        read = self.question_samples if self._asks_questions(table) else self._annotated_samples
        return one_spelling_a_label(read(table, folder, reading))

    def _asks_questions(self, table: Table) -> bool:
        return bool(self.frames) or self.columns.hold_questions(table)

    def _annotated_samples(
        self, table: Table, folder: Path | None, reading: Reading
    ) -> Iterator[Sample | Drop]:
        fields = fields_of(table, self.columns)
        self.require_conventions(table.name, fields.single)
        carried = {name: table.require(name) for name in self.metadata}
        image_cells = ImageCells(reading.workspace, folder)
        sequence_column = fields.single.get("sequence")
        waiting: dict[Hashable, list[Piece]] = {}
        spoilt, spellings = set(), dict[str, str]()
        for row in table.rows:
            sequence = cell_id(row.cells.get(sequence_column or ""))
            sequence = sequence and spellings.setdefault(plain_label(sequence), sequence)
            try:
                if sequence_column and not sequence:
                    raise Unusable("missing sequence", "name it in each of its rows")
                piece = self._piece(row, fields, metadata_in(row.cells, carried), image_cells)
            except Unusable as problem:
                spoilt.add(sequence)
                yield problem.drop(f"{table.name}, row {row.number}")
                continue
            if sequence or fields.single.keys() & LISTS:
                waiting.setdefault(sequence or tuple(piece.images), []).append(piece)
            else:
                yield self._joined([piece], None, table, image_cells, reading)
        for key, pieces in waiting.items():
            sequence = key if isinstance(key, str) else None
            if key in spoilt:  # With a step missing, "the next" would be the wrong one.
                yield Drop("sequence with a dropped row", f"{table.name}, sequence {sequence}")
            else:
                yield self._joined(pieces, sequence, table, image_cells, reading)

    def _piece(
        self, row: Row, fields: Fields, metadata: Mapping[str, str], image_cells: ImageCells
    ) -> Piece:
        cells = {field: row.cells.get(column) for field, column in fields.single.items()}
        pictured = [row.cells.get(column) for column in fields.images]
        change = self._change(pictured[0], cells, image_cells)
        images = _images(pictured, fields, image_cells)
        piece = read_piece(row.number, images, cells, metadata, image_cells, self)
        if change:
            piece.labels["change"] = change
        return piece

    def _joined(
        self,
        pieces: Sequence[Piece],
        sequence: str | None,
        table: Table,
        image_cells: ImageCells,
        reading: Reading,
    ) -> Sample | Drop:
        try:
            whole = end_to_end(pieces, self) if sequence else overlaid(pieces)
            fields = sample_fields(whole, self.ordered, self)
            if fields.get("cameras") or fields.get("depths"):  # Plans sort such views by size.
                fields["images"] = [
                    image.model_copy(update={"size": image_cells.extent(image).upright})
                    for image in fields["images"]
                ]
        except Unusable as problem:
            where = f"sequence {sequence}" if sequence else f"row {pieces[0].row}"
            return problem.drop(f"{table.name}, {where}")
        id = sequence or pieces[0].labels.get("id") or _default_id(whole.images)
        return self.sample(reading, id=id, **fields)

    def _change(self, first: Any, cells: dict[str, Any], image_cells: ImageCells) -> Change | None:
        marks = [cells[field] for field in ("mask", "boxes") if field in cells]
        unmarked = all(is_blank(cell) and cell != [] for cell in marks)
        if not marks or (unmarked and cell_text(cells.get("relation"))):
            return None
        before = image_cells.data(first, "image")
        if "boxes" in cells and not cells.get("mask"):
            return self.change_from_boxes(before, _boxes_in(cells["boxes"]))
        return self.change_from_mask(before, image_cells.data(cells["mask"], "mask"))


def _images(cells: Sequence[Any], fields: Fields, image_cells: ImageCells) -> Sequence[SourceImage]:
    images = image_cells.images(cells) if fields.several else tuple(map(image_cells.image, cells))
    if not images:
        raise Unusable("missing image", "the cell is blank")
    if len(images) > 1 and "sequence" in fields.single:
        raise Unusable("several images in a row of a sequence", "use `group` for `sequence`")
    return images


def _default_id(images: Sequence[SourceImage]) -> str:
    names = [image.name for image in images]
    return " > ".join(names) if len(names) <= 2 else f"{names[0]}#{digest(names)[:12]}"


def _boxes_in(cell: Any) -> list[Box]:
    """From one box or a list of them, also written as JSON or as "1 2 3 4; 5 6 7 8"."""
    if cell_text(cell) is None:
        raise Unusable("missing boxes", "write [] if nothing changed")
    if isinstance(cell, str):
        try:
            cell = bounded_json(cell)
        except ValueError:
            groups = (re.findall(r"[^\s,]+", group) for group in re.split(r"[][();|\n]", cell))
            cell = [group for group in groups if group]
    if not isinstance(cell, list) or (cell and not isinstance(cell[0], list | dict)):
        cell = [cell]
    return [parse_box(_corners(box)) for box in cell]


def _corners(box: Any) -> list[Any]:
    if isinstance(box, dict):
        return [box.get(corner) for corner in Box._fields]
    return box if isinstance(box, list) else [box]
