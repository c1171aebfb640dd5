"""Reads one YOLO label file: a box, a polygon or a pose on each line."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Mask, Size
from m4forge.schemas.sample import Keypoint, Object
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.number_files import fields_of
from m4forge.sources.io.text import open_text
from m4forge.sources.readers.coco.masks import read_segmentation
from m4forge.sources.readers.yolo.config import YoloConfig

_Numbers = NDArray[np.float64]

# Shapes may stray over the edge. Beyond this, the numbers are pixels or percentages.
_LARGEST_SHARE = 1.5
_MALFORMED = "malformed annotation"


def read_labels(
    path: Path,
    name: str,
    size: Size,
    config: YoloConfig,
    min_confidence: float,
    encoding: str,
    drops: list[Drop],
) -> list[Object]:
    try:
        with open_text(path, encoding) as file:
            lines = [line.partition("#")[0].strip() for line in file]
    except InputError as error:
        raise Unusable("malformed annotation file", str(error)) from error
    objects, seen = [], set()
    for number, line in enumerate(lines, 1):
        if not line:
            continue
        try:
            numbers = _numbers(line)
            if numbers in seen:
                raise Unusable("repeated annotation")
            seen.add(numbers)
            objects.append(_object(str(number), numbers, size, config, min_confidence))
        except Unusable as problem:
            drops.append(problem.drop(f"{name}, line {number}"))
    return objects


def _numbers(line: str) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, fields_of(line)))
    except ValueError:
        numbers = ()
    if len(numbers) < 5 or not np.isfinite(numbers).all():
        raise Unusable(_MALFORMED, f"'{line[:40]}' is not a class number and four or more numbers")
    return numbers


def _object(
    id: str, numbers: tuple[float, ...], size: Size, config: YoloConfig, min_confidence: float
) -> Object:
    kind, values = numbers[0], np.array(numbers[1:])
    if not kind.is_integer() or int(kind) not in config.names:
        raise Unusable("unknown category id", f"class {kind:g}")
    count, each = config.keypoint_shape or (0, 2)
    length = 4 + count * each if count else len(values) // 2 * 2
    if len(values) - length not in (0, 1):
        raise Unusable(_MALFORMED, f"{len(values)} numbers, but `kpt_shape` asks for {length}")
    if len(values) > length and values[-1] < min_confidence:
        raise Unusable("confidence too low", f"{values[-1]:g}")

    mask: Mask | None = None
    keypoints: tuple[Keypoint, ...] = ()
    if count or length == 4:
        centre, extent = _in_pixels(values[:4], size)
        low, high = centre - extent / 2, centre + extent / 2
        keypoints = _keypoints(values[4:length].reshape(count, each), size)
    else:
        points = _in_pixels(values[:length], size)
        low, high = points.min(axis=0), points.max(axis=0)
        try:
            mask = read_segmentation([points.ravel().tolist()], size)
        except ValueError as error:
            raise Unusable(_MALFORMED, str(error)) from error
    if (high <= low).any():
        raise Unusable(_MALFORMED, "it has no area")
    # Rounded first, or the file's few decimals would add a pixel to a corner that is whole.
    box = Box.covering(*np.round([*low, *high], 1).tolist())
    return Object(id=id, category=config.names[int(kind)], box=box, mask=mask, keypoints=keypoints)


def _in_pixels(shares: _Numbers, size: Size) -> _Numbers:
    if (largest := np.abs(shares).max(initial=0)) > _LARGEST_SHARE:
        raise Unusable(_MALFORMED, f"{largest:g} is no share of the image; write from 0 to 1")
    return np.asarray(shares.reshape(-1, 2) * size)


def _keypoints(rows: _Numbers, size: Size) -> tuple[Keypoint, ...]:
    points = _in_pixels(rows[:, :2], size).tolist()
    flags = rows[:, 2] if rows.shape[1] == 3 else np.where(rows.any(axis=1), 2, 0)
    return tuple(
        Keypoint(name=f"point_{number}", x=x, y=y, visible=bool(flag >= 2))
        for number, ((x, y), flag) in enumerate(zip(points, flags, strict=True), 1)
        if flag > 0
    )
