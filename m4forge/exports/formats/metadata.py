from collections.abc import Iterator
from pathlib import Path

from m4forge.exports.format import FORMATS, Selection
from m4forge.exports.formats.files import Files
from m4forge.exports.json_files import write_json_lines
from m4forge.exports.rebuilding import DRAWINGS, Drawing, pixel_hash
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.row import Row


@FORMATS.register("metadata")
class Metadata(Files):
    """As `files`, with a way to draw each image in place of its pixels."""

    def objection(self, row: Row, manifest: Manifest) -> str | None:
        operations = {tuple(edit.get("op") for edit in image.edits) for image in row.item.images}
        return None if operations == {("masked_patch",)} else "is not a masked patch"

    def write(self, selection: Selection, folder: Path) -> str:
        drawings = (drawing.model_dump(mode="json") for drawing in _drawings(selection))
        write_json_lines(folder / DRAWINGS, drawings)
        return (
            f"This folder holds no pixels. Get the photos that `{DRAWINGS}` names, unchanged, and "
            "with m4forge installed run this, which writes `images/`:\n\n"
            f"```sh\nm4forge rebuild THIS_FOLDER --images PHOTOS\n```\n\n"
            f"{super().write(selection, folder)}"
        )

    def images_of(self, row: Row, selection: Selection, folder: Path) -> list[str]:
        return selection.paths_of(row)


def _drawings(selection: Selection) -> Iterator[Drawing]:
    names = {image.sha256: image.name for sample in selection.samples() for image in sample.images}
    for row in selection.rows:
        paths, files = selection.paths_of(row), selection.files_of(row)
        for picture, path, file in zip(row.item.images, paths, files, strict=True):
            yield Drawing(
                path=path,
                source=row.item.source,
                photo=names.get(picture.origin, picture.sample),
                photo_sha256=picture.origin,
                picture=picture.edits[0],
                pixels_sha256=pixel_hash(file),
            )
