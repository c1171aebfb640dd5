"""Rows as conversations with their images embedded, for tools that read through `datasets`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from m4forge.exports.columns import CHAT, COLUMNS, Column, arrow_schema
from m4forge.exports.dataset import write_shards
from m4forge.exports.format import Selection
from m4forge.exports.prompting import Part, prompt_for
from m4forge.schemas.row import Row

_CARRIED = ("id", "task", "answerable", "group_id", "source", "license")

PROMPT_COLUMNS: dict[str, Column] = {
    **{name: COLUMNS[name] for name in (*_CARRIED, "options", "answer", "images")},
    "prompt": CHAT,
    "target": COLUMNS["answer"],
    "reply_format": COLUMNS["answer"],
}
COMPLETION_COLUMNS = PROMPT_COLUMNS | {"completion": CHAT}


def write_chats(
    selection: Selection, rows: Sequence[Row], columns: dict[str, Column], folder: Path
) -> list[Path]:
    """For rows of one split. Returns the shards."""
    cells = _cells(selection, rows)
    return write_shards(cells, arrow_schema(columns), folder, rows[0].item.split)


def _cells(selection: Selection, rows: Iterable[Row]) -> Iterator[dict[str, Any]]:
    for row in rows:
        prompt = prompt_for(row.item, selection.dialect)
        images = zip(selection.files_of(row), selection.names_of(row), strict=True)
        yield {
            **{name: getattr(row.item, name) for name in _CARRIED},
            "options": prompt.options,
            "answer": row.item.letter,
            "images": [{"bytes": file, "path": name} for file, name in images],
            "prompt": [_turn("user", prompt.parts)],
            "completion": [_turn("assistant", [prompt.target])],
            "target": prompt.target,
            "reply_format": prompt.reply_format,
        }


def _turn(role: str, parts: Iterable[Part]) -> dict[str, Any]:
    # TRL fills an image part only if it has no `image` key, and Arrow would give one to all.
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"}
        for part in parts
    ]
    return {"role": role, "content": content}
