"""Ready-made Records as JSON lines: written by hand, or by `m4forge build --until records`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from m4forge.errors import InputError, suggest
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import UNCONFIRMED, Item, Picture, Record
from m4forge.schemas.sample import Question, Sample, SourceImage
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import SOURCES, Reading, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import files_under, is_file
from m4forge.sources.tables.question_rows import QuestionRows
from m4forge.sources.tables.questions import question_id
from m4forge.sources.tables.tabular import Row, Table, cell_text, read_table
from m4forge.store.images import ImageStore
from m4forge.store.workspace import Workspace


@SOURCES.register("records")
class Records(QuestionRows):
    """Questions with their answers, one JSON object a line."""

    path: RecipePath
    """A JSONL file, or a folder of them such as a workspace's `records`."""
    images: RecipePath | None = None
    """The folder that image paths start from; for built Records, their workspace's `images`."""
    task: str | tuple[str, ...] = ()
    """Reads only the Records of this task, or of these."""

    def missing(self) -> list[str]:
        return [*missing_paths(path=self.path, images=self.images), *super().missing()]

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        wanted = {self.task} if isinstance(self.task, str) else set(self.task)
        seen: set[str] = set()
        for file in self._files():
            table = read_table(file, self.expected_columns(), encoding=self.encoding)
            plain = []
            for row in table.rows:
                task = cell_text(row.cells.get(table.find("task") or "")) or ""
                seen.add(task)
                if wanted and task not in wanted:
                    continue
                if _is_built(row.cells):
                    yield self._built_or_drop(table, row, file, reading)
                else:
                    plain.append(row)
            if plain:
                table = table._replace(rows=iter(plain))
                yield from self.question_samples(table, self.images or file.parent, reading)
        for task in sorted(wanted - seen):
            hint = suggest(task, seen - {""})
            raise InputError(f"{self.path.name} has no Records of the task '{task}'. {hint}")

    def _files(self) -> list[Path]:
        if not self.path.is_dir():
            return [self.path]
        if names := files_under(self.path, {".jsonl"}):
            return [self.path / name for name in names]
        raise InputError(f"{self.path} holds no .jsonl files. Name a file of Records.")

    def _built_or_drop(self, table: Table, row: Row, file: Path, reading: Reading) -> Sample | Drop:
        where = f"{table.name}, row {row.number}"
        model = Item if "options" in row.cells else Record  # As twins that a source gave are.
        try:
            return self._built_sample(model.model_validate(row.cells), file, reading)
        except ValidationError as error:
            first = error.errors()[0]
            fault = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
            return Drop("malformed record", f"{where} ({fault})")
        except Unusable as problem:
            return problem.drop(where)

    def _built_sample(self, record: Record, file: Path, reading: Reading) -> Sample:
        question = Question(
            text=record.render(record.question),
            answer=record.render(record.answer),
            accepted=tuple(map(record.render, record.accepted)),
            options=tuple(map(record.render, record.candidates)),
            context=record.render(record.context),
            kind=record.task,
            proposed=UNCONFIRMED in record.flags,
        )
        if question.options and question.answer not in question.options:
            raise Unusable("answer is not an option", question.answer)
        stores = [ImageStore(self.images)] if self.images else []
        stores += Workspace(file.parent.parent).images, reading.workspace.images
        images = tuple(_stored(picture, stores) for picture in record.images)
        return self.sample(
            reading,
            id=question_id(question, images),
            license=None if record.license == "unknown" else record.license,
            credit="; ".join(record.credits) or None,
            images=images,
            question=question,
            # Images that are options are no part of a sequence.
            ordered=(self.ordered or record.ordered) and not record.option_images,
            group=record.group_id,
            metadata=record.metadata,
        )


def _is_built(cells: dict[str, Any]) -> bool:
    images = cells.get("images")
    return isinstance(images, list) and any(
        isinstance(image, dict) and "file" in image for image in images
    )


def _stored(picture: Picture, stores: list[ImageStore]) -> SourceImage:
    for store in stores:
        if is_file(path := store.path(picture.file)):
            name = f"{path.stem[:16]}{path.suffix}"
            return SourceImage(location=str(path.absolute()), name=name, size=picture.size)
    raise Unusable("missing image", "set `images` to that folder of the workspace that built it")
