"""Benchmarks on this computer: one table, a dataset's folder, or a release's."""

import re
from pathlib import Path

from m4forge.errors import InputError
from m4forge.schemas.row import NAMINGS
from m4forge.sources.benchmarks.data_files import CARD, TABLE_SUFFIXES, data_files
from m4forge.sources.benchmarks.reading import ImageFinder, Part, Reading
from m4forge.sources.io.image_files import files_under, is_file

# MMIU's paths start with the name of their zip, which unpacks without that folder.
_MMIU_ARCHIVE = re.compile(r"^(?:\./)?[\w-]+-(?:semantic|temporal|spatial)/")


def local_parts(path: Path, reading: Reading) -> list[Part]:
    if all(is_file(path / naming / CARD) for naming in NAMINGS):
        return _folder_parts(path / "neutral", reading)
    return _folder_parts(path, reading) if path.is_dir() else [_file_part(path, reading)]


def finder_within(*folders: Path) -> ImageFinder:
    def find(written: str) -> Path | None:
        names = dict.fromkeys((written, _MMIU_ARCHIVE.sub("", written)))
        return next(filter(is_file, (folder / name for name in names for folder in folders)), None)

    return find


def _file_part(path: Path, reading: Reading) -> Part:
    if reading.config:
        raise InputError(
            f"{path.name} is a single table, so it has no configs. "
            f"Omit {reading.setting.format('config')}."
        )
    # A dataset keeps its tables in `data`, and names its images from the folder above.
    folders = path.parents[: 1 + (path.parent.name == "data")]
    find = finder_within(*([reading.images] if reading.images else folders))
    return Part(path, path.name, path.stem, None, find)


def _folder_parts(root: Path, reading: Reading) -> list[Part]:
    card = root / CARD if is_file(root / CARD) else None
    tables = files_under(root, TABLE_SUFFIXES)
    parts = []
    for path, config, split in data_files(root.resolve().name, tables, card, reading):
        folders = [reading.images] if reading.images else [(root / path).parent, root]
        parts.append(Part(root / path, path, config, split, finder_within(*folders)))
    return parts
