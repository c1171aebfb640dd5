"""A dataset on the Hub. Only the tables that are read, and the images they name, are downloaded."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from m4forge.sources.benchmarks.data_files import CARD, TABLE_SUFFIXES, data_files
from m4forge.sources.benchmarks.local import finder_within
from m4forge.sources.benchmarks.reading import Part, Reading
from m4forge.sources.io.hub_client import download_files, list_files, resolve_commit
from m4forge.sources.io.image_files import is_hidden

HUB_PAGES = "https://huggingface.co/datasets/"
_HUB_ID = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}")


def hub_id(written: str, folder: Path) -> str | None:
    """None for whatever may be a path in `folder`, so that no mistyped one goes to the network."""
    name = written.removeprefix(HUB_PAGES).rstrip("/")
    if not _HUB_ID.fullmatch(name):
        return None
    if written.startswith(HUB_PAGES):
        return name
    path = folder / name
    return None if path.suffix.lower() in TABLE_SUFFIXES or path.parent.is_dir() else name


@dataclass(frozen=True)
class HubDataset:
    name: str
    commit: str
    paths: frozenset[str]
    reading: Reading
    folder: Path
    named_images: set[str] = field(default_factory=set)

    @classmethod
    def open(cls, name: str, reading: Reading, folder: Path) -> Self:
        commit = resolve_commit(name, reading.revision or "main")
        paths = frozenset(
            path for path in list_files(name, commit) if not any(map(is_hidden, path.split("/")))
        )
        return cls(name, commit, paths, reading, folder)

    def parts(self) -> Iterator[Part]:
        card = self._download(CARD) if CARD in self.paths else None
        for path, config, split in data_files(self.name, sorted(self.paths), card, self.reading):
            images = self.reading.images
            find = finder_within(images) if images else partial(self._promise_image, path)
            file = self._download(path)
            yield Part(file, f"{self.name}/{path}", config, split, find, self.download_named_images)
            file.unlink()  # Its images are in the store by now, and would take the room twice.

    def download_named_images(self) -> None:
        download_files(self.name, self.commit, sorted(self.named_images), self.folder)
        self.named_images.clear()

    def _promise_image(self, table: str, written: str) -> Path | None:
        """Where the image will be. Downloading all at the end lets many run at once."""
        for folder in (posixpath.dirname(table), ""):
            path = posixpath.normpath(posixpath.join(folder, written))
            if path in self.paths:
                self.named_images.add(path)
                return self.folder / path
        return None

    def _download(self, path: str) -> Path:
        download_files(self.name, self.commit, [path], self.folder)
        return self.folder / path
