"""A Figure: what a kind draws, as a stack of layers in units of its own."""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from m4forge.synthetic.colours import CREAM, Colour, mix
from m4forge.synthetic.looks import Look, Pattern
from m4forge.synthetic.shapes import Shape, Shapes, circle, placed, rect

_PATTERN_PITCH = 11


@dataclass
class Layer:
    """The union of some shapes, outlined and shaded as one solid."""

    part: str | None
    colour: Colour
    shapes: Shapes
    shaded: bool = True
    details: list[tuple[Colour, Shapes]] = field(default_factory=list)


class Glow(NamedTuple):
    shape: Shape
    source: tuple[float, float]


@dataclass
class Figure:
    """Later layers cover earlier ones. Figures face right and are about 100 units across."""

    layers: list[Layer] = field(default_factory=list)
    glows: list[Glow] = field(default_factory=list)
    keypoints: dict[str, tuple[float, float]] = field(default_factory=dict)

    def part(self, name: str, colour: Colour, *shapes: Shape) -> None:
        """An annotated solid. Keep it 10 units thick where it shows, to carry a marker."""
        self.layers.append(Layer(name, colour, shapes))

    def piece(self, colour: Colour, *shapes: Shape) -> None:
        """A solid that belongs to the object but to none of its parts."""
        self.layers.append(Layer(None, colour, shapes))

    def shine(self, colour: Colour, *shapes: Shape) -> None:
        """A piece that gives off light, and so has no outline or shade."""
        self.layers.append(Layer(None, colour, shapes, shaded=False))

    def detail(self, colour: Colour, *shapes: Shape) -> None:
        """Paint on the latest solid, cut off at its edge."""
        self.layers[-1].details.append((colour, shapes))

    def pattern(self, look: Look) -> None:
        """Covers the latest solid with the look's pattern."""
        points = np.concatenate(self.layers[-1].shapes)
        motifs = _motifs(look.pattern, *points.min(axis=0), *points.max(axis=0))
        self.detail(mix(look.body, CREAM, 0.72), *motifs)

    def glow(self, shape: Shape, x: float, y: float) -> None:
        """Light on the backdrop that fades away from (x, y). It is outside the object's mask."""
        self.glows.append(Glow(shape, (x, y)))

    def keypoint(self, name: str, x: float, y: float) -> None:
        self.keypoints[name] = (x, y)

    @property
    def points(self) -> Shape:
        return np.concatenate([shape for layer in self.layers for shape in layer.shapes])


@cache
def _motifs(pattern: Pattern, x1: float, y1: float, x2: float, y2: float) -> list[Shape]:
    step = _PATTERN_PITCH / 2
    columns, rows = np.arange(x1, x2 + step, step), np.arange(y1, y2 + step, step)
    alternate = [(x, y) for row, y in enumerate(rows) for x in columns[row % 2 :: 2]]
    match pattern:
        case Pattern.PLAIN:
            return []
        case Pattern.STRIPED:
            return [placed(rect(0, y1, 0.7 * step, y2), x, 0) for x in columns[1::2]]
        case Pattern.DOTTED:  # So small a circle needs only every third point.
            return list(circle(0, 0, 0.38 * step)[::3] + np.array(alternate)[:, None])
        case Pattern.CHEQUERED:
            return list(rect(0, 0, step, step) + np.array(alternate)[:, None])
