"""A release's columns, typed three ways: for Arrow, for `datasets` and for the card."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from m4forge.schemas.reasoning import ReasoningPath
from m4forge.schemas.record import MODEL_LABELLED, Item
from m4forge.schemas.row import Row


class Column(NamedTuple):
    arrow: pa.DataType
    feature: dict[str, Any]
    card: dict[str, Any]


def _value(dtype: str) -> Column:
    return Column(pa.type_for_alias(dtype), {"dtype": dtype, "_type": "Value"}, {"dtype": dtype})


def _list(element: Column) -> Column:
    [inner] = element.card.values()
    return Column(
        pa.list_(element.arrow), {"feature": element.feature, "_type": "List"}, {"list": inner}
    )


def _struct(**fields: Column) -> Column:
    return Column(
        pa.struct({name: one.arrow for name, one in fields.items()}),
        {name: one.feature for name, one in fields.items()},
        {"struct": card_features(fields)},
    )


def card_features(columns: Mapping[str, Column]) -> list[dict[str, Any]]:
    return [{"name": name, **column.card} for name, column in columns.items()]


_TEXT, _FLAG, _NUMBER = _value("string"), _value("bool"), _value("int32")
_IMAGE = Column(
    pa.struct({"bytes": pa.binary(), "path": pa.string()}), {"_type": "Image"}, {"dtype": "image"}
)
CHAT = _list(_struct(role=_TEXT, content=_list(_struct(type=_TEXT, text=_TEXT))))

COLUMNS = {
    "id": _TEXT,
    "task": _TEXT,
    "question": _TEXT,
    "context": _TEXT,
    "options": _list(_TEXT),
    "answer": _TEXT,
    "images": _list(_IMAGE),
    "regions": _list(_struct(role=_TEXT, option=_TEXT, image=_NUMBER, box=_list(_NUMBER))),
    "answerable": _FLAG,
    "counterpart_id": _TEXT,
    "strategy": _TEXT,
    "options_by": _TEXT,
    "options_model": _TEXT,
    "options_prompt": _TEXT,
    "group_id": _TEXT,
    "source": _TEXT,
    "license": _TEXT,
    "reviewed": _FLAG,
}
PATHS = "reasoning_paths"
"""A column of the tasks that have any."""
_PATHS = _list(
    _struct(label=_TEXT, model=_TEXT, steps=_list(_struct(type=_TEXT, text=_TEXT, original=_TEXT)))
)


# What the Hub's public may see of a test row whose answer is withheld. A twin's columns say that
# its key is "None of these", and a source's own columns may say anything.
KEYLESS = COLUMNS.keys() - {"answer", "answerable", "counterpart_id", "strategy"} | {
    "category",
    "domain",
    "relationship",
    "reply_format",
    MODEL_LABELLED,
}


@dataclass
class Carried:
    """The columns that a task has beside the usual ones."""

    paths: bool = False
    difficulty: bool = False
    metadata: list[str] = field(default_factory=list)
    scores: list[str] = field(default_factory=list)

    @classmethod
    def by(cls, rows: Iterable[Row]) -> "Carried":
        carried = cls()
        for row in rows:
            carried.add_row(row)
        return carried

    def add_row(self, row: Row) -> None:
        self.add(row.item)
        self.paths |= bool(row.reasoning)
        self.difficulty |= bool(row.difficulty)

    def add(self, item: Item) -> None:
        self.metadata += [name for name in item.metadata if name not in self.metadata]
        self.scores += [name for name in item.scores if name not in self.scores]

    @property
    def columns(self) -> dict[str, Column]:
        own = COLUMNS | ({PATHS: _PATHS} if self.paths else {})
        texts = sorted({*self.metadata, *["difficulty"] * self.difficulty} - {*COLUMNS, PATHS})
        return own | dict.fromkeys(texts, _TEXT) | dict.fromkeys(self.scores, _value("float64"))


def arrow_schema(columns: Mapping[str, Column]) -> pa.Schema:
    """With the note that makes `datasets` decode the images where it has no card to go by."""
    features = {name: column.feature for name, column in columns.items()}
    return pa.schema(
        {name: column.arrow for name, column in columns.items()},
        {"huggingface": json.dumps({"info": {"features": features}})},
    )


def cells_of(row: Row) -> dict[str, Any]:
    """All columns but `images`."""
    item = row.item
    cells = {**item.metadata, **item.scores, **shown_fields(item), "reviewed": row.reviewed}
    cells.pop(PATHS, None)
    if row.difficulty:
        cells.setdefault("difficulty", row.difficulty)
    return cells | ({PATHS: list(map(path_fields, row.reasoning))} if row.reasoning else {})


def path_fields(path: ReasoningPath) -> dict[str, Any]:
    """Without the reviewers' names, which are not for the public."""
    steps = [{"type": s.type, "text": s.text, "original": s.original} for s in path.steps]
    return {"label": path.label, "model": path.model, "steps": steps}


def shown_fields(item: Item) -> dict[str, Any]:
    """The columns that follow from the item alone."""
    return {
        "id": item.id,
        "task": item.task,
        "question": item.render(item.question),
        "context": item.render(item.context),
        "options": [item.render(option) for option in item.options],
        "answer": item.letter,
        "regions": _regions(item),
        "answerable": item.answerable,
        "counterpart_id": item.counterpart_id,
        "strategy": item.strategy,
        "options_by": item.options_by,
        "options_model": item.options_model,
        "options_prompt": item.options_prompt,
        "group_id": item.group_id,
        "source": item.source,
        "license": item.license,
    }


def _regions(item: Item) -> list[dict[str, Any]]:
    """In the order of the letters and without their names, which may follow the task's order."""
    unowned = [(None, region) for region in item.regions if not region.is_an_options]
    return [
        {"role": region.role, "option": letter, "image": region.image, "box": list(region.box)}
        for letter, region in [*item.option_regions(), *unowned]
    ]
