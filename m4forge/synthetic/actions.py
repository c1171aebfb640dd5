"""A whole person doing something. The floor is at y = 100, and they face right."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from m4forge.synthetic import colours as c
from m4forge.synthetic.figure import Figure, Layer
from m4forge.synthetic.people import Person, back_hair, head
from m4forge.synthetic.shapes import (
    Shape,
    circle,
    placed,
    rays,
    rect,
    stroke,
    turned,
)

FLOOR = 100
_HEAD_SCALE = 0.27
_ARM, _LEG, _TRUNK = 14.5, 18.5, 27
_SWAY = 7

_Bend = tuple[float, float]
"""A limb's upper and lower half, in degrees forward from straight down."""


class _Stance(NamedTuple):
    lean: float
    arms: tuple[_Bend, _Bend]
    legs: tuple[_Bend, _Bend]
    """The far one first, as for the arms."""
    height: float = 0
    """Of the lower foot above the floor."""


class _Joints(NamedTuple):
    hip: Shape
    neck: Shape
    arms: list[Shape]
    legs: list[Shape]


def _speed_lines(f: Figure, body: _Joints) -> None:
    lines = (placed(rect(-40, dy, -24, dy + 1.6, 1), *body.neck) for dy in (-8, -2, 4))
    f.shine(c.WHITE, *lines)


def _stool(f: Figure, body: _Joints) -> None:
    x, y = body.hip
    f.piece(c.darker(c.WOOD, 0.15), *(rect(x + dx, y + 6, x + dx + 3, FLOOR, 1) for dx in (-9, 7)))
    f.piece(c.WOOD, rect(x - 12, y + 4, x + 13, y + 8.5, 2))


def _ball(f: Figure, body: _Joints) -> None:
    x, y = body.legs[1][2] + (15, -3)
    f.piece(c.WHITE, circle(x, y, 7.5))
    patches = [turned(circle(x + 7, y, 2.4), 72 * n, x, y) for n in range(5)]
    f.detail(c.RUBBER, circle(x, y, 2.6), *patches)


def _barbell(f: Figure, body: _Joints) -> None:
    left, right = body.arms[0][2], body.arms[1][2]
    (x, y), (dx, dy) = (left + right) / 2, right - left
    tilt = float(np.degrees(np.arctan2(dy, dx)))
    f.piece(c.STEEL, placed(turned(rect(-38, -1.3, 38, 1.3, 1), tilt), x, y))
    discs = (rect(side - 3.5, -9, side + 3.5, 9, 2) for side in (-31, 31))
    f.piece(c.RUBBER, *(placed(turned(disc, tilt), x, y) for disc in discs))


def _wave_lines(f: Figure, body: _Joints) -> None:
    f.shine(
        c.AMBER, *(placed(ray, *body.arms[1][2]) for ray in rays(0, 0, 7, 12, 1.5, -80, -40, 0))
    )


def _rope(f: Figure, body: _Joints) -> None:
    (x1, y1), (x2, y2) = body.arms[0][2], body.arms[1][2]
    top = body.neck[1] - 34
    f.shine(c.HUES["red"], stroke(f"{x1},{y1} {x1 - 8},{top} {x2 + 8},{top} {x2},{y2}", 1.5))


_ACTIONS: dict[str, tuple[_Stance, Callable[[Figure, _Joints], None]]] = {
    "running": (_Stance(16, ((50, 135), (-65, 10)), ((-30, -95), (65, 0)), 4), _speed_lines),
    "sitting": (_Stance(0, ((20, 65), (15, 60)), ((88, 6), (86, -4))), _stool),
    "kicking a ball": (_Stance(-12, ((70, 95), (-55, -30)), ((-4, -4), (62, 72))), _ball),
    "lifting weights": (_Stance(0, ((-135, -178), (135, 178)), ((-20, -6), (20, 6))), _barbell),
    "waving": (_Stance(0, ((-16, -6), (100, 165)), ((-5, -2), (5, 2))), _wave_lines),
    "skipping rope": (_Stance(0, ((-35, -85), (35, 85)), ((12, -40), (22, -30)), 8), _rope),
}
ACTIONS = tuple(_ACTIONS)


def doing(person: Person, action: str, rng: np.random.Generator) -> Figure:
    """Each call sways the limbs a little differently."""
    stance, prop = _ACTIONS[action]
    body, f = _joints(stance, rng), Figure()
    prop(f, body)
    f.layers += _on_neck(back_hair(person), body.neck)
    _arm(f, person, body.arms[0])
    for leg in body.legs:
        (dx, dy), ankle = leg[2] - leg[1], leg[2]
        f.piece(person.trousers, _line(leg[:2], 10, 8.5), _line(leg[1:], 8.5, 7))
        shoe = turned(rect(-4, -1.5, 8.5, 4, 3), -float(np.degrees(np.arctan2(dx, dy))))
        f.piece(c.CREAM, placed(shoe, *ankle))
    f.piece(
        person.shirt, _line(np.array([body.neck, body.hip]) + np.array([(0, 7), (0, -5)]), 18, 17)
    )
    f.layers += _on_neck(head(person, "happy", turn=6), body.neck)
    _arm(f, person, body.arms[1])
    return f


def _joints(stance: _Stance, rng: np.random.Generator) -> _Joints:
    def limb(root: Shape, bend: _Bend, length: float) -> Shape:
        angles = np.radians(bend + rng.uniform(-_SWAY, _SWAY, 2))
        joints: Shape = np.vstack([root, length * np.c_[np.sin(angles), np.cos(angles)]]).cumsum(0)
        return joints

    hip, apart = np.array((50.0, 0)), np.array([(-1, 0), (1, 0)])
    neck = hip + turned(np.array((0.0, -_TRUNK)), stance.lean)
    shoulders = neck + (0, 5) + (0 if stance.lean else 6.5) * apart
    arms = [limb(root, bend, _ARM) for root, bend in zip(shoulders, stance.arms, strict=True)]
    legs = [limb(root, bend, _LEG) for root, bend in zip(hip + 3 * apart, stance.legs, strict=True)]
    down = np.array((0, FLOOR - 4 - stance.height - max(leg[2, 1] for leg in legs)))
    return _Joints(hip + down, neck + down, [a + down for a in arms], [leg + down for leg in legs])


def _line(ends: Shape, width: float, end_width: float) -> Shape:
    return stroke(" ".join(f"{x},{y}" for x, y in ends), width, end_width)


def _arm(f: Figure, person: Person, arm: Shape) -> None:
    f.piece(person.skin, _line(arm[1:], 5.2, 4.6), placed(circle(0, 0, 3.3), *arm[2]))
    f.piece(person.shirt, _line(arm[:2], 7, 6))


def _on_neck(large: Figure, neck: Shape) -> list[Layer]:
    def small(shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
        return tuple(placed(shape - (50, 88), neck[0], neck[1], _HEAD_SCALE) for shape in shapes)

    return [
        Layer(
            None,
            layer.colour,
            small(layer.shapes),
            details=[(colour, small(shapes)) for colour, shapes in layer.details],
        )
        for layer in large.layers
    ]
