"""The text files of a MOTChallenge sequence."""

import configparser
import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.sources.io.image_files import is_file
from m4forge.sources.io.number_files import data_lines, fields_of
from m4forge.sources.io.text import open_text

TRUTH, INFO, LABELS = "gt/gt.txt", "seqinfo.ini", "gt/labels.txt"

_CLASSES = (
    "pedestrian",
    "person on vehicle",
    "car",
    "bicycle",
    "motorbike",
    "non-motorised vehicle",
    "static person",
    "distractor",
    "occluder",
    "occluder on the ground",
    "full occluder",
    "reflection",
    "crowd",
)
_FEWEST_COLUMNS, _MOT15_COLUMNS = 6, 10
_LINES_SAMPLED = 50


class Info(NamedTuple):
    folder: str = "img1"
    fps: float | None = None
    size: Size | None = None


class Sighting(NamedTuple):
    line: int
    frame: int
    """From 1."""
    track: str
    box: Box
    considered: bool
    kind: int
    visibility: float


def read_info(path: Path, encoding: str) -> Info:
    if not is_file(path):
        return Info()
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, inline_comment_prefixes=(";", "#")
    )
    try:
        with open_text(path, encoding) as file:
            parser.read_file(map(str.strip, file), path.name)
        told = {k: v.strip("\"'") for own in parser.values() for k, v in own.items() if v}
        fps, width, height = (_positive(told.get(k)) for k in ("framerate", "imwidth", "imheight"))
    except (configparser.Error, ValueError) as error:
        raise InputError(
            f"{path} cannot be read ({' '.join(str(error).split())}). It needs a line [Sequence], "
            "and then lines such as frameRate=30."
        ) from error
    size = Size(round(width), round(height)) if width and height else None
    return Info(told.get("imdir", "img1").replace("\\", "/"), fps, size)


def read_classes(path: Path, encoding: str) -> dict[int, str]:
    """CVAT lists its own beside the boxes."""
    names = [line for _, line in data_lines(path, encoding)] if is_file(path) else _CLASSES
    return dict(enumerate(names, 1))


def read_sightings(path: Path, name: str, encoding: str) -> Iterator[Sighting | Drop]:
    widths = Counter(
        len(_numbers(line)) for _, line in islice(data_lines(path, encoding), _LINES_SAMPLED)
    )
    columns = max((n for n in widths if n >= _FEWEST_COLUMNS), key=widths.__getitem__, default=0)
    if not columns:
        raise InputError(
            f"{path} has no rows of boxes. Each should start: frame, id, left, top, width, height."
        )
    for number, line in data_lines(path, encoding):
        numbers = _numbers(line)
        # With a cell missing, the others would be read from the wrong columns.
        if len(numbers) != columns or min(numbers[4:6]) <= 0 or any(n % 1 for n in numbers[:2]):
            yield Drop("malformed annotation", f"{name}, line {number} ('{line[:40]}')")
        elif numbers[0] < 1:
            raise InputError(
                f"{path}, line {number} has frame {numbers[0]:g}, but MOT counts from 1. "
                "Add 1 to the first column."
            )
        else:
            yield _sighting(number, numbers)


def _sighting(line: int, numbers: list[float]) -> Sighting:
    frame, track, left, top, width, height, *rest = numbers
    if len(numbers) == _MOT15_COLUMNS:  # Its last three are a place in the world.
        del rest[1:]
    considered, kind, visibility = [*rest, 1, 1, 1][:3]
    box = Box(*(round(edge - 1) for edge in (left, top, left + width, top + height)))
    # -1 stands for unknown.
    kind, visibility = (1 if value == -1 else value for value in (kind, visibility))
    return Sighting(line, int(frame), str(int(track)), box, considered != 0, int(kind), visibility)


def _numbers(line: str) -> list[float]:
    try:
        numbers = list(map(float, fields_of(line)))
    except ValueError:
        return []
    return numbers if all(abs(number) < 2**53 for number in numbers) else []


def _positive(text: str | None) -> float | None:
    number = None if text is None else float(text.replace(",", "."))
    if number is not None and not 0 < number < math.inf:
        raise ValueError(f"'{text}' is not above 0")
    return number
