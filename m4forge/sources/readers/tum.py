"""TUM RGB-D: lists of colour images, depth maps and poses, each with timestamps of its own."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from numpy.typing import ArrayLike
from pydantic import Field, FiniteFloat, PositiveFloat

from m4forge.schemas.drops import Drop
from m4forge.sources.base import SOURCES
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import is_file, named_image
from m4forge.sources.io.measuring import measure_file
from m4forge.sources.io.number_files import data_lines, fields_of
from m4forge.sources.poses.conventions import Axes, Direction, quaternion_pose
from m4forge.sources.poses.posed import PosedSource
from m4forge.sources.poses.shots import Scene, Shot, checked_lens

T = TypeVar("T")

_UNITS_A_METRE = 5000


@SOURCES.register("tum")
class Tum(PosedSource):
    """Recordings with rgb.txt, groundtruth.txt and, if there is depth, depth.txt."""

    intrinsics: tuple[PositiveFloat, PositiveFloat, FiniteFloat, FiniteFloat] = (
        525,
        525,
        319.5,
        239.5,
    )
    """fx, fy, cx and cy, as OpenCV has them. Default: an uncalibrated Kinect's at 640x480."""
    max_time_gap: float = Field(0.02, gt=0, allow_inf_nan=False)
    """How many seconds a pose or a depth map may lie from its image."""
    ordered: bool = True
    """Whether the views are frames of a video."""
    metric: bool | None = True
    """Whether the poses are in metres."""
    direction: Direction = "camera_to_world"
    """Which way a pose takes points."""
    axes: Axes = "opencv"
    """A camera's: opencv has y down and z forward, opengl has y up and z backward."""

    def scenes(self, drops: list[Drop]) -> Iterator[Scene]:
        for file in self.files_named("rgb.txt"):
            shots = list(self._shots(file.parent, drops))
            yield Scene(self.scene_name(file.parent), shots, _UNITS_A_METRE)

    def _shots(self, folder: Path, drops: list[Drop]) -> Iterator[Shot]:
        def path(written: str) -> Path:
            return Path(named_image(written, folder).location)

        images = self._timed(folder / "rgb.txt", path, drops)
        poses = self._timed(folder / "groundtruth.txt", _pose, drops)
        listed = folder / "depth.txt"
        depths = self._timed(listed, path, drops) if is_file(listed) else []
        fx, fy, cx, cy = self.intrinsics
        for time, image in images:
            try:
                if (pose := self._nearest(poses, time)) is None:
                    raise Unusable("no pose at its time")
                extent = measure_file(image)
                lens = checked_lens(extent.stored, fx, fy, cx + 0.5, cy + 0.5)
            except Unusable as problem:
                drops.append(problem.drop(self.name_of(image)))
                continue
            if (depth := self._nearest(depths, time)) is None and depths:
                drops.append(Drop("no depth map at its time", self.name_of(image)))
            yield Shot(image, extent, pose, lens, depth, round(time - images[0][0], 6))

    def _timed(
        self, file: Path, parse: Callable[[str], T], drops: list[Drop]
    ) -> list[tuple[float, T]]:
        rows = []
        for number, line in data_lines(file, self.encoding):
            try:
                stamp, *fields = fields_of(line)
                if not (math.isfinite(float(stamp)) and fields):
                    raise ValueError(line)
                rows.append((float(stamp), parse(" ".join(fields))))
            except ValueError:
                drops.append(Drop("unreadable line", f"{self.name_of(file)}, line {number}"))
        return sorted(rows, key=lambda row: row[0])

    def _nearest(self, rows: Sequence[tuple[float, T]], time: float) -> T | None:
        after = bisect_left(rows, time, key=lambda row: row[0])
        close = [
            row
            for row in rows[max(0, after - 1) : after + 1]
            if abs(row[0] - time) <= self.max_time_gap
        ]
        return min(close, key=lambda row: abs(row[0] - time))[1] if close else None


def _pose(text: str) -> ArrayLike:
    numbers = [float(field) for field in text.split()]
    return quaternion_pose(numbers[3:], numbers[:3])
