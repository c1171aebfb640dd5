"""What stands where in each kind of room.

A room reaches from x = -width / 2 to width / 2, and from y = 0 to its depth. The camera walks near
y = 0, so things line the other three walls.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from m4forge.imaging.projection import Points
from m4forge.synthetic.chance import pick, pick_distinct
from m4forge.synthetic.colours import HUES
from m4forge.synthetic.solid.meshes import turn
from m4forge.synthetic.solid.things import Thing, make_thing

WALKWAY = np.array([[-0.9, 0.3], [0.9, 1.5]])
"""Two corners of the floor that is kept free for the camera."""


class Furnishing(NamedTuple):
    by_walls: tuple[str, ...]
    """The first stands at the far wall, where every walk sees it."""
    in_the_open: tuple[str, ...] = ()


KINDS = {
    "bedroom": Furnishing(("bed", "wardrobe", "chest of drawers", "armchair")),
    "kitchen": Furnishing(("kitchen counter", "stove", "fridge", "washing machine"), ("stool",)),
    "office": Furnishing(("desk", "filing cabinet", "desk", "bookcase"), ("office chair",)),
    "living room": Furnishing(("sofa", "television", "armchair", "bookcase"), ("coffee table",)),
    "bathroom": Furnishing(("bathtub", "toilet", "washbasin", "washing machine")),
    "dining room": Furnishing(("chest of drawers",), ("dining table",)),
    "classroom": Furnishing(("blackboard", "filing cabinet"), ("school desk",) * 4),
    "library": Furnishing((*("bookcase",) * 6, "armchair"), ("stool",)),
}
_ANYWHERE = ("lamp", "plant", "bin")
_HUNG = ("door", "window", "picture", "clock", "picture")
_TRIES = 30
_GAP = 0.12


def furnish(kind: str, width: float, depth: float, rng: np.random.Generator) -> list[Thing]:
    """Whatever finds no room is left out."""
    by_walls, in_the_open = KINDS[kind]
    names = [*by_walls[:1], *in_the_open, *by_walls[1:], *pick_distinct(rng, _ANYWHERE, 2), *_HUNG]
    hues = pick_distinct(rng, [*HUES], len(names))
    placed: list[Thing] = []
    taken = [np.column_stack([np.add(WALKWAY, [[-0.3], [0.3]]), (0, 3)])]
    for at, (name, hue) in enumerate(zip(names, hues, strict=True)):
        thing = make_thing(f"{name} {at}", name, hue, rng)
        for _ in range(_TRIES):
            if name in in_the_open:
                group = _in_the_open(thing, width, depth, rng)
            else:
                group = [_by_a_wall(thing, width, depth, rng, pick(rng, (0, 90, -90)) * (at > 0))]
            spaces = [_space(one) for one in group]
            if not any(_meet(space, taken) for space in spaces):
                placed += group
                taken += spaces
                break
    return placed


def _by_a_wall(
    thing: Thing, width: float, depth: float, rng: np.random.Generator, heading: int
) -> Thing:
    length, deep, _ = thing.extent
    if heading == 0:
        x = rng.uniform(-1, 1) * ((width - length) / 2 - _GAP)
        return thing.put(x, depth - deep / 2 - 0.01, 0)
    y = rng.uniform(1.5 + length / 2, depth - length / 2 - _GAP)
    return thing.put(-np.sign(heading) * ((width - deep) / 2 - 0.01), y, heading)


def _in_the_open(thing: Thing, width: float, depth: float, rng: np.random.Generator) -> list[Thing]:
    x, y = rng.uniform(-1, 1) * (width / 2 - 1.3), rng.uniform(2.6, depth - 1.3)
    heading = 0 if thing.category == "school desk" else rng.uniform(-50, 50)
    group = [thing.put(x, y, heading)]
    if thing.category == "dining table":
        chair = make_thing("chair", "chair", pick(rng, [*HUES]), rng)
        for at, (along, side) in enumerate([(-0.4, 1), (0.4, 1), (-0.4, -1), (0.4, -1)]):
            shift = turn(heading) @ (along, 0.68 * side, 0)
            one = Thing(f"chair {at}", "chair", chair.colour, chair.shape)
            group.append(one.put(x + shift[0], y + shift[1], heading + 180 * (side < 0)))
    return group


def _space(thing: Thing) -> Points:
    """Its lowest and highest corner. What hangs on a wall keeps tall things from before it."""
    bounds = np.array(thing.mesh.bounds)
    margin = 0.3 if thing.category in (*_HUNG, "blackboard") else _GAP / 2
    reach = np.abs(turn(thing.heading) @ (_GAP / 2, margin, 0))
    return np.asarray(bounds + np.outer((-1, 1), reach), float)


def _meet(space: Points, others: Sequence[Points]) -> bool:
    lows, highs = np.swapaxes(others, 0, 1)
    return bool(((space[0] < highs) & (space[1] > lows)).all(1).any())
