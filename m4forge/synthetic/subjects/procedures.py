"""Something is decorated step by step: a pizza, a flower bed or a fir tree.

A piece may go anywhere, so only two images together show which one a step added.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from m4forge.schemas.geometry import Size
from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import Backdrop, meadow, room, table
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import paint_figure
from m4forge.synthetic.shapes import blob, circle, ellipse, polygon, rays, rect, stroke, turned

_FAMILY, _STEPS = 6, 6
_FROM_ABOVE = -0.1
"""A horizon that lies beyond the picture's top."""

_Spot = tuple[float, float]
_Piece = Callable[[Figure, c.Colour], None]
"""Draws it round the origin, about 16 units across."""


class _Craft(NamedTuple):
    name: str
    step: str
    backdrop: Backdrop
    horizon: float
    """As a share of the picture's height."""
    base: Callable[[Figure], None]
    spots: tuple[_Spot, ...]
    pieces: Mapping[str, tuple[c.Colour, _Piece]]


@LAYOUTS.register("procedures")
def procedures(seed: int, number: int, size: Size) -> Drawing:
    """A group shares its setting and the spot of each step. There, each adds another piece.

    Pieces are dealt anew at every step, so one step's text says nothing of another's.
    """
    family, member = divmod(number, _FAMILY)
    craft, rng = _CRAFTS[family % len(_CRAFTS)], generator(seed, "procedures", family)
    given, free = _start(craft, rng)
    names = [pick_distinct(rng, [*craft.pieces], _FAMILY)[member] for _ in range(_STEPS)]
    return _carried_out(craft, given, zip(free, names, strict=False), family, size, rng)


@LAYOUTS.register("repeated_procedures")
def repeated_procedures(seed: int, number: int, size: Size) -> Drawing:
    """A group adds the same pieces, each member at other spots, so none stands out in colour."""
    family, member = divmod(number, _FAMILY)
    craft, rng = _CRAFTS[family % len(_CRAFTS)], generator(seed, "repeated", family)
    given, free = _start(craft, rng)
    spots, names = free[member:] + free[:member], pick_distinct(rng, [*craft.pieces], _STEPS)
    return _carried_out(craft, given, zip(spots, names, strict=False), family, size, rng)


def _start(craft: _Craft, rng: np.random.Generator) -> tuple[dict[_Spot, str], list[_Spot]]:
    """Some pieces are there already, so that their number says little of the step."""
    spots = pick_distinct(rng, craft.spots, len(craft.spots))
    taken = pick(rng, range(len(spots) - _STEPS + 1))
    return {spot: pick(rng, [*craft.pieces]) for spot in spots[:taken]}, spots[taken:]


def _carried_out(
    craft: _Craft,
    given: Mapping[_Spot, str],
    steps: Iterable[tuple[_Spot, str]],
    family: int,
    size: Size,
    rng: np.random.Generator,
) -> Drawing:
    pixels = craft.backdrop.paint(size, craft.horizon * size.height, rng)
    scale = rng.uniform(0.92, 0.98) * min(size) / 100
    left, top = rng.uniform(0.3, 0.7, 2) * (np.array(size) - 100 * scale)
    pose, base = Pose(scale, shift=(left, top)), Figure()
    craft.base(base)
    paint_figure(pixels, base, pose)
    images, texts = [], []
    for (x, y), name in (*given.items(), *steps):
        (colour, draw), piece = craft.pieces[name], Figure()
        draw(piece, colour)
        paint_figure(pixels, piece, pose.moved(x * scale, y * scale))
        images.append(pixels.copy())
        texts.append(craft.step.format(name))
    fields = {
        "ordered": True,
        "texts": texts[len(given) :],
        "category": craft.name,
        "group": f"procedure-{family}",
    }
    return Drawing(images[len(given) :], fields)


def _pizza(f: Figure) -> None:
    f.piece(c.mix(c.BRASS, c.WOOD, 0.5), circle(50, 50, 49))
    f.detail(c.mix(c.FLAME, c.WOOD, 0.5), circle(50, 50, 45))
    f.detail(c.mix(c.CREAM, c.LIGHT, 0.3), circle(50, 50, 43))


def _tomato(f: Figure, colour: c.Colour) -> None:
    f.piece(colour, circle(0, 0, 8.5))
    f.detail(c.lighter(colour, 0.5), *rays(0, 0, 3.5, 5.5, 1.8, *range(0, 360, 60)))


def _olive(f: Figure, colour: c.Colour) -> None:
    f.piece(colour, turned(ellipse(0, 0, 8.5, 6.5), -30))
    f.detail(c.CREAM, circle(4, -2.3, 2))


def _basil(f: Figure, colour: c.Colour) -> None:
    f.piece(colour, blob("-8,8 -8,8 -10,-7 8,-8 8,-8 9,8"))
    f.detail(c.lighter(colour, 0.4), stroke("-7,7 5,-5", 0.9))


def _onion(f: Figure, colour: c.Colour) -> None:
    f.piece(colour, circle(0, 0, 8.5))
    for radius, ring in ((6, c.CREAM), (5, colour), (2.6, c.CREAM)):
        f.detail(ring, circle(0, 0, radius))


def _mushroom(f: Figure, colour: c.Colour) -> None:
    f.piece(c.lighter(colour, 0.6), rect(-3, 0, 3, 9, 1.5))
    f.piece(colour, blob("-9,3 -9,3 -9,-8 9,-8 9,3 9,3"))


def _ham(f: Figure, colour: c.Colour) -> None:
    f.piece(colour, turned(rect(-7, -7, 7, 7, 2), 15))
    f.detail(c.lighter(colour, 0.6), stroke("-6,1 -1,-4 1,3 6,-2", 1.2))


def _bed(f: Figure) -> None:
    f.piece(c.WOOD, rect(1, 1, 99, 99, 3))
    f.detail(c.darker(c.WOOD, 0.62), rect(6, 6, 94, 94, 2))


def _flower(f: Figure, colour: c.Colour, petals: int) -> None:
    f.piece(c.LEAF, *(turned(ellipse(7, 0, 5, 2.5), degrees) for degrees in (40, 160, 280)))
    petal = ellipse(5.2, 0, 4.6, 21 / petals)
    f.piece(colour, *(turned(petal, 360 * at / petals) for at in range(petals)))
    f.detail(c.INK, circle(0, 0, 2))


def _fir(f: Figure) -> None:
    f.piece(c.WOOD, rect(44, 88, 56, 100))
    tiers = ("50,36 102,92 -2,92", "50,14 94,69 6,69", "50,0 82,45 18,45")
    f.piece(c.darker(c.LEAF, 0.5), *(polygon(tier, 3) for tier in tiers))


def _bauble(f: Figure, colour: c.Colour) -> None:
    f.piece(c.STEEL, rect(-2, -9.5, 2, -5))
    f.piece(colour, circle(0, 0, 7.5))
    f.detail(c.lighter(colour, 0.6), circle(-3, -3, 1.5))


_COLOURS = {hue: c.HUES[hue] for hue in ("red", "yellow", "blue", "purple", "pink")} | {
    "white": c.WHITE
}
_RING = np.exp(2j * np.pi * np.arange(8) / 8) * 30 + (50 + 50j)
_FIR_ROWS = {19: (50,), 37: (40, 60), 59: (29, 50, 71), 81: (20, 40, 60, 80)}

_CRAFTS = (
    _Craft(
        "topping a pizza",
        "Add {}.",
        table,
        _FROM_ABOVE,
        _pizza,
        ((50, 50), *((spot.real, spot.imag) for spot in _RING)),
        {
            "a slice of tomato": (c.HUES["red"], _tomato),
            "a black olive": (c.INK, _olive),
            "a leaf of basil": (c.LEAF, _basil),
            "a ring of red onion": (c.HUES["purple"], _onion),
            "a brown mushroom": (c.TRIMS[1], _mushroom),
            "a square of ham": (c.HUES["pink"], _ham),
        },
    ),
    _Craft(
        "planting a flower bed",
        "Plant a {} flower.",
        meadow,
        _FROM_ABOVE,
        _bed,
        tuple((x, y) for x in (22, 50, 78) for y in (22, 50, 78)),
        {
            hue: (colour, partial(_flower, petals=5 + at % 3))
            for at, (hue, colour) in enumerate(_COLOURS.items())
        },
    ),
    _Craft(
        "decorating a fir tree",
        "Hang up a {} bauble.",
        room,
        0.8,
        _fir,
        tuple((x, y) for y, row in _FIR_ROWS.items() for x in row),
        {hue: (colour, _bauble) for hue, colour in _COLOURS.items()},
    ),
)
