"""Places to stand in. Pale and slightly out of focus, so that the objects stand out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.synthetic.chance import generator, pick
from m4forge.synthetic.colours import CREAM, WHITE, Colour, darker, lighter, mix
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import fill
from m4forge.synthetic.shapes import Shape, circle, ellipse, polygon, puff, rect

_SKIES = (
    ((132, 192, 234), (226, 242, 246)),
    ((156, 176, 226), (255, 222, 200)),
    ((144, 208, 212), (252, 244, 214)),
    ((190, 166, 216), (255, 212, 196)),
    ((240, 184, 164), (255, 238, 200)),
    ((108, 128, 190), (220, 196, 220)),
)
_GRASSES = ((160, 204, 136), (184, 206, 132), (140, 198, 160), (210, 200, 134))
_SANDS = ((238, 204, 152), (232, 184, 146), (240, 218, 176))
_WATERS = ((104, 180, 208), (112, 196, 196), (122, 164, 212))
_WALLS = (
    (240, 216, 194),
    (198, 222, 210),
    (198, 214, 234),
    (236, 204, 204),
    (216, 206, 232),
    (240, 226, 180),
    (164, 192, 196),
)
_WOODS = ((218, 178, 136), (196, 154, 122), (228, 202, 166), (184, 164, 156))


class Stage:
    """A picture being painted, in units of a hundredth of its shorter side."""

    def __init__(self, size: Size, horizon: float, rng: np.random.Generator) -> None:
        self.pixels: Pixels = np.zeros((size.height, size.width, 3), np.uint8)
        self.rng = rng
        self._unit = min(size) / 100
        self._pose = Pose(scale=self._unit)
        self.width, self.height = size.width / self._unit, size.height / self._unit
        self.horizon = horizon / self._unit

    def fill(self, colour: Colour, *shapes: Shape) -> None:
        fill(self.pixels, colour, shapes, self._pose)

    def wash(self, top: float, bottom: float, upper: Colour, lower: Colour) -> None:
        """A vertical gradient across the whole width."""
        rows = self.pixels[max(0, round(top * self._unit)) : round(bottom * self._unit)]
        column = np.linspace(upper, lower, len(rows)).round().astype(np.uint8)[:, None]
        rows[:] = cv2.resize(column, rows.shape[1::-1], interpolation=cv2.INTER_NEAREST)

    def ridge(self, colour: Colour, y: float, swell: float) -> None:
        """Fills everything below a rolling line that rises from `y` by up to `swell`."""
        x = np.linspace(-1, self.width + 1, 80)
        phases, pace = self.rng.uniform(0, 2 * np.pi, 2), self.rng.uniform(0.04, 0.07)
        wave = (3 + 2 * np.sin(x * pace + phases[0]) + np.sin(x * pace * 2.1 + phases[1])) / 6
        bottom = [(self.width + 1, self.height + 1), (-1, self.height + 1)]
        self.fill(colour, np.vstack([np.c_[x, y - swell * wave], bottom]))

    def scatter(self, count: int, top: float, bottom: float) -> list[list[float]]:
        """Random (x, y, size) in a band, with sizes around 1."""
        low, high = (0, top, 0.7), (self.width, max(top, bottom), 1.3)
        spots: list[list[float]] = self.rng.uniform(low, high, (count, 3)).tolist()
        return spots

    def across(self, pitch: float) -> list[float]:
        """Evenly spaced x, from beyond the left edge to beyond the right."""
        return list(np.arange(-self.rng.uniform(0, pitch), self.width + pitch, pitch))


@dataclass(frozen=True)
class Backdrop:
    where: str
    """Ends a caption."""
    draw: Callable[[Stage], None]

    def paint(self, size: Size, horizon: float, rng: np.random.Generator) -> Pixels:
        """The ground, floor or water begins `horizon` pixels from the top."""
        stage = Stage(size, horizon, rng)
        self.draw(stage)
        soft = cv2.GaussianBlur(stage.pixels, (3, 3), 0)
        return np.asarray(cv2.multiply(soft, _paper(size), scale=1 / 250), np.uint8)


def _backdrop(where: str) -> Callable[[Callable[[Stage], None]], Backdrop]:
    return lambda draw: Backdrop(where, draw)


@lru_cache(maxsize=2)
def _paper(size: Size) -> Pixels:
    """A fine grain and a vignette to multiply by."""
    x, y = np.linspace(-1, 1, size.width), np.linspace(-1, 1, size.height)[:, None]
    grain = cv2.GaussianBlur(generator("paper").normal(0, 3, size[::-1]), (0, 0), 0.8)
    plane = (251 - 8 * (x * x + y * y) + grain).clip(0, 255).astype(np.uint8)
    return np.dstack([plane] * 3)


def _sky(stage: Stage) -> Colour:
    """Returns the colour of the air at the horizon, which far things fade into."""
    upper, lower = pick(stage.rng, _SKIES)
    stage.wash(0, stage.horizon + 1, upper, lower)
    [(x, y, size)] = stage.scatter(1, 8, stage.horizon * 0.45)
    behind = mix(upper, lower, y / stage.horizon)
    for radius, brightness in ((11, 0.15), (8.5, 0.35), (6, 0.9)):
        stage.fill(mix(behind, CREAM, brightness), circle(x, y, radius * size))
    for x, y, size in stage.scatter(4, 5, stage.horizon * 0.55):
        cloud = lighter(mix(upper, lower, y / stage.horizon), 0.55)
        lobes = [np.minimum(lobe, (np.inf, y + 3 * size)) for lobe in puff(x, y, 7 * size)]
        stage.fill(cloud, *lobes, rect(-12, 0, 13, 3.2, 2) * size + (x, y))
    return mix(upper, lower, 0.6)


def _ground(stage: Stage, colour: Colour, speck: Shape) -> None:
    stage.ridge(colour, stage.horizon, 3)
    stage.wash(stage.horizon + 1, stage.height, colour, darker(colour, 0.1))
    for tint in (lighter(colour, 0.2), darker(colour, 0.15)):
        spots = stage.scatter(10, stage.horizon + 3, stage.height)
        stage.fill(tint, *(speck * size + (x, y) for x, y, size in spots))


_TUFT = polygon("-1,0 -1.6,-1.6 -0.4,-0.6 0,-2.2 0.5,-0.6 1.7,-1.5 1,0")
_PEBBLE = ellipse(0, 0, 1.3, 0.45)
_RIPPLE = ellipse(0, 0, 5, 0.3)
_PINE = polygon("0,-13 3,-7 1.5,-7 4,-3 2.5,-3 5,1 -5,1 -2.5,-3 -4,-3 -1.5,-7 -3,-7")
_CACTUS = (
    rect(-1.1, -12, 1.1, 2, 1.1),
    polygon("0,-3 -4.4,-3 -4.4,-9 -2.6,-9 -2.6,-4.8 0,-4.8", 1.5),
    polygon("0,-5 4.2,-5 4.2,-10.5 2.4,-10.5 2.4,-6.8 0,-6.8", 1.5),
)


@_backdrop("in a meadow")
def meadow(stage: Stage) -> None:
    air, grass = _sky(stage), pick(stage.rng, _GRASSES)
    stage.ridge(mix(darker(grass, 0.1), air, 0.65), stage.horizon - 6, 16)
    stage.ridge(mix(darker(grass, 0.1), air, 0.35), stage.horizon - 2, 9)
    for x, y, size in stage.scatter(5, stage.horizon - 2, stage.horizon):
        stage.fill(mix(darker(grass, 0.4), air, 0.3), rect(-0.5, -7, 0.5, 1) * size + (x, y))
        stage.fill(mix(darker(grass, 0.22), air, 0.2), *puff(x, y - 9 * size, 4.5 * size))
    _ground(stage, grass, _TUFT)


@_backdrop("in the mountains")
def mountains(stage: Stage) -> None:
    air, grass = _sky(stage), pick(stage.rng, _GRASSES)
    rock = mix(air, (116, 124, 176), 0.4)
    for x in stage.across(38):
        foot, size = (x, stage.horizon), stage.rng.uniform(0.7, 1.2)
        stage.fill(rock, polygon("-34,1 0,-32 34,1", 3) * size + foot)
        stage.fill(darker(rock, 0.07), polygon("0.5,-31 33,0 9,0 2,-13 5,-19") * size + foot)
        snow = polygon("0,-32.2 9,-23.2 4,-25 1,-21 -3,-25 -9,-23.2", 1.5)
        stage.fill(lighter(rock, 0.65), snow * size + foot)
    stage.ridge(mix(grass, air, 0.4), stage.horizon - 1, 7)
    spots = stage.scatter(11, stage.horizon - 2, stage.horizon)
    stage.fill(mix((84, 140, 134), air, 0.35), *(_PINE * size + (x, y) for x, y, size in spots))
    _ground(stage, grass, _TUFT)


@_backdrop("in the desert")
def desert(stage: Stage) -> None:
    air, sand = _sky(stage), pick(stage.rng, _SANDS)
    mesa = polygon("-20,1 -11,-13 -9,-22 6,-22 8,-15 13,-14 22,1", 2)
    spots = stage.scatter(3, stage.horizon, stage.horizon)
    stage.fill(mix((206, 146, 130), air, 0.5), *(mesa * size + (x, y) for x, y, size in spots))
    stage.ridge(mix(darker(sand, 0.1), air, 0.2), stage.horizon - 1, 9)
    for x, y, size in stage.scatter(3, stage.horizon - 2, stage.horizon):
        stage.fill(mix((112, 160, 126), air, 0.25), *(limb * size + (x, y) for limb in _CACTUS))
    _ground(stage, sand, _PEBBLE)


@_backdrop("outside a town")
def town(stage: Stage) -> None:
    air, horizon = _sky(stage), stage.horizon
    for depth, tallest, pitch in ((0.22, 36, 11), (0.42, 24, 15)):
        wall = mix(air, (116, 120, 168), depth)
        for x in stage.across(pitch):
            top = horizon - stage.rng.uniform(0.35, 1) * tallest
            stage.fill(wall, rect(0, 0, pitch - 1.5, tallest) + np.array((x, top)))
            panes = [(x + dx, y) for y in np.arange(top + 2, horizon, 4.5) for dx in (2, 6)]
            stage.fill(lighter(wall, 0.25), *(rect(0, 0, 1.8, 2) + np.array(panes)[:, None]))
    hedge = mix(pick(stage.rng, _GRASSES), air, 0.25)
    for x, y, size in stage.scatter(9, horizon - 4, horizon - 3):
        stage.fill(darker(hedge, 0.1), *puff(x, y, 4 * size))
    paving = mix((214, 206, 204), air, 0.2)
    stage.wash(horizon - 2, horizon, lighter(paving, 0.5), lighter(paving))
    stage.wash(horizon, stage.height, paving, darker(paving, 0.14))
    spots = stage.scatter(14, horizon + 3, stage.height)
    stage.fill(lighter(paving, 0.1), *(_PEBBLE * 1.5 * size + (x, y) for x, y, size in spots))


@_backdrop("at sea")
def sea(stage: Stage) -> None:
    air, water = _sky(stage), pick(stage.rng, _WATERS)
    island = polygon("-24,2 -9,-11 1,-5 9,-8 24,2", 7)
    spots = stage.scatter(2, stage.horizon, stage.horizon)
    stage.fill(mix((104, 148, 156), air, 0.5), *(island * size + (x, y) for x, y, size in spots))
    stage.wash(stage.horizon, stage.height, mix(water, air, 0.45), darker(water, 0.08))
    spots = stage.scatter(28, stage.horizon + 2, stage.height)
    stage.fill(lighter(water, 0.45), *(_RIPPLE * size + (x, y) for x, y, size in spots))


def _wall(stage: Stage) -> Colour:
    wall = pick(stage.rng, _WALLS)
    stage.wash(0, stage.height, lighter(wall, 0.2), darker(wall, 0.04))
    return wall


def _boards(stage: Stage) -> None:
    wood, middle = pick(stage.rng, _WOODS), stage.width / 2
    stage.wash(stage.horizon, stage.height, darker(wood, 0.08), lighter(wood, 0.12))
    for x in stage.across(13):
        near = middle + (x - middle) * 1.7
        seam = [(x, stage.horizon), (near, stage.height), (near + 0.2, stage.height)]
        stage.fill(darker(wood, 0.11), np.array(seam))


@_backdrop("in a room")
def room(stage: Stage) -> None:
    wall, rng = _wall(stage), stage.rng
    stripe = rect(0, 0, rng.uniform(0.5, 5), stage.horizon)
    stage.fill(lighter(wall, 0.3), *(stripe + np.array((x, 0)) for x in stage.across(10)))
    window, frame = rng.permutation([0.16, 0.84]) * stage.width + rng.uniform(-9, 9, 2)
    view, sill = mix(*pick(rng, _SKIES), 0.4), stage.horizon - rng.uniform(12, 18)
    at = np.array((window, sill))
    stage.fill(CREAM, rect(-15, -36, 15, 0, 1) + at, rect(-17, -1, 17, 1.5, 1) + at)
    panes = [(x, y) for x in (-13, 0.7) for y in (-34, -17.3)]
    stage.fill(view, *(rect(0, 0, 12.3, 15.3) + at + pane for pane in panes))
    at = np.array((frame, sill - rng.uniform(8, 16)))
    stage.fill(pick(rng, _WOODS), rect(-10, -17, 10, 0, 1) + at)
    stage.fill(CREAM, rect(-8.7, -15.7, 8.7, -1.3) + at)
    stage.fill(darker(wall, 0.15), polygon("-7,-3 -2.5,-11 1,-6 3,-8.5 7,-3", 0.8) + at)
    stage.fill(_SANDS[1], circle(4, -12, 1.6) + at)
    stage.wash(stage.horizon - 4, stage.horizon, CREAM, mix(CREAM, wall, 0.5))
    _boards(stage)


@_backdrop("on a table")
def table(stage: Stage) -> None:
    wall, pitch = _wall(stage), stage.rng.uniform(11, 16)
    tile, columns = rect(0, 0, pitch - 1, pitch * 0.6 - 1, 1), stage.across(pitch)
    for row, y in enumerate(np.arange(stage.horizon, -pitch, -pitch * 0.6)):
        for x in columns:
            glaze = lighter(wall, stage.rng.uniform(0.25, 0.45))
            stage.fill(glaze, tile + np.array((x - row % 2 * pitch / 2, y)))
    wood = pick(stage.rng, _WOODS)
    stage.wash(stage.horizon, stage.height, darker(wood, 0.06), lighter(wood, 0.15))
    spots = stage.scatter(16, stage.horizon + 2, stage.height)
    stage.fill(darker(wood, 0.07), *(_RIPPLE * (3 * size, 0.6) + (x, y) for x, y, size in spots))


@_backdrop("in a studio")
def studio(stage: Stage) -> None:
    wall = _wall(stage)
    floor = pick(stage.rng, [colour for colour in _WALLS if colour != wall])
    for x, y, size in stage.scatter(3, 10, stage.horizon):
        tint = mix(lighter(wall, 0.45), floor, stage.rng.uniform(0, 0.6))
        stage.fill(tint, circle(x, y, 24 * size))
    spots = stage.scatter(14, 0, stage.horizon)
    stage.fill(mix(wall, WHITE, 0.6), *(circle(x, y, 0.8 * size) for x, y, size in spots))
    stage.wash(stage.horizon, stage.height, darker(floor, 0.1), floor)


SHELF_HEIGHTS = (0.45, 0.9)
"""Where things stand on `shelves`, as shares of the picture's height."""


@_backdrop("on shelves")
def shelves(stage: Stage) -> None:
    wall, wood = _wall(stage), pick(stage.rng, _WOODS)
    stripe = rect(0, 0, stage.rng.uniform(0.5, 5), stage.height)
    stage.fill(lighter(wall, 0.2), *(stripe + np.array((x, 0)) for x in stage.across(10)))
    for share in SHELF_HEIGHTS:
        y = share * stage.height
        stage.wash(y - 2, y + 1, lighter(wood, 0.15), lighter(wood, 0.3))
        stage.wash(y + 1, y + 3.5, wood, darker(wood, 0.12))
        stage.wash(y + 3.5, y + 5, darker(wall, 0.2), darker(wall, 0.04))


OUTDOORS = (meadow, mountains, desert, town)
INDOORS = (room, table, studio)
