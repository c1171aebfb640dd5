"""The names that images carry in a release: descriptive paths, or neutral numbers."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from m4forge.schemas.record import SPLITS, Item, Picture
from m4forge.schemas.row import Row

_LONGEST_FOLDER = 60
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def named_rows(
    tasks: Iterable[Sequence[Item]], reviewed: Collection[str] = (), preceding: int = 0
) -> list[Row]:
    """Each task's items, split by split, with the paths of their images.

    `preceding` counts the rows of any earlier tasks, which the numbers follow on from.
    """
    items = [
        item for own in tasks for item in sorted(own, key=lambda item: SPLITS.index(item.split))
    ]
    numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def descriptive(task: str, picture: Picture) -> str:
        folder = "/".join([task, *map(folder_name, picture.folders)])
        number = numbers[folder].setdefault(picture.file, len(numbers[folder]) + 1)
        return f"{folder}/{number}{_suffix(picture)}"

    return [
        Row(
            item=item,
            names={
                "path-named": tuple(descriptive(item.task, picture) for picture in item.images),
                "neutral": tuple(
                    f"img{row}_{index}{_suffix(picture)}"
                    for index, picture in enumerate(item.images, start=1)
                ),
            },
            reviewed=item.id in reviewed,
        )
        for row, item in enumerate(items, start=preceding + 1)
    ]


@lru_cache(4096)
def folder_name(label: str) -> str:
    """A label as one harmless folder on any file system, whatever it holds."""
    name = re.sub(r"[^\w-]+", "_", label.casefold()).strip("_-")[:_LONGEST_FOLDER] or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name


def _suffix(picture: Picture) -> str:
    return picture.file[picture.file.index(".") :]
