"""A pen's path through each small letter. Here y points up, and an x is 4 units high."""

import numpy as np

from m4forge.synthetic.shapes import Shape

_BOWL = "3,3.4 1.6,4 0,2.4 0.4,0.3 1.8,0.2 3,2"
_ARCH = "0,2.2 1,3.7 2.2,3.9 2.9,2.8 3,0"
# Points of one stroke are parted by spaces, and strokes by bars.
_PLAIN = {
    "a": f"{_BOWL}|3,4 3,1.2 3.6,0",
    "b": "0,8 0,0|0,2.4 1.4,4 3,3 2.6,0.6 1.2,0 0,0.6",
    "c": "2.8,3.4 1.6,4 0,2.4 0.5,0.3 1.8,0 3,0.8",
    "d": f"{_BOWL}|3,8 3,1.2 3.6,0",
    "e": "0.1,2 2,2.2 2.8,3.2 1.6,4 0,2.4 0.5,0.3 1.8,0 3,0.8",
    "f": "2.8,7.6 1.8,8 1,6.5 1,0|0,4 2.5,4",
    "g": f"{_BOWL}|3,4 3,-2 1.8,-3.6 0.2,-2.8",
    "h": f"0,8 0,0|{_ARCH}",
    "i": "0,4 0,1 0.6,0|0,5.8 0.1,6.1",
    "k": "0,8 0,0|2.6,4 0,1.8|0.8,2.4 3,0",
    "l": "0,8 0,1.4 0.9,0",
    "m": "0,4 0,0|0,2.2 1.2,3.9 2.2,3.2 2.4,0|2.4,2.2 3.6,3.9 4.6,3.2 4.8,0",
    "n": f"0,4 0,0|{_ARCH}",
    "o": "1.6,4 0.1,2.8 0.3,0.6 1.6,0 2.9,1.2 2.8,3.2 1.4,4",
    "p": "0,4 0,-3.6|0,2.4 1.4,4 3,3 2.6,0.6 1.2,0 0,0.6",
    "r": "0,4 0,0|0,2.2 1.1,3.8 2.4,3.7",
    "s": "2.5,3.5 1.2,4 0.2,3 2.4,1.2 1.4,0 0,0.5",
    "t": "1,6.6 1,1.2 1.6,0 2.5,0.5|0,4.2 2.5,4.2",
    "u": "0,4 0.1,1 1.2,0 2.9,1.8|3,4 3,1.2 3.6,0",
    "v": "0,4 1.5,0|1.5,0 3,4",
    "w": "0,4 0.9,0.1 2.2,2.8|2.2,2.8 3.4,0.1 4.5,4",
    "y": "0,4 0.1,1 1.2,0 2.9,1.8|3,4 3,-2 1.8,-3.6 0.2,-2.8",
}
_LOOP_UP = "-0.8,2 1.4,5.8 1.2,8 0,6.6"
_LOOP_DOWN = "3,4 3,-2 1.8,-4 0.8,-2.6 4,0.2"
_LOOPED = _PLAIN | {
    "b": f"{_LOOP_UP} 0,1 1.4,0 2.8,1.6 2,3.6 3.4,3.4",
    "d": f"{_BOWL}|3,2 4.4,6 4,8 3,6.4 3,1.2 3.8,0",
    "f": f"{_LOOP_UP} 0,-2 0.8,-3.8 1.4,-1.8 0,0.4 2.4,1",
    "g": f"{_BOWL}|{_LOOP_DOWN}",
    "h": f"{_LOOP_UP} 0,0|{_ARCH}",
    "k": f"{_LOOP_UP} 0,0|0,2.2 2,4 2.4,2.8 0.6,1.8 3,0",
    "l": f"{_LOOP_UP} 0.1,1.4 1.6,0",
    "y": f"0,4 0.1,1 1.2,0 2.9,1.8|{_LOOP_DOWN}",
}
_ALONG = np.linspace(0, 1, 5)[:, None, None]


def strokes_of(letter: str, looped: bool) -> list[Shape]:
    """The points that each stroke passes through."""
    strokes = (_LOOPED if looped else _PLAIN)[letter].split("|")
    return [np.array([point.split(",") for point in one.split()], float) for one in strokes]


def smoothed(points: Shape) -> Shape:
    """A Catmull-Rom curve through the points."""
    padded, t = np.vstack([points[:1], points, points[-1:]]), _ALONG
    a, b, c, d = padded[:-3], padded[1:-2], padded[2:-1], padded[3:]
    curve = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    path: Shape = curve.transpose(1, 0, 2).reshape(-1, 2)
    return path
