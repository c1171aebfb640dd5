"""The files of a source that is yet to be recognised, and what is guessed of them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.rules.pools import grouped
from m4forge.sources.io.image_files import files_under

TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
VIDEOS = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v")

_PEEK = 1 << 16


class Guess(NamedTuple):
    what: str
    name: str
    entries: list[dict[str, Any]]
    """Source entries, of which the first that can be read is taken."""
    doubt: str = ""
    """What only the data's owner can confirm."""


@dataclass(frozen=True)
class Listing:
    root: Path
    only: Path | None = None
    """The file that was named. The files round it then only serve it."""

    @classmethod
    def of(cls, path: Path) -> "Listing":
        return cls(path) if path.is_dir() else cls(path.parent, path)

    @cached_property
    def files(self) -> list[Path]:
        suffixes = {*IMAGE_SUFFIXES, *TABLES, *VIDEOS, ".txt", ".xml", ".yaml", ".yml", ".npy"}
        return [self.root / name for name in files_under(self.root, suffixes)]

    @cached_property
    def images(self) -> dict[Path, list[Path]]:
        """By folder."""
        return grouped(self.beside(*IMAGE_SUFFIXES), lambda path: path.parent)

    def ending(self, *suffixes: str) -> list[Path]:
        """Those that may be the source's main file."""
        files = [self.only] if self.only else self.files
        return [path for path in files if path.suffix.lower() in suffixes]

    def beside(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def home_of(self, written: Iterable[str]) -> Path | None:
        """The folder from which most of these image paths lead to a file."""
        names = [name.replace("\\", "/") for name in written]
        above = [self.root.parent] if self.only else []
        nearby = [one for folder in above for one in sorted(folder.iterdir()) if one.is_dir()]
        homes = dict.fromkeys(
            [
                self.root,
                *(home for one in self.images for home in (one, one.parent)),
                *above,
                *nearby,
            ]
        )
        found = {home: sum(os.path.isfile(home / name) for name in names) for home in homes}  # noqa: PTH113
        best = max(found, key=found.__getitem__)
        return best if found[best] else None


def ends_of(path: Path) -> str:
    """A file's start and end, which is enough to tell its format however large it is."""
    try:
        with path.open("rb") as file:
            start = file.read(_PEEK)
            file.seek(max(len(start), path.stat().st_size - _PEEK))
            return (start + file.read()).replace(b"\0", b"").decode(errors="replace")
    except OSError:
        return ""
