"""Finds an object's coat of paint or dye, and gives it another colour with the same shading."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.edits import Floats, Patch, blend, grown, lab_of, ramp, soft
from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box

Colours = NDArray[np.complexfloating]
"""CIELAB's a* and b*."""

_SLOPPINESS = 2
"""Pixels by which paint may lie outside its mask."""
_VIVID, _DARKEST, _BRIGHTEST = 15, 14, 94
_HEAD, _MONOCHROME, _LARGEST_SPECK = 0.2, 5, 0.06
_LEAST_COVER, _LEAST_WORN_COVER = 0.25, 0.15
_MOST_SPILL, _MOST_PATCHY = 0.25, 0.42
# Hues of skin, hair and leather, in degrees, and the chroma that no skin has.
_SKIN, _BEYOND_SKIN = (0, 100), 46


class Paint(NamedTuple):
    """In CIELAB, as it looks in full light."""

    lightness: float
    chroma: float
    degrees: float

    @property
    def colour(self) -> complex:
        return cmath.rect(self.chroma, math.radians(self.degrees))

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
    light: float
    """From 0 to 1: how bright its surroundings are at their brightest."""

    @classmethod
    def on(cls, photo: Pixels, mask: Bitmap, is_exact: bool, is_worn: bool) -> Self | None:
        """Its main vivid colour, or else its main grey. None unless that ends at its outline."""
        frame, outline = Box.whole(size_of(photo)), bounding_box(mask)
        window = outline.grown(_SLOPPINESS + 5).intersection(frame)
        pixels, mask = photo[window.slices], mask[window.slices]
        # JPEG keeps colour in blocks, which a new colour would bring out.
        lab = lab_of(np.asarray(cv2.bilateralFilter(pixels, 5, 25, 2), np.uint8))
        reach = mask if is_exact else grown(mask, _SLOPPINESS)
        around = grown(reach, 4) & ~reach
        # Hair is dark, and teeth are white.
        body = mask & (np.arange(len(mask)) >= _HEAD * len(mask) * is_worn)[:, None]
        # Grey is painted only in a photo that has colours, and on people who show head to hip.
        has_colours = np.quantile(np.hypot(*lab_of(photo[::8, ::8]).T[1:]), 0.8) > _MONOCHROME
        is_upright = outline.height > outline.width and outline.y1 > 2
        plain = _plain(lab, body, is_worn) if has_colours and (is_upright or not is_worn) else None
        for weight in (_vivid(lab, mask, body, is_worn), plain):
            if weight is None:
                continue
            core = mask & (weight > 0.8)
            if core.sum() < (_LEAST_WORN_COVER if is_worn else _LEAST_COVER) * mask.sum():
                continue
            # What is neither paint nor bare would come out patchy.
            if not is_exact and (mask & ~core & (weight > 0.15)).sum() > _MOST_PATCHY * core.sum():
                continue
            lightness, a, b = np.median(lab[core], axis=0).tolist()
            paint = Paint(lightness, math.hypot(a, b), math.degrees(math.atan2(b, a)))
            # Else it is the light's colour, or the paint would end at the mask's crude edge.
            if is_exact or (around.any() and weight[around].mean() <= _MOST_SPILL):
                nearby = photo[outline.grown(60).intersection(frame).slices][::3, ::3]
                light = float(np.clip(np.quantile(lab_of(nearby)[..., 0], 0.97) / 92, 0.5, 1))
                box = outline.grown(_SLOPPINESS + 1).intersection(frame)
                own = box.shifted(-window.x1, -window.y1).slices
                weight = _without_specks(weight * _limit(weight, mask, reach, around))
                return cls(box, pixels[own], weight[own], paint, light)
        return None

    @property
    def is_vivid(self) -> bool:
        return self.paint.chroma >= _VIVID

    def dyed(self, paint: Paint) -> Patch:
        """With the paint's hue, and with its own strength and brightness if those suit the paint.

        Unlike CIELAB's, HSV's hues darken towards blue and lighten towards yellow, as dyes do.
        """
        hsv = np.asarray(cv2.cvtColor(self.pixels / np.float32(255), cv2.COLOR_RGB2HSV), np.float32)
        (hue, strength, value), (own_hue, own_strength, own_value) = paint.hsv, self.paint.hsv
        value *= self.light
        if self.is_vivid and paint.chroma >= _VIVID:
            hsv[..., 0] = (hsv[..., 0] + hue - own_hue) % 360
            hsv[..., 1] *= min(1.08, 1.4 * strength / own_strength)
            hsv[..., 2] *= min(1.05, 1.25 * value / own_value)
        elif self.is_vivid:
            amount = (hsv[..., 1] / own_strength).clip(0, 1)
            hsv[..., 1] *= 0.12
            hsv[..., 2] *= 1 + (np.clip(value / own_value, 0.3, 1.5) - 1) * amount
        else:
            # A dye filters the light that is there, but for what a highlight throws back.
            dull = 1 - 0.7 * ramp(hsv[..., 2], own_value + 0.04, own_value + 0.3)
            [[dye]] = cv2.cvtColor(np.array([[[hue, 0.75 * strength, 1]]], "f"), cv2.COLOR_HSV2RGB)
            dye = 1 + (dye * np.clip(value / own_value, 0.35, 1.5) - 1) * dull[..., None]
            return Patch(self.box, blend(self.pixels, self.pixels * dye, self.weight))
        rgb = 255 * cv2.cvtColor(hsv.clip(0, (360, 1, 1)).astype(np.float32), cv2.COLOR_HSV2RGB)
        return Patch(self.box, blend(self.pixels, rgb, self.weight))

    def repainted(self, paint: Paint) -> Patch:
        """With just this lightness and hue, so that either can change without the other."""
        lab, own = lab_of(self.pixels), self.paint
        lightness, colour = lab[..., 0], lab[..., 1] + 1j * lab[..., 2]
        if self.is_vivid:
            # Highlights and edges have less of the paint, and change less.
            amount = cv2.GaussianBlur((colour / own.colour).real.astype(np.float32), (0, 0), 0.6)
            colour = colour * paint.colour / own.colour
        else:
            amount = 1 - 0.6 * ramp(lightness, own.lightness + 4, own.lightness + 25)
            colour = 0.6 * colour + amount * (lightness / own.lightness).clip(0, 1) * paint.colour
        shift = (paint.lightness / own.lightness - 1) * np.minimum(lightness, 1.2 * own.lightness)
        painted = _displayable((lightness + shift * amount.clip(0, 1)).clip(0, 100), colour)
        return Patch(self.box, blend(self.pixels, painted, self.weight))


def main_hue(colours: Colours) -> float:
    """In radians."""
    hues = np.angle(colours)
    weights, edges = np.histogram(hues, 12, (-math.pi, math.pi), weights=np.abs(colours))
    near = np.cos(hues - edges[weights.argmax()] - math.pi / 12) > 0.8
    return float(np.angle(colours[near].sum()))


def _vivid(lab: Floats, mask: Bitmap, body: Bitmap, is_worn: bool) -> Floats | None:
    colour = lab[..., 1] + 1j * lab[..., 2]
    chroma, degrees = np.abs(colour), np.angle(colour, deg=True)
    may_be_skin = is_worn & (degrees > _SKIN[0]) & (degrees < _SKIN[1])
    vivid = mask & (chroma > np.where(may_be_skin, _BEYOND_SKIN, _VIVID))
    if not vivid.any():
        return None
    hue = main_hue(colour[vivid])
    gap = np.abs(np.angle(colour * cmath.rect(1, -hue), deg=True))
    if is_worn and _SKIN[0] - 25 < math.degrees(hue) < _SKIN[1] + 25:
        weight = ramp(gap, 26, 14) * ramp(chroma, _BEYOND_SKIN - 20, _BEYOND_SKIN - 8)
        # By a fire or a lamp, a face is as red as any shirt.
        is_dim = np.median(lab[..., 0][vivid]) < 2 * _DARKEST
        return (
            None if is_dim or weight[mask & ~body].sum() > 0.06 * (mask & ~body).sum() else weight
        )
    full = float(np.median(chroma[vivid]))
    return ramp(gap, 50, 30) * ramp(chroma, 0.1 * full, max(0.3 * full, 0.6 * _VIVID))


def _plain(lab: Floats, mask: Bitmap, is_worn: bool) -> Floats | None:
    lightness, colour = lab[..., 0], lab[..., 1] + 1j * lab[..., 2]
    is_grey = np.abs(colour) < _VIVID - 3
    if (grey := mask & is_grey & (lightness > _DARKEST)).sum() <= 0.5 * (mask & ~is_grey).sum():
        return None
    usual = float(np.quantile(lightness[grey], 0.65))
    # What is burnt out has no shading to keep.
    if np.median(lightness[grey]) > _BRIGHTEST:
        return None
    tinge = np.abs(colour - complex(*np.median(lab[grey][:, 1:], axis=0)))
    weight = ramp(lightness, 0.4 * usual, 0.65 * usual) * ramp(lightness, usual + 48, usual + 28)
    if not is_worn:
        return weight * ramp(tinge, 18, 10)
    return weight * ramp(tinge, 12, 7) * _from(mask)


def _from(mask: Bitmap) -> Floats:
    """1 in its first row and below, with a soft start."""
    rows = np.maximum.accumulate(mask.any(axis=1)).astype(np.float32)[:, None]
    return np.asarray(cv2.blur(rows, (1, 5)), np.float32)


def _limit(weight: Floats, mask: Bitmap, reach: Bitmap, around: Bitmap) -> Floats:
    """Paint goes on to its own edge, but where the ground is alike it stops inside the mask."""
    alike = grown(around & (weight > 0.4), _SLOPPINESS + 3)
    return soft(np.where(alike, ~grown(~mask, 1), reach))


def _without_specks(weight: Floats) -> Floats:
    """Spectacles and badges may have the colour of a shirt."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((weight > 0.3).astype(np.uint8))
    areas = np.r_[0, stats[1:, cv2.CC_STAT_AREA]]
    large = (areas > _LARGEST_SPECK * areas.max())[np.asarray(labels, int)]
    return weight * soft(grown(large, 3))


def _displayable(lightness: Floats, colour: Colours) -> Pixels:
    """Dulls what a screen cannot show. Clipping it would change its hue and lightness too."""
    for _ in range(8):
        lab = np.dstack([lightness, colour.real, colour.imag]).astype(np.float32)
        rgb = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
        clipped = (rgb <= 0.001) | (rgb >= 0.999)
        colour = np.where(clipped[..., 0] | clipped[..., 1] | clipped[..., 2], colour * 0.9, colour)
    return np.asarray(np.rint(rgb * 255), np.uint8)
