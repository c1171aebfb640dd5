"""A dataset on the Hub. Only the tables that are read, and the images they name, are downloaded."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

from m4forge.audit.targets.layout import CARD, data_files
from m4forge.audit.targets.local import finder_within
from m4forge.audit.targets.reading import Part, Reading
from m4forge.sources.hub_client import download_files, list_files, resolve_commit
from m4forge.sources.image_files import is_hidden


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
            yield Part(file, f"{self.name}/{path}", config, split, find)
            file.unlink()  # Its images are in the store by now, and would take the room twice.

    def download_named_images(self) -> None:
        download_files(self.name, self.commit, sorted(self.named_images), self.folder)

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
