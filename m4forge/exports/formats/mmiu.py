import re
from pathlib import Path

from m4forge.exports.format import FORMATS, Format, Selection
from m4forge.exports.images_first import after_images
from m4forge.exports.json_files import write_json_list
from m4forge.exports.naming import folder_name
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.record import LETTERS
from m4forge.schemas.row import Row

_LETTERED_LINE = re.compile(r"[\r\n]\s*[A-Z] ?:")


@FORMATS.register("mmiu")
class MMIU(Format):
    """MMIU's `all.json`, with the images in a folder for each relationship."""

    def objection(self, row: Row, manifest: Manifest) -> str | None:
        if any(map(_LETTERED_LINE.search, row.item.options)):
            return "has an option with a line that reads as another option"
        return None

    def write(self, selection: Selection, folder: Path) -> str:
        write_json_list(
            folder / "all.json", (_entry(selection, row, folder) for row in selection.rows)
        )
        return (
            "`all.json` is a list in MMIU's layout, and `input_image_path` holds paths from this "
            "folder. Show the images, then `context`, which lists the options, then `question`, "
            "and ask for a letter. `output` is the right one. MMIU's overall score is the mean of "
            "the tasks' accuracies."
        )


def _entry(selection: Selection, row: Row, folder: Path) -> dict[str, object]:
    item = row.item
    wording = after_images(selection.wording(row), len(item.images))
    options = "\n".join(map("{}: {}".format, LETTERS, wording.options))
    relationship = item.metadata.get("relationship", "")
    return {
        "id": item.id,
        "task": item.task,
        "relationship": relationship,
        "visual_input_component": item.metadata.get("domain", ""),
        "source": item.source,
        "question": wording.question,
        "context": "\n".join(filter(None, (wording.context, "The options are:", options))),
        "options": options,
        "input_image_path": selection.save_images(
            row, folder, folder_name(relationship or "images")
        ),
        "output": item.letter,
        "group_id": item.group_id,
        "counterpart_id": item.counterpart_id,
    }
