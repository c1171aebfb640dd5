"""What a person does over time. Several moves are others run backwards."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from m4forge.synthetic import colours as c
from m4forge.synthetic.actions import FLOOR, _Joints, _Stance, _stool
from m4forge.synthetic.bodies import Outfit, dressed, jointed, stride
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.shapes import Shape, circle, placed, rect

_UPRIGHT = _Stance(2, ((6, 14), (-4, 6)), ((3, -1), (-1, -1)))
_SEATED = _Stance(5, ((20, 65), (15, 60)), ((88, 4), (86, -4)))
_STOOPED = _Stance(62, ((30, 38), (26, 34)), ((72, -30), (68, -34)))
_CARRYING = _Stance(2, ((28, 84), (24, 80)), ((3, -1), (-1, -1)))
_ARMS_UP = _Stance(-2, ((138, 156), (-138, -156)), ((6, 2), (-6, -2)))
_ARMS_DOWN = _Stance(2, ((12, 16), (-12, -10)), ((6, 2), (-6, -2)))
_CROUCHED = _Stance(28, ((20, 40), (12, 30)), ((92, -36), (88, -40)))
_DIPPED = _Stance(22, ((-40, -20), (-48, -28)), ((50, -26), (46, -30)))
_ALOFT = _Stance(2, ((25, 70), (-20, 20)), ((20, -30), (10, -40)), 20)
_WOUND_UP = _Stance(8, ((-30, -10), (30, 60)), ((4, -2), (-35, -80)))
_KICKED = _Stance(-12, ((70, 95), (-55, -30)), ((-2, -2), (66, 76)))
_WAVES = [_UPRIGHT._replace(arms=((-8, -2), (96, hand))) for hand in (125, 185)]

_Props = Callable[[Figure, _Joints, float], None]


class Move(NamedTuple):
    stance: Callable[[float], _Stance]
    """From the share of the clip that has passed."""
    props: _Props = lambda f, body, time: None
    travel: float = 0
    backwards: bool = False

    def figure(self, outfit: Outfit, time: float) -> Figure:
        time = 1 - time if self.backwards else time
        stance = self.stance(time)
        ahead = self.travel * (time - 0.5)
        body = jointed(stance, hip=50 + ahead) if self.travel else jointed(stance, foot=50)
        f = Figure()
        self.props(f, body, time)
        f.layers += dressed(outfit, body).layers
        return f


def _through(*stances: _Stance) -> Callable[[float], _Stance]:
    rows = np.array([[s.lean, *np.ravel(s.arms), *np.ravel(s.legs), s.height] for s in stances])

    def at(time: float) -> _Stance:
        times = np.linspace(0, 1, len(rows))
        lean, a, b, d, e, g, h, i, j, height = (float(np.interp(time, times, x)) for x in rows.T)
        return _Stance(lean, ((a, b), (d, e)), ((g, h), (i, j)), height)

    return at


def _seat(f: Figure, body: _Joints, time: float) -> None:
    _stool(f, jointed(_SEATED, foot=50))


def _box(f: Figure, body: _Joints, time: float) -> None:
    hand: Shape = (body if time > 0.5 else jointed(_STOOPED, foot=50)).arms[1][2]
    reach = FLOOR - jointed(_STOOPED, foot=50).arms[1][2, 1]
    f.piece(c.WOOD, placed(rect(-4, -6, 14, reach, 1), *hand))
    f.detail(c.CREAM, placed(rect(3, -6, 7, 2), *hand))


def _ball(f: Figure, body: _Joints, time: float) -> None:
    flown = max(0, time - 0.55)
    x, y = 68 + 62 * flown**0.5, FLOOR - 6.5 - 50 * flown**0.5
    f.piece(c.WHITE, circle(x, y, 6.5))
    f.detail(c.RUBBER, circle(x, y, 2.4), circle(x - 5, y - 4, 2), circle(x + 6, y + 2, 2))


def _both_ways(forwards: str, backwards: str, move: Move) -> dict[str, Move]:
    return {forwards: move, backwards: move._replace(backwards=True)}


_PAIRS = (
    _both_ways(
        "sitting down on a stool",
        "getting up from a stool",
        Move(_through(_UPRIGHT, _SEATED), _seat),
    ),
    _both_ways(
        "picking up a box",
        "putting down a box",
        Move(_through(_UPRIGHT, _STOOPED, _CARRYING), _box),
    ),
    _both_ways(
        "walking forwards", "walking backwards", Move(lambda time: stride(1.2 * time), travel=64)
    ),
    _both_ways("raising both arms", "lowering both arms", Move(_through(_ARMS_DOWN, _ARMS_UP))),
    {
        "jumping": Move(_through(_UPRIGHT, _DIPPED, _ALOFT, _ALOFT, _DIPPED, _UPRIGHT)),
        "doing a squat": Move(_through(_UPRIGHT, _CROUCHED, _UPRIGHT)),
    },
    {
        "waving one hand": Move(_through(*_WAVES, *_WAVES, *_WAVES)),
        "kicking a ball": Move(_through(_UPRIGHT, _WOUND_UP, _KICKED, _KICKED), _ball),
    },
)
PAIRS = tuple(tuple(pair.items()) for pair in _PAIRS)
"""Of names and moves. The first four pairs have the same frames in opposite orders."""
