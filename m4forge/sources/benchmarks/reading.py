"""What the user says about a benchmark, and the pieces in which it is read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

ImageFinder = Callable[[str], Path | None]
"""Gives the file that a table means by a path, if it is at hand."""


@dataclass(frozen=True)
class Reading:
    columns: Mapping[str, str] = field(default_factory=dict)
    """From role to column, where the common names don't find it."""
    images: Path | None = None
    """The folder that image paths are relative to. Default: the table's, then the dataset's."""
    config: str | None = None
    split: str | None = None
    revision: str | None = None
    setting: str = "--{}"
    """How messages spell one of these."""


@dataclass(frozen=True)
class Part:
    """One table file of a benchmark."""

    file: Path
    name: str
    """What messages call it."""
    config: str
    """The task of rows that name none."""
    split: str | None
    """The split of rows that name none."""
    find_image: ImageFinder
    download_images: Callable[[], None] = lambda: None
    """Gets the files that `find_image` has only promised so far."""
