"""Matches label files to the images that they are named after."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeVar

from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.schemas.drops import Drop
from m4forge.sources.io.image_files import UNSUPPORTED_SUFFIXES, files_under

_Label = TypeVar("_Label")


def by_stem(
    folder: Path, ending: str, drops: list[Drop], suffixes: Collection[str] = IMAGE_SUFFIXES
) -> dict[str, Path]:
    """The files whose names have this ending, by their relative paths without it."""
    found = defaultdict(list)
    unsupported = UNSUPPORTED_SUFFIXES if suffixes is IMAGE_SUFFIXES else ()
    for name in files_under(folder, {*suffixes, *unsupported}):
        stem = name.rpartition(".")[0]
        if name.lower().endswith(unsupported):
            drops.append(Drop("unsupported image format", name))
        elif stem.endswith(ending):
            found[stem.removesuffix(ending)].append(name)
    for names in found.values():
        if len(names) > 1:
            drops.append(Drop("files that differ only in extension", ", ".join(names)))
    return {stem: folder / names[0] for stem, names in found.items() if len(names) == 1}


def matched(
    labels: Mapping[str, _Label], images: Collection[str], unmatched: str, drops: list[Drop]
) -> dict[str, _Label]:
    """Labels by image. Those filed under other folders match by name alone, if that is unique."""

    def last(name: str) -> str:
        return name.rpartition("/")[2]

    uses = Counter(map(last, [*labels, *images]))
    by_last = {last(name): name for name in images if uses[last(name)] == 2}
    found = {}
    for name, label in labels.items():
        if image := (name if name in images else by_last.get(last(name))):
            found[image] = label
        else:
            drops.append(Drop(unmatched, name))
    return found


def without_image_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in IMAGE_SUFFIXES else name
