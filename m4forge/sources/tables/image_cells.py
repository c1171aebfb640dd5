"""The images that a table's cells name or embed."""

import glob
import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from m4forge.imaging.pixels import IMAGE_SUFFIXES, UnreadableImage, open_image
from m4forge.schemas.sample import SourceImage
from m4forge.schemas.settings import is_url
from m4forge.sources.image_checks import Unusable, fetch
from m4forge.sources.io.image_files import ImageFolder, is_file, natural_order
from m4forge.sources.io.measuring import Extent, measure, measure_file
from m4forge.sources.tables.cells import embedded_bytes, is_embedded, listed_images, unpacked
from m4forge.sources.tables.tabular import cell_text
from m4forge.store.workspace import Workspace

_WILDCARD = re.compile(r"[*?]")


@dataclass(frozen=True)
class ImageCells:
    """Reads cells that hold a URL, a path, bytes, base64, or Hugging Face's {bytes, path}."""

    workspace: Workspace
    folder: Path | None
    _stored: dict[bytes, SourceImage] = field(default_factory=dict)
    """By hash, as a question set embeds an image once for each question about it."""

    @cached_property
    def _files(self) -> ImageFolder:
        return ImageFolder(self.folder or Path())

    def images(self, cells: Sequence[Any]) -> tuple[SourceImage, ...]:
        """All the images of these cells, in order."""
        listed = [self.listed(cell) for cell in cells]
        return tuple(self.image(one) for several in listed for one in several)

    def image(self, cell: Any, noun: str = "image") -> SourceImage:
        content = self._content(cell, noun)
        if isinstance(content, SourceImage):
            return content
        key = hashlib.sha256(content).digest()
        if key not in self._stored:
            self._stored[key] = self._store(content)
        return self._stored[key]

    def data(self, cell: Any, noun: str) -> bytes:
        content = self._content(cell, noun)
        if isinstance(content, bytes):
            return content
        return fetch(content.location, self.workspace, noun)[1]

    def extent(self, image: SourceImage) -> Extent:
        try:
            if is_url(image.location):
                return measure(fetch(image.location, self.workspace)[1])
            return measure_file(Path(image.location))
        except Unusable as problem:
            raise Unusable(problem.reason, image.name) from problem

    def _store(self, content: bytes) -> SourceImage:
        try:
            extension = str(open_image(content)[0].format).lower()
        except UnreadableImage as error:
            raise Unusable("corrupt image", str(error)) from error
        file = self.workspace.images.put(content, extension)
        # Embedded files' own names repeat, or are absent.
        name = f"{file[:16]}.{extension}"
        return SourceImage(location=str(self.workspace.images.path(file).absolute()), name=name)

    def listed(self, cell: Any, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[Any]:
        """A cell for each image that this one lists."""
        listed = listed_images(cell, lambda name: self.folder and is_file(self.folder / name))
        if not isinstance(cell := unpacked(cell), str) or is_embedded(cell):
            return listed
        return [path for one in listed for path in self._frames(one, suffixes)]

    def _frames(self, written: str, suffixes: Collection[str]) -> list[str]:
        """The images of a folder or a glob, in the order of their numbers; or else itself."""
        if self.folder is None or is_url(written) or is_file(self.folder / written):
            return [written]
        pattern = written.replace("\\", "/").replace("[", "[[]")
        if not _WILDCARD.search(written):
            pattern = f"{pattern.rstrip('/')}/*"
        paths = [] if "\0" in pattern else glob.glob(pattern, root_dir=self.folder)  # noqa: PTH207
        frames = [path for path in paths if Path(path).suffix.lower() in suffixes]
        return sorted(frames, key=natural_order) or [written]

    def _content(self, cell: Any, noun: str) -> bytes | SourceImage:
        if isinstance(cell, list):
            if len(cell) > 1:
                raise Unusable(f"several {noun}s in one cell")
            cell = cell[0] if cell else None
        if isinstance(cell, dict):
            cell = cell.get("bytes") or cell.get("path")
        if is_embedded(cell):
            return embedded_bytes(cell)
        written = cell_text(cell)
        if written is None:
            raise Unusable(f"missing {noun}", "the cell is blank")
        if self.folder is None and not is_url(written):
            raise Unusable(f"missing {noun}", f"{PurePosixPath(written).name[:60]} is not a URL")
        return self._files.image(written)
