"""Fuses posed depth maps into a cloud of points, and draws it from above without their colours."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.projection import Points, unproject
from m4forge.imaging.reprojection import Surface
from m4forge.rules.task import Skip
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera, Intrinsics, Vector

_Columns = NDArray[np.float32]
"""A point or a direction in each column, which numpy works through far faster than rows."""

_POINTS_ACROSS = 320
_THINNING = 7
"""Statistics take only every so many points."""
_INDEX_BITS = 24
_FEWEST_POINTS = 1000
_MOST_DEPTH_JUMP = 0.06
_ELEVATION = np.radians(42)
_DRAWN_SIDE = 400
_LIGHT = np.array([-0.45, -0.4, 0.8])
_BY_HEIGHT = np.array(
    [(170, 180, 200), (70, 150, 230), (90, 200, 130), (250, 215, 90), (240, 130, 90)]
)


def draw_cloud(views: Sequence[tuple[Camera, Surface]], size: Size) -> Pixels:
    """From behind and above the cameras, coloured by height, on white."""
    origin = views[0][0].position
    oriented = (_oriented(camera, surface, origin) for camera, surface in views)
    points, normals = map(np.hstack, zip(*oriented, strict=True))
    if points.shape[1] < _FEWEST_POINTS:
        raise Skip("too little of a scene's depth is known")
    axes = _level_axes([camera for camera, _ in views], normals.T[::_THINNING]).astype(np.float32)
    cos, sin = np.cos(_ELEVATION), np.sin(_ELEVATION)
    eye = np.array([[1, 0, 0], [0, -sin, -cos], [0, cos, -sin]], np.float32) @ axes
    # Ceilings and near walls face away, and would hide the rest.
    facing = np.flatnonzero(eye[2] @ normals < 0.3)
    if len(facing) < _FEWEST_POINTS:
        raise Skip("too little of a scene shows from above")
    nearest, behind = _splatted((eye @ points).take(facing, 1), size)
    heights, covered = axes[2] @ points, nearest >= 0
    low, high = np.percentile(heights[facing[::_THINNING]], (1, 99))
    stops = np.linspace(low, high, len(_BY_HEIGHT))
    shown = facing[nearest[covered]]
    colours = np.array([np.interp(heights[shown], stops, one) for one in _BY_HEIGHT.T])
    # Darkening what lies just behind something else outlines things of one colour.
    shades = (0.68 + 0.32 * _LIGHT @ axes @ normals.take(shown, 1)) * (1 - 0.45 * behind[covered])
    pixels = np.full((*nearest.shape, 3), 255, np.uint8)
    pixels[covered] = (colours * shades).T.clip(0, 255)
    return np.asarray(cv2.resize(pixels, size), np.uint8)


def _oriented(camera: Camera, surface: Surface, origin: Vector) -> tuple[_Columns, _Columns]:
    """Points and normals along the world's axes. A point at a jump in depth is left out."""
    step = max(1, round(max(surface.lens.size) / _POINTS_ACROSS))
    grid = _rays(surface.lens, step) * surface.metres[::step, ::step]
    across, down = grid[:, 1:-1, 2:] - grid[:, 1:-1, :-2], grid[:, 2:, 1:-1] - grid[:, :-2, 1:-1]
    grid = grid[:, 1:-1, 1:-1]
    smooth = np.flatnonzero(np.maximum(abs(across[2]), abs(down[2])) < _MOST_DEPTH_JUMP * grid[2])
    points, across, down = (one.reshape(3, -1).take(smooth, 1) for one in (grid, across, down))
    normals = down[[1, 2, 0]] * across[[2, 0, 1]] - down[[2, 0, 1]] * across[[1, 2, 0]]
    rotation = np.array(camera.rotation, np.float32)
    position = np.subtract(camera.position, origin).astype(np.float32)[:, None]
    return rotation @ points + position, rotation @ normals / np.sqrt((normals**2).sum(0))


@lru_cache(4)
def _rays(lens: Intrinsics, step: int) -> NDArray[np.float32]:
    """3 x rows x columns: the points at a depth of 1."""
    rows, columns = np.mgrid[: lens.size.height : step, : lens.size.width : step]
    rays = unproject(lens, np.column_stack([columns.ravel(), rows.ravel()]) + 0.5, 1)
    return np.ascontiguousarray(rays.T, np.float32).reshape(3, *rows.shape)


def _level_axes(cameras: Sequence[Camera], normals: Points) -> Points:
    """Rows: right, ahead and up. Up is where the surfaces face that are nearest the cameras' up."""
    _, down, ahead = np.mean([camera.rotation for camera in cameras], 0).T
    up = -down / np.linalg.norm(down)
    for degrees in (40, 25, 10):
        up = up + normals[normals @ up > np.cos(np.radians(degrees))].sum(0)
        up /= np.linalg.norm(up)
    # Cameras that face all ways have no common direction.
    way = ahead if np.linalg.norm(ahead) > 0.1 else np.array(cameras[0].rotation)[:, 2]
    right = np.cross(way, up) / np.linalg.norm(np.cross(way, up))
    return np.array([right, np.cross(up, right), up])


def _splatted(points: _Columns, size: Size) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """For each pixel: the nearest point or -1, and whether a neighbour is much nearer."""
    width, height = (round(side * _DRAWN_SIDE / max(size)) for side in size)
    low, high = np.percentile(points[:2, ::_THINNING], (0.1, 99.9), axis=1)
    scale = (0.96 * np.array([width, height]) / (high - low)).min()
    x, y = (points[:2] - (low + high)[:, None] / 2) * scale + [[width / 2], [height / 2]]
    inside = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))
    # An entry is a point's nearness in whole pixels, with its index in the lowest bits.
    nearness = ((points[2].max() - points[2, inside]) * scale).astype(np.int64) + 1
    entries = np.zeros(height * width)
    cells = y[inside].astype(int) * width + x[inside].astype(int)
    np.maximum.at(entries, cells, (nearness << _INDEX_BITS | inside + 1).astype(float))
    dots = cv2.dilate(entries.reshape(height, width), np.ones((2, 2), np.uint8))
    lead = (cv2.dilate(dots, np.ones((3, 3), np.uint8)) - dots) / 2**_INDEX_BITS
    return dots.astype(np.int64) % 2**_INDEX_BITS - 1, lead > 0.03 * _DRAWN_SIDE
