"""A figure as a shaky line drawing."""

from dataclasses import replace

import cv2
import numpy as np

from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Box, Size
from m4forge.synthetic.colours import INK
from m4forge.synthetic.figure import Figure
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import paint_figure

_ZOOM = 2
_SHAKE = 0.007
_LEAST_STEP = 22
_PAPER = (252, 250, 244)


def sketched(figure: Figure, pose: Pose, size: Size, rng: np.random.Generator) -> Pixels:
    large = Size(size.width * _ZOOM, size.height * _ZOOM)
    flat = np.zeros((large.height, large.width, 3), np.uint8)
    unlit = Figure([replace(layer, shaded=False) for layer in figure.layers])
    layers = paint_figure(flat, unlit, pose.zoomed(Box.whole(size), _ZOOM))
    pen = np.ones((max(2, round(min(size) / 160)),) * 2, np.uint8)
    steps = cv2.morphologyEx(flat, cv2.MORPH_GRADIENT, pen)
    lines = cv2.cvtColor(steps, cv2.COLOR_RGB2GRAY) > _LEAST_STEP
    lines |= cv2.morphologyEx(layers, cv2.MORPH_GRADIENT, pen) > 0
    ink = cv2.resize(lines.astype(np.float32), size, interpolation=cv2.INTER_AREA)

    shake = rng.normal(0, _SHAKE * min(size), (7, 9, 2)).astype(np.float32)
    grid = np.dstack(np.meshgrid(range(size.width), range(size.height))).astype(np.float32)
    x, y = cv2.split(grid + cv2.resize(shake, size, interpolation=cv2.INTER_CUBIC))
    ink = cv2.remap(ink, x, y, cv2.INTER_LINEAR)
    pixels: Pixels = (_PAPER + ink[..., None] * np.subtract(INK, _PAPER)).astype(np.uint8)
    return pixels
