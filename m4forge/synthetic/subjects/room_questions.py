"""Questions about a walk through a room, whose answers follow from its plan."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise, permutations

import numpy as np

from m4forge.imaging.projection import to_camera
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Question
from m4forge.schemas.space import Camera, Cuboid
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.solid.rooms import plan_room

_Asker = Callable[[Sequence[Cuboid], Sequence[Camera], int, np.random.Generator], Question | None]

_LEAST_SHARE_SEEN = 0.012
_QUARTERS = (
    "Ahead, on the left",
    "Behind, on the left",
    "Behind, on the right",
    "Ahead, on the right",
)
_FROM_THE_AXES = 20
_LEAST_METRES_APART = 1.0
_LEAST_DEGREES_APART = 14


@LAYOUTS.register("room_questions")
def room_questions(seed: int, number: int, size: Size) -> Drawing:
    return _asked(_whereabouts, seed, number, size)


@LAYOUTS.register("walk_questions")
def walk_questions(seed: int, number: int, size: Size) -> Drawing:
    return _asked(_order_passed, seed, number, size)


def _asked(ask: _Asker, seed: int, number: int, size: Size) -> Drawing:
    rng = generator(seed, ask.__name__, number)
    while True:
        room = plan_room(seed, int(rng.integers(2**40)), size)
        frames, things = room.film(), [thing.cuboid() for thing in room.things]
        names = Counter(thing.category for thing in things)
        plain = [
            thing
            for index, thing in enumerate(things)
            if names[thing.category] == 1
            and max((frame.owners == index).mean() for frame in frames) > _LEAST_SHARE_SEEN
        ]
        if len(plain) > 2 and (question := ask(plain, room.cameras, number, rng)):
            fields = {"cameras": room.cameras, "cuboids": things, "ordered": True}
            return Drawing([frame.pixels for frame in frames], {"question": question, **fields})


def _whereabouts(
    things: Sequence[Cuboid], cameras: Sequence[Camera], number: int, rng: np.random.Generator
) -> Question | None:
    right, fitting = number % 4, []
    for three in permutations(things, 3):
        here, faced, sought = (complex(*thing.centre[:2]) for thing in three)
        if min(abs(faced - here), abs(sought - here)) > _LEAST_METRES_APART:
            angle = np.angle((sought - here) / (faced - here), deg=True) % 360
            if _FROM_THE_AXES < angle - 90 * right < 90 - _FROM_THE_AXES:
                fitting.append([thing.category for thing in three])
    if not fitting:
        return None
    text = "You stand at the {} and face the {}. Where is the {}?".format(*pick(rng, fitting))
    return Question(text=text, answer=_QUARTERS[right], options=_QUARTERS)


def _order_passed(
    things: Sequence[Cuboid], cameras: Sequence[Camera], number: int, rng: np.random.Generator
) -> Question | None:
    """Three things that each cross the middle of the view once, well apart all the way."""
    seen = np.array([to_camera(camera, [thing.centre for thing in things]) for camera in cameras])
    bearings = np.degrees(np.arctan2(seen[..., 0], seen[..., 2])).T
    bearings *= np.sign(bearings[0, 0] - bearings[0, -1])
    crossing = [at for at, own in enumerate(bearings) if own[0] > 0 > own[-1]]
    fitting = [
        [things[at].category for at in three]
        for three in permutations(crossing, 3)
        if all((bearings[b] - bearings[a]).min() > _LEAST_DEGREES_APART for a, b in pairwise(three))
    ]
    if not fitting:
        return None
    truth, *others = (", then ".join(order) for order in permutations(pick(rng, fitting)))
    options = sorted(order.capitalize() for order in (truth, *pick_distinct(rng, others, 3)))
    text = "In which order did these pass through the middle of my view?"
    return Question(text=text, answer=truth.capitalize(), options=options)
