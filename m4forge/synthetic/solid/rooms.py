"""A furnished room and a walk through it, as a description that can be filmed."""

from dataclasses import dataclass

import numpy as np

from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Camera
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.colours import HUES, WHITE, Colour, lighter
from m4forge.synthetic.solid.furnishing import KINDS, WALKWAY, furnish
from m4forge.synthetic.solid.meshes import Mesh, box, joined, tiles, turn
from m4forge.synthetic.solid.render import Frame, camera_at, render
from m4forge.synthetic.solid.things import Thing

_HEIGHT = 2.7
_FIELD = 68
_FLOORS: tuple[Colour, ...] = ((206, 170, 126), (168, 130, 100), (196, 198, 204), (216, 204, 180))
_STEPS = {
    "step left": (-0.55, 0, 0),
    "step right": (0.55, 0, 0),
    "step forward": (0, 0.55, 0),
    "step back": (0, -0.55, 0),
    "rise": (0, 0, 0.35),
    "sink": (0, 0, -0.35),
}
_EYE_HEIGHTS = (1.1, 1.9)
_ORBIT_RADIUS = 2.0


@dataclass(frozen=True)
class Room:
    kind: str
    width: float
    depth: float
    wall_colour: str
    """A name in HUES. The walls are a pale shade of it."""
    things: tuple[Thing, ...]
    cameras: tuple[Camera, ...]
    moves: tuple[str, ...]
    """From each camera to the next: one of _STEPS, or "pan" or "orbit" and the way it turns."""
    shell: Mesh
    sun: float
    """Varies, or a wall's shade would tell which way the camera faces."""

    def film(self) -> list[Frame]:
        """A frame's `owners` are indices into `things`."""
        meshes = [thing.mesh for thing in self.things]
        return [render(camera, meshes, [self.shell], self.sun) for camera in self.cameras]


def plan_room(seed: int, number: int, size: Size) -> Room:
    rng = generator("room", seed, number)
    kind = [*KINDS][number % len(KINDS)]
    width, depth = rng.uniform(4.4, 5.8), rng.uniform(4.6, 5.6)
    wall_colour = pick(rng, [*HUES])
    shell = _shell(width, depth, lighter(HUES[wall_colour], 0.72), rng)
    things = furnish(kind, width, depth, rng)
    cameras, moves = _walk(size, rng)
    sun = rng.uniform(0, 360)
    return Room(kind, width, depth, wall_colour, tuple(things), cameras, moves, shell, sun)


def _shell(width: float, depth: float, paint: Colour, rng: np.random.Generator) -> Mesh:
    across, along = pick(rng, ((9, 9), (12, 12), (20, 5), (5, 20)))
    xs, ys = np.linspace(-width / 2, width / 2, across), np.linspace(0, depth, along)
    parts = [
        tiles(pick(rng, _FLOORS), xs, ys, rng, 0.12),
        box(WHITE, (0, depth / 2, _HEIGHT), (width, depth, 0.1)),
    ]
    for heading in (0, 90, 180, 270):
        length, away = (depth, width) if heading % 180 else (width, depth)
        panels = np.linspace(-length / 2, length / 2, 7)
        wall = tiles(paint, panels, np.array([0, 0.9, _HEIGHT]), rng, 0.04).moved(0, turn(90, 0))
        skirted = joined([wall, box(WHITE, 0, (length, 0.016, 0.1))]).moved((0, away / 2, 0))
        parts.append(skirted.moved((0, depth / 2, 0), turn(heading)))
    return joined(parts)


def _walk(size: Size, rng: np.random.Generator) -> tuple[tuple[Camera, ...], tuple[str, ...]]:
    """Four turns sweep the room from one side to the other, with three steps among them."""
    low, high = np.column_stack([WALKWAY, _EYE_HEIGHTS])
    while True:
        way, sign = pick(rng, (("left", 1), ("right", -1)))
        turns = [f"{pick(rng, ('pan', 'pan', 'orbit'))} {way}" for _ in range(4)]
        moves = pick_distinct(rng, [*turns, *pick_distinct(rng, [*_STEPS], 3)], 7)
        yaws, places = [-sign * rng.uniform(32, 50)], [np.zeros(3)]
        for move in moves:
            yaw = yaws[-1] + (rng.uniform(-2, 2) if move in _STEPS else sign * rng.uniform(15, 26))
            shift = turn(yaws[-1]) @ _STEPS.get(move, (0, 0, 0)) * rng.uniform(0.8, 1.25)
            if move.startswith("orbit"):
                shift = (turn(yaws[-1]) - turn(yaw)) @ (0, _ORBIT_RADIUS, 0)
            yaws.append(yaw)
            places.append(places[-1] + shift + rng.uniform(-0.02, 0.02, 3))
        least, most = low - np.min(places, 0), high - np.max(places, 0)
        if (least < most).all():
            start, tilt = rng.uniform(least, most), rng.uniform(10, 16)
            cameras = (
                camera_at(start + place, yaw, tilt + rng.uniform(-1.5, 1.5), size, _FIELD)
                for place, yaw in zip(places, yaws, strict=True)
            )
            return tuple(cameras), tuple(moves)
