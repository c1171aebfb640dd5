"""What an export format is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from m4forge.exports.dialects import Dialect, Wording, worded
from m4forge.registry import Registry
from m4forge.rules.pools import grouped
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.record import Split
from m4forge.schemas.row import Naming, Row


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

    @cached_property
    def tasks(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.item.task)

    def wording(self, row: Row) -> Wording:
        return worded(row.item, self.dialect)

    def names_of(self, row: Row) -> tuple[str, ...]:
        return row.names[self.naming]

    def save_images(self, row: Row, folder: Path, under: str = "images") -> list[str]:
        """Writes the row's images as they were released. Returns their paths from `folder`."""
        paths = [f"{under}/{name}" for name in self.names_of(row)]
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


def objection_to_letters(row: Row) -> str | None:
    """For a format whose reader asks for a letter, whatever the question says."""
    if row.item.metadata.get("reply_format"):
        return "asks for a reply other than a letter"
    return None


FORMATS: Registry[type[Format]] = Registry("format", "m4forge.exports.formats", "m4forge.formats")
