"""Image files, named by the hash of their bytes."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from m4forge.errors import InputError
from m4forge.store.files import replacing_file
from m4forge.store.remote import Remote, transfer_all

_SHARED = ".shared"


@dataclass(frozen=True)
class ImageStore:
    root: Path
    remote: Remote | None = None
    """If there is one, it holds the images, and `root` has copies of those that were used."""

    @classmethod
    def at(cls, root: Path) -> "ImageStore":
        """With the URL that `keep_at` noted."""
        try:
            return cls(root, Remote.named(_note_of(root).read_text(encoding="utf-8").strip()))
        except (FileNotFoundError, NotADirectoryError):
            return cls(root)

    def keep_at(self, remote: Remote) -> None:
        """Sends the images there, and has every later command do so. Fails if it cannot write."""
        if self.remote and self.remote != remote:
            raise InputError(
                f"This workspace keeps its images at {self.remote.url}. To move them, copy them "
                f"to the new place, and write its URL in {_note_of(self.root)}."
            )
        with remote.probe():
            if self.remote:
                return
            replace(self, remote=remote).mark_if_shared()
            whole = self.root.glob("*/[!.]*")
            transfer_all(lambda path: remote.write(path.name, path.read_bytes()), whole)
        with replacing_file(_note_of(self.root)) as partial:
            partial.write_text(f"{remote.url}\n", encoding="utf-8")

    def mark_if_shared(self) -> None:
        """A folder that this workspace reaches from afar may be another one's own."""
        folders = [self.root] * self.root.is_symlink()
        if self.remote and self.remote.folder:
            folders.append(self.remote.folder)
        for folder in folders:
            with suppress(OSError):  # It has gone, or this workspace only reads it.
                (folder / _SHARED).touch()

    @property
    def is_shared(self) -> bool:
        return (self.root / _SHARED).exists()

    def put(self, data: bytes, extension: str) -> str:
        """Stores the bytes and returns their file name. Safe to call from many processes."""
        file = f"{hashlib.sha256(data).hexdigest()}.{extension}"
        if not self._local(file).exists():
            # First, so that no copy outlasts an upload that was cut short.
            if self.remote:
                self.remote.write(file, data)
            self._keep(file, data)
        return file

    def has(self, file: str) -> bool:
        return self._local(file).exists() or bool(self.remote and self.remote.has(file))

    def path(self, file: str) -> Path:
        """On this machine: an image that is only at the URL is fetched."""
        path = self._local(file)
        if self.remote and not path.exists() and (data := self.remote.read(file)) is not None:
            self._keep(file, data)
        return path

    def _local(self, file: str) -> Path:
        return _path_of(self.root, file)

    def _keep(self, file: str, data: bytes) -> None:
        with replacing_file(self._local(file)) as partial:
            partial.write_bytes(data)


@lru_cache(256)
def _path_of(root: Path, file: str) -> Path:
    return root.joinpath(file[:2], file)


def _note_of(root: Path) -> Path:
    """Beside the folder, which may then be deleted."""
    return root.with_suffix(".url")
