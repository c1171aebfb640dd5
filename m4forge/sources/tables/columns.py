"""Which column of a table holds which field."""

import json
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from m4forge.errors import InputError, suggest
from m4forge.schemas.record import LETTERS
from m4forge.schemas.settings import Settings
from m4forge.sources.tables.tabular import Table, cell_id, cell_text

_LABELS = ("identity", "category", "state", "emotion", "action", "group", "license", "credit")
COMMON_FIELDS = ("id", "caption", *_LABELS)
_QUESTION_FIELDS = ("question", "answer", "answer_image", "accepted", "context", "kind")

# What published question sets and Records call a field, tried after its own name.
_OTHER_NAMES = {
    "answer": ("answers",),
    "options": ("choices", "candidates"),
    "kind": ("task",),
    "group": ("group_id",),
}
NUMBERED_IMAGE = r"(?:image|img)(\d{1,4}|[a-h])"
NUMBERED_OPTION = r"(?:option|choice)(\d{1,4}|[a-z])"


class QuestionColumns(NamedTuple):
    single: dict[str, str]
    """The column of each one-column field that the table has."""
    images: tuple[str, ...]
    options: tuple[str, ...]

    @property
    def all(self) -> set[str]:
        return {*self.single.values(), *self.images, *self.options}


class Columns(Settings):
    """Which column holds each field. Default: the column of its name. "" means none."""

    image: str | None = None
    """A path, a URL or an embedded image."""
    id: str | None = None
    """Unique to the row. Default: made from the images' names, and from the question."""
    identity: str | None = None
    """The same for all images of one individual object."""
    category: str | None = None
    """The kind of object."""
    state: str | None = None
    """The object's state, such as "peeled"."""
    emotion: str | None = None
    """What the face shows, such as "happy"."""
    action: str | None = None
    """What the subject is doing, such as "waving"."""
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
    question: str | None = None
    """A question about the row's images."""
    answer: str | None = None
    """Its answer, or a list of the answers that people gave."""
    answer_image: str | None = None
    """In place of `answer`: the image that answers the question."""
    accepted: str | None = None
    """Other answers that count as right."""
    context: str | None = None
    """Text to show before the question."""
    kind: str | None = None
    """The type of question."""
    options: str | tuple[str, ...] | None = None
    """The question's own options: one column that holds them all, or a column each."""
    images: str | tuple[str, ...] | None = None
    """Several images: one column with a list, a folder or a glob, or a column each."""
    sequence: str | None = None
    """With one row an image: the same for all rows of one sample."""
    order: str | None = None
    """The image's number in its `sequence`."""
    ordered: str | None = None
    """Whether this row's images are a sequence."""
    times: str | None = None
    """Of each image, in seconds."""
    texts: str | None = None
    """For each image: its step in words, or the action that was taken on it."""
    score: str | None = None
    """A rating of the image or the clip."""
    sketch: str | None = None
    """Whether the image is a sketch."""
    forged: str | None = None
    """Whether the image was generated or tampered with."""
    relation: str | None = None
    """What holds between a pair's images."""
    statement: str | None = None
    """A sentence about the row's images, or a list of them."""
    truth: str | None = None
    """Whether the `statement` is true."""
    spans: str | None = None
    """What happens when, as in "jumps: 2 5; sits: 6 9". With `start` and `end`, only a label."""
    start: str | None = None
    """Where the row's one span starts."""
    end: str | None = None
    """Where it ends."""
    points: str | None = None
    """Matched points, as in "nose: 10 20; 12 22 | tail: 50 60; -"."""
    tracks: str | None = None
    """Objects' boxes in each image, as in "car: 10 20 50 60; 12 20 52 60"."""
    description: str | None = None
    """Words that fit the row's one track and no other."""
    cuboids: str | None = None
    """3D boxes in metres, as in "chair: x y z length width height heading"."""
    pose: str | None = None
    """A 3x4 or 4x4 matrix for each image, row by row."""
    intrinsics: str | None = None
    """fx fy cx cy, or a 3x3 matrix: for all images, or for each."""
    depth: str | None = None
    """A depth map for each image."""

    def expected(self) -> list[str]:
        """Names that the header is likely to hold."""
        return [name for field, _ in self for name in self._mapped(field) or (field,)]

    def found_in(self, table: Table, fields: Iterable[str]) -> dict[str, str]:
        """The column of each of these fields that the table has."""
        return {field: found[0] for field in fields if (found := self.found(table, field))}

    def hold_questions(self, table: Table) -> bool:
        """A labelled image with a stray `question` column is still only a labelled image."""
        if any(map(self._mapped, (*_QUESTION_FIELDS, "options"))):
            return True
        answered = any(map(table.find, ("answer", "answers", "answer_image")))
        labelled = self.found(table, "image") or self.found(table, "before")
        asked = self.found(table, "question")
        return bool(asked and (answered or self.images or not labelled))

    def of_questions(self, table: Table, frames_key: str | None) -> QuestionColumns:
        single = {
            field: found[0]
            for field in (*_QUESTION_FIELDS, *COMMON_FIELDS)
            if (found := self.found(table, field, *_OTHER_NAMES.get(field, ())))
        }
        if "question" not in single:
            raise unmapped(table, "question")
        if not single.keys() & {"answer", "answer_image"}:
            raise unmapped(table, "answer")
        if frames_key:
            single["frames"] = table.require(frames_key)

        mapped = [
            name for one in ("image", "images", "before", "after") for name in self._mapped(one)
        ]
        images = tuple(map(table.require, mapped))
        if not images and not frames_key:
            images = image_columns(table, single.values())
            if not images and "answer_image" not in single:
                raise unmapped(table, "image")
        options = (
            self.found(table, "options", *_OTHER_NAMES["options"])
            or tuple(table.series(NUMBERED_OPTION).values())
            or _lettered(table)
        )
        if not self.options:
            options = tuple(one for one in options if one not in (*single.values(), *images))
        return QuestionColumns(single, images, options)

    def _mapped(self, field: str) -> tuple[str, ...]:
        names: str | tuple[str, ...] | None = getattr(self, field)
        return (names,) if names and isinstance(names, str) else tuple(names or ())

    def found(self, table: Table, field: str, *other_names: str) -> tuple[str, ...]:
        if mapped := self._mapped(field):
            return tuple(map(table.require, mapped))
        if getattr(self, field) == "":
            return ()
        column = next(filter(None, map(table.find, (field, *other_names))), None)
        return (column,) if column else ()


def unmapped(table: Table, field: str, why: str = "") -> InputError:
    return InputError(
        f"{table.name} has no column '{field}'.{why} Name the one to use with "
        f"`columns: {{{field}: NAME}}`. {suggest(field, table.columns)}"
    )


def labels_in(cells: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a Sample that any row may fill."""
    captions = cells.get("caption")
    captions = captions if isinstance(captions, list) else [captions]
    labels = {label: cell_text(cells.get(label)) for label in _LABELS}
    labels |= {label: cell_id(cells.get(label)) for label in ("identity", "group")}
    return {**labels, "captions": tuple(filter(None, map(cell_text, captions)))}


def metadata_in(row: Mapping[str, Any], carried: Mapping[str, str]) -> dict[str, str]:
    return {name: _as_text(row.get(column)) for name, column in carried.items()}


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    return cell_text(cell) or ""


def image_columns(table: Table, taken: Iterable[str]) -> tuple[str, ...]:
    found = [table.find("image"), table.find("images"), *table.series(NUMBERED_IMAGE).values()]
    if not any(found):
        found = [table.find("before"), table.find("after")]
    others = set(taken)
    return tuple(column for column in found if column and column not in others)


def _lettered(table: Table) -> tuple[str, ...]:
    columns = tuple(filter(None, takewhile(bool, map(table.find, LETTERS))))
    return columns if len(columns) > 1 else ()
