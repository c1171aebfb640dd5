"""Writes that a reader never sees half done."""

import errno
import hashlib
import io
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from m4forge.errors import InputError, M4ForgeError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_CACHED_BYTES = 32 << 20


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex}.partial")


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which becomes `path` if the block ends well."""
    partial = _beside(path)
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `path` if the block ends well."""
    partial, old = _beside(path), _beside(path)
    partial.mkdir()
    try:
        yield partial
        if path.exists():
            path.rename(old)
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


class HashingFile(io.FileIO):
    """A large new file that is not read back: it is hashed as it is written, and not cached."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        super().__init__(path, "wb")
        self._hash, self._unadvised = hashlib.sha256(), 0

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def write(self, data: "ReadableBuffer") -> int:
        self._hash.update(rest := memoryview(data).cast("B"))
        self._unadvised += (length := len(rest))
        while rest:
            rest = rest[super().write(rest) :]
        # Or gigabytes of shards would push the images that they are made of out of the cache.
        if self._unadvised > _CACHED_BYTES and hasattr(os, "posix_fadvise"):
            os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            self._unadvised = 0
        return length


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def flush_folder(folder: Path) -> None:
    """Waits until its files are on the disk, so that a power cut leaves none of them empty."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def remove_partials(folder: Path) -> None:
    """What a killed process left. Call it only while no other can be writing there."""
    for path in folder.glob(".*.partial"):
        shutil.rmtree(path, ignore_errors=True)


def write_file(path: Path, data: bytes) -> None:
    """To a place that the user named."""
    try:
        with replacing_file(path) as partial:
            partial.write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write {path} ({error.strerror}). Name another file.") from error


@contextmanager
def explaining_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise M4ForgeError(
            "The disk is full. Verdicts, releases and finished work are kept. Free some space, as "
            "with `m4forge gc`, and run the command again to continue."
        ) from None
