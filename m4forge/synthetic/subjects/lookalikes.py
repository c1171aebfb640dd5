"""People who are hard to tell apart, each in several places."""

from dataclasses import replace

import numpy as np

from m4forge.schemas.geometry import Size
from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import OUTDOORS, room, studio
from m4forge.synthetic.bodies import Outfit, dressed, jointed, stride
from m4forge.synthetic.cast import _painted
from m4forge.synthetic.chance import pick, pick_distinct
from m4forge.synthetic.crowds import Member
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.people import EMOTIONS, Hairdo, Person, portrait
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.shapes import blob, circle, mirrored, placed, rect, stroke
from m4forge.synthetic.standing import standing

_PLACES = (*OUTDOORS, room, studio)
# No two of these pass for each other.
_HAIRS = ((62, 52, 70), (190, 96, 52), (232, 196, 104), (206, 206, 216))
_TROUSERS = ((58, 58, 76), (74, 110, 190), (214, 190, 140), (150, 60, 70))
_HAIRDOS: tuple[Hairdo, ...] = ("short", "long", "bun", "curly")
_FRECKLES = ((24, 67), (29, 70), (34, 67), (29, 65), (24, 72))


@LAYOUTS.register("pedestrians")
def pedestrians(seed: int, number: int, size: Size) -> Drawing:
    member = Member.numbered(seed, "pedestrian", number)
    shared, rng = member.shared(), member.passing()
    hair, trousers, striped, capped, laden = member.traits()
    person = replace(
        Person.anyone(shared),
        hair=pick_distinct(shared, _HAIRS, 2)[hair],
        hairdo=pick(shared, ("long", "bob", "curly")),
        trousers=pick_distinct(shared, _TROUSERS, 2)[trousers],
    )
    cap, pack = pick_distinct(shared, [hue for hue in c.HUES.values() if hue != person.shirt], 2)
    outfit = Outfit(person, bool(striped), cap if capped else None, pack if laden else None)
    figure = dressed(outfit, jointed(stride(rng.random(), rng.uniform(0.5, 1.7))))
    pixels, pose, _ = standing(figure, _PLACES, size, rng, sides=(0.72, 0.86))
    fields = {"category": "person", "objects": (_painted(pixels, figure, pose),)}
    return Drawing([pixels], member.fields | fields)


@LAYOUTS.register("portraits")
def portraits(seed: int, number: int, size: Size) -> Drawing:
    member = Member.numbered(seed, "portrait", number)
    shared, rng = member.shared(), member.passing()
    hair, hairdo, *marks = member.traits()
    person = replace(
        Person.anyone(shared),
        hair=pick_distinct(shared, _HAIRS, 2)[hair],
        hairdo=pick_distinct(shared, _HAIRDOS, 2)[hairdo],
        shirt=pick(rng, list(c.HUES.values())),
    )
    emotion, turn = pick(rng, EMOTIONS), rng.uniform(-4, 4)
    figure = portrait(person, emotion, turn)
    _mark(figure, person, turn, *marks)
    pixels = pick(rng, _PLACES).paint(size, size.height - 0.3 * min(size), rng)
    pose = Pose(rng.uniform(0.62, 0.76) * min(size) / 100, rng.uniform(-8, 8), rng.random() < 0.5)
    x = size.width / 2 + rng.uniform(-0.1, 0.1) * min(size)
    y = size.height - rng.uniform(66, 74) * pose.scale
    pose = pose.moved(*((x, y) - pose.place(np.array((50, 50)))))
    shown = _painted(pixels, figure, pose)
    fields = {"category": "person", "emotion": emotion, "objects": (shown,)}
    return Drawing([pixels], member.fields | fields)


def _mark(f: Figure, person: Person, turn: float, glasses: int, freckles: int, beard: int) -> None:
    def both(colour: c.Colour, *lefts: np.ndarray) -> None:
        f.shine(colour, *(placed(one, turn, 0) for left in lefts for one in (left, mirrored(left))))

    if freckles:
        both(
            c.darker(c.mix(person.skin, (120, 50, 20), 0.7), 0.2),
            *(circle(*at, 1.2) for at in _FRECKLES),
        )
    if beard:
        f.piece(person.hair, placed(blob("36,87 50,89 64,87 58,101 42,101"), turn, 0))
    if glasses:
        rim = rect(25, 44, 46, 45.6), rect(25, 60, 46, 61.6), rect(24, 44, 25.6, 61.6)
        both(c.INK, *rim, rect(45, 44, 46.6, 61.6), stroke("46,51 50,50", 1.6))
