"""A z-buffer renderer that fills all faces at once, a row of pixels at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from m4forge.imaging.depth_maps import Metres
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.projection import Points, to_camera
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera, Intrinsics
from m4forge.synthetic.solid.meshes import Mesh, joined, turn

Indices = NDArray[np.int64]

# A z-buffer entry is inverse depth in fixed point, with the face's number in its lowest bits.
_FACE_BITS, _DEPTH_UNIT = 20, 2.0**32
_RING_FIELD = 30
_SKY = (206, 228, 246)
_SUN = np.array([-0.35, -0.5, 0.79])
_OUTLINE, _BACKDROP_OUTLINE = np.float32(0.42), np.float32(0.19)
_SOFTENING = np.array([0.13, 0.74, 0.13])
# Mottle is looked up along a slanted direction, so that it stretches on no wall or floor.
_MOTTLE_AXES = np.array([[1, -0.9, 0.1], [0.55, 0.6, -1.1]])
_MOTTLE_SIDE, _MOTTLE_PER_METRE = 512, 40


@dataclass(frozen=True)
class Frame:
    pixels: Pixels
    depth: Metres
    """At each pixel's centre. 0 where there is only sky."""
    owners: Indices
    """For each pixel, the index of the thing that it shows; -1 for backdrop and sky."""


def camera_at(position: ArrayLike, yaw: float, tilt: float, size: Size, field: float) -> Camera:
    """In degrees: `yaw` to the left of +y, `tilt` downward, `field` across the longer side."""
    focal = max(size) / 2 / np.tan(np.radians(field / 2))
    lens = Intrinsics(size=size, fx=focal, fy=focal, cx=size.width / 2, cy=size.height / 2)
    rotation = turn(yaw) @ turn(-90 - tilt, axis=0)
    place = np.asarray(position, float).tolist()
    return Camera(rotation=rotation.tolist(), position=place, intrinsics=lens, metric=True)


def camera_facing(
    target: ArrayLike, distance: float, yaw: float, tilt: float, size: Size, field: float
) -> Camera:
    back = turn(yaw) @ turn(-tilt, axis=0) @ (0, -distance, 0)
    return camera_at(back + np.asarray(target, float), yaw, tilt, size, field)


def cameras_round(mesh: Mesh, count: int, size: Size, rng: np.random.Generator) -> list[Camera]:
    """A ring of cameras, a little above it, that each have all of it in view."""
    low, high = mesh.bounds
    span = float(np.linalg.norm(high - low)) * max(size) / min(size)
    distance = span / 2 / np.tan(np.radians(_RING_FIELD / 2)) * rng.uniform(1, 1.1)
    return [
        camera_facing((low + high) / 2, distance, yaw, rng.uniform(14, 34), size, _RING_FIELD)
        for yaw in rng.uniform(0, 360) + np.arange(count) * 360 / count
    ]


def render(
    camera: Camera, things: Sequence[Mesh], backdrop: Sequence[Mesh], sun: float = 0
) -> Frame:
    """The backdrop is mottled, with a pattern that stays put. `sun` turns the light, in degrees."""
    assert camera.intrinsics
    mesh = joined([*things, *backdrop])
    indices = [*range(len(things)), *[-1] * len(backdrop)]
    owners = np.repeat(indices, [len(one.faces) for one in (*things, *backdrop)])
    corners = mesh.faces
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    faces, depth = _rasterise(
        to_camera(camera, corners), normals @ np.array(camera.rotation), camera.intrinsics
    )
    lit = mesh.colours * (0.86 + 0.2 * normals @ turn(sun) @ _SUN)[:, None]
    pixels = np.vstack([lit.clip(0, 255), _SKY]).astype(np.uint8).take(faces, 0)
    shown = np.append(owners, -1).take(faces)
    shade = 1 + _mottle(camera, camera.intrinsics, depth) * ((shown < 0) & (faces >= 0))
    edges = _edges(np.append(mesh.surfaces, -1).take(faces))
    shade *= 1 - edges * np.where(shown < 0, _BACKDROP_OUTLINE, _OUTLINE)
    shaded = cv2.multiply(pixels, cv2.merge([shade] * 3), dtype=cv2.CV_8U)
    soft = cv2.sepFilter2D(shaded, -1, _SOFTENING, _SOFTENING)
    return Frame(np.asarray(soft, np.uint8), depth, shown)


def _rasterise(corners: Points, normals: Points, lens: Intrinsics) -> tuple[Indices, Metres]:
    """The nearest face at each pixel, or -1, and its depth."""
    width, height = lens.size
    offsets = (normals * corners[:, 0]).sum(1)
    facing = np.flatnonzero((offsets < -1e-6) & (corners[..., 2].max(1) > 0))
    face, row, left, count = _spans(corners[facing], lens)
    face = facing[face]
    plane = normals[face] / offsets[face, None] * _DEPTH_UNIT
    x, y = (left + 0.5 - lens.cx) / lens.fx, (row + 0.5 - lens.cy) / lens.fy
    first = (plane[:, 0] * x + plane[:, 1] * y + plane[:, 2]).astype(np.int64) << _FACE_BITS
    step = (plane[:, 0] / lens.fx).astype(np.int64) << _FACE_BITS
    span, along = _runs(count)
    buffer = np.zeros(height * width, np.int64)
    entries = (first + face + 1).take(span) + step.take(span) * along
    np.maximum.at(buffer, (row * width + left).take(span) + along, entries)
    grid = buffer.reshape(height, width)
    nearness = (grid >> _FACE_BITS).astype(np.float32)
    depth = np.divide(_DEPTH_UNIT, nearness, out=np.zeros_like(nearness), where=nearness > 0)
    return (grid & (2**_FACE_BITS - 1)) - 1, depth


def _spans(corners: Points, lens: Intrinsics) -> tuple[Indices, Indices, Indices, Indices]:
    """Face, row, first column and length of each run of pixels that a face covers.

    A ray hits a face if it lies within the planes through the camera and each edge. That holds
    for faces that reach behind the camera too, so nothing needs clipping.
    """
    width, height = lens.size
    rows = corners[..., 1] / np.maximum(corners[..., 2], 1e-6) * lens.fy + lens.cy - 0.5
    ahead = corners[..., 2].min(1) > 1e-6
    top = np.where(ahead, np.ceil(rows.min(1)), 0).clip(0, height).astype(np.int64)
    end = np.where(ahead, np.floor(rows.max(1)) + 1, height).clip(0, height).astype(np.int64)
    aside = corners[..., 0] * lens.fx + corners[..., 2] * lens.cx
    outside = (aside < 0).all(1) | (aside > corners[..., 2] * width).all(1)
    face, down = _runs((end - top) * ~outside)
    row = top[face] + down
    a, b, c = np.cross(np.roll(corners, -1, 1), corners).T.take(face, 2)
    rest = b * (row + 0.5 - lens.cy) / lens.fy + c
    crossing = -rest / np.where(a == 0, 1e-30, a) * lens.fx + lens.cx - 0.5
    crossing[(a == 0) & (rest == 0)] = 0
    left = np.ceil(np.where(a >= 0, crossing, 0).max(0)).clip(0, width).astype(np.int64)
    right = np.ceil(np.where(a < 0, crossing, width).min(0)).clip(0, width).astype(np.int64)
    kept = right > left
    return face[kept], row[kept], left[kept], (right - left)[kept]


def _runs(lengths: Indices) -> tuple[Indices, Indices]:
    """For each element of runs laid end to end: its run, and its place in that."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths).take(run)


def _edges(surfaces: Indices) -> NDArray[np.bool_]:
    edges = np.zeros(surfaces.shape, bool)
    edges[:-1] = surfaces[:-1] != surfaces[1:]
    edges[:, :-1] |= surfaces[:, :-1] != surfaces[:, 1:]
    return edges


def _mottle(camera: Camera, lens: Intrinsics, depth: Metres) -> NDArray[np.float32]:
    x = (np.arange(lens.size.width) + 0.5 - lens.cx) / lens.fx
    y = (np.arange(lens.size.height)[:, None] + 0.5 - lens.cy) / lens.fy
    axes = _MOTTLE_AXES * _MOTTLE_PER_METRE
    u, v = (
        ((a * x).astype(np.float32) + (b * y + c).astype(np.float32)) * depth + np.float32(origin)
        for (a, b, c), origin in zip(axes @ camera.rotation, axes @ camera.position, strict=True)
    )
    # Wrapping round is slow in OpenCV.
    u, v = (one - np.floor(one / _MOTTLE_SIDE) * _MOTTLE_SIDE for one in (u, v))
    return np.asarray(cv2.remap(_noise(), u, v, cv2.INTER_LINEAR), np.float32)


@cache
def _noise() -> NDArray[np.float32]:
    white = np.random.default_rng(0).standard_normal((_MOTTLE_SIDE, _MOTTLE_SIDE))
    smooth = cv2.GaussianBlur(np.pad(white, 8, "wrap"), (0, 0), 1.4)[8:-7, 8:-7]
    return np.asarray(smooth / smooth.std() * 0.028, np.float32)
