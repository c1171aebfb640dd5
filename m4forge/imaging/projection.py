"""Between the world, a camera and its pixels. Points are rows."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera, Intrinsics

Points = NDArray[np.float64]


def to_camera(camera: Camera, world: ArrayLike) -> Points:
    return np.asarray((np.asarray(world, float) - camera.position) @ np.array(camera.rotation))


def to_world(camera: Camera, local: ArrayLike) -> Points:
    return np.asarray(np.asarray(local, float) @ np.array(camera.rotation).T + camera.position)


def rescaled(lens: Intrinsics, size: Size) -> Intrinsics:
    x, y = size.width / lens.size.width, size.height / lens.size.height
    scaled = {"fx": lens.fx * x, "fy": lens.fy * y, "cx": lens.cx * x, "cy": lens.cy * y}
    return lens.model_copy(update={"size": size, **scaled})


def project(lens: Intrinsics, local: ArrayLike) -> Points:
    """NaN for points behind the camera."""
    points = np.array(local, float).reshape(-1, 3)
    points[points[:, 2] <= 0] = np.nan
    plane = points / points[:, 2:]
    if lens.distortion and len(plane):
        rest = np.zeros(3)
        plane = cv2.projectPoints(plane, rest, rest, np.eye(3), _distortion(lens))[0][:, 0]
    return np.asarray(plane[:, :2] * (lens.fx, lens.fy) + (lens.cx, lens.cy), float)


def unproject(lens: Intrinsics, pixels: ArrayLike, depths: ArrayLike) -> Points:
    plane = (np.asarray(pixels, float).reshape(-1, 2) - (lens.cx, lens.cy)) / (lens.fx, lens.fy)
    if lens.distortion and len(plane):
        plane = cv2.undistortPoints(plane[:, None], np.eye(3), _distortion(lens)).reshape(-1, 2)
    rays = np.column_stack([plane, np.ones(len(plane))])
    return np.asarray(rays * np.reshape(depths, (-1, 1)), float)


def _distortion(lens: Intrinsics) -> Points:
    """OpenCV takes 4, 5 or 8 numbers."""
    return np.pad(np.array(lens.distortion), (0, max(0, 8 - len(lens.distortion))))
