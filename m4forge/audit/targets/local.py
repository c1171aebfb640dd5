"""Targets on this computer: one table, or a dataset's folder."""

from pathlib import Path

from m4forge.audit.targets.layout import CARD, TABLE_SUFFIXES, data_files
from m4forge.audit.targets.reading import ImageFinder, Part, Reading
from m4forge.errors import InputError
from m4forge.sources.image_files import files_under, is_file


def file_part(path: Path, reading: Reading) -> Part:
    if reading.config:
        raise InputError(f"{path.name} is a single table, so it has no configs. Omit --config.")
    return Part(path, path.name, path.stem, None, finder_within(reading.images or path.parent))


def folder_parts(root: Path, name: str, reading: Reading) -> list[Part]:
    card = root / CARD if is_file(root / CARD) else None
    parts = []
    for path, config, split in data_files(name, files_under(root, TABLE_SUFFIXES), card, reading):
        folders = [reading.images] if reading.images else [(root / path).parent, root]
        parts.append(Part(root / path, path, config, split, finder_within(*folders)))
    return parts


def finder_within(*folders: Path) -> ImageFinder:
    def find(written: str) -> Path | None:
        return next(filter(is_file, (folder / written for folder in folders)), None)

    return find
