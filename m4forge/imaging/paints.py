"""Gives a coat of paint or dye another colour with the same shading."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.edits import Colours, Floats, Patch, blend, colours_in, grown, lab_of, ramp
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.pixels import Pixels
from m4forge.schemas.geometry import Box

VIVID = 15
"""The chroma below which a colour is a grey."""
RIM = 2
"""Pixels in which paint and ground are mixed."""

_HUE_KEPT = 0.3
_STRONGER, _BRIGHTER = 1.15, 1.4
"""By how much a dyed coat may exceed its paint."""


class Paint(NamedTuple):
    """In CIELAB."""

    lightness: float
    chroma: float
    degrees: float

    @classmethod
    def of(cls, lightness: float, colour: complex) -> Self:
        return cls(float(lightness), float(abs(colour)), math.degrees(cmath.phase(colour)))

    @property
    def colour(self) -> complex:
        return cmath.rect(self.chroma, math.radians(self.degrees))

    def turn_from(self, degrees: float) -> float:
        return abs((self.degrees - degrees + 180) % 360 - 180)

    @property
    def hsv(self) -> list[float]:
        lab = np.array([[[self.lightness, self.colour.real, self.colour.imag]]], np.float32)
        rgb = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
        return list(map(float, cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV).ravel()))


@dataclass(frozen=True)
class Coat:
    box: Box
    pixels: Pixels
    weight: Floats
    """How much of each of the box's pixels is this paint."""
    paint: Paint
    light: Paint
    """What white would look like in its place."""

    def lit(self, paint: Paint) -> Paint:
        """A cast shifts a dark colour less than white."""
        cast = self.light.colour * (paint.lightness + 16) / 116
        return Paint.of(paint.lightness * self.light.lightness / 100, paint.colour + cast)

    def strain(self, paint: Paint) -> float:
        """How much duller, darker or lighter this paint would make it. A new hue costs nothing."""
        (_, strength, value), (_, own_strength, own_value) = paint.hsv, self.paint.hsv
        dulling = own_strength / (_STRONGER * strength)
        dimming = own_value / (_BRIGHTER * value)
        lightening = paint.lightness / self.paint.lightness
        return math.log(max(1, dulling) * max(1, dimming)) + abs(math.log(lightening))

    def dyed(self, paint: Paint) -> Patch:
        """With the paint's hue, and with its own strength and brightness if those suit the paint.

        Unlike CIELAB's, HSV's hues darken towards blue and lighten towards yellow, as dyes do.
        """
        hsv = np.asarray(cv2.cvtColor(self.pixels / np.float32(255), cv2.COLOR_RGB2HSV), np.float32)
        (hue, strength, value), (own_hue, own_strength, own_value) = paint.hsv, self.paint.hsv
        if paint.chroma >= VIVID:
            # What a reflection adds to the old hue would turn the new one any which way.
            hsv[..., 0] = (hue + _HUE_KEPT * ((hsv[..., 0] - own_hue + 180) % 360 - 180)) % 360
            hsv[..., 1] *= min(1.0, _STRONGER * strength / own_strength)
            lit = float(np.quantile(hsv[..., 2][self.weight > 0.5], 0.8))
            hsv[..., 2] *= min(1.0, _BRIGHTER * value / lit)
        else:
            amount = (hsv[..., 1] / own_strength).clip(0, 1)
            hsv[..., 1] *= 0.12
            hsv[..., 2] *= 1 + (np.clip(value / own_value, 0.3, 1.5) - 1) * amount
        rgb = 255 * cv2.cvtColor(hsv.clip(0, (360, 1, 1)).astype(np.float32), cv2.COLOR_HSV2RGB)
        return self._laid(rgb)

    def repainted(self, paint: Paint) -> Patch:
        """With just this lightness and hue, so that either can change without the other."""
        lab, own = lab_of(self.pixels), self.paint
        lightness, colour = lab[..., 0], colours_in(lab)
        # Highlights and edges have less of the paint, and change less.
        amount = cv2.GaussianBlur((colour / own.colour).real.astype(np.float32), (0, 0), 0.6)
        colour = colour * paint.colour / own.colour
        shift = (paint.lightness / own.lightness - 1) * np.minimum(lightness, 1.2 * own.lightness)
        painted = _displayable((lightness + shift * amount.clip(0, 1)).clip(0, 100), colour)
        return self._laid(painted)

    def _laid(self, new: NDArray[np.number]) -> Patch:
        """A pixel on the rim changes as the paint beside it does, by its share of that paint."""
        solid, bare = ~grown(self.weight < 0.8, 1), ~grown(self.weight > 0.5, RIM)
        old, blended = self.pixels.astype(np.float32), blend(self.pixels, new, self.weight)
        (paint, has_paint), (ground, has_ground) = _nearby(old, solid), _nearby(old, bare)
        span, step = paint - ground, old - ground
        contrast = (span**2).sum(axis=2)
        share = ((step * span).sum(axis=2) / (contrast + 1)).clip(0, 1)
        misfit = np.linalg.norm(step - share[..., None] * span, axis=2)
        unmixed = old + share[..., None] * _nearby(new - old, solid)[0]
        is_rim = ~solid & ~bare & has_paint & has_ground
        trust = is_rim * ramp(contrast, 400, 1600) * ramp(misfit, 24, 10)
        return Patch(self.box, blend(blended, unmixed, trust))


def _nearby(values: NDArray[np.number], where: Bitmap) -> tuple[Floats, Bitmap]:
    """Around each pixel, the mean of those `where`, and whether there are any."""
    total, count = (
        cv2.GaussianBlur(one.astype(np.float32), (0, 0), 1.5)
        for one in (values * where[..., None], where)
    )
    return np.asarray(total / (count[..., None] + 1e-6), np.float32), count > 1e-3


def _displayable(lightness: Floats, colour: Colours) -> Pixels:
    """Dulls what a screen cannot show. Clipping it would change its hue and lightness too."""
    for _ in range(8):
        lab = np.dstack([lightness, colour.real, colour.imag]).astype(np.float32)
        rgb = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
        clipped = (rgb <= 0.001) | (rgb >= 0.999)
        colour = np.where(clipped[..., 0] | clipped[..., 1] | clipped[..., 2], colour * 0.9, colour)
    return np.asarray(np.rint(rgb * 255), np.uint8)
