"""Gets a benchmark's rows their image files: as embedded, as named, or out of its archives."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from m4forge.errors import InputError
from m4forge.schemas.sample import SourceImage
from m4forge.schemas.settings import is_url
from m4forge.sources.benchmarks.entries import Entry
from m4forge.sources.benchmarks.images import Pictured, path_on_the_hub
from m4forge.sources.benchmarks.reading import Part
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.archives import BadArchive, open_archive
from m4forge.store.images import ImageStore


def archives_of(rows: Iterable[tuple[Entry, Part]]) -> dict[Path, set[str]]:
    """MMIU keeps each top folder in a zip file of its name. Each, with the paths wanted of it."""
    wanted: dict[Path, set[str]] = {}
    for entry, part in rows:
        for name, file in entry.images:
            path = _plain(name or "")
            if not file and (archive := part.find_image(f"{path.partition('/')[0]}.zip")):
                wanted.setdefault(archive, set()).add(path)
    return wanted


def unpack(archives: Mapping[Path, set[str]], store: ImageStore) -> dict[str, Path]:
    files = {}
    for path, wanted in archives.items():
        try:
            with open_archive(path) as archive:
                for name in archive.names:
                    for found in wanted & {name, f"{path.stem}/{name}"}:
                        files[found] = store.path(store.put(archive.read(name), "image"))
        except BadArchive as error:
            raise InputError(f"Cannot unpack {path.name} ({error}). Get a fresh copy.") from error
    return files


def with_unpacked(entries: Sequence[Entry], part: Part, store: ImageStore) -> list[Entry]:
    """With the files of those images that lie in archives."""
    if not (archives := archives_of((entry, part) for entry in entries)):
        return list(entries)
    part.download_images()
    files = unpack(archives, store)

    def found(image: Pictured) -> Pictured:
        return image._replace(file=image.file or files.get(_plain(image.name or "")))

    return [replace(entry, images=tuple(map(found, entry.images))) for entry in entries]


def source_images(
    shown: Sequence[Pictured], unpacked: Mapping[str, Path], store: ImageStore, has_files: bool
) -> tuple[SourceImage, ...]:
    """A copy that `has_files` is not completed from the Hub."""
    images = []
    for written, file in shown:
        name = written or ""
        if file and file.is_relative_to(store.root):
            # Embedded files' own names repeat, or are absent.
            images.append(SourceImage(location=str(file.absolute()), name=file.name[:16]))
        elif file := file or unpacked.get(_plain(name)):
            images.append(SourceImage(location=str(file.absolute()), name=_plain(name)))
        elif is_url(name) and not (has_files and path_on_the_hub(name)):
            images.append(SourceImage(location=name, name=name))
        else:
            raise Unusable("missing image", f"{name[:80]}; set `images` to the folder it is under")
    if not images:
        raise Unusable("missing image", "the cell is blank")
    return tuple(images)


def _plain(written: str) -> str:
    return str(PurePosixPath(written.replace("\\", "/")))
