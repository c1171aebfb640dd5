"""Picture stories and clips in families of four, so that no single picture picks the caption."""

from dataclasses import replace
from functools import lru_cache

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.synthetic.annotate import annotate
from m4forge.synthetic.backdrops import OUTDOORS
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.raster import paint_figure
from m4forge.synthetic.toys import STATES, Toy

_HEROES = ("bird", "robot")
_SIGHTS = [kind for kind in STATES if kind not in (*_HEROES, "sailboat")]
_DRIVERS = ("car", "locomotive", "truck")
_MOVES = {1: "drives forward", -1: "backs up", 0: "stays where it is"}
_FRAMES, _FRAMES_A_SECOND = 4, 2
_SHARE_DRIVEN = 0.3


@LAYOUTS.register("outings")
def outings(seed: int, number: int, size: Size) -> Drawing:
    """A hero comes upon three things. Any one picture is in two of its family's stories."""
    family, member = divmod(number, 4)
    rng = generator(seed, "outings", family)
    hero = Toy.any(rng, pick(rng, _HEROES))
    toggles = (*divmod(member, 2), member in (1, 2))
    sights = [Toy.any(rng, kind) for kind in pick_distinct(rng, _SIGHTS, len(toggles))]
    sights = [
        replace(toy, state=toy.other_state) if toggled else toy
        for toy, toggled in zip(sights, toggles, strict=True)
    ]
    told = ", then ".join(f"a {toy.kind} {STATES[toy.kind][toy.state]}" for toy in sights)
    caption = f"On its walk, a {hero.kind} comes upon {told}."
    images = [_meeting(hero, toy, size, seed, family) for toy in sights]
    return Drawing(images, {"captions": (caption,), "group": f"outing-{family}"})


@LAYOUTS.register("drives")
def drives(seed: int, number: int, size: Size) -> Drawing:
    """Two vehicles each make one of two moves, along a stretch that may lie anywhere."""
    family, member = divmod(number, 4)
    rng = generator(seed, "drives", family)
    backdrop = pick(rng, OUTDOORS).paint(size, 0.36 * size.height, rng)
    frames, told, objects = [backdrop.copy() for _ in range(_FRAMES)], [], []
    lanes = zip(pick_distinct(rng, _DRIVERS, 2), divmod(member, 2), (0.56, 0.95), strict=True)
    for kind, which, foot in lanes:
        toy, move = Toy.any(rng, kind), pick_distinct(rng, list(_MOVES), 2)[which]
        side = min(0.3 * size.width, 0.4 * size.height)
        reach = _SHARE_DRIVEN * (size.width - side) / 2
        middle = rng.uniform(side / 2 + reach, size.width - side / 2 - reach)
        figure, heading = toy.figure(), -move if toy.mirrored else move
        for at, frame in enumerate(frames):
            x = middle + heading * reach * (2 * at / (_FRAMES - 1) - 1)
            pose = toy.standing(x, foot * size.height, side)
            labels = paint_figure(frame, figure, pose)
            if at == 0:
                objects.append(annotate(kind, kind, figure, pose, labels))
        told.append(f"{kind} {_MOVES[move]}")
    fields = {
        "objects": tuple(objects),
        "captions": (f"A {told[0]} while a {told[1]}.",),
        "ordered": True,
        "times": tuple(at / _FRAMES_A_SECOND for at in range(_FRAMES)),
        "group": f"drive-{family}",
    }
    return Drawing(frames, fields)


@lru_cache(maxsize=6)
def _meeting(hero: Toy, sight: Toy, size: Size, *key: object) -> Pixels:
    rng = generator("outings", *key, sight.kind)
    pixels = pick(rng, OUTDOORS).paint(size, 0.62 * size.height, rng)
    unit, foot = min(size.height, 0.75 * size.width), rng.uniform(0.86, 0.94) * size.height
    for toy, x, side in ((sight, 0.66, 0.7), (replace(hero, mirrored=False), 0.18, 0.4)):
        paint_figure(pixels, toy.figure(), toy.standing(x * size.width, foot, side * unit))
    return pixels
