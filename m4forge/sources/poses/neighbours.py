"""Puts a scene's cameras in a row, so that any stretch of it shows neighbouring views."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from m4forge.schemas.space import Camera

# How far away an indoor scene is, which turns a step into an angle.
_USUAL_METRES = 2.0


def chained(cameras: Sequence[Camera]) -> list[int]:
    """From the first, always on to the nearest that is left."""
    places, order = _places(cameras), [0]
    left = np.arange(1, len(cameras))
    while len(left):
        nearest = np.linalg.norm(places[left] - places[order[-1]], axis=1).argmin()
        order.append(int(left[nearest]))
        left = np.delete(left, nearest)
    return order


def spaced_out(cameras: Sequence[Camera], order: Sequence[int], degrees: float) -> list[int]:
    places, kept = _places(cameras), [order[0]]
    for at in order[1:]:
        if np.degrees(np.linalg.norm(places[at] - places[kept[-1]])) >= degrees:
            kept.append(at)
    return kept


def _places(cameras: Sequence[Camera]) -> NDArray[np.float64]:
    """Rows whose distances are roughly the radians by which two views differ."""
    positions = np.array([camera.position for camera in cameras])
    spread = np.median(np.linalg.norm(positions - positions.mean(axis=0), axis=1))
    distance = _USUAL_METRES if cameras[0].metric else spread or 1
    rotations = np.array([camera.rotation for camera in cameras]).reshape(-1, 9)
    return np.hstack([rotations / np.sqrt(2), positions / distance])
