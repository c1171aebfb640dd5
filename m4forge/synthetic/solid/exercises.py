"""A jointed figure that does one thing, seen by three cameras at three moments."""

from typing import NamedTuple

import numpy as np

from m4forge.imaging.projection import Points
from m4forge.schemas.geometry import Size
from m4forge.synthetic.chance import generator, pick
from m4forge.synthetic.colours import HUES, INK, TRIMS, Colour, lighter
from m4forge.synthetic.drawing import Drawing
from m4forge.synthetic.solid.meshes import Mesh, ball, box, joined, rod, tiles, turn
from m4forge.synthetic.solid.render import camera_facing, render

_Limb = tuple[float, float, float, float]
"""Degrees from hanging down: the upper part forward and outward, then the lower part's."""

_ARM: _Limb = (0, 8, 10, 6)
_LEG: _Limb = (0, 3, 0, 2)


class _Pose(NamedTuple):
    arms: tuple[_Limb, _Limb] = (_ARM, _ARM)
    legs: tuple[_Limb, _Limb] = (_LEG, _LEG)
    lean: float = 0
    travel: float = 0
    """Forward, in metres."""


def _both(*limb: float) -> tuple[_Limb, _Limb]:
    a, b, c, d = limb
    return (a, b, c, d), (a, b, c, d)


_GUARD: _Limb = (30, 10, 150, -8)
_JAB: _Limb = (92, -5, 92, -5)
_SWING = ((-28, 6, -12, 6), (28, 6, 50, 6))
_STRIDE = ((26, 2, 18, 2), (-18, 2, -34, 2))
_APART = _Pose(_both(35, 30, 100, 35))
_ACTIONS = {
    "waving": [_Pose(((0, 105, 0, out), _ARM)) for out in (135, 200, 140)],
    "clapping": [_APART, _Pose(_both(40, 0, 110, -42)), _APART],
    "bowing": [_Pose(lean=lean) for lean in (5, 42, 80)],
    "squatting": [
        _Pose(_both(arm, 4, arm, 0), _both(hip, 10, -hip * 0.45, 0), hip * 0.3)
        for arm, hip in ((30, 5), (70, 55), (88, 95))
    ],
    "kicking": [
        _Pose(_both(10, 30, 40, 20), ((hip, 3, shin, 3), _LEG), -hip * 0.15)
        for hip, shin in ((-20, -75), (55, -10), (88, 88))
    ],
    "punching": [_Pose(arms) for arms in ((_JAB, _GUARD), (_GUARD, _GUARD), (_GUARD, _JAB))],
    "doing jumping jacks": [
        _Pose(_both(0, arm, 0, arm + 8), _both(0, leg, 0, leg))
        for arm, leg in ((8, 1), (88, 14), (155, 26))
    ],
    "walking": [
        _Pose(_SWING, _STRIDE, 3, -0.55),
        _Pose(legs=(_LEG, (18, 2, -35, 2)), lean=3),
        _Pose(_SWING[::-1], _STRIDE[::-1], 3, 0.55),
    ],
}
_SKINS: tuple[Colour, ...] = ((250, 214, 184), (224, 172, 128), (172, 120, 84), (128, 88, 64))


def film_exercise(seed: int, number: int, size: Size) -> Drawing:
    rng = generator("exercise", seed, number)
    action = [*_ACTIONS][number % len(_ACTIONS)]
    paints = (pick(rng, _SKINS), HUES[pick(rng, [*HUES])], pick(rng, TRIMS))
    build, hand = rng.uniform(0.9, 1.08, 3), pick(rng, (-1, 1))
    figures = [_figure(pose, hand, paints, rng).scaled(build) for pose in _ACTIONS[action]]
    lines = np.linspace(-3, 3, 9)
    floor = [
        tiles(lighter(HUES[pick(rng, [*HUES])], 0.65), lines, lines, rng, 0.1),
        box((196, 200, 206), (0, 0, -1.02), (40, 40, 1)),
    ]
    distance = 3.8 * max(size) / min(size)
    cameras = [
        camera_facing((0, 0, 1), distance, yaw + rng.uniform(-12, 12), rng.uniform(6, 24), size, 42)
        for yaw in rng.permutation([-62, 0, 62])
    ]
    images = [render(camera, [one], floor).pixels for camera in cameras for one in figures]
    return Drawing(images, {"action": action})


def _figure(
    pose: _Pose, hand: int, paints: tuple[Colour, Colour, Colour], rng: np.random.Generator
) -> Mesh:
    """It faces -y. The first limb of each pair is on the side of x that `hand` gives."""
    skin, shirt, trousers = paints
    lean = turn(pose.lean + rng.uniform(-3, 3), axis=0)
    trunk = [
        box(shirt, 0, (0.3, 0.19, 0.54), 1.2),
        ball(skin, (0, 0, 0.69), (0.24, 0.25, 0.29)),
        ball(INK, (0, 0.03, 0.73), (0.26, 0.25, 0.25)),
        *(box(INK, (x, -0.115, 0.69), (0.03, 0.02, 0.03)) for x in (-0.045, 0.045)),
    ]
    parts = [joined(trunk).moved(0, lean), ball(trousers, 0, (0.34, 0.23, 0.24))]
    for side, arm, leg in zip((hand, -hand), pose.arms, pose.legs, strict=True):
        shoulder, hip = lean @ (0.22 * side, 0, 0.49), np.array([0.09 * side, 0, -0.03])
        elbow, wrist = _joints(shoulder, arm, side, 0.29, rng)
        knee, ankle = _joints(hip, leg, side, 0.42, rng)
        parts += [
            ball(shirt, shoulder, 0.13),
            rod(shirt, shoulder, elbow, 0.11, 0.85),
            rod(skin, elbow, wrist, 0.085, 0.8),
            ball(skin, wrist, 0.11),
            rod(trousers, hip, knee, 0.16, 0.8),
            ball(trousers, knee, 0.13),
            rod(trousers, knee, ankle, 0.125, 0.8),
            box(INK, (0, -0.05, -0.06), (0.1, 0.24, 0.08)).moved(ankle, turn(-max(leg[2], 0), 0)),
        ]
    figure = joined(parts)
    return figure.moved((0, -pose.travel, -figure.bounds[0][2]))


def _joints(
    root: Points, limb: _Limb, side: int, length: float, rng: np.random.Generator
) -> Points:
    forward, outward = np.radians(limb + rng.uniform(-4, 4, 4)).reshape(2, 2).T
    down = np.cos(outward)
    ways = np.column_stack(
        [np.sin(outward) * side, -np.sin(forward) * down, -np.cos(forward) * down]
    )
    return np.asarray(root + np.cumsum(ways * length, 0), float)
