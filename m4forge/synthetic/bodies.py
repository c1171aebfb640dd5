"""A whole person from the side, in any stance, with the things that tell passers-by apart."""

from typing import NamedTuple

import numpy as np

from m4forge.synthetic import colours as c
from m4forge.synthetic.actions import _arm, _Joints, _joints, _line, _on_neck, _Stance
from m4forge.synthetic.chance import generator
from m4forge.synthetic.colours import Colour
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.people import Person, back_hair, head
from m4forge.synthetic.shapes import blob, placed, rect, turned


class Outfit(NamedTuple):
    person: Person
    striped: bool = False
    cap: Colour | None = None
    backpack: Colour | None = None


def stride(steps: float, vigour: float = 1) -> _Stance:
    """Walking, after this many double steps. A vigour of 2 is a run."""
    swing, lift = np.sin(2 * np.pi * steps) * vigour, np.cos(2 * np.pi * steps) * vigour
    far, near = ((26 * s * swing, 26 * s * swing - 6 - 34 * max(0, s * lift)) for s in (1, -1))
    bend = 22 * vigour**2
    arms = (-28 * swing, bend - 28 * swing), (28 * swing, bend + 28 * swing)
    return _Stance(4 * vigour, arms, (far, near))


def jointed(stance: _Stance, hip: float = 50, foot: float | None = None) -> _Joints:
    """With the hip at this x, or else the far foot. The limbs sway alike in every call."""
    body = _joints(stance._replace(lean=stance.lean or 0.01), generator("steady"))
    by = np.array((hip - body.hip[0] if foot is None else foot - body.legs[0][2, 0], 0))
    arms, legs = ([limb + by for limb in limbs] for limbs in (body.arms, body.legs))
    return _Joints(body.hip + by, body.neck + by, arms, legs)


def dressed(outfit: Outfit, body: _Joints) -> Figure:
    person, f = outfit.person, Figure()
    dx, dy = body.neck - body.hip
    lean = float(np.degrees(np.arctan2(dx, -dy)))
    _arm(f, person, body.arms[0])
    f.layers += _on_neck(back_hair(person), body.neck)
    if outfit.backpack:
        f.piece(outfit.backpack, placed(turned(rect(-20, 3, -5, 23, 5), lean), *body.neck))
        f.detail(c.CREAM, placed(turned(rect(-21, 10, -5, 11.5), lean), *body.neck))
    for leg in body.legs:
        (dx, dy), ankle = leg[2] - leg[1], leg[2]
        f.piece(person.trousers, _line(leg[:2], 10, 8.5), _line(leg[1:], 8.5, 7))
        shoe = turned(rect(-4, -1.5, 8.5, 4, 3), -float(np.degrees(np.arctan2(dx, dy))) / 2)
        f.piece(c.CREAM, placed(shoe, *ankle))
    f.piece(person.shirt, placed(turned(rect(-9, -1, 9, 30, 7), lean), *body.neck))
    if outfit.striped:
        bands = (turned(rect(-10, y, 10, y + 2.8), lean) for y in (5, 11, 17, 23))
        f.detail(c.CREAM, *(placed(band, *body.neck) for band in bands))
    face = head(person, "neutral", turn=11)
    if outfit.cap:
        face.piece(
            outfit.cap, blob("10,28 10,28 12,-8 88,-8 90,28 90,28"), rect(50, 19, 122, 30, 5)
        )
    f.layers += _on_neck(face, body.neck)
    _arm(f, person, body.arms[1])
    return f
