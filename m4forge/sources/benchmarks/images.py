"""Reads cells that hold images, as bytes, base64, paths or another row's index. Decodes none."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from m4forge.schemas.settings import is_url
from m4forge.sources.benchmarks.reading import ImageFinder
from m4forge.sources.benchmarks.roles import Roles
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.tabular import cell_id, cell_text
from m4forge.store.images import ImageStore

_DATA_URL = re.compile(r"data:[\w/+.-]*;base64,")
# How JPEG, PNG, GIF and WebP begin; or else more base64 than a file name can hold.
_BASE64 = re.compile(r"(?:/9j/|iVBORw|R0lGOD|UklGR)[A-Za-z0-9+/=\s]*\Z|[A-Za-z0-9+/\s]{256}")
_HUB_FILE = re.compile(r"https?://[^?#]+?/resolve/[^/]+/([^?#]+)")
_NOT_BASE64 = re.compile(r"[^A-Za-z0-9+/]")
_AFTER_A_PATH = re.compile(r"(\.(?:jpe?g|png|webp|gif|bmp|tiff?|avif))\s*[,;|\n]", re.IGNORECASE)


class Pictured(NamedTuple):
    name: str | None
    """The path or file name under which the image is published, if it has one."""
    file: Path | None
    """None if its bytes are not at hand."""


Columns = list[tuple[str | None, list[Pictured]]]
"""For each image column: the index of the row that it may borrow from, and its own images."""


@dataclass(frozen=True)
class ImageCells:
    """One table's."""

    roles: Roles
    find: ImageFinder
    store: ImageStore
    lenders: dict[str, Columns] = field(default_factory=dict)

    def read(self, cells: Mapping[str, Any]) -> Columns:
        pictured: Columns = []
        for content, names in self.roles.images:
            listed = _listed(cells.get(content))
            pairs = zip_longest(listed, _listed(cells.get(names)) if names else [])
            shown = [self.shown(*pair) for pair in pairs]
            alone = len(listed) == 1 and not _is_embedded(listed[0])
            pictured.append((cell_id(listed[0]) if alone else None, shown))
        if self.roles.index and (index := cell_id(cells.get(self.roles.index))):
            self.lenders.setdefault(index, pictured)
        return pictured

    def settled(self, pictured: Columns) -> Iterable[Pictured]:
        """For when every row has been read, as a row may borrow from a later one."""
        for column, (index, own) in enumerate(pictured):
            if index not in self.lenders or own[0].file:
                yield from own
                continue
            lent = self.lenders[index][column][1]
            named = cell_id(own[0].name) != index and len(own) == len(lent)
            for mine, theirs in zip(own if named else lent, lent, strict=True):
                yield Pictured(mine.name, theirs.file)

    def shown(self, cell: Any, named: Any = None) -> Pictured:
        name = cell_text(named)
        if isinstance(cell, dict):
            name = cell_text(cell.get("path") or cell.get("src") or cell.get("url")) or name
            cell = cell.get("bytes")
        if _is_embedded(cell):
            data = cell if isinstance(cell, bytes) else _decoded(cell)
            # One extension for all, so that equal bytes are one file.
            return Pictured(name, self.store.path(self.store.put(data, "image")))
        for written in filter(None, (cell_text(cell), name)):
            path = path_on_the_hub(written) if is_url(written) else written
            if path and (file := self.find(path.replace("\\", "/"))):
                return Pictured(path, file)
        return Pictured(name or cell_text(cell), None)


def path_on_the_hub(url: str) -> str | None:
    """Within its dataset, of which a copy has the file at the same path."""
    path = unquote(found[1]) if (found := _HUB_FILE.match(url)) else ""
    return None if {"", ".."} & set(path.replace("\\", "/").split("/")) else path


def holds_image(cell: Any) -> bool:
    return isinstance(cell, bytes) or (isinstance(cell, dict) and "bytes" in cell)


def _listed(cell: Any) -> Sequence[Any]:
    cell = unpacked(cell)
    if isinstance(cell, str) and not _is_embedded(cell):
        cell = _AFTER_A_PATH.sub("\\1\0", cell).split("\0")
    cells = cell if isinstance(cell, list) else [cell]
    return [one for one in cells if not _is_blank(one)]


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, dict):
        return not any(cell.values())
    return not isinstance(cell, bytes) and cell_text(cell) is None


def _is_embedded(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_DATA_URL.match(cell) or _BASE64.match(cell, 0, 256))
    return isinstance(cell, bytes)


def _decoded(text: str) -> bytes:
    """A cell that a spreadsheet cut short gives a corrupt image, which the audit reports."""
    text = text.rpartition(",")[2]
    try:
        return base64.b64decode(text)
    except ValueError:
        letters = _NOT_BASE64.sub("", text)
        return base64.b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + "==")
