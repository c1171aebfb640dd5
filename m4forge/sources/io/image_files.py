"""Finds and names a source's image files."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from m4forge.errors import InputError
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.schemas.base import digest
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import SourceImage
from m4forge.schemas.settings import is_url
from m4forge.store.files import sha256_of

# Pictures all the same, so their absence from a build should be explained.
UNSUPPORTED_SUFFIXES = (".heic", ".heif", ".jxl", ".jp2", ".dng", ".cr2", ".nef", ".arw", ".psd")

_ELSEWHERE = re.compile(r"\.\./|[A-Za-z]:/")


def _checked_template(url: str) -> str:
    if not (is_url(url) and "{file_name}" in url):
        raise ValueError("should be an http or https URL that contains {file_name}")
    return url


ImageUrl = Annotated[str, AfterValidator(_checked_template)]
"""Where to download an image, given its {file_name}."""


def named_image(written: str, folder: Path, size: Size | None = None) -> SourceImage:
    """The image that a label file means by this URL or path."""
    if is_url(written):
        return SourceImage(location=written, name=written, size=size)
    # As text, since pathlib and relpath would take a quarter of the time to read a large source.
    path = os.path.normpath(os.path.join(folder, written.replace("\\", "/")))  # noqa: PTH118
    name = path.removeprefix(f"{folder}{os.sep}")
    if name == path:
        name = os.path.relpath(path, folder)
    return SourceImage(location=path, name=name.replace(os.sep, "/"), size=size)


class ImageFolder:
    """Where one label file's images lie, also if it names them as on the labelling machine."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._meant: dict[str, str] = {}

    def image(self, written: str, size: Size | None = None) -> SourceImage:
        named = named_image(written, self.root, size)
        image = (_ELSEWHERE.match(named.name) and self._moved(named, written)) or named
        if (other := self._meant.setdefault(image.location, named.name)) != named.name:
            raise InputError(
                f"Both {other} and {named.name} would be the file {image.location}. "
                "Write the images' paths from their folder."
            )
        return image

    def _moved(self, image: SourceImage, written: str) -> SourceImage | None:
        """By the longest end of its path, in the folder or in the `images` that exports have."""
        if os.path.isdir(os.path.dirname(image.location)):  # noqa: PTH112, PTH120
            return None  # The folder is the right one, so a namesake here is another picture.
        parts = [part for part in re.split(r"[/\\]|\?d=", written) if part not in ("", "..")]
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        names = (f"{folder}{tail}" for tail in tails for folder in ("", "images/"))
        name = next((name for name in names if is_file(self.root / name)), None)
        return named_image(name, self.root, image.size) if name else None


def is_file(path: Path | str) -> bool:
    """Unlike pathlib's, it takes a label that is too long for a file name."""
    return os.path.isfile(path)  # noqa: PTH113


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def files_under(root: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[str]:
    """Sorted relative paths, with forward slashes. Follows links, and leaves out hidden files."""
    names = _walk(root, frozenset())
    return sorted(name for name in names if name[name.rfind(".") :].lower() in suffixes)


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Frame 2 comes before frame 10."""
    pieces: list[str | tuple[int, str]] = []
    for place, piece in enumerate(re.split(r"([0-9]+)", name)):
        pieces.append((len(digits := piece.lstrip("0")), digits) if place % 2 else piece.casefold())
    return pieces, name


def fingerprint(root: Path, names: Iterable[str]) -> str:
    """For `Source.revision`: a hash of these files' names and bytes."""
    return digest([(name, _checksum(root / name)) for name in names])[:16]


def _checksum(path: Path) -> str | None:
    try:
        return sha256_of(path)
    except OSError:  # The reader counts it.
        return None


def _walk(folder: Path, ancestors: frozenset[Path], prefix: str = "") -> Iterator[str]:
    real = folder.resolve()
    if real in ancestors:
        return
    try:
        entries = [entry for entry in os.scandir(folder) if not is_hidden(entry.name)]
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}. Name a folder.") from error
    for entry in entries:
        # A link may lead nowhere, or to itself.
        if Path(entry).is_dir() if entry.is_symlink() else entry.is_dir():
            yield from _walk(Path(entry), ancestors | {real}, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name
