"""Solids as flat four-sided faces, in metres, with z up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from m4forge.imaging.projection import Points
from m4forge.synthetic.colours import Colour

_ROUND_SIDES = 12
_BALL_BANDS = 6


@dataclass(frozen=True)
class Mesh:
    faces: Points
    """Faces x 4 x 3, each convex and anticlockwise from outside. A triangle repeats a corner."""
    colours: Points
    surfaces: NDArray[np.int64]
    """Of each face. An outline runs wherever two surfaces meet."""

    def moved(self, shift: ArrayLike = 0, rotation: ArrayLike | None = None) -> "Mesh":
        """Rotated first."""
        faces = self.faces if rotation is None else self.faces @ np.asarray(rotation, float).T
        return replace(self, faces=faces + np.asarray(shift, float))

    def scaled(self, factors: ArrayLike) -> "Mesh":
        return replace(self, faces=self.faces * np.asarray(factors, float))

    @property
    def bounds(self) -> tuple[Points, Points]:
        return self.faces.min((0, 1)), self.faces.max((0, 1))


def joined(meshes: Sequence[Mesh]) -> Mesh:
    firsts = np.cumsum([0, *(len(mesh.faces) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.faces for mesh in meshes]),
        np.concatenate([mesh.colours for mesh in meshes]),
        np.concatenate([mesh.surfaces + at for mesh, at in zip(meshes, firsts, strict=True)]),
    )


def turn(degrees: float, axis: int = 2) -> Points:
    """Anticlockwise, seen from where the axis points."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, (0, 1))


def box(colour: Colour, foot: ArrayLike, extent: ArrayLike, taper: float = 1) -> Mesh:
    """`foot` is the middle of its underside, and `taper` the size of its top against that."""
    return _painted(_lathe(4, ((0, 1), (1, taper))), colour).scaled(extent).moved(foot)


def drum(colour: Colour, foot: ArrayLike, extent: ArrayLike, taper: float = 1) -> Mesh:
    shape = _lathe(_ROUND_SIDES, ((0, 1), (1, taper)))
    return _painted(shape, colour).scaled(extent).moved(foot)


def ball(colour: Colour, centre: ArrayLike, extent: ArrayLike) -> Mesh:
    angles = np.linspace(0.15, np.pi - 0.15, _BALL_BANDS + 1)
    faces, surfaces = _lathe(_ROUND_SIDES, tuple((-np.cos(a) / 2, np.sin(a)) for a in angles))
    return _painted((faces, surfaces * 0), colour).scaled(extent).moved(centre)


def rod(colour: Colour, start: ArrayLike, end: ArrayLike, width: float, taper: float = 1) -> Mesh:
    x, y, z = along = np.asarray(end, float) - np.asarray(start, float)
    rotation = turn(np.degrees(np.arctan2(y, x))) @ turn(
        np.degrees(np.arctan2(np.hypot(x, y), z)), axis=1
    )
    extent = (width, width, float(np.linalg.norm(along)))
    return drum(colour, 0, extent, taper).moved(start, rotation)


def tiles(colour: Colour, xs: Points, ys: Points, rng: np.random.Generator, spread: float) -> Mesh:
    """A grid at height 0 that faces up. Each tile has a shade of its own."""
    grid = np.stack([*np.meshgrid(xs, ys), np.zeros((len(ys), len(xs)))], -1)
    faces = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], 2)
    faces = faces.reshape(-1, 4, 3)
    shades = rng.uniform(1 - spread, 1 + spread / 2, (len(faces), 1))
    return Mesh(faces, shades * colour, np.arange(len(faces)))


def _painted(shape: tuple[Points, NDArray[np.int64]], colour: Colour) -> Mesh:
    faces, surfaces = shape
    return Mesh(faces, np.full((len(faces), 3), colour, float), surfaces)


@cache
def _lathe(
    sides: int, profile: tuple[tuple[float, float], ...]
) -> tuple[Points, NDArray[np.int64]]:
    """A closed solid round the z axis, from pairs of height and width, and its surfaces."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.cos(np.pi / sides))
    rings = np.array([np.column_stack([outline * wide, [z] * sides]) for z, wide in profile])
    onward = np.roll(rings, -1, 1)
    walls = np.stack([rings[:-1], onward[:-1], onward[1:], rings[1:]], 2).reshape(-1, 4, 3)
    fan = np.array([[0, at, at + 1, at + 2] for at in range(1, sides - 2, 2)])
    surfaces = [*[0] * len(fan), *[1] * len(fan), *(2 + np.arange(len(walls)) * (sides == 4))]
    return np.concatenate([rings[0][fan[:, ::-1]], rings[-1][fan], walls]), np.array(surfaces)
