"""Reads cells that hold images, as bytes, base64, paths or another row's index. Decodes none."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from m4forge.schemas.settings import is_url
from m4forge.sources.benchmarks.reading import ImageFinder
from m4forge.sources.benchmarks.roles import Roles
from m4forge.sources.tables.cells import embedded_bytes, is_blank, is_embedded, listed_images
from m4forge.sources.tables.tabular import cell_id, cell_text
from m4forge.store.images import ImageStore

_HUB_FILE = re.compile(r"https?://[^?#]+?/resolve/[^/]+/([^?#]+)")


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
            listed = self._listed(cells.get(content))
            pairs = zip_longest(listed, self._listed(cells.get(names)) if names else [])
            shown = [self.shown(*pair) for pair in pairs]
            alone = len(listed) == 1 and not is_embedded(listed[0])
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
        if is_embedded(cell):
            data = embedded_bytes(cell)
            # One extension for all, so that equal bytes are one file.
            return Pictured(name, self.store.path(self.store.put(data, "image")))
        for written in filter(None, (cell_text(cell), name)):
            path = path_on_the_hub(written) if is_url(written) else written
            if path and (file := self.find(path.replace("\\", "/"))):
                return Pictured(path, file)
        return Pictured(name or cell_text(cell), None)

    def _listed(self, cell: Any) -> list[Any]:
        return [one for one in listed_images(cell, self.find) if not is_blank(one)]


def path_on_the_hub(url: str) -> str | None:
    """Within its dataset, of which a copy has the file at the same path."""
    path = unquote(found[1]) if (found := _HUB_FILE.match(url)) else ""
    return None if {"", ".."} & set(path.replace("\\", "/").split("/")) else path


def holds_image(cell: Any) -> bool:
    return isinstance(cell, bytes) or (isinstance(cell, dict) and "bytes" in cell)
