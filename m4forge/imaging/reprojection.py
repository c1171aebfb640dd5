"""Tests a relative pose: does it carry one view's depth onto another's?"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.depth_maps import Metres, load_depth
from m4forge.imaging.projection import Points, project, rescaled, unproject
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera, Depth, Intrinsics

Pose = NDArray[np.float64]
"""4x4. Takes a point from the second camera's axes to the first's."""

MOST_GAP = 0.05
"""In metres, at the median, for a pose to count as right."""
LEAST_OVERLAP = 0.3

_POINTS_ACROSS = 64


class Fit(NamedTuple):
    gap: float
    """The median difference in depth, in metres. Infinite if no point lands on a known one."""
    overlap: float
    """The share of points that do."""


@dataclass(frozen=True)
class Surface:
    """What one view's depth map shows."""

    metres: Metres
    lens: Intrinsics

    @classmethod
    def load(cls, depth: Depth, lens: Intrinsics) -> Self:
        metres = load_depth(depth)
        return cls(metres, rescaled(lens, Size(metres.shape[1], metres.shape[0])))

    @cached_property
    def points(self) -> Points:
        """An even sample, in the camera's axes."""
        step = max(1, max(self.lens.size) // _POINTS_ACROSS)
        rows, columns = np.isfinite(self.metres[::step, ::step]).nonzero()
        pixels = np.column_stack([columns, rows]) * step
        return unproject(self.lens, pixels + 0.5, self.metres[pixels[:, 1], pixels[:, 0]])


def relative_pose(first: Camera, second: Camera) -> Pose:
    return np.asarray(np.linalg.inv(_to_world(first)) @ _to_world(second), float)


def turn_of(pose: Pose) -> float:
    """In degrees."""
    return math.degrees(math.acos(np.clip((np.trace(pose[:3, :3]) - 1) / 2, -1, 1)))


def fits(first: Surface, second: Surface, pose: Pose) -> tuple[Fit, Fit]:
    """Each carried onto the other."""
    return _carried(second, pose, first), _carried(first, np.linalg.inv(pose), second)


def _carried(surface: Surface, pose: NDArray[np.floating], onto: Surface) -> Fit:
    points = surface.points @ pose[:3, :3].T + pose[:3, 3]
    pixels = project(onto.lens, points)
    inside = ((pixels >= 0) & (pixels < onto.lens.size)).all(axis=1)
    columns, rows = pixels[inside].astype(int).T
    gaps = np.abs(onto.metres[rows, columns] - points[inside, 2])
    gaps = gaps[np.isfinite(gaps)]
    return Fit(float(np.median(gaps)), len(gaps) / len(points)) if len(gaps) else Fit(math.inf, 0)


def _to_world(camera: Camera) -> Pose:
    return np.vstack([np.column_stack([camera.rotation, camera.position]), (0, 0, 0, 1)])
