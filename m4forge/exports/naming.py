"""The names that images carry in a release: descriptive paths, or neutral numbers."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import PurePosixPath
from typing import Literal, get_args

from m4forge.schemas.record import Item, Picture

Naming = Literal["path-named", "neutral"]
NAMINGS: tuple[Naming, ...] = get_args(Naming)

_LONGEST_FOLDER = 60
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def image_names(tasks: Mapping[str, Sequence[Item]], naming: Naming) -> dict[str, list[str]]:
    """The paths of each item's images, by item id. One path never names two different files."""
    items = list(chain.from_iterable(tasks.values()))
    if naming == "neutral":
        return {
            item.id: [
                f"img{row}_{index}{_suffix(picture)}"
                for index, picture in enumerate(item.images, start=1)
            ]
            for row, item in enumerate(items, start=1)
        }

    numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def descriptive(task: str, picture: Picture) -> str:
        folder = "/".join([task, *map(folder_name, picture.folders)])
        number = numbers[folder].setdefault(picture.file, len(numbers[folder]) + 1)
        return f"{folder}/{number}{_suffix(picture)}"

    return {item.id: [descriptive(item.task, image) for image in item.images] for item in items}


def folder_name(label: str) -> str:
    """A label as one harmless folder on any file system, whatever it holds."""
    name = re.sub(r"[^\w-]+", "_", label.casefold()).strip("_-")[:_LONGEST_FOLDER] or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name


def _suffix(picture: Picture) -> str:
    return PurePosixPath(picture.file).suffix
