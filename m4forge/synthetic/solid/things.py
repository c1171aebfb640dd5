"""Things built from the parts that `shapes/*.yaml` list, and placed in a world.

A part is a line: a solid, a paint, and the solid's numbers, in metres. A thing's front faces -y.

    box, drum   x y z of the middle of its underside, length, width, height, [taper]
    ball        x y z of its centre, length, width, height
    rod         x y z of one end, x y z of the other, width, [taper]

`1,2` and `±1` repeat the part at each value; in a rod, `=` is the other end's value. `main` is the
thing's own colour and `any` a random one. Half of all things lack a part that ends in `?`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import yaml

from m4forge.schemas.space import Cuboid
from m4forge.synthetic import colours
from m4forge.synthetic.chance import pick
from m4forge.synthetic.colours import HUES, Colour
from m4forge.synthetic.solid.meshes import Mesh, ball, box, drum, joined, rod, turn

_PAINTS = {
    "white": (250, 250, 248),
    "dark": colours.RUBBER,
    "steel": colours.STEEL,
    "glass": colours.GLASS,
    "wood": colours.WOOD,
    "leaf": colours.LEAF,
    "light": colours.LIGHT,
}


@dataclass(frozen=True)
class Thing:
    id: str
    category: str
    colour: str | None
    """A name in HUES, unless it has no colour of its own, like a toilet."""
    shape: Mesh
    """Centred over the origin. What hangs on a wall is at its height."""
    place: tuple[float, float] = (0, 0)
    heading: float = 0
    """Degrees anticlockwise from above. At 0 its front faces -y."""

    def put(self, x: float, y: float, heading: float) -> "Thing":
        return replace(self, place=(float(x), float(y)), heading=float(heading))

    @property
    def mesh(self) -> Mesh:
        return self.shape.moved((*self.place, 0), turn(self.heading))

    @property
    def extent(self) -> tuple[float, float, float]:
        low, high = self.shape.bounds
        length, width, height = (high - low).tolist()
        return length, width, height

    def cuboid(self, image: int | None = None) -> Cuboid:
        low, high = self.shape.bounds
        return Cuboid(
            id=self.id,
            category=self.category,
            centre=(*self.place, (low[2] + high[2]) / 2),
            extent=self.extent,
            rotation=turn(self.heading).tolist(),
            image=image,
        )


def make_thing(
    id: str, category: str, colour: str, rng: np.random.Generator, stretch: float = 0.08
) -> Thing:
    """Each of its three sides is up to `stretch` longer or shorter than listed."""
    lines = _shapes()[category]
    paints = {**_PAINTS, "main": HUES[colour], "pale": colours.lighter(HUES[colour], 0.4)}
    parts = [
        _painted(part, paints.get(line.split()[1]) or pick(rng, [*HUES.values()]))
        for line in lines
        if not line.endswith("?") or rng.random() < 0.5
        for part in _parts(line)
    ]
    shape = joined(parts).scaled(rng.uniform(1 - stretch, 1 + stretch, 3))
    low, high = shape.bounds
    coloured = any(line.split()[1] == "main" for line in lines)
    return Thing(
        id, category, colour if coloured else None, shape.moved((low + high) * (-0.5, -0.5, 0))
    )


def _painted(part: Mesh, colour: Colour) -> Mesh:
    return replace(part, colours=part.colours + colour)


@cache
def _parts(line: str) -> list[Mesh]:
    """In black."""
    solid, _, *words = line.removesuffix("?").split()
    return [_solid(solid, numbers) for numbers in _repeats(words)]


def _repeats(words: list[str]) -> Iterator[list[float]]:
    values = (word.replace("±", f"-{word[1:]},").split(",") for word in words)
    for row in product(*values):
        yield [float(row[at - 3] if value == "=" else value) for at, value in enumerate(row)]


def _solid(solid: str, numbers: list[float]) -> Mesh:
    if solid == "ball":
        return ball((0, 0, 0), numbers[:3], numbers[3:])
    if solid == "rod":
        return rod((0, 0, 0), numbers[:3], numbers[3:6], *numbers[6:])
    return {"box": box, "drum": drum}[solid]((0, 0, 0), numbers[:3], numbers[3:6], *numbers[6:])


@cache
def _shapes() -> dict[str, list[str]]:
    files = sorted(Path(__file__).with_name("shapes").glob("*.yaml"))
    texts = (file.read_text(encoding="utf-8") for file in files)
    return {name: lines for text in texts for name, lines in yaml.safe_load(text).items()}
