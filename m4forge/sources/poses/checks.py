"""Notices, where there is depth, that poses are read in the wrong convention."""

from collections.abc import Sequence
from itertools import product
from typing import get_args

import numpy as np

from m4forge.errors import InputError
from m4forge.imaging.reprojection import (
    LEAST_OVERLAP,
    Fit,
    Surface,
    fits,
    relative_pose,
)
from m4forge.schemas.space import Depth
from m4forge.sources.poses.conventions import Axes, Direction, camera_from
from m4forge.sources.poses.shots import Shot

_MOST_STARTS = 6
# Between close views, any convention is nearly right.
_STEPS = (1, 3)
_USUAL_UNITS = (1000, 5000, 256, 1)
# Of the distance, since depth in too small a unit would always be within a few centimetres.
_MOST_RELATIVE_GAP = 0.025

_Views = Sequence[tuple[Shot, Depth]]


def poses_fit_depth(scene: str, views: _Views, direction: Direction, axes: Axes) -> bool:
    """True too where nothing can be tested. Raises InputError if other settings fit better."""
    starts = range(0, len(views), len(views) // _MOST_STARTS + 1)
    pairs = [(at, at + step) for at in starts for step in _STEPS if at + step < len(views)]
    surfaces = {
        at: Surface.load(views[at][1], lens)
        for at in {at for pair in pairs for at in pair}
        if (lens := views[at][0].lens)
    }
    pairs = [pair for pair in pairs if surfaces.keys() >= set(pair)]

    def verdicts(direction: Direction, axes: Axes, scale: float = 1) -> list[bool]:
        """On the pairs that overlap."""
        cameras = {
            at: camera_from(views[at][0].matrix, direction=direction, axes=axes) for at in surfaces
        }
        scaled = {at: Surface(one.metres * scale, one.lens) for at, one in surfaces.items()}
        tested = (
            (fits(scaled[a], scaled[b], relative_pose(cameras[a], cameras[b]))[0], scaled[b])
            for a, b in pairs
        )
        return [_is_close(*one) for one in tested if one[0].overlap >= LEAST_OVERLAP]

    stated = verdicts(direction, axes)
    if sum(stated) == len(pairs):
        return True
    others = {
        f"`direction: {way}` and `axes: {frame}`": sum(verdicts(way, frame))
        for way, frame in product(get_args(Direction), get_args(Axes))
    }
    for units in _USUAL_UNITS:
        scale = 1 / units / views[0][1].metres_per_unit
        others[f"`depth_units: {units}`"] = sum(verdicts(direction, axes, scale))
    cure = max(others, key=others.__getitem__)
    if others[cure] > max(1.5 * sum(stated), len(pairs) / 2):
        raise InputError(
            f"Read as {direction} with {axes} axes, the poses of {scene} carry one view's depth "
            f"onto another's in {sum(stated)} of {len(pairs)} pairs. With {cure} they do in "
            f"{others[cure]}: set that."
        )
    return any(stated) or not stated


def _is_close(fit: Fit, surface: Surface) -> bool:
    return fit.gap <= _MOST_RELATIVE_GAP * float(np.median(surface.points[:, 2]))
