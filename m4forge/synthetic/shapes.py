"""Outlines to draw with. The y axis points down, and point lists read as in SVG: "0,0 9,0 4,7".

Shapes are cached and shared, so never change one in place.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Shape = NDArray[np.float64]
"""A closed outline, one (x, y) a row."""

Shapes = tuple[Shape, ...]

_cached = lru_cache(maxsize=1024)

_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_STEPS = np.linspace(0, 1, 10)[:, None]


@_cached
def ellipse(x: float, y: float, x_radius: float, y_radius: float) -> Shape:
    return placed(_UNIT_CIRCLE * (x_radius, y_radius), x, y)


def circle(x: float, y: float, radius: float) -> Shape:
    return ellipse(x, y, radius, radius)


@_cached
def rect(x1: float, y1: float, x2: float, y2: float, rounding: float = 0) -> Shape:
    return _rounded(np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], float), rounding)


@_cached
def polygon(points: str, rounding: float = 0) -> Shape:
    """Each corner is replaced by a curve that starts `rounding` away from it."""
    return _rounded(_parse(points), rounding)


def blob(points: str) -> Shape:
    """A polygon rounded as far as it goes. A point that is written twice stays sharp."""
    return polygon(points, np.inf)


@_cached
def stroke(points: str, width: float, end_width: float | None = None) -> Shape:
    """A round-ended line from the first point to the last, bent towards those between."""
    guide = _parse(points)
    spine = np.vstack([guide[:1], _rounded(guide, np.inf)[len(_STEPS) : -len(_STEPS)], guide[-1:]])
    steps = np.linalg.norm(np.diff(spine, axis=0), axis=1)
    spine, steps = spine[np.r_[True, steps > 1e-6]], steps[steps > 1e-6]
    along = np.r_[0, steps.cumsum()] / steps.sum()
    radii = np.interp(along, (0, 1), (width, width if end_width is None else end_width)) / 2
    dx, dy = np.gradient(spine, along, axis=0).T
    heading = np.arctan2(dy, dx)

    # Out along one side, round the far end, back along the other side and round the near end.
    out, half_turn = np.arange(len(spine)), np.linspace(-np.pi / 2, np.pi / 2, 9)
    index = np.r_[out, [out[-1]] * 9, out[::-1], [0] * 9]
    turn = np.r_[[-np.pi / 2] * len(out), half_turn, [np.pi / 2] * len(out), half_turn + np.pi]
    angle = heading[index] + turn
    outline: Shape = spine[index] + radii[index, None] * np.c_[np.cos(angle), np.sin(angle)]
    return outline


@_cached
def rays(x: float, y: float, inner: float, outer: float, width: float, *at: float) -> Shapes:
    """Strokes that point away from (x, y), at these degrees clockwise from the right."""
    ray = stroke(f"{x + inner},{y} {x + outer},{y}", width)
    return tuple(turned(ray, degrees, x, y) for degrees in at)


def puff(x: float, y: float, radius: float) -> Shapes:
    """A billow of smoke, cloud or leaves."""
    lobes = ((0, -0.2, 0.7), (-0.7, 0.2, 0.5), (0.7, 0.15, 0.55), (0, 0.3, 0.55))
    return tuple(circle(x + dx * radius, y + dy * radius, size * radius) for dx, dy, size in lobes)


def turned(shape: Shape, degrees: float, x: float = 0, y: float = 0) -> Shape:
    """Rotated clockwise about (x, y)."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    rotated: Shape = (shape - (x, y)) @ np.array([(cos, sin), (-sin, cos)])
    return placed(rotated, x, y)


def placed(shape: Shape, x: float, y: float, scale: float = 1) -> Shape:
    """Scaled about the origin, which then moves to (x, y)."""
    moved: Shape = shape * scale + (x, y)
    return moved


def mirrored(shape: Shape, x: float = 50) -> Shape:
    return placed(shape * (-1, 1), 2 * x, 0)


def _parse(points: str) -> Shape:
    return np.array([point.split(",") for point in points.split()], float)


def _rounded(corners: Shape, rounding: float) -> Shape:
    if not rounding:
        return corners

    def towards(neighbours: Shape) -> Shape:
        edge = neighbours - corners
        length = np.linalg.norm(edge, axis=1, keepdims=True).clip(min=1e-9)
        ends: Shape = corners + edge * np.minimum(rounding / length, 0.5)
        return ends[:, None]

    start, end = towards(np.roll(corners, 1, axis=0)), towards(np.roll(corners, -1, axis=0))
    rest = 1 - _STEPS
    curves: Shape = rest**2 * start + 2 * rest * _STEPS * corners[:, None] + _STEPS**2 * end
    return curves.reshape(-1, 2)
