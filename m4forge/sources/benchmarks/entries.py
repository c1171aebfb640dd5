"""Reads a table's rows as far as each can be understood without the others."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from m4forge.schemas.record import IMAGE_MARK
from m4forge.sources.benchmarks.images import ImageCells, Pictured, holds_image
from m4forge.sources.benchmarks.reading import Part
from m4forge.sources.benchmarks.roles import Roles
from m4forge.sources.tables.options import apart, listed_in, without_letters
from m4forge.sources.tables.tabular import Row, Table, cell_id, cell_text
from m4forge.store.images import ImageStore


@dataclass(frozen=True)
class Entry:
    where: str
    config: str
    task: str
    split: str | None
    id: str
    has_id: bool
    """Otherwise `id` is the row's number."""
    group: str | None
    twin: str | None
    text: str
    context: str
    options: tuple[str, ...]
    answer: Any
    answer_column: str | None
    from_distractors: bool
    """If so, the first option is the answer."""
    images: tuple[Pictured, ...]
    cells: Mapping[str, Any]
    """Of the other columns that were asked for."""


def read_entries(
    table: Table, roles: Roles, part: Part, store: ImageStore, kept: Collection[str]
) -> list[Entry]:
    images = ImageCells(roles, part.find_image, store)
    read = [(_entry(row, roles, part, images, kept), images.read(row.cells)) for row in table.rows]
    return [
        replace(entry, images=(*images.settled(pictured), *entry.images))
        for entry, pictured in read
    ]


def _entry(row: Row, roles: Roles, part: Part, images: ImageCells, kept: Collection[str]) -> Entry:
    """With only those images that are options."""
    cells = {role: row.cells.get(column) for role, column in roles.single.items()}
    labels = {role: cell_text(cell) for role, cell in cells.items()}
    labels |= {role: cell_id(cells.get(role)) for role in ("id", "group", "twin")}
    listed, from_distractors = _listed_options(row.cells, roles, cells.get("answer"))
    options = tuple(IMAGE_MARK if holds_image(one) else cell_text(one) or "" for one in listed)
    if not from_distractors:
        options = without_letters(options)
    text, options = apart(labels["question"] or "", options)
    context, options = apart(labels.get("context") or "", options)
    return Entry(
        where=f"{part.name}, row {row.number}",
        config=part.config,
        task=labels.get("task") or part.config,
        split=labels.get("split") or part.split,
        id=labels.get("id") or str(row.number),
        has_id=bool(labels.get("id")),
        group=labels.get("group"),
        twin=labels.get("twin"),
        text=text,
        context=context,
        options=options,
        answer=cells.get("answer"),
        answer_column=roles.single.get("answer"),
        from_distractors=from_distractors,
        images=tuple(images.shown(one) for one in listed if holds_image(one)),
        cells={column: row.cells.get(column) for column in kept},
    )


def _listed_options(cells: Mapping[str, Any], roles: Roles, answer: Any) -> tuple[list[Any], bool]:
    if options := listed_in([cells.get(column) for column in roles.options]):
        return options, False
    distractors = listed_in([cells.get(column) for column in roles.distractors])
    # Pictures would have to be shuffled along with their options.
    if not distractors or any(map(holds_image, distractors)):
        return [], False
    return [answer, *distractors], True
