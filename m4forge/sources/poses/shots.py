"""A Shot is an image with what its files say of its camera and depth. This checks one."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from m4forge.imaging.depth_maps import UnreadableDepth, stored_depth
from m4forge.imaging.projection import rescaled
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera, Depth, Intrinsics
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import is_file
from m4forge.sources.io.measuring import Extent

_SAME_SHAPE = 0.02
_QUARTER_TURNS = {1: 0, 6: 1, 3: 2, 8: 3}
"""Clockwise, by EXIF orientation."""


class Shot(NamedTuple):
    path: Path
    extent: Extent
    matrix: ArrayLike = ()
    """The pose as it is written."""
    lens: Intrinsics | None = None
    depth: Path | None = None
    time: float | None = None


class Scene(NamedTuple):
    name: str
    shots: list[Shot]
    depth_units: float | None = None
    """How many make a metre, if the format says."""


def checked_lens(size: Size, *numbers: float) -> Intrinsics:
    """From fx, fy, cx, cy and any distortion."""
    fx, fy, cx, cy, *distortion = numbers
    try:
        if min(size) > 0 and np.isfinite(numbers).all():
            bent = tuple(distortion) if any(distortion) else ()
            return Intrinsics(size=size, fx=fx, fy=fy, cx=cx, cy=cy, distortion=bent)
    except ValidationError:
        pass
    raise Unusable("unusable intrinsics", "sizes and focal lengths must be positive numbers")


def as_displayed(camera: Camera, extent: Extent) -> Camera:
    """For the image at its real size. Photogrammetry mostly ignores a photo's EXIF orientation."""
    lens = camera.intrinsics
    if lens and not _alike(lens.size, extent.stored):
        if not _alike(lens.size, extent.upright):
            sizes = "calibrated as {}x{}, but is {}x{}".format(*lens.size, *extent.upright)
            raise Unusable("image shape differs from its camera's", sizes)
    elif extent.orientation not in _QUARTER_TURNS:
        raise Unusable("image mirrored by its EXIF tag")
    else:
        for _ in range(_QUARTER_TURNS[extent.orientation]):
            camera = _turned_clockwise(camera)
    lens = camera.intrinsics
    return camera.model_copy(update={"intrinsics": lens and rescaled(lens, extent.upright)})


def checked_depth(path: Path, extent: Extent, units: float | None) -> Depth:
    if not is_file(path):
        raise Unusable("missing depth map")
    try:
        stored = stored_depth(path)
    except UnreadableDepth as error:
        raise Unusable("unreadable depth map", str(error)) from error
    if extent.orientation != 1:
        raise Unusable("depth map of an image that its EXIF tag turns")
    if not _alike(Size(stored.shape[1], stored.shape[0]), extent.stored):
        raise Unusable("depth map of another shape than its image")
    usual = 1 if stored.dtype.kind == "f" else 1000
    return Depth(location=str(path), metres_per_unit=1 / (units or usual))


def _alike(one: Size, other: Size) -> bool:
    return abs(one.width * other.height / (one.height * other.width) - 1) <= _SAME_SHAPE


def _turned_clockwise(camera: Camera) -> Camera:
    if lens := camera.intrinsics:
        k1, k2, p1, p2, *more = lens.distortion + (0,) * (4 - len(lens.distortion))
        size, centre = Size(*lens.size[::-1]), (lens.size.height - lens.cy, lens.cx)
        lens = checked_lens(size, lens.fy, lens.fx, *centre, k1, k2, p2, -p1, *more)
    rotation = tuple((-down, right, forward) for right, down, forward in camera.rotation)
    return camera.model_copy(update={"rotation": rotation, "intrinsics": lens})
