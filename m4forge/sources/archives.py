"""Reads files out of zip and tar archives. No name in one ever reaches the file system."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from m4forge.sources.image_files import is_hidden

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

_LARGEST_FILE = 256 << 20
_FAULTS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,  # A password, or a compression that Python lacks.
    ValueError,
)

_Opener = Callable[[], IO[bytes] | None]


class BadArchive(Exception):
    """The archive, or one file in it, cannot be unpacked."""


class Archive:
    def __init__(self, members: list[tuple[str, _Opener]]) -> None:
        self._members = {name: opener for raw, opener in members if (name := _plain_path(raw))}

    @property
    def names(self) -> list[str]:
        """In stored order, the only one in which a compressed tar can be read quickly."""
        return list(self._members)

    def read(self, name: str) -> bytes:
        with _unpacking():
            file = self._members[name]()
            assert file is not None  # Only regular files are listed.
            with file:
                data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise BadArchive(f"it is larger than {_LARGEST_FILE >> 20} MB")
        return data


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with ExitStack() as stack:
        members: list[tuple[str, _Opener]]
        with _unpacking():
            if tarfile.is_tarfile(path):
                tar = stack.enter_context(tarfile.open(path))
                members = [(one.name, partial(tar.extractfile, one)) for one in tar if one.isreg()]
            elif zipfile.is_zipfile(path):
                zipped = stack.enter_context(zipfile.ZipFile(path))
                files = (one for one in zipped.infolist() if not one.is_dir())
                members = [(one.filename, partial(zipped.open, one)) for one in files]
            else:
                raise BadArchive("it is not a whole zip or tar file")
        yield Archive(members)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise BadArchive(str(error)) from error


def _plain_path(name: str) -> str | None:
    """None for a hidden file, and for a name that leads out of the archive."""
    path = PurePosixPath(name.encode(errors="replace").decode().replace("\\", "/"))
    return None if path.is_absolute() or any(map(is_hidden, path.parts)) else str(path)
