from pathlib import Path

from m4forge.exports.format import FORMATS, Format, Selection
from m4forge.exports.images_first import after_images, with_context
from m4forge.exports.json_files import write_json_lines
from m4forge.rules.options import order_fault, points_upwards
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.row import Row

_MOST_OPTIONS = 5


@FORMATS.register("subtlebench")
class SubtleBench(Format):
    """VLM-SubtleBench's JSON lines: two images, an answer and its distractors."""

    splits = ("test", "val")

    def objection(self, row: Row, manifest: Manifest) -> str | None:
        if len(row.item.images) != 2:
            return "does not have 2 images"
        if len(row.item.options) > _MOST_OPTIONS:
            return f"has over {_MOST_OPTIONS} options"
        if order_fault(row.item.options) or any(map(points_upwards, row.item.options)):
            return "has an option that depends on their order, which the loader shuffles"
        return None

    def write(self, selection: Selection, folder: Path) -> str:
        for split in dict.fromkeys(row.item.split for row in selection.rows):
            lines = (_line(selection, r, folder) for r in selection.rows if r.item.split == split)
            write_json_lines(folder / "data" / f"{split}.jsonl", lines, ascii_only=True)
        return (
            "Give this folder to VLM-SubtleBench's code as its dataset root. That shuffles "
            "`answer` among `distractors` as it loads them, so its letters are not the release's. "
            "`source_id` is the item's id."
        )


def _line(selection: Selection, row: Row, folder: Path) -> dict[str, object]:
    item = row.item
    wording = after_images(selection.wording(row), len(item.images))
    distractors = list(wording.options)
    answer = distractors.pop(item.options.index(item.answer))
    first, second = selection.save_images(row, folder)
    caption = item.metadata.get("caption") or None
    return {
        "image_1": first,
        "image_2": second,
        "question": with_context(wording),
        "answer": answer,
        "distractors": distractors,
        "has_caption": caption is not None,
        "caption": caption,
        "category": item.metadata.get("category") or item.task,
        "domain": item.metadata.get("domain") or "unknown",
        "source": item.source,
        "source_id": item.id,
        "task": item.task,
        "group_id": item.group_id,
    }
