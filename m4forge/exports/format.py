"""What an export format is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from m4forge.exports.dialects import Dialect, Wording, worded
from m4forge.registry import Registry
from m4forge.rules.pools import grouped
from m4forge.rules.wording import reply_request
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.record import Split
from m4forge.schemas.row import Naming, Row
from m4forge.schemas.sample import Sample


@dataclass(frozen=True)
class Selection:
    """The rows that a format is to write, and how."""

    manifest: Manifest
    rows: Sequence[Row]
    """One or more, in the release's order."""
    naming: Naming
    dialect: Dialect
    files_of: Callable[[Row], list[bytes]]
    """A row's images. Fast only if rows are asked for in the release's order."""
    samples: Callable[[], Iterator[Sample]]
    """What the sources said of the release's images."""

    @cached_property
    def tasks(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.item.task)

    def wording(self, row: Row) -> Wording:
        """For a reader that asks for a letter, so without any request for another reply."""
        wording = worded(row.item, self.dialect)
        own = reply_request(row.item.metadata.get("reply_format", ""))
        return wording._replace(question=wording.question.removesuffix(f" {own}"))

    def names_of(self, row: Row) -> tuple[str, ...]:
        return row.names[self.naming]

    def paths_of(self, row: Row, under: str = "images") -> list[str]:
        return [f"{under}/{name}" for name in self.names_of(row)]

    def save_images(self, row: Row, folder: Path, under: str = "images") -> list[str]:
        """Writes the row's images as they were released. Returns their paths from `folder`."""
        paths = self.paths_of(row, under)
        for path, file in zip(paths, self.files_of(row), strict=True):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(file)
        return paths


class Format(ABC):
    """The first line of a format's docstring is its help."""

    splits: ClassVar[tuple[Split, ...]] = ("test",)
    """Those that it holds, unless the user names one."""
    takes_dialects: ClassVar[bool] = True
    """False if its reader spells the boxes itself."""

    def objection(self, row: Row, manifest: Manifest) -> str | None:
        """Why it cannot hold the row faithfully, as a fixed phrase: "has over 4 options"."""
        return None

    @abstractmethod
    def write(self, selection: Selection, folder: Path) -> str:
        """Fills an empty folder, which is moved afterwards. Returns Markdown on how to use it."""


FORMATS: Registry[type[Format]] = Registry("format", "m4forge.formats", "m4forge.exports.formats")
