"""Reads files out of zip and tar archives. No name in one ever reaches the file system."""

import lzma
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from m4forge.schemas.limits import LARGEST_MEMBER, MOST_EXPANSION
from m4forge.sources.io.image_files import is_hidden

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

_FAULTS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    struct.error,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,  # A password, or a compression that Python lacks.
    ValueError,
)


class BadArchive(Exception):
    """The archive, or one file in it, cannot be unpacked."""


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None
    """None for a folder, a link or a device."""


class Archive:
    def __init__(self, members: Iterable[_Member], packed_size: int) -> None:
        self._members: dict[str, _Member] = {}
        room = max(LARGEST_MEMBER, MOST_EXPANSION * packed_size)
        # One by one, since listing a tar's next file unpacks the one before it.
        for member in members:
            if (room := room - member.size) < 0:
                raise BadArchive(f"it would unpack to over {MOST_EXPANSION} times its size")
            if member.open and (name := _plain_path(member.name)):
                self._members[name] = member

    @property
    def names(self) -> list[str]:
        """In stored order, the only one in which a compressed tar can be read quickly."""
        return list(self._members)

    def read(self, name: str, largest: int | None = None) -> bytes:
        member, largest = self._members[name], largest or LARGEST_MEMBER
        if member.size > largest:
            raise BadArchive(f"it is larger than {largest >> 20} MB")
        with _unpacking():
            file = member.open and member.open()
            assert file is not None  # Only regular files are listed.
            with file:
                return file.read(member.size)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with ExitStack() as stack:
        with _unpacking():
            if tarfile.is_tarfile(path):
                members = _in_tar(stack.enter_context(tarfile.open(path)))
            elif zipfile.is_zipfile(path):
                members = _in_zip(stack.enter_context(zipfile.ZipFile(path)))
            else:
                raise BadArchive("it is not a whole zip or tar file")
            archive = Archive(members, path.stat().st_size)
        yield archive


def _in_tar(tar: tarfile.TarFile) -> Iterator[_Member]:
    for one in tar:
        yield _Member(one.name, one.size, partial(tar.extractfile, one) if one.isreg() else None)


def _in_zip(zipped: zipfile.ZipFile) -> Iterator[_Member]:
    for one in zipped.infolist():
        # zipfile unpacks the other methods without a bound, whatever size the header states.
        if one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadArchive(
                f"{one.filename} is not compressed with Deflate, the only method whose size can "
                "be limited; unpack the zip, or make it again with the default method"
            )
        opener = None if one.filename.endswith("/") else partial(zipped.open, one)
        yield _Member(one.filename, one.file_size, opener)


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
