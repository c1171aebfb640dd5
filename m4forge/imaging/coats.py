"""Finds an object's coat of paint or dye, if another colour could be laid on it unnoticed."""

import cmath
import math

import cv2
import numpy as np

from m4forge.imaging.edits import (
    Colours,
    Floats,
    colour_steps,
    colours_in,
    grown,
    lab_of,
    ramp,
    soft,
)
from m4forge.imaging.masks import Bitmap, bounding_box
from m4forge.imaging.paints import RIM, VIVID, Coat, Paint
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Box

_LEAST_SLACK, _MOST_SLACK = 3, 16
"""Pixels by which paint may lie outside its mask. Larger things are outlined more loosely."""
_LEAST_RADIUS = 4
"""Of a disc that the paint must fill somewhere. What is thinner blurs, and is overlooked."""
_DIMMEST_WORN, _BURNT_OUT, _GLARING = 28, 88, 45
_HEAD, _FACE, _LEAST_STATURE, _LARGEST_SPECK = 0.2, 0.28, 1.5, 0.06
_STANDING, _CHEST, _LEGS, _WORN_THERE = 1.7, (0.2, 0.4), (0.65, 0.9), 0.35
_LEAST_COVER, _LEAST_WORN_COVER = 0.25, 0.15
_MOST_SPILL, _MOST_PATCHY, _MOST_LEFT = 0.45, 0.42, 0.1
_STRONG, _MOST_SECOND, _STRONGEST_CAST = 35, 0.15, 25
_LEAST_EDGE, _LONGEST_CUT, _LARGEST_SCRAP = 16, 8, 70
# Hues of skin, hair and leather, in degrees, and the chroma that no skin has.
_SKIN, _BEYOND_SKIN = (0, 100), 46


def coat_on(
    photo: Pixels, mask: Bitmap, others: Bitmap, is_exact: bool, is_worn: bool
) -> Coat | None:
    """Its main colour. None if that is grey, which would take paint flatly, or has no edge."""
    frame, outline = Box.whole(size_of(photo)), bounding_box(mask)
    slack = int(np.clip(math.sqrt(outline.area) / 6, _LEAST_SLACK, _MOST_SLACK))
    window = outline.grown(slack + 5).intersection(frame)
    pixels, mask, others = photo[window.slices], mask[window.slices], others[window.slices]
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
    paint = Paint.of(lightness, complex(a, b))
    if paint.chroma < VIVID:
        return None
    own = mask if is_exact else _to_its_edges(pixels, mask, others, weight, slack)
    around = grown(own, RIM + 4) & ~grown(own, RIM)
    # Where the ground is alike, the paint must not run on into it.
    alike = grown(around & (weight > 0.4), RIM + 3)
    painted = _evened(weight, core, lab, paint, is_worn) * soft(
        np.where(alike | is_exact, own, grown(own, RIM))
    )
    painted = _without_specks(painted, mask) if is_worn else painted
    if not (painted > 0.5).any():
        return None

    is_patchy = (mask & ~core & (weight > 0.15)).sum() > _MOST_PATCHY * core.sum()
    is_the_light = not around.any() or weight[around].mean() > _MOST_SPILL
    # Two strong colours make a flag or a livery, which comes in no others.
    second = mask & (np.abs(colours_in(lab)) > _STRONG) & (weight < 0.1)
    is_a_flag = not is_worn and second.sum() > _MOST_SECOND * mask.sum()
    is_thin = grown(~(mask & (weight > 0.5)), _LEAST_RADIUS).all()
    is_an_outfit = is_worn and _covers_top_and_legs(painted, mask)
    is_unfit = is_thin or is_patchy or is_the_light or is_a_flag or is_an_outfit
    if not is_exact and (is_unfit or _would_show(pixels, lab, painted, paint)):
        return None
    light = _light_in(photo[outline.grown(60).intersection(frame).slices][::3, ::3], is_exact)
    reached = bounding_box(painted > 0.2).shifted(window.x1, window.y1)
    box = Box.around([outline, reached]).grown(RIM + 1).intersection(window)
    cut = box.shifted(-window.x1, -window.y1).slices
    return Coat(box, pixels[cut], painted[cut], paint, light)


def reaches_skin(hue: float) -> bool:
    """Whether a coat of this hue, in degrees, would take in skin beside it."""
    return _SKIN[0] - 25 < hue < _SKIN[1] + 25


def main_hue(colours: Colours) -> float:
    """In radians."""
    hues = np.angle(colours)
    weights, edges = np.histogram(hues, 12, (-math.pi, math.pi), weights=np.abs(colours))
    near = np.cos(hues - edges[weights.argmax()] - math.pi / 12) > 0.8
    return float(np.angle(colours[near].sum()))


def _light_in(pixels: Pixels, is_drawn: bool) -> Paint:
    """As bright as the brightest there, and with the cast of the lighter greys."""
    lab = lab_of(pixels).reshape(-1, 3)
    lightness, colour = lab[:, 0], colours_in(lab)
    middle, brightest = np.quantile(lightness, (0.6, 0.97))
    greys = lab[(lightness >= middle) & (lightness < 97) & (np.abs(colour) < _STRONGEST_CAST)]
    cast = 0 if is_drawn or len(greys) < 10 else complex(*np.median(greys[:, 1:], axis=0))
    return Paint.of(np.clip(brightest / 0.92, 50, 100), cast)


def _vivid(lab: Floats, mask: Bitmap, body: Bitmap, is_worn: bool) -> Floats | None:
    colour = colours_in(lab)
    chroma, may_be_skin = np.abs(colour), is_worn & _is_skin_hued(colour)
    vivid = mask & (chroma > np.where(may_be_skin, _BEYOND_SKIN, VIVID))
    if not vivid.any():
        return None
    hue = main_hue(colour[vivid])
    gap = np.abs(np.angle(colour * cmath.rect(1, -hue), deg=True))
    if is_worn and reaches_skin(math.degrees(hue)):
        weight = ramp(gap, 26, 14) * ramp(chroma, _BEYOND_SKIN - 20, _BEYOND_SKIN - 8)
        # By a fire or a lamp, a face is as red as any shirt. In a portrait, it reaches far down.
        is_dim = np.median(lab[..., 0][vivid]) < _DIMMEST_WORN
        is_portrait = mask.shape[0] < _LEAST_STATURE * mask.shape[1]
        is_flushed = weight[mask & ~body].sum() > 0.06 * (mask & ~body).sum()
        return None if is_dim or is_portrait or is_flushed else weight
    full = float(np.median(chroma[vivid]))
    weight = ramp(gap, 50, 30) * ramp(chroma, 0.1 * full, max(0.3 * full, 0.6 * VIVID))
    # A bright strap on a dull case is another thing.
    return weight * ramp(chroma, 2.2 * full + 14, 2.2 * full + 4)


def _is_skin_hued(colours: Colours) -> Bitmap:
    degrees = np.angle(colours, deg=True)
    return np.asarray((degrees > _SKIN[0]) & (degrees < _SKIN[1]))


def _evened(weight: Floats, core: Bitmap, lab: Floats, paint: Paint, is_worn: bool) -> Floats:
    """The hue strays in highlights and fine patterns, and in the dark it is mostly noise."""
    colour = colours_in(lab)
    gap = np.abs(np.angle(colour * paint.colour.conjugate(), deg=True))
    enclosed = soft(~grown(~grown(core, 3), 3)) * ~(is_worn & _is_skin_hued(colour))
    weight = np.maximum(weight, enclosed * ramp(gap, 90, 65) * ramp(np.abs(colour), 3, 9))
    dark = ramp(lab[..., 0], 22, 10)
    return np.asarray(weight + dark * (cv2.GaussianBlur(weight, (0, 0), 2.5) - weight), np.float32)


def _to_its_edges(
    pixels: Pixels, mask: Bitmap, others: Bitmap, weight: Floats, slack: int
) -> Bitmap:
    """The mask's crude outline, moved to where the paint ends in the photo."""
    seeds = np.zeros(mask.shape, np.int32)
    seeds[~grown(mask, slack) | (~mask & ~(grown(weight > 0.3, 1) & grown(~others, RIM)))] = 1
    # What has its colour but runs on beyond reach is another thing, as a stem in a vase is.
    _, pieces = cv2.connectedComponents(((weight > 0.3) & ~grown(mask, RIM)).astype(np.uint8))
    seeds[(pieces > 0) & np.isin(pieces, pieces[~grown(mask, slack)])] = 1
    seeds[~grown(~mask, RIM)] = 2
    # OpenCV takes the outermost pixels for a boundary.
    padded = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), "edge")
    return np.asarray(cv2.watershed(padded, np.pad(seeds, 1, "edge"))[1:-1, 1:-1] != 1)


def _would_show(pixels: Pixels, lab: Floats, painted: Floats, paint: Paint) -> bool:
    """Whether it has no shading, leaves scraps, or ends in the midst of a surface."""
    covered, colour = painted > 0.5, colours_in(lab)
    likeness = colour / paint.colour
    # How far its hue is from the paint's, where the colour is about as strong.
    gap = np.where(likeness.real > 0.5, np.abs(np.angle(likeness, deg=True)), 180)
    beyond = grown(covered, RIM + 2) & ~grown(covered, RIM)
    is_even = (colour_steps(pixels, 5) < _LEAST_EDGE) & (np.abs(colour) > VIVID + 5)
    return bool(
        paint.lightness > _BURNT_OUT
        or (beyond & (gap < 22)).sum() > _MOST_LEFT * beyond.sum()
        or (beyond & (gap < 30) & (np.abs(colour) > _GLARING)).sum() > _LARGEST_SCRAP
        or (is_even & covered & grown(~covered, 1)).sum() > _LONGEST_CUT
    )


def _covers_top_and_legs(painted: Floats, mask: Bitmap) -> bool:
    """A blue shirt goes with jeans, but nobody is green from neck to ankle."""
    rows = np.nonzero(mask)[0]
    height = (rows - rows.min()) / (np.ptp(rows) + 1)
    bands = (painted[mask][(height > top) & (height < foot)] for top, foot in (_CHEST, _LEGS))
    is_upright = np.ptp(rows) > _STANDING * bounding_box(mask).width
    return bool(is_upright) and all(band.sum() > _WORN_THERE * band.size for band in bands)


def _without_specks(weight: Floats, mask: Bitmap) -> Floats:
    """Spectacles may have the colour of a shirt. Lower down, a speck may be its far sleeve."""
    thick = ~grown(weight < 0.3, 1)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(thick.astype(np.uint8))
    areas = np.r_[0, stats[1:, cv2.CC_STAT_AREA]]
    large = (areas > _LARGEST_SPECK * areas.max())[np.asarray(labels, int)]
    is_low = (np.arange(len(mask)) >= _FACE * len(mask))[:, None]
    return weight * soft(grown(large, 4) | (mask & is_low))
