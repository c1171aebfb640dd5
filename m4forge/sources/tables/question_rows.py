"""Turns a table's rows into Samples that hold a question each."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.sources.base import Reading, Source, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.answers import KINDS, Answered, answer_kinds
from m4forge.sources.tables.cells import is_blank
from m4forge.sources.tables.columns import Columns, QuestionColumns, labels_in, metadata_in
from m4forge.sources.tables.image_cells import ImageCells
from m4forge.sources.tables.keyed_frames import Frames, Views
from m4forge.sources.tables.questions import Asked, question_id
from m4forge.sources.tables.tabular import Table, cell_id


class _Pending(NamedTuple):
    """A row, as far as it can be read without the others."""

    where: str
    id: str | None
    asked: Asked
    frames_key: str | None
    images: tuple[SourceImage, ...]
    fields: dict[str, Any]


class QuestionRows(Source):
    """A reader that can take a question from each row of a table."""

    columns: Columns = Columns()
    """Maps our fields to the source's columns, as in {image: file, state: ripeness}."""
    metadata: tuple[str, ...] = ()
    """Columns to carry over into the release."""
    ordered: bool | None = None
    """Whether a sample's images are a sequence. Default: if a column such as `times` says so."""
    answer_is: Literal["auto", "letter", "text", "from0", "from1"] = "auto"
    """For questions with options: how the answer names one. from0 and from1 are positions."""
    frames: Frames | None = None
    """For questions: takes each one's images from a folder or archive, by a scene or video id."""

    def missing(self) -> list[str]:
        return missing_paths(**{"frames.root": self.frames.root}) if self.frames else []

    def inputs(self, revision: str | None) -> list[Path] | None:
        return None if self.frames else super().inputs(revision)

    def expected_columns(self) -> list[str]:
        keys = [self.frames.key] if self.frames else []
        return [*self.columns.expected(), *self.metadata, *keys]

    def question_columns(self, table: Table) -> QuestionColumns:
        return self.columns.of_questions(table, self.frames.key if self.frames else None)

    def question_samples(
        self, table: Table, folder: Path | None, reading: Reading
    ) -> Iterator[Sample | Drop]:
        columns = self.question_columns(table)
        carried = {name: table.require(name) for name in self.metadata}
        image_cells = ImageCells(reading.workspace, folder)
        # Only all the rows can tell what the answers mean, and which frames are needed.
        rows = []
        for number, cells in table.rows:
            where = f"{table.name}, row {number}"
            try:
                rows.append(_pending(where, cells, columns, carried, image_cells))
            except Unusable as problem:
                yield problem.drop(where)

        answer_is = _answer_kind(rows) if self.answer_is == "auto" else self.answer_is
        keys = {row.frames_key for row in rows if row.frames_key}
        views = self.frames.views_of(keys, reading.workspace.images) if self.frames else {}
        for row in rows:
            try:
                yield self._question_sample(row, answer_is, views, reading)
            except Unusable as problem:
                yield problem.drop(row.where)

    def _question_sample(
        self, row: _Pending, answer_is: str, views: Mapping[str, Views], reading: Reading
    ) -> Sample:
        frames = views[row.frames_key] if row.frames_key else ()
        if isinstance(frames, Unusable):
            raise Unusable(frames.reason, frames.detail)
        question, images = row.asked.question(answer_is), (*frames, *row.images)
        group = row.fields["group"] or row.frames_key or images[0].name
        return self.sample(
            reading,
            id=row.id or question_id(question, images),
            images=images,
            question=question,
            ordered=self.ordered or bool(frames),
            **row.fields | {"group": group},
        )


def _pending(
    where: str,
    row: Mapping[str, Any],
    columns: QuestionColumns,
    carried: Mapping[str, str],
    image_cells: ImageCells,
) -> _Pending:
    cells = {field: row.get(column) for field, column in columns.single.items()}
    asked = Asked.read(
        cells["question"],
        cells.get("answer"),
        accepted=cells.get("accepted"),
        options=[row.get(column) for column in columns.options],
        context=cells.get("context"),
        kind=cells.get("kind"),
        answered_by_image=not is_blank(cells.get("answer_image")),
    )
    key = cell_id(cells.get("frames"))
    if "frames" in cells and key is None:
        raise Unusable("key without frames", "the cell is blank")
    images = image_cells.images([row.get(column) for column in columns.images])
    if asked.answer is None:
        images += (image_cells.image(cells["answer_image"]),)
    if not images and not key:
        raise Unusable("missing image", "the cell is blank")
    fields = labels_in(cells) | {"metadata": metadata_in(row, carried)}
    return _Pending(where, cell_id(cells.get("id")), asked, key, images, fields)


def _answer_kind(rows: Sequence[_Pending]) -> str:
    answered = [
        Answered(row.asked.answer, row.asked.options, row.where)
        for row in rows
        if row.asked.options
    ]
    found = answer_kinds({"": answered}, "the source answer_is: ")
    kind = found.by_task[""]
    rival = found.rivals.get("", kind)
    for answer, options, where in answered:
        ours, theirs = KINDS[kind](answer, options), KINDS[rival](answer, options)
        if ours and theirs and ours != theirs:
            raise InputError(
                f"{where}: the answer {answer} may name two different options, and the other rows "
                f"don't tell which. Give the source answer_is: {kind} or answer_is: {rival}."
            )
    return kind
