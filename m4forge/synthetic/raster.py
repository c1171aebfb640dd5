"""Shapes to pixels: anti-aliased fills, and the shading that all figures share."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box
from m4forge.synthetic.colours import LIGHT, WHITE, Colour, lighter
from m4forge.synthetic.figure import Figure, Layer
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.shapes import Shape

Labels = NDArray[np.uint8]
"""For each pixel, the number (from 1) of the figure's layer that shows there, or 0."""

_Plane = NDArray[np.uint8]

_SUBPIXEL_BITS = 4
_SUPERSAMPLING = 2
_GLOW = lighter(LIGHT, 0.4)

# What a colour is multiplied by, from full light to the outline. Shadows lean towards violet.
_NEUTRAL = 200
_TONES = np.array([(222, 220, 212), (200, 200, 200), (160, 152, 172), (84, 74, 104)])
_TONE_RAMP = np.dstack(
    [np.interp(np.arange(256)[:, None], (0, 40, 120, 255), channel) for channel in _TONES.T]
).astype(np.uint8)


def fill(image: Pixels, colour: Colour, shapes: Sequence[Shape], pose: Pose) -> None:
    if not shapes:
        return
    # OpenCV puts whole coordinates at the centres of pixels; ours are their corners.
    points = ((pose.place(np.concatenate(shapes)) - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    # One call a shape, or OpenCV would leave their overlaps empty.
    for start, end in pairwise(accumulate(map(len, shapes), initial=0)):
        cv2.fillPoly(image, [points[start:end]], colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def haze(picture: Pixels, colour: Colour, shape: Shape, softness: float, opacity: float) -> None:
    """Lays a blurred, translucent shape over the picture."""
    box = _box_of(shape, picture, margin=round(2.5 * softness))
    if not box.area:
        return
    # Blurring a small copy is much quicker, and looks the same.
    shrink = max(1, softness / 2)
    small = np.zeros((int(box.height / shrink) + 1, int(box.width / shrink) + 1), np.uint8)
    fill(small, WHITE, [(shape - box[:2]) * size_of(small) / (box.width, box.height)], Pose())
    blurred = cv2.GaussianBlur(small * np.float32(opacity / 255), (0, 0), softness / shrink)
    cover = np.asarray(cv2.resize(blurred, (box.width, box.height)), np.float32)
    _blend(picture[box.slices], _flat(colour, box.width, box.height), cover)


def paint_glows(picture: Pixels, figure: Figure, pose: Pose) -> None:
    for shape, source in figure.glows:
        outline, centre = pose.place(shape), pose.place(np.array(source))
        # Nested copies add up to a light that is brightest at its source.
        for reach in (1, 0.8, 0.6):
            haze(picture, _GLOW, centre + (outline - centre) * reach, 3 * pose.scale, opacity=0.4)


def paint_figure(picture: Pixels, figure: Figure, pose: Pose) -> Labels:
    labels = np.zeros(picture.shape[:2], np.uint8)
    for number, layer in enumerate(figure.layers, 1):
        box = _box_of(pose.place(np.concatenate(layer.shapes)), picture, margin=1)
        zoomed = pose.zoomed(box, _SUPERSAMPLING)
        cover, paint = _coverage(layer, zoomed, box), _surface(layer, zoomed, box)
        if layer.shaded:
            light = cv2.applyColorMap(_darkness(cover, pose.scale), _TONE_RAMP)
            paint = np.asarray(cv2.multiply(paint, light, scale=1 / _NEUTRAL), np.uint8)
        _blend(picture[box.slices], paint, cover * np.float32(1 / 255))
        labels[box.slices][cover > 127] = number
    return labels


def _box_of(shape: Shape, picture: Pixels, margin: int) -> Box:
    box = Box.covering(*shape.min(axis=0).tolist(), *shape.max(axis=0).tolist())
    return box.grown(margin).intersection(Box.whole(size_of(picture)))


def _flat(colour: Colour, width: int, height: int) -> Pixels:
    return np.array([[colour]], np.uint8).repeat(width, axis=1).repeat(height, axis=0)


def _blend(region: Pixels, paint: Pixels, cover: NDArray[np.float32]) -> None:
    region[:] = cv2.blendLinear(paint, region, cover, 1 - cover)


def _shrunk(large: _Plane, box: Box) -> _Plane:
    size = (box.width, box.height)
    return np.asarray(cv2.resize(large, size, interpolation=cv2.INTER_AREA), np.uint8)


def _coverage(layer: Layer, zoomed: Pose, box: Box) -> _Plane:
    large = np.zeros((box.height * _SUPERSAMPLING, box.width * _SUPERSAMPLING), np.uint8)
    fill(large, WHITE, layer.shapes, zoomed)
    return _shrunk(large, box)


def _surface(layer: Layer, zoomed: Pose, box: Box) -> Pixels:
    """The layer's colour and details, unlit."""
    if not layer.details:
        return _flat(layer.colour, box.width, box.height)
    large = _flat(layer.colour, box.width * _SUPERSAMPLING, box.height * _SUPERSAMPLING)
    for colour, shapes in layer.details:
        fill(large, colour, shapes, zoomed)
    return _shrunk(large, box)


def _darkness(cover: _Plane, scale: float) -> _Plane:
    """Lit from the top left: a gradient, a crescent of shade on the far side, and an outline."""
    height, width = cover.shape
    gradient = (5 + np.arange(height) * 57 // height).astype(np.uint8)[:, None]
    depth = max(1, round(min(0.11 * min(height, width), 3.5 * scale)))
    crescent = np.full_like(cover, 255)
    crescent[:-depth, :-depth] -= cover[depth:, depth:]
    outline = 255 - cv2.erode(cover, _disc(max(1, round(0.5 * scale))))
    darkness: _Plane = np.maximum(gradient + crescent // 5, outline)
    return darkness


@cache
def _disc(radius: int) -> _Plane:
    x, y = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc: _Plane = (x * x + y * y <= radius * radius + radius // 2).astype(np.uint8)
    return disc
