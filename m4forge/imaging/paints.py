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

_LEAST_SLACK, _MOST_SLACK = 3, 16
"""Pixels by which paint may lie outside its mask. Larger things are outlined more loosely."""
_RIM = 2
"""Pixels in which paint and ground are mixed."""
_LEAST_RADIUS = 4
"""Of a disc that the paint must fill somewhere. JPEG blurs the colour of what is thinner."""
_VIVID, _DIMMEST_WORN, _ODD_HUE = 15, 28, 14
_BURNT_OUT = 88
"""A lightness above which no shading is left."""
_HEAD, _LEAST_STATURE, _LARGEST_SPECK = 0.2, 1.5, 0.06
_LEAST_COVER, _LEAST_WORN_COVER = 0.25, 0.15
_MOST_SPILL, _MOST_PATCHY, _MOST_SEAM = 0.45, 0.42, 0.1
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
        """Its main colour. None if that is grey, which would take paint flatly, or has no edge."""
        frame, outline = Box.whole(size_of(photo)), bounding_box(mask)
        slack = int(np.clip(math.sqrt(outline.area) / 6, _LEAST_SLACK, _MOST_SLACK))
        window = outline.grown(slack + 5).intersection(frame)
        pixels, mask = photo[window.slices], mask[window.slices]
        # JPEG keeps colour in blocks, which a new colour would bring out.
        lab = lab_of(np.asarray(cv2.bilateralFilter(pixels, 5, 25, 2), np.uint8))
        # Hair is dark, and teeth are white.
        body = mask & (np.arange(len(mask)) >= _HEAD * len(mask) * is_worn)[:, None]
        if (weight := _vivid(lab, mask, body, is_worn)) is None:
            return None
        core = mask & (weight > 0.8)
        if core.sum() < (_LEAST_WORN_COVER if is_worn else _LEAST_COVER) * mask.sum():
            return None
        lightness, a, b = np.median(lab[core], axis=0).tolist()
        paint = Paint(lightness, math.hypot(a, b), math.degrees(math.atan2(b, a)))
        if paint.chroma < _VIVID or (paint.lightness > _BURNT_OUT and not is_exact):
            return None
        likeness = (lab[..., 1] + 1j * lab[..., 2]) / paint.colour
        own = mask if is_exact else _to_its_edges(pixels, mask, weight, likeness, slack)
        around = grown(own, _RIM + 4) & ~grown(own, _RIM)
        is_patchy = (mask & ~core & (weight > 0.15)).sum() > _MOST_PATCHY * core.sum()
        # Then it is the light's colour, or the paint would end at the mask's crude edge.
        spills = not around.any() or weight[around].mean() > _MOST_SPILL
        if (is_patchy or spills) and not is_exact:
            return None
        nearby = photo[outline.grown(60).intersection(frame).slices][::3, ::3]
        light = float(np.clip(np.quantile(lab_of(nearby)[..., 0], 0.97) / 92, 0.5, 1))
        # Where the ground is alike, the paint must not run on into it.
        alike = grown(around & (weight > 0.4), _RIM + 3)
        painted = _evened(weight, lab) * soft(np.where(alike | is_exact, own, grown(own, _RIM)))
        painted = _without_specks(painted) if is_worn else painted
        is_thin = grown(painted < 0.5, _LEAST_RADIUS).all()
        if not is_exact and (is_thin or _seam(likeness, painted) > _MOST_SEAM):
            return None
        reached = bounding_box(painted > 0.2).shifted(window.x1, window.y1)
        box = Box.around([outline, reached]).grown(_RIM + 1).intersection(window)
        cut = box.shifted(-window.x1, -window.y1).slices
        return cls(box, pixels[cut], painted[cut], paint, light)

    def dyed(self, paint: Paint) -> Patch:
        """With the paint's hue, and with its own strength and brightness if those suit the paint.

        Unlike CIELAB's, HSV's hues darken towards blue and lighten towards yellow, as dyes do.
        """
        hsv = np.asarray(cv2.cvtColor(self.pixels / np.float32(255), cv2.COLOR_RGB2HSV), np.float32)
        (hue, strength, value), (own_hue, own_strength, own_value) = paint.hsv, self.paint.hsv
        value *= self.light
        if paint.chroma >= _VIVID:
            hsv[..., 0] = (hsv[..., 0] + hue - own_hue) % 360
            hsv[..., 1] *= min(1.0, 1.15 * strength / own_strength)
            lit = np.quantile(hsv[..., 2][self.weight > 0.5], 0.8)
            hsv[..., 2] *= min(1.0, 1.25 * value / lit)
        else:
            amount = (hsv[..., 1] / own_strength).clip(0, 1)
            hsv[..., 1] *= 0.12
            hsv[..., 2] *= 1 + (np.clip(value / own_value, 0.3, 1.5) - 1) * amount
        rgb = 255 * cv2.cvtColor(hsv.clip(0, (360, 1, 1)).astype(np.float32), cv2.COLOR_HSV2RGB)
        return self._laid(rgb)

    def repainted(self, paint: Paint) -> Patch:
        """With just this lightness and hue, so that either can change without the other."""
        lab, own = lab_of(self.pixels), self.paint
        lightness, colour = lab[..., 0], lab[..., 1] + 1j * lab[..., 2]
        # Highlights and edges have less of the paint, and change less.
        amount = cv2.GaussianBlur((colour / own.colour).real.astype(np.float32), (0, 0), 0.6)
        colour = colour * paint.colour / own.colour
        shift = (paint.lightness / own.lightness - 1) * np.minimum(lightness, 1.2 * own.lightness)
        painted = _displayable((lightness + shift * amount.clip(0, 1)).clip(0, 100), colour)
        return self._laid(painted)

    def _laid(self, new: NDArray[np.number]) -> Patch:
        """A pixel on the rim changes as the paint beside it does, by its share of that paint."""
        solid, bare = ~grown(self.weight < 0.8, 1), ~grown(self.weight > 0.5, _RIM)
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
        # By a fire or a lamp, a face is as red as any shirt. In a portrait, it reaches far down.
        is_dim = np.median(lab[..., 0][vivid]) < _DIMMEST_WORN
        is_portrait = mask.shape[0] < _LEAST_STATURE * mask.shape[1]
        is_flushed = weight[mask & ~body].sum() > 0.06 * (mask & ~body).sum()
        return None if is_dim or is_portrait or is_flushed else weight
    full = float(np.median(chroma[vivid]))
    weight = ramp(gap, 50, 30) * ramp(chroma, 0.1 * full, max(0.3 * full, 0.6 * _VIVID))
    # A bright strap on a dull case is another thing.
    return weight * ramp(chroma, 2.2 * full + 14, 2.2 * full + 4)


def _evened(weight: Floats, lab: Floats) -> Floats:
    """In the dark, hue is mostly noise, and the paint would lie in speckles."""
    dark = ramp(lab[..., 0], 22, 10)
    return np.asarray(weight + dark * (cv2.GaussianBlur(weight, (0, 0), 2.5) - weight), np.float32)


def _to_its_edges(
    pixels: Pixels, mask: Bitmap, weight: Floats, likeness: Colours, slack: int
) -> Bitmap:
    """The mask's crude outline, moved to where the paint ends in the photo."""
    # A red tag on an orange case, or only a highlight: it goes with what it runs into.
    is_odd = (np.abs(likeness) > 0.7) & (np.abs(np.angle(likeness, deg=True)) > _ODD_HUE)
    seeds = np.zeros(mask.shape, np.int32)
    seeds[~grown(mask, slack) | (~mask & ~grown((weight > 0.3) & ~is_odd, 1))] = 1
    seeds[~grown(~mask | (is_odd & (weight > 0.3)), _RIM)] = 2
    # OpenCV takes the outermost pixels for a boundary.
    padded = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), "edge")
    return np.asarray(cv2.watershed(padded, np.pad(seeds, 1, "edge"))[1:-1, 1:-1] != 1)


def _seam(likeness: Colours, painted: Floats) -> float:
    """The share of the coat's outline beyond which its colour goes on, to be left as a scrap."""
    is_alike = (likeness.real > 0.5) & (np.abs(likeness.imag) < 0.4 * likeness.real)
    covered = grown(painted > 0.5, _RIM)
    rim = grown(covered, 2) & ~covered
    return float((is_alike & rim).sum() / max(1, rim.sum()))


def _nearby(values: NDArray[np.number], where: Bitmap) -> tuple[Floats, Bitmap]:
    """Around each pixel, the mean of those `where`, and whether there are any."""
    total, count = (
        cv2.GaussianBlur(one.astype(np.float32), (0, 0), 1.5)
        for one in (values * where[..., None], where)
    )
    return np.asarray(total / (count[..., None] + 1e-6), np.float32), count > 1e-3


def _without_specks(weight: Floats) -> Floats:
    """Spectacles and badges may have the colour of a shirt."""
    thick = ~grown(weight < 0.3, 1)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(thick.astype(np.uint8))
    areas = np.r_[0, stats[1:, cv2.CC_STAT_AREA]]
    large = (areas > _LARGEST_SPECK * areas.max())[np.asarray(labels, int)]
    return weight * soft(grown(large, 4))


def _displayable(lightness: Floats, colour: Colours) -> Pixels:
    """Dulls what a screen cannot show. Clipping it would change its hue and lightness too."""
    for _ in range(8):
        lab = np.dstack([lightness, colour.real, colour.imag]).astype(np.float32)
        rgb = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
        clipped = (rgb <= 0.001) | (rgb >= 0.999)
        colour = np.where(clipped[..., 0] | clipped[..., 1] | clipped[..., 2], colour * 0.9, colour)
    return np.asarray(np.rint(rgb * 255), np.uint8)
