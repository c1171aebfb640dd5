"""Parts that several kinds share."""

from m4forge.synthetic.colours import GLASS, RUBBER, STEEL, WHITE, Colour, darker, lighter
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.shapes import Shape, circle, polygon, rays


def glint(f: Figure, colour: Colour, shape: Shape) -> None:
    """Two diagonal reflections across the latest solid, which has this colour and shape."""
    corner, far_corner = shape.min(axis=0), shape.max(axis=0)
    streaks = polygon(".45,0 .7,0 .2,1 -.05,1"), polygon(".79,0 .86,0 .36,1 .29,1")
    f.detail(lighter(colour, 0.5), *(corner + (far_corner - corner) * streak for streak in streaks))


def pane(f: Figure, name: str, shape: Shape) -> None:
    f.part(name, GLASS, shape)
    glint(f, GLASS, shape)


def porthole(f: Figure, name: str, rim: Colour, x: float, y: float, radius: float) -> None:
    f.part(name, rim, circle(x, y, radius))
    pane(f, name, circle(x, y, 0.7 * radius))
    f.keypoint(f"{name}_centre", x, y)


def lens(f: Figure, name: str, colour: Colour, x: float, y: float, radius: float) -> None:
    """A glossy disc: a headlight, a button or a knob."""
    f.part(name, colour, circle(x, y, radius))
    f.detail(lighter(colour, 0.7), circle(x - 0.25 * radius, y - 0.25 * radius, 0.28 * radius))
    f.keypoint(f"{name}_centre", x, y)


def tyre(f: Figure, name: str, x: float, y: float, radius: float) -> None:
    f.part(name, RUBBER, circle(x, y, radius))
    f.part(name, lighter(STEEL), circle(x, y, 0.58 * radius))
    f.detail(darker(STEEL), *rays(x, y, 0.26 * radius, 0.36 * radius, 1.4, *range(18, 360, 72)))
    f.detail(WHITE, circle(x, y, 0.1 * radius))
    f.keypoint(f"{name}_centre", x, y)


def spoked_wheel(f: Figure, name: str, colour: Colour, x: float, y: float, radius: float) -> None:
    f.part(name, colour, circle(x, y, radius))
    f.detail(darker(colour, 0.65), circle(x, y, 0.72 * radius))
    f.detail(lighter(colour), *rays(x, y, 0, 0.7 * radius, 0.12 * radius, *range(0, 360, 45)))
    f.detail(colour, circle(x, y, 0.26 * radius))
    f.keypoint(f"{name}_centre", x, y)
