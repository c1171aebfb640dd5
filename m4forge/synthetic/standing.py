"""Finds a figure a place of its own in one of several settings."""

from collections.abc import Sequence

import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Size
from m4forge.synthetic.backdrops import Backdrop, sea
from m4forge.synthetic.chance import pick
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.layouts import MOST_TILT, SINGLE_SIDES, _paint_footing
from m4forge.synthetic.pose import Pose

_MARGIN = 0.04


def anywhere(
    figure: Figure, size: Size, rng: np.random.Generator, sides: tuple[float, float]
) -> Pose:
    """`sides` bounds the figure's length, as a share of the picture's shorter side."""
    side, margin = rng.uniform(*sides) * min(size), _MARGIN * min(size)
    pose = Pose.fitting(figure, side, rng.uniform(-MOST_TILT, MOST_TILT), rng.random() < 0.5)
    width, height = pose.extent(figure)
    foot = rng.uniform(max(margin + side, 0.8 * size.height), size.height - margin)
    return pose.moved(rng.uniform(margin, size.width - margin - width), foot - height)


def standing(
    figure: Figure,
    backdrops: Sequence[Backdrop],
    size: Size,
    rng: np.random.Generator,
    sides: tuple[float, float] = SINGLE_SIDES,
) -> tuple[Pixels, Pose, Backdrop]:
    """The picture has the figure's shadow, but not yet the figure."""
    pose, backdrop = anywhere(figure, size, rng, sides), pick(rng, backdrops)
    points = pose.place(figure.points)
    pixels = backdrop.paint(size, points[:, 1].max() - rng.uniform(0.14, 0.26) * min(size), rng)
    _paint_footing(pixels, points, max(pose.extent(figure)), afloat=backdrop is sea)
    return pixels, pose, backdrop
