"""Clips in which a lifeless thing does two absurd things in turn."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import OUTDOORS
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import paint_figure
from m4forge.synthetic.shapes import blob, circle, ellipse, mirrored, puff, stroke, turned
from m4forge.synthetic.toys import Toy

_COMEDIANS = ("camera", "house", "lighthouse", "teapot")
_FRAMES_AN_ACT, _FRAMES_A_SECOND = 3, 2


@dataclass
class _Moment:
    """In hundredths of the comedian's size. Props are drawn about the middle of its foot."""

    x: float = 0
    lift: float = 0
    tilt: float = 0
    zoom: float = 1
    props: Figure = field(default_factory=Figure)


def _somersault(step: int) -> _Moment:
    return _Moment(lift=(25, 55, 25)[step], tilt=90 * (step + 1))


def _swell(step: int) -> _Moment:
    return _Moment(zoom=1.3 + 0.35 * step)


def _dance(step: int) -> _Moment:
    moment = _Moment(lift=38, tilt=12 * (-1) ** step)
    kicking = ("14,-12 34,18 50,4", 55, 0)
    standing = ("-12,-12 -20,16 -14,33", -20, 34)
    for leg, x, y in (kicking, standing):
        for colour, shape in ((c.CREAM, stroke(leg, 8)), (c.HUES["red"], ellipse(x, y, 11, 6))):
            moment.props.piece(colour, shape if step % 2 else mirrored(shape, 0))
    return moment


def _bounce(step: int) -> _Moment:
    lift = (30, 80, 30)[step]
    moment, turns = _Moment(lift=lift), np.linspace(-6, lift - 2, 9).tolist()
    for at, (top, bottom) in enumerate(pairwise(turns)):
        x = 14 * (-1) ** at
        moment.props.piece(c.RUBBER, stroke(f"{x},{top} {-x},{bottom}", 4))
    return moment


def _blast_off(step: int) -> _Moment:
    moment = _Moment(lift=40 + 35 * step)
    moment.props.shine(c.SMOKE, *puff(-22, moment.lift - 6, 18), *puff(22, moment.lift - 6, 18))
    moment.props.shine(c.FLAME, blob("-24,-10 24,-10 20,22 0,52 0,52 -20,22"))
    moment.props.shine(c.LIGHT, blob("-12,-10 12,-10 10,14 0,30 0,30 -10,14"))
    return moment


def _drive_off(step: int) -> _Moment:
    moment = _Moment(x=10 + 45 * step, lift=20)
    moment.props.shine(c.CREAM, *puff(-58, 10, 11), *puff(-78, 12, 7))
    for x in (-24, 24):
        moment.props.piece(c.RUBBER, circle(x, 6, 15))
        moment.props.detail(c.STEEL, circle(x, 6, 7))
    return moment


def _fly_off(step: int) -> _Moment:
    moment = _Moment(x=30 * step, lift=25 + 30 * step)
    feathers = [stroke(f"10,-40 50,-62 {92 - 9 * at},{-66 + 13 * at}", 18, 9) for at in range(4)]
    for feather in feathers:
        wing = turned(feather, -20 * (-1) ** step, 10, -40)
        moment.props.piece(c.WHITE, wing, mirrored(wing, 0))
    return moment


def _float_off(step: int) -> _Moment:
    moment = _Moment(x=15 * step, lift=12 + 20 * step)
    for x, y, hue in ((-30, -122, "pink"), (30, -122, "teal"), (0, -134, "orange")):
        moment.props.shine(c.INK, stroke(f"0,-45 {x},{y}", 1.6))
        moment.props.piece(c.HUES[hue], ellipse(x, y, 16, 19))
    return moment


_Act = Callable[[int], _Moment]
_OPENINGS: dict[str, _Act] = {
    "turns a somersault": _somersault,
    "swells to twice its size": _swell,
    "grows legs and dances": _dance,
    "bounces on a spring": _bounce,
}
_EXITS: dict[str, _Act] = {
    "blasts off like a rocket": _blast_off,
    "drives away on wheels": _drive_off,
    "flaps away on wings": _fly_off,
    "floats off under balloons": _float_off,
}


@LAYOUTS.register("gags")
def gags(seed: int, number: int, size: Size) -> Drawing:
    """A family joins two openings to two exits, so that any one frame is in two of its clips."""
    family, member = divmod(number, 4)
    rng = generator(seed, "gags", family)
    toy = Toy.any(rng, pick(rng, _COMEDIANS))
    opening, exit = (
        pick_distinct(rng, list(acts), 2)[which]
        for acts, which in zip((_OPENINGS, _EXITS), divmod(member, 2), strict=True)
    )
    moments = [
        (None, 0),
        *((act, at) for act in (_OPENINGS[opening], _EXITS[exit]) for at in range(_FRAMES_AN_ACT)),
    ]
    fields = {
        "captions": (f"A {toy.kind} {opening}, then {exit}.",),
        "ordered": True,
        "times": tuple(at / _FRAMES_A_SECOND for at in range(len(moments))),
        "group": f"gag-{family}",
    }
    return Drawing([_frame(toy, act, at, size, seed, family) for act, at in moments], fields)


@lru_cache(maxsize=16)
def _frame(toy: Toy, act: _Act | None, step: int, size: Size, *key: object) -> Pixels:
    rng, moment = generator("gags", "stage", *key), act(step) if act else _Moment()
    pixels = pick(rng, OUTDOORS).paint(size, 0.68 * size.height, rng)
    unit = 0.0042 * min(size.height, 0.75 * size.width)
    x = rng.uniform(0.38, 0.46) * size.width + moment.x * unit
    foot = 0.93 * size.height - moment.lift * unit
    paint_figure(pixels, moment.props, Pose(unit, shift=(x, foot)))
    side = 100 * unit * moment.zoom
    upright = toy.standing(x, foot, side)
    shift = turned(np.array([upright.shift]), moment.tilt, x, foot - side / 2)[0]
    paint_figure(pixels, toy.figure(), replace(upright, tilt=moment.tilt, shift=tuple(shift)))
    return pixels
