from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

from m4forge.exports.columns import COLUMNS, arrow_schema
from m4forge.exports.dataset import write_shards
from m4forge.exports.dialects import Wording
from m4forge.exports.format import FORMATS, Selection
from m4forge.exports.images_first import with_context
from m4forge.exports.prompted import PromptedFormat
from m4forge.rules.pools import grouped
from m4forge.rules.wording import with_images
from m4forge.schemas.record import IMAGE_MARK, Item
from m4forge.schemas.row import Row

_TEXT = COLUMNS["id"]
_COLUMNS = {
    **dict.fromkeys(("idx", "task", "image_relation", "image_type", "question"), _TEXT),
    "options": COLUMNS["options"],
    "answer": _TEXT,
    "image_list": COLUMNS["images"],
    "counterpart_idx": _TEXT,
    "group_id": _TEXT,
}


@FORMATS.register("muirbench")
class MuirBench(PromptedFormat):
    """A Hugging Face dataset with MuirBench's columns."""

    def write(self, selection: Selection, folder: Path) -> str:
        present = {row.item.id for row in selection.rows}
        splits = grouped(selection.rows, lambda row: row.item.split)
        for split, rows in splits.items():
            cells = (_cells(selection, row, present) for row in rows)
            write_shards(cells, arrow_schema(_COLUMNS), folder / "data", split)
        return (
            "In this folder:\n\n```python\nfrom datasets import load_dataset\n\n"
            f'items = load_dataset(".", split="{next(iter(splits))}")\n```\n\n'
            "The `<image>` marks take `image_list` in order: first those of `question`, then those "
            "of `options`. `counterpart_idx` is the `idx` of an item's twin, if it has one."
        )


def _cells(selection: Selection, row: Row, present: Container[str]) -> dict[str, Any]:
    item = row.item
    wording, order = _with_images_as_options(item, selection.wording(row))
    files, names = selection.files_of(row), selection.names_of(row)
    images = [{"bytes": files[index], "path": names[index]} for index in order]
    return {
        "idx": item.id,
        "task": item.task,
        "image_relation": item.metadata.get("relationship", ""),
        "image_type": item.metadata.get("domain", ""),
        "question": with_context(wording),
        "options": wording.options,
        "answer": item.letter,
        "image_list": images,
        "counterpart_idx": item.counterpart_id if item.counterpart_id in present else None,
        "group_id": item.group_id,
        "images": images,  # No column: `write_shards` sizes its shards by it.
    }


def _with_images_as_options(item: Item, wording: Wording) -> tuple[Wording, Sequence[int]]:
    """Moves the images that options stand for into those options. Also returns their new order.

    Where the question places them itself, the options go on naming them by their numbers.
    """
    count = len(item.images)
    if not any(IMAGE_MARK in text for text in (with_context(wording), *wording.options)):
        wording = wording._replace(question=with_images(wording.question, count))
    offered = [item.option_images[text] for text in item.options if text in item.option_images]
    asked, introduction = count - len(offered), with_images("", count)
    trailing = sorted(offered) == list(range(asked, count))
    if not (offered and trailing and wording.question.startswith(introduction)):
        return wording, range(count)
    question = with_images(wording.question.removeprefix(introduction), asked)
    options = tuple(
        IMAGE_MARK if text in item.option_images else shown
        for text, shown in zip(item.options, wording.options, strict=True)
    )
    return Wording(wording.context, question, options), [*range(asked), *offered]
