"""Brings a pose or a projection matrix, in any of the usual conventions, to a Camera."""

import math
from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from m4forge.schemas.space import Camera, Intrinsics
from m4forge.sources.image_checks import Unusable

Direction = Literal["camera_to_world", "world_to_camera"]
Axes = Literal["opencv", "opengl"]

# Rounding and a tracker's drift stretch a rotation by a few thousandths; more is another matrix.
_MOST_STRETCH = 0.02
_OPENGL_TO_OPENCV = np.diag([1.0, -1.0, -1.0])


def camera_from(
    matrix: ArrayLike,
    *,
    direction: Direction,
    axes: Axes,
    intrinsics: Intrinsics | None = None,
    metric: bool = False,
) -> Camera:
    """`matrix` is 3x4 or 4x4, as rows or as one list of 12 or 16 numbers, row by row."""
    rows = _top_rows(matrix)
    rotation, position = _nearest_rotation(rows[:, :3]), rows[:, 3]
    if direction == "world_to_camera":
        rotation, position = rotation.T, -rotation.T @ position
    if axes == "opengl":
        rotation = rotation @ _OPENGL_TO_OPENCV
    return Camera(
        rotation=rotation.tolist(), position=position.tolist(), intrinsics=intrinsics, metric=metric
    )


def split_projection(matrix: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """K and [R|t] of a projection K[R|t], which may come with any scale and either sign."""
    rows = _top_rows(matrix)
    if np.linalg.matrix_rank(rows[:, :3]) < 3:
        raise Unusable("not a projection", "its first three columns are singular")
    rows = rows * np.sign(np.linalg.det(rows[:, :3]))
    lens = np.asarray(cv2.RQDecomp3x3(rows[:, :3])[1], float)
    lens = lens * np.sign(np.diag(lens))
    return lens / lens[2, 2], np.linalg.solve(lens, rows).astype(float)


def quaternion_pose(xyzw: Sequence[float], shift: Sequence[float]) -> NDArray[np.float64]:
    """A 3x4 matrix. Raises ValueError unless it has a unit quaternion and three more numbers."""
    x, y, z, w = xyzw
    if not abs((length := math.hypot(x, y, z, w)) - 1) <= _MOST_STRETCH:
        raise ValueError("not a unit quaternion")
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / length
    return np.column_stack([np.eye(3) + 2 * (w / length * cross + cross @ cross), shift])


def _top_rows(matrix: ArrayLike) -> NDArray[np.float64]:
    try:
        numbers = np.array(matrix, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise Unusable("not a pose", "it must be rows of four numbers") from error
    if numbers.shape not in ((3, 4), (4, 4), (12,), (16,)):
        raise Unusable("not a pose", f"{numbers.size} numbers, but no 3x4 or 4x4 matrix")
    if not np.isfinite(numbers).all():
        raise Unusable("pose unknown", "its numbers are not finite")
    rows = numbers.reshape(-1, 4)
    if len(rows) == 4 and not np.allclose(rows[3], (0, 0, 0, 1), atol=1e-3):
        raise Unusable("not a pose", "its last row is not 0 0 0 1; write it row by row")
    return rows[:3]


def _nearest_rotation(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    left, stretches, right = np.linalg.svd(matrix)
    if np.abs(stretches - 1).max() > _MOST_STRETCH:
        raise Unusable("not a pose", "its first three columns are no rotation")
    if np.linalg.det(matrix) < 0:
        raise Unusable("not a pose", "it mirrors; a camera's axes must be right-handed")
    return np.asarray(left @ right, float)
