from pathlib import Path

from m4forge.exports.columns import Carried, cells_of
from m4forge.exports.dialects import worded
from m4forge.exports.format import FORMATS, Format, Selection
from m4forge.exports.json_files import write_json_lines
from m4forge.schemas.record import SPLITS
from m4forge.schemas.row import Row

_TABLE = "questions.jsonl"


@FORMATS.register("files")
class Files(Format):
    """JSON lines with the release's columns, and the images as files."""

    splits = SPLITS

    def write(self, selection: Selection, folder: Path) -> str:
        blank = dict.fromkeys(Carried.by(selection.rows).columns)

        def line(row: Row) -> dict[str, object]:
            return {
                **blank,
                **cells_of(row),
                **worded(row.item, selection.dialect)._asdict(),
                "images": self.images_of(row, selection, folder),
                "split": row.item.split,
            }

        write_json_lines(folder / _TABLE, map(line, selection.rows))
        return (
            f"`{_TABLE}` has an item a line, in UTF-8. `images` are paths from this folder, and "
            "the `<image>` marks of `context` and `question` take them in order. `answer` is the "
            "letter of the right one of `options`. `regions` are always in pixels."
        )

    def images_of(self, row: Row, selection: Selection, folder: Path) -> list[str]:
        return selection.save_images(row, folder)
