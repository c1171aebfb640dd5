"""A row's cameras, depth maps and boxes in three dimensions."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera, Cuboid, Depth, Intrinsics
from m4forge.sources.image_checks import Unusable, fetch
from m4forge.sources.io.measuring import Extent
from m4forge.sources.poses.checks import poses_fit_depth
from m4forge.sources.poses.conventions import camera_from
from m4forge.sources.poses.shots import Shot, checked_depth
from m4forge.sources.tables.annotated.conventions import Conventions
from m4forge.sources.tables.annotated.entries import (
    Entry,
    entries_in,
    is_absent,
    require_one_each,
    without_number,
)
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.image_cells import ImageCells
from m4forge.sources.tables.tabular import cell_text

_LENS = ("fx", "fy", "cx", "cy")
_UP = {"z": (0, 0, 1), "y": (0, 1, 0), "-y": (0, -1, 0), "-z": (0, 0, -1)}
_CUBOID_KEYS = (
    ("centre", "center", "position"),
    ("size", "extent", "dimensions"),
    ("heading", "yaw"),
)


def lenses_in(cell: Any, sizes: Sequence[Size], given: Conventions) -> list[Intrinsics]:
    """One for each image, from one for all or one each."""
    listed = unpacked(cell)
    objects = listed if isinstance(listed, list) else [listed]
    if objects and all(isinstance(one, dict) for one in objects):
        cell = [[one.get(key) for key in _LENS] for one in objects]
    count = len(sizes)
    wanted = "fx fy cx cy or a 3x3 matrix, for all images or for each"
    values = given.numbers.several(cell, "intrinsics", {4, 9, 4 * count, 9 * count}, wanted)
    rows = np.reshape(values * count if len(values) in (4, 9) else values, (count, -1))
    return [_lens(row.tolist(), size) for row, size in zip(rows, sizes, strict=True)]


def matrices_in(cell: Any, count: int, given: Conventions) -> list[list[float]]:
    wanted = f"a 3x4 or 4x4 matrix for each image ({count})"
    values = given.numbers.several(cell, "pose", {12 * count, 16 * count}, wanted)
    return [matrix.tolist() for matrix in np.reshape(values, (count, -1))]


def cameras_of(
    shots: Sequence[Shot], depths: Sequence[Depth | None], metric: bool, given: Conventions
) -> list[Camera]:
    direction, axes = given.direction, given.axes
    assert direction
    assert axes
    cameras = [
        camera_from(
            np.array(shot.matrix),
            direction=direction,
            axes=axes,
            intrinsics=shot.lens,
            metric=metric,
        )
        for shot in shots
    ]
    deep = [(shot, depth) for shot, depth in zip(shots, depths, strict=False) if depth]
    if not poses_fit_depth(shots[0].path.name, deep, direction, axes):
        raise Unusable("poses do not fit the depth", "check `intrinsics` and `depth_units`")
    return cameras


def depths_in(
    cell: Any, extents: Sequence[Extent], image_cells: ImageCells, given: Conventions
) -> list[Depth | None]:
    listed = image_cells.listed(cell, (*IMAGE_SUFFIXES, ".npy"))
    require_one_each(listed, len(extents), "depth maps")
    return [
        None if is_absent(one) else _depth(one, extent, image_cells, given)
        for one, extent in zip(listed, extents, strict=True)
    ]


def cuboids_in(cell: Any, images: int, posed: bool, given: Conventions) -> list[Cuboid]:
    """Those that cannot be told from others by name get a blank id."""
    entries = entries_in(cell, _CUBOID_KEYS[0], ";|\n")
    cuboids = [_cuboid(entry, images, posed, given) for entry in entries]
    uses = Counter((cuboid.id, cuboid.image) for cuboid in cuboids)
    return [
        cuboid if uses[cuboid.id, cuboid.image] == 1 else cuboid.model_copy(update={"id": ""})
        for cuboid in cuboids
    ]


def _lens(values: list[float], size: Size) -> Intrinsics:
    fx, fy, cx, cy = values if len(values) == 4 else (values[at] for at in (0, 4, 2, 5))
    if not (fx > 0 and fy > 0 and 1 < cx < size.width and 1 < cy < size.height):
        cure = "give fx fy cx cy, or the matrix row by row, in pixels of the {}x{} image"
        raise Unusable("malformed intrinsics", cure.format(*size))
    # OpenCV has the first pixel's centre at (0, 0).
    return Intrinsics(size=size, fx=fx, fy=fy, cx=cx + 0.5, cy=cy + 0.5)


def _depth(cell: Any, extent: Extent, image_cells: ImageCells, given: Conventions) -> Depth:
    named = image_cells.image(cell, "depth map")
    try:
        path = fetch(named.location, image_cells.workspace, "depth map")[0]
        return checked_depth(path.absolute(), extent, given.depth_units)
    except Unusable as problem:
        detail = ": ".join(filter(None, (named.name, problem.detail)))
        raise Unusable(problem.reason, detail) from problem


def _cuboid(entry: Entry, images: int, posed: bool, given: Conventions) -> Cuboid:
    assert given.up
    wanted = "x y z, length width height, and a heading"
    if entry.keys:
        parts = [entry.get(*keys) for keys in _CUBOID_KEYS]
        values = [
            value
            for part, count in zip(parts, (3, 3, 1), strict=True)
            for value in given.numbers.several(_by_axis(part), "cuboids", {count}, wanted)
        ]
        id, category = entry.get("id", "name"), entry.get("category", "label")
    else:
        values = given.numbers.several(entry.value, "cuboids", {7}, wanted)
        id, category = entry.name, None
    category = cell_text(category) or without_number(cell_text(id))
    if not category or min(values[3:6]) <= 0:
        raise Unusable("malformed cuboids", "give each a category, and a size above 0")
    heading = math.radians(values[6]) if given.angles == "degrees" else values[6]
    up, ahead = np.array(_UP[given.up], float), np.array([1.0, 0, 0])
    length = math.cos(heading) * ahead + math.sin(heading) * np.cross(up, ahead)
    rotation = np.column_stack([length, np.cross(up, length), up])
    # Before a camera, y is up only in OpenGL's axes.
    turn = np.diag([1.0, -1, -1]) if given.up == "y" and not posed else np.eye(3)
    return Cuboid(
        id=cell_text(id) or "",
        category=category,
        centre=(turn @ values[:3]).tolist(),
        extent=values[3:6],
        rotation=(turn @ rotation).tolist(),
        image=_image_index(entry.get("image"), images, given),
    )


def _by_axis(part: Any) -> Any:
    for keys in ("xyz", ("length", "width", "height")):
        if isinstance(part, dict) and part.keys() == set(keys):
            return [part[key] for key in keys]
    return part


def _image_index(cell: Any, images: int, given: Conventions) -> int | None:
    if cell is None:
        return None
    if (index := given.numbers.one(cell, "cuboids")) not in range(images):
        raise Unusable("malformed cuboids", f"image {index:g} of {images}; count images from 0")
    return int(index)
