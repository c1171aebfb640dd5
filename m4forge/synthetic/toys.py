"""Toys of one colour each, on two shelves, about which a sentence can be exactly right."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Object
from m4forge.synthetic.annotate import annotate
from m4forge.synthetic.backdrops import SHELF_HEIGHTS, shelves
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.colours import HUES, STONE, darker
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.kinds import KINDS
from m4forge.synthetic.looks import Look, Pattern
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import paint_figure
from m4forge.synthetic.shapes import Shape

COLOURS = ("red", "yellow", "green", "blue", "purple")
"""Nobody would call one by another's name."""

STATES = {
    "bird": {"wings raised": "with its wings raised", "wings folded": "with its wings folded"},
    "camera": {"printing a photo": "with a photo coming out", "idle": "with no photo coming out"},
    "car": {"hood open": "with its hood open", "hood closed": "with its hood closed"},
    "house": {"door open": "with its door open", "door closed": "with its door closed"},
    "lamp": {"on": "with its light on", "off": "with its light off"},
    "lighthouse": {"lit": "with its light on", "unlit": "with its light off"},
    "locomotive": {"smoking": "with smoke above it", "not smoking": "with no smoke above it"},
    "robot": {"arms up": "with its arms up", "arms down": "with its arms down"},
    "rocket": {"engine firing": "with its engine firing", "engine off": "with its engine off"},
    "sailboat": {"sails raised": "with its sails up", "sails lowered": "with its sails down"},
    "teapot": {"broken": "with a hole in it", "whole": "with no hole in it"},
    "truck": {"loaded": "with a load", "empty": "with no load"},
}
"""Each kind's states in words, the more striking one first."""

# A lighthouse comes with a cottage, which would make any sentence about a house arguable.
SHELVED = tuple(kind for kind in STATES if kind != "lighthouse")

Cell = tuple[int, int]
"""The shelf, from the top, and the place on it, from the left."""


@dataclass(frozen=True)
class Toy:
    kind: str
    colour: str
    pattern: Pattern
    boxy: bool
    state: str
    mirrored: bool
    cell: Cell = (0, 0)

    @classmethod
    def any(cls, rng: np.random.Generator, kind: str, cell: Cell = (0, 0)) -> "Toy":
        boxy, mirrored = (rng.random(2) < 0.5).tolist()
        colour, pattern = pick(rng, COLOURS), pick(rng, list(Pattern))
        return cls(kind, colour, pattern, boxy, pick(rng, KINDS[kind].states), mirrored, cell)

    @property
    def other_state(self) -> str:
        return next(state for state in STATES[self.kind] if state != self.state)

    def figure(self) -> Figure:
        return KINDS[self.kind].figure(_look(self.colour, self.pattern, self.boxy), self.state)

    def standing(self, x: float, foot: float, side: float) -> Pose:
        """It fits a square of this side in either state, so that a state does not resize it."""
        outlines = {state: _outline(self.kind, self.boxy, state) for state in STATES[self.kind]}
        both = np.concatenate(list(outlines.values()))
        pose = Pose(side / np.ptp(both, axis=0).max(), mirrored=self.mirrored)
        across, down = pose.place(both)[:, 0], pose.place(outlines[self.state])[:, 1]
        return pose.moved(x - (across.min() + across.max()) / 2, foot - down.max())


def some_cells(rng: np.random.Generator, columns: int, count: int) -> list[Cell]:
    return pick_distinct(rng, [(row, at) for row in (0, 1) for at in range(columns)], count)


def shelved(
    toys: Sequence[Toy], columns: int, size: Size, *wall: object
) -> tuple[Pixels, tuple[Object, ...]]:
    """`wall` seeds the backdrop. The pixels are shared between calls."""
    return _shelved(tuple(toys), columns, size, wall)


@lru_cache(maxsize=8)
def _shelved(
    toys: tuple[Toy, ...], columns: int, size: Size, wall: tuple[object, ...]
) -> tuple[Pixels, tuple[Object, ...]]:
    pixels, objects = shelves.paint(size, 0, generator("wall", *wall)), []
    side = min(0.39 * size.height, 0.88 * size.width / columns)
    pitch = min(size.width / columns, 1.5 * side)
    for number, toy in enumerate(toys, 1):
        row, column = toy.cell
        x = size.width / 2 + (column - (columns - 1) / 2) * pitch
        figure, pose = toy.figure(), toy.standing(x, SHELF_HEIGHTS[row] * size.height, side)
        labels = paint_figure(pixels, figure, pose)
        objects.append(annotate(str(number), toy.kind, figure, pose, labels))
    return pixels, tuple(objects)


def _look(colour: str, pattern: Pattern, boxy: bool) -> Look:
    return Look(colour, darker(HUES[colour], 0.15), STONE, pattern, boxy)


@cache
def _outline(kind: str, boxy: bool, state: str) -> Shape:
    return KINDS[kind].figure(_look(COLOURS[0], Pattern.PLAIN, boxy), state).points
