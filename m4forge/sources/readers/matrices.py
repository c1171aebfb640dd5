"""Images with a matrix file each: a pose, or a projection K[R|t]."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from m4forge.errors import InputError
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Intrinsics
from m4forge.sources.base import SOURCES
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import is_file, named_image
from m4forge.sources.io.number_files import read_numbers
from m4forge.sources.poses.conventions import Axes, Direction, split_projection
from m4forge.sources.poses.posed import PosedSource
from m4forge.sources.poses.shots import Shot, checked_lens
from m4forge.sources.readers.rgbd import NAME, NamedViews, Template

_PLACES = {4: (0, 1, 2, 3), 9: (0, 4, 2, 5), 12: (0, 5, 2, 6), 16: (0, 5, 2, 6)}
"""Of fx, fy, cx and cy, by how many numbers a file has."""
_MOST_OFF_CENTRE = 0.15


@SOURCES.register("matrices")
class Matrices(NamedViews, PosedSource):
    """Images with a pose or a projection matrix each, and perhaps a depth map."""

    poses: Template = f"{NAME}.txt"
    """Each image's matrix, as text: 3x4 or 4x4."""
    matrix: Literal["pose", "projection"] = "pose"
    """A projection is K[R|t], and needs no `direction`, `axes` or `intrinsics`."""
    direction: Direction = "world_to_camera"
    """Which way a pose takes points. Must be given for poses."""
    axes: Axes = "opencv"
    """opencv has y down and z forward, opengl y up and z backward. Must be given for poses."""
    intrinsics: str | None = None
    """A file with OpenCV's K or fx fy cx cy, in a scene's folder or above it. May use {name}."""
    intrinsics_size: Size | None = None
    """The width and height that K refers to. Default: the image's."""

    @model_validator(mode="after")
    def _conventions_are_stated(self) -> Self:
        if self.matrix == "pose" and not self.model_fields_set >= {"direction", "axes"}:
            raise ValueError(
                "A pose file does not say how it is meant. Set `direction` (camera_to_world or "
                "world_to_camera) and `axes` (opencv or opengl), or `matrix: projection`."
            )
        stated = self.direction, self.axes, self.intrinsics
        if self.matrix == "projection" and stated != ("world_to_camera", "opencv", None):
            raise ValueError("A projection has its own `direction`, `axes` and `intrinsics`.")
        return self

    def shot(self, folder: Path, name: str, path: Path) -> Shot:
        shot = super().shot(folder, name, path)
        matrix = read_numbers(folder / self.poses.replace(NAME, name), "pose", self.encoding)
        size = self.intrinsics_size or shot.extent.stored
        if self.matrix == "projection":
            lens, matrix = split_projection(matrix)
            return shot._replace(matrix=matrix, lens=_lens(lens.ravel(), size))
        return shot._replace(matrix=matrix, lens=self._lens_of(folder, name, size))

    def _lens_of(self, folder: Path, name: str, size: Size) -> Intrinsics | None:
        if self.intrinsics is None:
            return None
        written = self.intrinsics.replace(NAME, name)
        folders = [one for one in (folder, *folder.parents) if one.is_relative_to(self.root)]
        files = [Path(named_image(written, one).location) for one in folders]
        file = next(filter(is_file, files), files[0])
        try:
            lens = _lens(read_numbers(file, "intrinsics", self.encoding), size)
        except Unusable as problem:
            if NAME in self.intrinsics:
                raise
            cause = ": ".join(filter(None, [problem.reason, problem.detail]))
            raise InputError(f"{file}: {cause}. Check `intrinsics`.") from problem
        off = max(abs(lens.cx / size.width - 0.5), abs(lens.cy / size.height - 0.5))
        if off > _MOST_OFF_CENTRE and not self.intrinsics_size:
            raise InputError(
                f"{file} puts the centre at ({lens.cx:.0f}, {lens.cy:.0f}), far from that of a "
                f"{size.width}x{size.height} image. Set `intrinsics_size` to the size it is for."
            )
        return lens


def _lens(numbers: NDArray[np.float64], size: Size) -> Intrinsics:
    if len(numbers) not in _PLACES:
        raise Unusable("unusable intrinsics", "expected a 3x3 or 4x4 matrix, or fx fy cx cy")
    fx, fy, cx, cy = numbers[list(_PLACES[len(numbers)])]
    # OpenCV puts the first pixel's centre at (0, 0).
    return checked_lens(size, fx, fy, cx + 0.5, cy + 0.5)
