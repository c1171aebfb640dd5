"""Turns rows into Samples, for the readers whose data comes as a table."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from m4forge.errors import InputError, suggest
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Change, Sample, SourceImage
from m4forge.schemas.settings import Settings, is_url
from m4forge.sources.base import Reading
from m4forge.sources.changes import ChangeSource, parse_box
from m4forge.sources.image_files import named_image
from m4forge.sources.intake import Unusable, fetch
from m4forge.sources.spelling import one_spelling_a_label
from m4forge.sources.tabular import Table, cell_text
from m4forge.store.pixels import UnreadableImage, open_image
from m4forge.store.workspace import Workspace

_LABELS = ("identity", "category", "state", "group", "license", "credit")
_PAIR_FIELDS = ("before", "after", "mask", "boxes")


class Columns(Settings):
    """Which column holds each field. Default: the column of the same name, if there is one."""

    image: str | None = None
    """A path, a URL or an embedded image."""
    id: str | None = None
    """Unique to the row. Default: the image's path, or the hash of an embedded one."""
    identity: str | None = None
    """The same for all images of one individual object."""
    category: str | None = None
    """The kind of object."""
    state: str | None = None
    """The object's state, such as "peeled"."""
    group: str | None = None
    """Rows of one group always share a pool."""
    caption: str | None = None
    """A caption, or a list of them."""
    license: str | None = None
    """The image's licence."""
    credit: str | None = None
    """Who made the image."""
    before: str | None = None
    """The first image of a pair."""
    after: str | None = None
    """The second image of a pair."""
    mask: str | None = None
    """An image that marks what changed in a pair."""
    boxes: str | None = None
    """What changed in a pair, as [[x1, y1, x2, y2], ...]; [] if nothing did."""


@dataclass(frozen=True)
class _ImageCells:
    """Reads cells that hold a URL, a path, bytes, or Hugging Face's {bytes, path}."""

    workspace: Workspace
    folder: Path | None

    def image(self, cell: Any) -> SourceImage:
        content = self._content(cell, "image")
        if isinstance(content, SourceImage):
            return content
        try:
            extension = str(open_image(content)[0].format).lower()
        except UnreadableImage as error:
            raise Unusable("corrupt image", str(error)) from error
        file = self.workspace.images.put(content, extension)
        # Embedded files' own names repeat, or are absent.
        name = f"{file[:16]}.{extension}"
        return SourceImage(location=str(self.workspace.images.path(file).absolute()), name=name)

    def data(self, cell: Any, noun: str) -> bytes:
        content = self._content(cell, noun)
        if isinstance(content, bytes):
            return content
        return fetch(content.location, self.workspace, noun)[1]

    def _content(self, cell: Any, noun: str) -> bytes | SourceImage:
        if isinstance(cell, list):
            if len(cell) > 1:
                raise Unusable(f"several {noun}s in one cell")
            cell = cell[0] if cell else None
        if isinstance(cell, dict):
            cell = cell.get("bytes") or cell.get("path")
        if isinstance(cell, bytes):
            return cell
        written = cell_text(cell)
        if written is None:
            raise Unusable(f"missing {noun}", "the cell is blank")
        if self.folder is None and not is_url(written):
            raise Unusable(f"missing {noun}", f"{PurePosixPath(written).name[:60]} is not a URL")
        return named_image(written, self.folder or Path())


class RowSource(ChangeSource):
    """A reader with one sample a row."""

    columns: Columns = Columns()
    """Maps our fields to the source's columns, as in {image: file, state: ripeness}."""
    metadata: tuple[str, ...] = ()
    """Columns to carry over into the release."""

    def samples_from(
        self, table: Table, folder: Path | None, reading: Reading
    ) -> Iterator[Sample | Drop]:
        """Image paths are taken from `folder`; without one, only URLs and embedded images count."""
        return one_spelling_a_label(self._row_samples(table, folder, reading))

    def _row_samples(
        self, table: Table, folder: Path | None, reading: Reading
    ) -> Iterator[Sample | Drop]:
        columns = self.field_columns(table)
        carried = {name: table.require(name) for name in self.metadata}
        image_cells = _ImageCells(reading.workspace, folder)
        for number, row in table.rows:
            cells = {field: row.get(column) for field, column in columns.items()}
            metadata = {name: _as_text(row.get(column)) for name, column in carried.items()}
            try:
                yield self._row_sample(cells, metadata, image_cells, reading)
            except Unusable as problem:
                yield problem.drop(f"{table.name}, row {number}")

    def field_columns(self, table: Table) -> dict[str, str]:
        """The column of each field that the table has."""
        mapped = self.columns.model_dump(exclude_none=True)
        columns = {field: table.require(column) for field, column in mapped.items()}
        for field in Columns.model_fields:
            if field not in columns and (column := table.find(field)):
                columns[field] = column

        if "image" in mapped or not columns.keys() & {"before", "after"}:
            if "image" not in columns:
                raise _unmapped(table, "image")
            return {field: column for field, column in columns.items() if field not in _PAIR_FIELDS}
        for field in ("before", "after"):
            if field not in columns:
                raise _unmapped(table, field)
        if not columns.keys() & {"mask", "boxes"}:
            raise _unmapped(table, "mask", " Pairs need a `mask` or a `boxes` column.")
        columns.pop("image", None)
        if "boxes" in mapped and "mask" not in mapped:
            columns.pop("mask", None)
        return columns

    def _row_sample(
        self,
        cells: dict[str, Any],
        metadata: dict[str, str],
        image_cells: _ImageCells,
        reading: Reading,
    ) -> Sample:
        paired = "image" not in cells
        change = self._row_change(cells, image_cells) if paired else None
        fields = ("before", "after") if paired else ("image",)
        images = tuple(image_cells.image(cells[field]) for field in fields)
        captions = cells.get("caption")
        captions = captions if isinstance(captions, list) else [captions]
        return self.sample(
            reading,
            id=cell_text(cells.get("id")) or " > ".join(image.name for image in images),
            images=images,
            change=change,
            captions=tuple(filter(None, map(cell_text, captions))),
            metadata=metadata,
            **{label: cell_text(cells.get(label)) for label in _LABELS},
        )

    def _row_change(self, cells: dict[str, Any], image_cells: _ImageCells) -> Change:
        before = image_cells.data(cells["before"], "image")
        if "boxes" in cells and not cells.get("mask"):
            return self.change_from_boxes(before, _boxes_in(cells["boxes"]))
        return self.change_from_mask(before, image_cells.data(cells["mask"], "mask"))


def _unmapped(table: Table, field: str, why: str = "") -> InputError:
    return InputError(
        f"{table.name} has no column '{field}'.{why} Name the one to use with "
        f"`columns: {{{field}: NAME}}`. {suggest(field, table.columns)}"
    )


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell_text(cell) or ""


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
