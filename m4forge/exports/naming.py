"""The names that images carry in a release: descriptive paths, or neutral numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from m4forge.schemas.base import digest
from m4forge.schemas.record import SPLITS, Item, Picture
from m4forge.schemas.row import Row

_LONGEST_FOLDER = 60
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def named_rows(tasks: Iterable[Sequence[Item]], reviewed: Collection[str] = ()) -> list[Row]:
    """Each task's items, split by split, with the paths of their images."""
    items = [
        item for own in tasks for item in sorted(own, key=lambda item: SPLITS.index(item.split))
    ]
    paths = PathNames()
    return [
        Row(
            item=item,
            names={"path-named": paths.of(item), "neutral": neutral_names(item, number)},
            reviewed=item.id in reviewed,
        )
        for number, item in enumerate(items, start=1)
    ]


def neutral_names(item: Item, row: int) -> tuple[str, ...]:
    return tuple(f"img{row}_{at}{_suffix(one)}" for at, one in enumerate(item.images, start=1))


class PathNames:
    """Numbers each folder's files in the order in which they come."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        self._counts = Counter[str]()

    def of(self, item: Item) -> tuple[str, ...]:
        return tuple(self._path(item.task, picture) for picture in item.images)

    def _path(self, task: str, picture: Picture) -> str:
        folder = "/".join([task, *map(folder_name, picture.folders)])
        # A number in a third of the memory of the two names.
        if (key := int(digest(folder, picture.file)[:30], 16)) not in self._numbers:
            self._counts[folder] += 1
            self._numbers[key] = self._counts[folder]
        return f"{folder}/{self._numbers[key]}{_suffix(picture)}"


@lru_cache(4096)
def folder_name(label: str) -> str:
    """A label as one harmless folder on any file system, whatever it holds."""
    name = re.sub(r"[^\w-]+", "_", label.casefold()).strip("_-")[:_LONGEST_FOLDER] or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name


def _suffix(picture: Picture) -> str:
    return picture.file[picture.file.index(".") :]
