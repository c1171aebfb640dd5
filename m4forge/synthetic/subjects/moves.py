"""Clips of a person doing something."""

import numpy as np

from m4forge.schemas.geometry import Size
from m4forge.synthetic.actions import FLOOR
from m4forge.synthetic.backdrops import OUTDOORS, room, studio
from m4forge.synthetic.bodies import Outfit
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.moves import PAIRS
from m4forge.synthetic.people import Person
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import paint_figure

_FRAMES = 8
_SECONDS_APART = 0.25


@LAYOUTS.register("moves")
def moves(seed: int, number: int, size: Size) -> Drawing:
    """A group is one person in one place, doing two pairs of moves."""
    family, member = divmod(number, 4)
    rng = generator(seed, "moves", family)
    action, move = pick_distinct(rng, PAIRS, 2)[member // 2][member % 2]
    outfit = Outfit(Person.anyone(rng), striped=rng.random() < 0.3)
    backdrop = pick(rng, (*OUTDOORS, room, studio))
    place = backdrop.paint(size, size.height - 0.3 * min(size), rng)

    rng = generator(seed, "move", number)
    pose = Pose(rng.uniform(0.62, 0.7) * min(size) / 100, mirrored=rng.random() < 0.5)
    x = size.width / 2 + rng.uniform(-0.06, 0.06) * min(size)
    y = size.height - rng.uniform(0.05, 0.1) * min(size)
    pose = pose.moved(*((x, y) - pose.place(np.array((50, FLOOR)))))
    frames = [place.copy() for _ in range(_FRAMES)]
    for at, frame in enumerate(frames):
        paint_figure(frame, move.figure(outfit, at / (_FRAMES - 1)), pose)
    fields = {
        "ordered": True,
        "times": [at * _SECONDS_APART for at in range(_FRAMES)],
        "category": "person",
        "identity": f"mover-{family}",
        "group": f"mover-{family}",
        "action": action,
        "captions": (f"Drawings of a person {action} {backdrop.where}.",),
    }
    return Drawing(frames, fields)
