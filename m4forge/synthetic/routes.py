"""Where roaming toys are in each frame: never touching, and always easy to follow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from m4forge.schemas.geometry import Size

Floats = NDArray[np.float64]

FRAMES = 14
TURNS = [range(first, first + 3) for first in range(1, FRAMES - 1, 3)]
"""The frames of each stunt. The first and the last frame show none."""

_TRIED_AT_ONCE = 400
# In toy sides.
_SPEED, _SLOWEST, _MARGIN = 0.5, 0.3, 0.85
_CLEAREST_STEP = 0.7
"""A toy's step, as a share of the way from where it was to where any other then is."""


class Stunt(NamedTuple):
    told: str
    lifts: tuple[float, ...] = (0, 0, 0)
    tilts: tuple[float, ...] = (0, 0, 0)
    sizes: tuple[float, ...] = (1, 1, 1)
    halts: bool = False


STUNTS = (
    Stunt("jumps into the air", lifts=(0.45, 0.75, 0.45)),
    Stunt("turns a somersault", tilts=(90, 180, 270)),
    Stunt("swells up for a moment", sizes=(1.35, 1.6, 1.35)),
    Stunt("shrinks for a moment", sizes=(0.68, 0.5, 0.68)),
    Stunt("stops for a moment", halts=True),
)


class Route(NamedTuple):
    """Each array has a row for each frame."""

    stunt: Stunt | None
    ground: Floats
    """Where its centre would be if it did not jump."""
    centres: Floats
    tilts: Floats
    sizes: Floats

    @property
    def leftward(self) -> list[bool]:
        """It faces the way that it came, also while it stands."""
        steps = np.diff(self.ground[:, 0])
        facing = [bool(steps[0] < 0)]
        for step in steps:
            facing.append(bool(step < 0) if step else facing[-1])
        return facing


def plan_routes(
    stunts: Sequence[Stunt], size: Size, side: float, horizon: float, rng: np.random.Generator
) -> list[Route]:
    """One for each stunt, which has the turn of its place in the list, and one without any."""
    low = np.array([_MARGIN * side, horizon + 0.3 * side])
    field = np.array(size) - _MARGIN * side - low
    cast: list[tuple[Stunt | None, range]] = [*zip(stunts, TURNS, strict=True), (None, TURNS[0])]
    routes: list[Route] = []
    while len(routes) < len(cast):
        stunt, turn = cast[len(routes)]
        lifts, tilts, sizes = np.zeros(FRAMES), np.zeros(FRAMES), np.ones(FRAMES)
        moving = np.ones(FRAMES - 1, bool)
        if stunt:
            lifts[turn], tilts[turn], sizes[turn] = stunt.lifts, stunt.tilts, stunt.sizes
            moving[turn[:-1]] = not stunt.halts
        grounds = low + _roaming(field, _SPEED * side * moving, rng)
        centres = grounds - np.outer(lifts * side, (0, 1))
        # A bounce off the edge must not pass for a stop.
        fit = (_lengths(np.diff(grounds, axis=1))[:, moving] >= _SLOWEST * side).all(axis=1)
        fit &= (centres[..., 1] >= 0.6 * side).all(axis=1)
        for other in routes:
            fit &= _keep_apart(centres, other.centres, 0.55 * side * (sizes + other.sizes))
        at = fit.argmax()
        routes = [*routes, Route(stunt, grounds[at], centres[at], tilts, sizes)] if fit[at] else []
    return [routes[at] for at in rng.permutation(len(routes))]


def _roaming(field: Floats, steps: Floats, rng: np.random.Generator) -> Floats:
    """Many gently curved paths, which bounce off the field's edges."""
    shape = (_TRIED_AT_ONCE, 1)
    bends = rng.uniform(-0.2, 0.2, shape) * np.arange(len(steps))
    headings = rng.uniform(0, 2 * np.pi, shape) + bends
    moves = np.stack([np.cos(headings), np.sin(headings)], axis=-1) * steps[:, None]
    free = np.concatenate([rng.random((*shape, 2)) * field, moves], axis=1).cumsum(axis=1)
    return np.asarray(field - np.abs(free % (2 * field) - field))


def _keep_apart(paths: Floats, other: Floats, room: Floats) -> NDArray[np.bool_]:
    fit = (np.abs(paths - other).max(axis=-1) >= room).all(axis=1)
    for one, rival in ((paths, other[None]), (other[None], paths)):
        step, stray = (_lengths(next[:, 1:] - one[:, :-1]) for next in (one, rival))
        fit &= (step <= _CLEAREST_STEP * stray).all(axis=1)
    return np.asarray(fit)


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))
