"""Forgeries that a person can see: a patch of one picture pasted where it does not belong."""

import math
from random import Random

import cv2
import numpy as np

from m4forge.imaging.edits import blend, colour_steps, grown, lab_of, smoothed_gaps, soft
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.views import View
from m4forge.schemas.geometry import Box, Size

_SIDES = (0.26, 0.36)
"""Of a patch, as shares of the picture's shorter side."""
_TRIES = 40
_CLEAR_STEP, _LEAST_BROKEN_RIM = 14, 0.75
_LEAST_SPREAD = 15
_CALM_STEP, _LEAST_CALM_RIM = 14, 0.7


def spliced(host: View, donor: View, random: Random) -> View | None:
    """With a patch that shows something and breaks off along most of its rim, if one is found.

    The two have one size. A host that is its own donor gets a copy-move.
    """
    side = round(min(host.size) * random.uniform(*_SIDES))
    mask = _blob(side, random)
    rim = mask & grown(~mask, 3)
    for _ in range(_TRIES):
        taken, covered = (_square(side, host.size, random) for _ in range(2))
        patch, under = donor.pixels[taken.slices], host.pixels[covered.slices]
        if (
            not (donor is host and taken.overlaps(covered))
            # In clutter, one more edge goes unnoticed.
            and (colour_steps(under, 5)[rim] < _CALM_STEP).mean() >= _LEAST_CALM_RIM
            and np.linalg.norm(lab_of(patch)[mask].std(axis=0)) >= _LEAST_SPREAD
            and (smoothed_gaps(patch, under)[rim] > _CLEAR_STEP).mean() >= _LEAST_BROKEN_RIM
        ):
            pixels = host.pixels.copy()
            pixels[covered.slices] = blend(under, patch, soft(mask))
            return host.edited(
                pixels, op="splice", donor=donor.image.sha256, taken=[*taken], box=[*covered]
            )
    return None


def _square(side: int, within: Size, random: Random) -> Box:
    return Box(0, 0, side, side).shifted(*(random.randint(0, own - side) for own in within))


def _blob(side: int, random: Random) -> Bitmap:
    """Uneven, as a rectangle or a disc could pass for a poster or a mirror."""
    angles = np.linspace(0, 2 * math.pi, 60, endpoint=False)
    waves = sum(np.sin(pace * angles + random.uniform(0, 2 * math.pi)) for pace in (2, 3, 5))
    radii = side * (0.385 + 0.033 * waves)
    outline = side / 2 + np.c_[radii * np.cos(angles), radii * np.sin(angles)]
    mask = np.zeros((side, side), np.uint8)
    cv2.fillPoly(mask, [outline.round().astype(np.int32)], 1)
    return mask > 0
