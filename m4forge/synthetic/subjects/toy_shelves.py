"""Toys on shelves, in families of look-alikes: where they stand, and how two pictures compare."""

from dataclasses import replace
from itertools import product

import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.looks import Pattern
from m4forge.synthetic.toys import COLOURS, SHELVED, STATES, Cell, Toy, shelved, some_cells

_WITH_A_FRONT = ("bird", "car", "lamp", "locomotive", "teapot", "truck")
# A rocket rises on its flame, and would then be in another place too.
_STAYING_PUT = [kind for kind in SHELVED if kind != "rocket"]
_BOLDLY_PATTERNED = ("bird", "camera", "car", "house", "robot", "teapot")
_PATTERNS = (Pattern.PLAIN, Pattern.STRIPED, Pattern.DOTTED)
_LIKENESSES = (
    "The kind of toy",
    "The toys' colour",
    "The toys' pattern, or lack of one",
    "The number of toys",
)


@LAYOUTS.register("arrangements")
def arrangements(seed: int, number: int, size: Size) -> Drawing:
    """Eight ways to put two toys beside and above or below a third."""
    family, member = divmod(number, 8)
    rng = generator(seed, "arrangements", family)
    main, *others = (Toy.any(rng, kind) for kind in pick_distinct(rng, SHELVED, 3))
    row, column, swapped = list(product((0, 1), repeat=3))[member]
    beside, stacked = others[::-1] if swapped else others
    toys = (
        replace(main, cell=(row, column)),
        replace(beside, cell=(row, 1 - column)),
        replace(stacked, cell=(1 - row, column)),
    )
    pixels, objects = shelved(toys, 2, size, seed, "arrangements", family)
    caption = (
        f"A {main.kind} stands to the {('left', 'right')[column]} of a {beside.kind}, "
        f"directly {('above', 'below')[row]} a {stacked.kind}."
    )
    fields = {"objects": objects, "captions": (caption,), "group": f"arrangement-{family}"}
    return Drawing([pixels], fields)


@LAYOUTS.register("differences")
def differences(seed: int, number: int, size: Size) -> Drawing:
    """One picture, and four others in which one of two toys differs in one of two ways.

    No sentence says which way round a change went, so either picture alone fits all four.
    """
    family, member = divmod(number, 4)
    rng = generator(seed, "differences", family)
    ways = pick_distinct(rng, ("colour", "state", "facing", "place"), 2)
    named = pick_distinct(rng, _WITH_A_FRONT if "facing" in ways else _STAYING_PUT, 2)
    kinds = named + pick_distinct(rng, [kind for kind in SHELVED if kind not in named], 2)
    *cells, free, _ = some_cells(rng, 3, 6)
    before = [Toy.any(rng, kind, cell) for kind, cell in zip(kinds, cells, strict=True)]
    after, (which, way) = before.copy(), divmod(member, 2)
    after[which], relation = _changed(before[which], ways[way], free, rng)
    (first, objects), (second, _) = (
        shelved(toys, 3, size, seed, "differences", family) for toys in (before, after)
    )
    fields = {"objects": objects, "relation": relation, "group": f"difference-{family}"}
    return Drawing([first, second], fields)


@LAYOUTS.register("likenesses")
def likenesses(seed: int, number: int, size: Size) -> Drawing:
    """One picture of equal toys, and four others that each share just one of its traits."""
    family, shared = divmod(number, 4)
    ranges = (len(_BOLDLY_PATTERNED), len(COLOURS), len(_PATTERNS), 4)
    first = generator(seed, "likenesses", family).integers(ranges)
    steps = generator(seed, "likenesses", "steps", number).integers(1, ranges)
    steps[shared] = 0
    images = [
        _equal_toys(first.tolist(), size, seed, "likenesses", family),
        _equal_toys(((first + steps) % ranges).tolist(), size, seed, "likenesses", family, shared),
    ]
    return Drawing(images, {"relation": _LIKENESSES[shared], "group": f"likeness-{family}"})


def _changed(toy: Toy, way: str, free: Cell, rng: np.random.Generator) -> tuple[Toy, str]:
    match way:
        case "colour":
            colour = pick(rng, [colour for colour in COLOURS if colour != toy.colour])
            return replace(toy, colour=colour), f"The {toy.kind} has a different colour."
        case "facing":
            return replace(toy, mirrored=not toy.mirrored), f"The {toy.kind} faces the other way."
        case "place":
            return replace(toy, cell=free), f"The {toy.kind} stands in another place."
        case _:
            striking, _ = STATES[toy.kind].values()
            told = f"Only one image shows the {toy.kind} {striking}."
            return replace(toy, state=toy.other_state), told


def _equal_toys(traits: list[int], size: Size, *key: object) -> Pixels:
    kind, colour, pattern, more = traits
    rng = generator(*key, "toys")
    toy = Toy.any(rng, _BOLDLY_PATTERNED[kind])
    toy = replace(toy, colour=COLOURS[colour], pattern=_PATTERNS[pattern])
    return shelved([replace(toy, cell=at) for at in some_cells(rng, 2, 1 + more)], 2, size, *key)[0]
