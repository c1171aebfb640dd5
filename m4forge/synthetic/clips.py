"""Short clips, from a fixed camera, of things that happen in only one direction.

A clip shows a random third of its event, so one frame says little of how far the clip has run.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from m4forge.imaging.masks import bounding_box, encode_mask
from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Outline, Track
from m4forge.synthetic import colours as c
from m4forge.synthetic.backdrops import INDOORS, OUTDOORS, Backdrop
from m4forge.synthetic.chance import generator, pick
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.kinds import KINDS
from m4forge.synthetic.looks import Look, look_alikes
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import haze, paint_figure
from m4forge.synthetic.shapes import ellipse, polygon, puff, rect, stroke

_FRAMES, _FRAMES_A_SECOND = 9, 5
_SHARE_SHOWN = 1 / 3
_FLICKER = 0.05
_GLASS = c.lighter(c.GLASS, 0.7)


class Clip(NamedTuple):
    frames: list[Pixels]
    times: tuple[float, ...]
    track: Track
    caption: str


class _Event(NamedTuple):
    tracked: str
    """The category of what moves."""
    told: str
    backdrop: Backdrop
    at: Callable[[float], tuple[Figure, Pose]]
    """How things stand at a progress from 0 to 1."""
    part: str | None = None
    """What of the figure is tracked, if not all."""
    grounded: bool = True


def clip_scene(
    seed: int, number: int, size: Size, count: int = _FRAMES, share_shown: float = _SHARE_SHOWN
) -> Clip:
    rng = generator(seed, "clip", number)
    event = _EVENTS[number % len(_EVENTS)](rng, look_alikes(rng)[0], size)
    backdrop = event.backdrop.paint(size, size.height - rng.uniform(0.3, 0.38) * min(size), rng)
    start = rng.uniform(0, 1 - share_shown)
    frames, outlines = [], []
    for progress in np.linspace(start, start + share_shown, count):
        pixels, (figure, pose) = backdrop.copy(), event.at(progress)
        if event.grounded:
            _paint_shadow(pixels, figure, pose)
        labels = paint_figure(pixels, figure, pose)
        wanted = [False, *(event.part in (None, layer.part) for layer in figure.layers)]
        shown = np.array(wanted).take(labels)
        frames.append(_flickered(pixels, rng))
        outlines.append(Outline(box=bounding_box(shown), mask=encode_mask(shown)))
    return Clip(
        frames,
        times=tuple(frame / _FRAMES_A_SECOND for frame in range(count)),
        track=Track(id="1", category=event.tracked, outlines=tuple(outlines)),
        caption=f"Drawings of {event.told} {event.backdrop.where}.",
    )


def _flickered(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """As a camera's exposure does. Without it, a frame's mean colour would drift with time."""
    gains = 1 - _FLICKER * (rng.random() + rng.random(3) / 2)
    return np.asarray(cv2.transform(pixels, np.diag(gains)), np.uint8)


def _paint_shadow(pixels: Pixels, figure: Figure, pose: Pose) -> None:
    points = pose.place(figure.points)
    (left, _), (right, foot) = points.min(axis=0), points.max(axis=0)
    shadow = ellipse((left + right) / 2, foot - pose.scale, (right - left) / 2, 4 * pose.scale)
    haze(pixels, c.INK, shadow, softness=1.5 * pose.scale, opacity=0.22)


def _drive(name: str, state: str, rng: np.random.Generator, look: Look, size: Size) -> _Event:
    figure, leftward = KINDS[name].figure(look, state), rng.random() < 0.5
    (back, _), (_, foot) = figure.points.min(axis=0), figure.points.max(axis=0)
    # The dust shows that it is not reversing.
    figure.shine(c.CREAM, *puff(back - 6, foot - 7, 6), *puff(back - 17, foot - 6, 4))
    pose = Pose.fitting(figure, 0.38 * min(size.width, 1.5 * size.height), 0, leftward)
    width, height = pose.extent(figure)
    top = size.height - rng.uniform(0.08, 0.18) * min(size) - height

    def at(progress: float) -> tuple[Figure, Pose]:
        along = 1 - progress if leftward else progress
        return figure, pose.moved(4 + along * (size.width - width - 8), top)

    return _Event(name, f"a {name} driving forward", pick(rng, OUTDOORS), at)


def _launch(rng: np.random.Generator, look: Look, size: Size) -> _Event:
    figure = KINDS["rocket"].figure(look, "engine firing")
    pose = Pose.fitting(figure, 0.38 * min(size), 0, rng.random() < 0.5)
    width, height = pose.extent(figure)
    left = rng.uniform(0.15, 0.85) * (size.width - width)

    def at(progress: float) -> tuple[Figure, Pose]:
        return figure, pose.moved(left, 4 + (1 - progress) * (0.95 * size.height - height))

    return _Event("rocket", "a rocket lifting off", pick(rng, OUTDOORS), at, grounded=False)


def _pour(rng: np.random.Generator, look: Look, size: Size) -> _Event:
    """It drains as often as it fills, or the fuller frame would always be the later."""
    fills = rng.random() < 0.5

    def tank(progress: float) -> Figure:
        f, level = Figure(), 73 - 52 * (progress if fills else 1 - progress)
        stream = rect(48, 4, 52, level + 2) if fills else rect(48, 86, 52, 99)
        f.piece(c.STEEL, stroke("90,97 90,-2", 6), stroke("90,-2 50,-4 50,6", 7))
        f.piece(look.trim, rect(66, -12, 72, -4, 1), rect(61, -15, 77, -10, 2))
        f.piece(c.WOOD, rect(26, 76, 32, 100, 1), rect(68, 76, 74, 100, 1))
        f.piece(c.RUBBER, rect(39, 97, 61, 101, 2), rect(80, 96, 100, 101, 2))
        f.piece(_GLASS, rect(23, 16, 77, 81, 6))
        f.shine(look.body, stream)
        f.piece(c.STEEL, rect(45.5, 79, 54.5, 87, 1))
        f.part("liquid", look.body, rect(26, level, 74, 78, 3))
        f.detail(c.lighter(look.body, 0.5), rect(26, level, 74, level + 2))
        f.shine(c.INK, *(rect(23, y, 31, y + 0.8) for y in range(24, 76, 8)))
        return f

    told = "a tank filling from a tap" if fills else "a tank draining"
    return _standing("liquid", told, tank, rng, size)


def _run_out(rng: np.random.Generator, look: Look, size: Size) -> _Event:
    def hourglass(progress: float) -> Figure:
        f, upper, lower = Figure(), 7 + 32 * progress, 91 - 33 * progress
        f.piece(_GLASS, polygon("28,4 72,4 72,41 53,50 72,59 72,96 28,96 28,59 47,50 28,41", 3))
        f.shine(
            look.body, polygon(f"30,{upper} 70,{upper} 70,40 50,50 30,40"), rect(49, 48, 51, lower)
        )
        f.part(
            "sand",
            look.body,
            polygon(f"30,95 30,{lower + 3} 50,{lower - 4} 70,{lower + 3} 70,95", 2),
        )
        f.piece(look.trim, rect(21, 2, 25, 98), rect(75, 2, 79, 98))
        f.piece(c.WOOD, rect(17, -2, 83, 5, 3), rect(17, 94, 83, 101, 3))
        return f

    return _standing("heap of sand", "an hourglass running", hourglass, rng, size, part="sand")


def _standing(
    tracked: str,
    told: str,
    draw: Callable[[float], Figure],
    rng: np.random.Generator,
    size: Size,
    part: str | None = None,
) -> _Event:
    pose = Pose.fitting(draw(0), rng.uniform(0.76, 0.86) * min(size), 0, rng.random() < 0.5)
    width, height = pose.extent(draw(0))
    left = rng.uniform(0.2, 0.8) * (size.width - width)
    pose = pose.moved(left, size.height - 0.06 * min(size) - height)
    return _Event(tracked, told, pick(rng, INDOORS), lambda at: (draw(at), pose), part or tracked)


_EVENTS: tuple[Callable[[np.random.Generator, Look, Size], _Event], ...] = (
    partial(_drive, "car", "hood closed"),
    _pour,
    _launch,
    partial(_drive, "locomotive", "smoking"),
    _run_out,
    partial(_drive, "truck", "loaded"),
)
