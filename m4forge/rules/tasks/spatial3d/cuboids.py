"""3D boxes as a camera sees them, and as options put them in words."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from m4forge.imaging.projection import Points, project, rescaled, to_camera
from m4forge.imaging.reprojection import Surface
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Sample
from m4forge.schemas.space import Camera, Cuboid, Intrinsics

CORNERS = np.array([*product((-0.5, 0.5), repeat=3)])
BOX_CONVENTION = (
    "Lengths are in metres. A box's centre is measured from the camera along level axes: x to the "
    "right, y straight down, z ahead. Its size is the longer side by the shorter side by the "
    "height. Its heading is the angle from x toward z of the longer side, from 0 to 179 degrees."
)

_PROBES = np.array([*product((-0.35, 0, 0.35), repeat=3)])
_LEAST_IN_SIGHT = 0.7
_LEAST_SPAN = 0.06
"""Of the image's longer side."""
_DEPTH_SLACK = 0.1


class Placed(NamedTuple):
    """A box in a camera's level axes."""

    centre: Points
    size: tuple[float, float, float]
    heading: int

    def __str__(self) -> str:
        x, y, z = self.centre.round(1) + 0.0
        size = " x ".join(f"{side:.2f}" for side in self.size)
        return f"centre x={x:.1f} y={y:.1f} z={z:.1f}; size {size}; heading {self.heading}"


def placed(cuboid: Cuboid, camera: Camera) -> Placed:
    """Level axes keep a camera's tilt out of the numbers, where it would tell whose they are."""
    axes = np.array(cuboid.rotation)
    down, facing = -axes[:, 2], np.array(camera.rotation)[:, 2]
    right = np.cross(down, facing)
    right /= np.linalg.norm(right)
    level = np.array([right, down, np.cross(right, down)])
    length, width, height = cuboid.extent
    x, _, z = level @ axes[:, int(width > length)]
    return Placed(
        level @ np.subtract(cuboid.centre, camera.position),
        (max(length, width), min(length, width), height),
        round(np.degrees(np.arctan2(z, x))) % 180,
    )


def tilt_of(camera: Camera, cuboid: Cuboid) -> int:
    """In degrees below the level, which is that of the box."""
    rise = np.array(camera.rotation)[:, 2] @ np.array(cuboid.rotation)[:, 2]
    return round(float(-np.degrees(np.arcsin(np.clip(rise, -1, 1)))))


def camera_in_words(camera: Camera, cuboid: Cuboid, number: int, size: Size) -> str:
    tilt, focal = tilt_of(camera, cuboid), rescaled(lens_of(camera), size).fx
    return (
        f"Image {number} is {size.width} pixels wide, with a focal length of {focal:.0f} pixels, "
        f"and its camera looks {abs(tilt)} degrees {'up' if tilt < 0 else 'down'}."
    )


def unfit_cameras(sample: Sample) -> str | None:
    """Why its boxes cannot be put in words, if so."""
    if len(sample.cameras) != len(sample.images) or not all(c.intrinsics for c in sample.cameras):
        return "has no camera with intrinsics for each image"
    if not all(camera.metric for camera in sample.cameras):
        return "its cameras are not in metres"
    if any(abs(tilt_of(camera, sample.cuboids[0])) > 70 for camera in sample.cameras):
        return "a camera looks straight up or down, so has no level axes"
    return None


def lens_of(camera: Camera) -> Intrinsics:
    assert camera.intrinsics
    return camera.intrinsics


def present(sample: Sample, image: int) -> list[Cuboid]:
    return [cuboid for cuboid in sample.cuboids if cuboid.image in (None, image)]


def pixels_of(cuboid: Cuboid, camera: Camera, spots: Points) -> Points:
    """`spots` are in shares of the box's sides, from its centre."""
    return project(lens_of(camera), to_camera(camera, _in_world(cuboid, spots)))


def in_frame(cuboid: Cuboid, camera: Camera) -> float:
    """Roughly what share of it is."""
    pixels = pixels_of(cuboid, camera, _PROBES)
    return float(((pixels >= 0) & (pixels < lens_of(camera).size)).all(1).mean())


def in_plain_sight(cuboid: Cuboid, camera: Camera, around: Sequence[Cuboid]) -> bool:
    """Whether it is in the frame, large enough, and mostly clear of the other boxes."""
    if in_frame(cuboid, camera) < 1:
        return False
    span = np.ptp(pixels_of(cuboid, camera, CORNERS), axis=0).max()
    if not span >= _LEAST_SPAN * max(lens_of(camera).size):
        return False
    rays = _in_world(cuboid, _PROBES) - camera.position
    reached = _entry(cuboid, camera, rays)
    entries = [_entry(other, camera, rays) for other in around if other.id != cuboid.id]
    return bool((np.min([reached, *entries], 0) >= reached).mean() >= _LEAST_IN_SIGHT)


def hidden_by_depth(cuboid: Cuboid, camera: Camera, surface: Surface) -> bool:
    """Whether something without a box, such as a wall, stands before it."""
    reached = _entry(cuboid, camera, surface.points @ np.array(camera.rotation).T)
    aimed = np.isfinite(reached)
    gaps = (reached[aimed] - 1) * surface.points[aimed, 2]
    return bool((gaps > _DEPTH_SLACK).sum() > (1 - _LEAST_IN_SIGHT) * aimed.sum())


def _in_world(cuboid: Cuboid, spots: Points) -> Points:
    return np.asarray(spots * cuboid.extent @ np.array(cuboid.rotation).T + cuboid.centre, float)


def _entry(cuboid: Cuboid, camera: Camera, rays: Points) -> Points:
    """How many of its own lengths each ray goes before it enters the box. Infinite if never."""
    axes, half = np.array(cuboid.rotation), np.array(cuboid.extent) / 2
    start, ways = np.subtract(camera.position, cuboid.centre) @ axes, rays @ axes
    ways[ways == 0] = 1e-12
    crossings = np.array([(-half - start) / ways, (half - start) / ways])
    enters, leaves = crossings.min(0).max(1), crossings.max(0).min(1)
    return np.where((enters <= leaves) & (enters > 0), enters, np.inf)
