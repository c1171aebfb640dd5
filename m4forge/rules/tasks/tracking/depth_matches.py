"""Points that show the same thing in two posed views, as their depth maps prove."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.projection import Points, project, to_camera, to_world, unproject
from m4forge.imaging.reprojection import Surface, relative_pose, turn_of
from m4forge.imaging.views import View
from m4forge.rules.studio import Studio
from m4forge.rules.task import Unusable
from m4forge.rules.tasks.spatial3d.posed_views import surface_of
from m4forge.rules.tasks.tracking.matches import (
    Match,
    distinct_matches,
    find_corners,
    match_between,
)
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Sample
from m4forge.schemas.space import Camera

_MOST_DEGREES = 45
_CORNERS = 150
_MOST_GAP = 0.05
"""In depth, as a share of it: between neighbouring pixels, and between the views."""
_MOST_SLIP = 0.012
"""How far from a corner another view's may land, as a share of the image's longer side."""


@dataclass(frozen=True)
class _Corners:
    """Those of one view that lie on a surface. Where two outlines cross is no place at all."""

    view: View
    camera: Camera
    surface: Surface
    places: Points
    """In the depth map."""
    depths: NDArray[np.float64]

    @classmethod
    def of(cls, sample: Sample, index: int, studio: Studio) -> Self:
        view, surface = studio.view(sample, index), surface_of(sample, index)
        assert surface
        found = find_corners(view, Box.whole(view.size), _CORNERS, max(view.size) / 40)
        places = np.reshape(found, (-1, 2)) * surface.lens.size / view.size
        depths = np.array([_even_depth(surface, x, y) for x, y in places.astype(int).tolist()])
        known = np.isfinite(depths)
        return cls(view, sample.cameras[index], surface, places[known], depths[known])

    def in_image(self, at: int) -> tuple[float, float]:
        x, y = self.places[at] * self.view.size / self.surface.lens.size
        return float(x), float(y)


def depth_matches(sample: Sample, count: int, studio: Studio) -> list[Match]:
    """Corners of one view that land on a corner of another, at its depth, and so are not hidden."""
    cameras = sample.cameras
    views = [at for at, one in enumerate(cameras) if one.intrinsics and sample.depths[at]]
    pairs = [
        (one, other)
        for one in views
        for other in views
        if one != other and turn_of(relative_pose(cameras[one], cameras[other])) <= _MOST_DEGREES
    ]
    if not pairs:
        raise Unusable(f"no two views with depth and intrinsics within {_MOST_DEGREES} degrees")
    first, second = (_Corners.of(sample, at, studio) for at in studio.random.choice(pairs))
    matches = [
        match_between(first.view, first.in_image(one), second.view, second.in_image(other))
        for one, other in _landings(first, second)
    ]
    return distinct_matches(matches, count, studio.random)


def _landings(first: _Corners, second: _Corners) -> list[tuple[int, int]]:
    world = to_world(first.camera, unproject(first.surface.lens, first.places, first.depths))
    local, lens = to_camera(second.camera, world), second.surface.lens
    slips = np.linalg.norm(project(lens, local)[:, None] - second.places, axis=-1)
    gaps = np.abs(local[:, 2:] / second.depths - 1)
    landed = (slips <= _MOST_SLIP * max(lens.size)) & (gaps <= _MOST_GAP)
    return [(one, other) for one, other in np.argwhere(landed).tolist()]


def _even_depth(surface: Surface, x: int, y: int) -> float:
    """NaN at a step in depth, or beside a hole."""
    around = surface.metres[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3]
    depth = float(surface.metres[y, x])
    return depth if np.abs(around - depth).max() <= _MOST_GAP * depth else np.nan
