"""Short clips of one athlete, with a score that follows from the form that is drawn."""

import numpy as np

from m4forge.imaging.masks import bounding_box
from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Outline, Track
from m4forge.synthetic import colours as c
from m4forge.synthetic.athletes import BOARD, EVENTS, Moment, athlete
from m4forge.synthetic.backdrops import OUTDOORS, sea, studio
from m4forge.synthetic.chance import generator, pick
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.people import Person
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import haze, paint_figure
from m4forge.synthetic.shapes import ellipse, rays, rect

_STAGE = Size(190, 150)
"""In the figure's units."""
_BEAM = 16
_TOP_SCORE, _MOST_DEDUCTED = 10, 8


@LAYOUTS.register("performances")
def performances(seed: int, number: int, size: Size) -> Drawing:
    rng, action = generator(seed, "performance", number), list(EVENTS)[number % len(EVENTS)]
    person, flaw = Person.anyone(rng), round(rng.random(), 2)
    scale = min(size.width / _STAGE.width, size.height / _STAGE.height)
    floor = size.height - rng.uniform(10, 15) * scale
    backdrop = sea if action == "dive" else pick(rng, (*OUTDOORS, studio))
    empty = backdrop.paint(size, floor - rng.uniform(26, 36) * scale, rng)

    level = floor - _BEAM * scale * (action == "balance")
    stage = Pose(scale, mirrored=rng.random() < 0.5, shift=(size.width / 2, level))
    paint_figure(empty, _apparatus(action, pick(rng, c.TRIMS)), stage)
    frames, outlines = zip(
        *(_frame(empty, person, moment, stage, action) for moment in EVENTS[action](flaw)),
        strict=True,
    )
    fields = {
        "ordered": True,
        "action": action,
        "score": round(_TOP_SCORE - _MOST_DEDUCTED * flaw, 2),
        "captions": (f"Drawings of an athlete's {action} {backdrop.where}.",),
        "tracks": (Track(id="1", category="person", outlines=outlines),),
    }
    return Drawing(frames, fields)


def _apparatus(action: str, colour: c.Colour) -> Figure:
    f = Figure()
    if action == "dive":
        f.piece(c.STEEL, rect(-88, 3 - BOARD, -82, 4), rect(-70, 3 - BOARD, -64, 4))
        f.piece(colour, rect(-94, -BOARD, -42, 4 - BOARD, 2))
    elif action == "balance":
        f.piece(c.STEEL, rect(-52, 4, -46, _BEAM + 2, 1), rect(46, 4, 52, _BEAM + 2, 1))
        f.piece(c.WOOD, rect(-66, 0, 66, 6, 2))
    else:
        f.piece(colour, rect(-84, -1, 84, 5, 3))
    return f


def _frame(
    empty: Pixels, person: Person, moment: Moment, stage: Pose, action: str
) -> tuple[Pixels, Outline]:
    # A diver's head goes below the picture's edge, and needs room to be painted in.
    pixels, (forward, up) = np.vstack([empty, empty]), moment.hip
    x, y = stage.place(np.array((forward, -up)))
    if action == "split leap":
        haze(pixels, c.INK, stage.place(ellipse(forward, 1, 18, 2)), stage.scale, opacity=0.3)
    tilt = -moment.tilt if stage.mirrored else moment.tilt
    pose = Pose(stage.scale, tilt, stage.mirrored, (x, y))
    shown = paint_figure(pixels, athlete(person, moment), pose) > 0
    if action == "dive":
        surface = round(stage.shift[1])
        pixels[surface : len(empty)], shown[surface:] = empty[surface:], False
    if reach := moment.splash:
        water = Figure()
        spray = rays(forward, 0, reach / 2, reach, 2 + reach / 14, -165, -145, -125, -55, -35, -15)
        water.shine(c.WHITE, ellipse(forward, 0, 10 + 0.6 * reach, 2.5 + reach / 9), *spray)
        paint_figure(pixels, water, stage)
    return pixels[: len(empty)], Outline(box=bounding_box(shown[: len(empty)]))
