"""Questions about icons and about collisions. The options are drawn before one is made true."""

import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Question
from m4forge.synthetic import colours as c
from m4forge.synthetic.chance import generator, pick, pick_distinct
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import fill
from m4forge.synthetic.shapes import Shape, blob, circle, placed, polygon, rect

_HUES = ("red", "yellow", "green", "blue", "purple")
_ICONS = {
    "star": polygon("0,-10 2.6,-3.4 10,-3 4.2,1.6 6,9 0,4.8 -6,9 -4.2,1.6 -10,-3 -2.6,-3.4"),
    "heart": blob("0,9 0,9 -12,-2 -6,-11 0,-4 0,-4 6,-11 12,-2"),
    "circle": circle(0, 0, 8.5),
    "square": rect(-7.5, -7.5, 7.5, 7.5, 1),
    "triangle": polygon("0,-9 9.5,8 -9.5,8", 1),
    "cross": polygon("-3,-9 3,-9 3,-3 9,-3 9,3 3,3 3,9 -3,9 -3,3 -9,3 -9,-3 -3,-3"),
}
_SIDES = {"left of": (-1, 0), "right of": (1, 0), "above": (0, -1), "below": (0, 1)}
_CELLS = [(column, row) for column in range(3) for row in range(3)]

_FRAMES, _RADIUS, _SPEED = 7, 0.05, 0.11
_CLOTHS = ((52, 74, 70), (60, 62, 84), (78, 62, 60))


@LAYOUTS.register("icon_questions")
def icon_questions(seed: int, number: int, size: Size) -> Drawing:
    """Four grids hold the same icons. In each, one icon is on another side of a second."""
    rng = generator(seed, "icons", number)
    icons = list(zip(pick_distinct(rng, _HUES, 4), pick_distinct(rng, [*_ICONS], 4), strict=True))
    sides, right = pick_distinct(rng, [*_SIDES], 4), number % 4
    images = []
    for dx, dy in map(_SIDES.__getitem__, sides):
        x, y = pick(rng, [(x, y) for x, y in _CELLS if (x + dx, y + dy) in _CELLS])
        cells = [(x + dx, y + dy), (x, y)]
        cells += pick_distinct(rng, [cell for cell in _CELLS if cell not in cells], 2)
        images.append(_grid(dict(zip(cells, icons, strict=True)), min(size)))
    one, other = map(" ".join, icons[:2])
    options = [f"Image {at + 1}" for at in range(4)]
    text = f"In which image is the {one} directly {sides[right]} the {other}?"
    return Drawing(
        images, {"question": Question(text=text, answer=options[right], options=options)}
    )


@LAYOUTS.register("collisions")
def collisions(seed: int, number: int, size: Size) -> Drawing:
    """Four balls roll towards a white one, from above. One hits it, and the others miss."""
    rng = generator(seed, "collisions", number)
    hues, cloth = pick_distinct(rng, _HUES, 4), pick(rng, _CLOTHS)
    colours, side = [c.WHITE, *map(c.HUES.__getitem__, hues)], min(size)
    frames = []
    for places in _rolls(rng, np.array(size) / side).swapaxes(0, 1):
        frames.append(np.full((size.height, size.width, 3), cloth, np.uint8))
        for colour, (x, y) in zip(colours, places * side, strict=True):
            _paint(frames[-1], colour, circle(x, y, _RADIUS * side - 1.5))
    options = [f"The {hue} ball hit it." for hue in hues]
    question = Question(
        text="Why does the white ball start to roll?", answer=options[0], options=sorted(options)
    )
    return Drawing(frames, {"question": question, "ordered": True})


def _grid(icons: dict[tuple[int, int], tuple[str, str]], side: int) -> Pixels:
    image, cell = np.full((side, side, 3), c.STEEL, np.uint8), side / 3
    for x, y in _CELLS:
        fill(
            image, c.WHITE, [placed(rect(2, 2, cell - 2, cell - 2, 4), x * cell, y * cell)], Pose()
        )
    for (x, y), (hue, icon) in icons.items():
        _paint(
            image, c.HUES[hue], placed(_ICONS[icon], (x + 0.5) * cell, (y + 0.5) * cell, cell / 27)
        )
    return image


def _paint(image: Pixels, colour: c.Colour, shape: Shape) -> None:
    middle = shape.mean(axis=0)
    fill(image, c.INK, [middle + (shape - middle) * 1.12], Pose())
    fill(image, colour, [shape], Pose())


def _rolls(rng: np.random.Generator, table: NDArray[np.float64]) -> NDArray[np.float64]:
    """Balls x frames x 2. The white ball comes first, then the one that hits it."""
    times = np.linspace(0, _FRAMES - 1, 4 * _FRAMES - 3)[:, None]

    def heading(angle: float) -> NDArray[np.float64]:
        return np.array([np.cos(angle), np.sin(angle)])

    def is_on_table(path: NDArray[np.float64]) -> bool:
        return bool((path > _RADIUS).all() and (path < table - _RADIUS).all())

    while True:
        spot, moment = table * rng.uniform(0.35, 0.65, 2), rng.integers(2, _FRAMES - 2)
        angle, cut = rng.uniform(0, 2 * np.pi), pick(rng, (-1, 1)) * rng.uniform(0.5, 0.8)
        before, after = np.minimum(times - moment, 0), np.maximum(times - moment, 0)
        speed, push = _SPEED * heading(angle + cut), _SPEED * np.cos(cut) * heading(angle)
        touch = spot - 2 * _RADIUS * heading(angle)
        paths = [spot + after * push, touch + before * speed + after * (speed - push)]
        for _ in range(200 * all(map(is_on_table, paths))):
            way = rng.uniform(0, 2 * np.pi)
            beside = spot + pick(rng, (-1, 1)) * rng.uniform(0.16, 0.3) * heading(way + np.pi / 2)
            path = beside + (times - rng.uniform(1, _FRAMES - 2)) * _SPEED * heading(way)
            gaps = [np.linalg.norm(path - other, axis=1).min() for other in paths]
            if is_on_table(path) and gaps[0] > 3.2 * _RADIUS and min(gaps) > 2.3 * _RADIUS:
                paths.append(path)
            if len(paths) == 5:
                return np.array(paths)[:, ::4]
