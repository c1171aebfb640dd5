"""An athlete's leap, dive and balance, with a form that a flaw from 0 to 1 spoils."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from m4forge.synthetic import colours as c
from m4forge.synthetic.actions import _arm, _line, _on_neck
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.people import Person, back_hair, head
from m4forge.synthetic.shapes import Shape, placed, rect, turned

_ARM, _LEG, _TRUNK = 14.5, 19.5, 27
STANDING = 2 * _LEG + 3
"""The height of the hips above the soles."""

_Bend = tuple[float, float]
"""A limb's upper and lower half, in degrees forward from the line of the trunk."""


class Moment(NamedTuple):
    hip: tuple[float, float]
    """Forward from the middle of the stage, and up from the floor, beam or water."""
    tilt: float
    """Of the trunk, in degrees forward."""
    arms: tuple[_Bend, _Bend]
    legs: tuple[_Bend, _Bend]
    splash: float = 0
    """Its height."""


def athlete(person: Person, moment: Moment) -> Figure:
    """Upright, facing right, with the hips at the origin."""
    f, neck = Figure(), np.array((0.0, -_TRUNK))
    far, near = (_limb(neck + np.array((0, 6)), bend, _ARM) for bend in moment.arms)
    f.layers += _on_neck(back_hair(person), neck)
    _arm(f, person, far)
    for bend in moment.legs:
        leg = _limb(np.zeros(2), bend, _LEG)
        f.piece(person.trousers, _line(leg[:2], 10, 8.5), _line(leg[1:], 8.5, 6))
        f.piece(c.CREAM, placed(turned(rect(-3.5, -1.5, 7, 3.5, 3), -bend[1]), *leg[2]))
    f.piece(person.shirt, _line(np.array([(0, 7 - _TRUNK), (0, -4)]), 16, 15))
    f.layers += _on_neck(head(person, "neutral", turn=6), neck)
    _arm(f, person, near)
    return f


def _limb(root: Shape, bend: _Bend, length: float) -> Shape:
    angles = np.radians(bend)
    joints: Shape = np.vstack([root, length * np.c_[np.sin(angles), np.cos(angles)]]).cumsum(0)
    return joints


def _leap(flaw: float) -> list[Moment]:
    """A poor one is low, with a narrow split and bent knees, and lands in a stumble."""
    split, knee, rise, droop = 90 - 62 * flaw, 75 * flaw, 36 - 32 * flaw, 85 * flaw
    arms = ((115 - droop, 120 - 0.4 * droop), (droop - 115, 1.6 * droop - 120))

    def flying(x: float, share: float) -> Moment:
        legs = ((-share * split, -share * split - knee), (share * split, share * split - knee))
        return Moment((x, STANDING + share * rise), 18 * flaw, arms, legs)

    crouch, lurch = 8 + 45 * flaw, 50 * flaw
    landed = (lurch + crouch, lurch - crouch)
    low = 3 + 2 * _LEG * float(np.cos(np.radians(crouch)))
    return [
        Moment((-48, STANDING - 2), 10, ((50, 100), (-45, -10)), ((-25, -50), (25, 5))),
        flying(-18, 0.7),
        flying(12, 1),
        Moment((44, low), lurch, arms, (landed, landed)),
    ]


def _dive(flaw: float) -> list[Moment]:
    """A poor one has its legs bent and apart, enters at a slant and throws up water."""
    apart, knee = 32 * flaw, 70 * flaw
    arms = ((176 - 50 * flaw, 180 - 20 * flaw), (172 + 50 * flaw, 176 + 70 * flaw))
    legs = ((-apart, -apart - knee), (apart, apart - 0.7 * knee))
    entry = 180 - 55 * flaw
    return [
        Moment((-52, BOARD + STANDING), 0, ((150, 160), (140, 150)), ((0, 0), (0, 0))),
        Moment((-14, 92 - 22 * flaw), 80 - 15 * flaw, arms, legs),
        Moment((14, 58 - 12 * flaw), entry - 12, arms, legs),
        Moment((26, 4), entry, arms, legs, splash=6 + 42 * flaw),
    ]


def _balance(flaw: float) -> list[Moment]:
    """A poor one sways on a bent knee, with the free leg low and bent and the arms flailing."""

    def holding(lift: float, sway: float) -> Moment:
        tilt, knee, flail = lift * (60 - 35 * flaw) + 26 * sway * flaw, 34 * flaw, 55 * sway * flaw
        free = tilt - lift * (105 - 75 * flaw)
        arms = ((tilt + 95 + flail, tilt + 95 + 2 * flail), (tilt - 95 + flail, tilt - 95 - flail))
        low = 3 + 2 * _LEG * float(np.cos(np.radians(knee)))
        return Moment((0, low), tilt, arms, ((tilt + knee, tilt - knee), (free, free - 60 * flaw)))

    return [holding(0.4, 0), holding(1, 1), holding(1, -1), holding(1, 0.5)]


BOARD = 26
"""Its height above the water."""
EVENTS: dict[str, Callable[[float], list[Moment]]] = {
    "split leap": _leap,
    "dive": _dive,
    "balance": _balance,
}
