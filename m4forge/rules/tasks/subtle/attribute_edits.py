"""One thing in two hues, two shades and two sizes, and how far each pair can be told apart."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple, Self, get_args

import cv2
import numpy as np

from m4forge.imaging.edits import grown, lab_of
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.paints import Coat, Paint, main_hue
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import resize
from m4forge.rules.editing.cutouts import Cutout, clearly_changed
from m4forge.rules.editing.things import Inventory, Thing
from m4forge.schemas.geometry import Box

Attribute = Literal["hue", "lightness", "size"]
ATTRIBUTES: tuple[Attribute, ...] = get_args(Attribute)
Coins = tuple[bool, ...]
"""For each attribute, whether it has its second value: turned, lighter or larger."""

_VIVID = 16
_MOST_CHROMA = 34
_NEAR = 25
_LEAST_HUE_STEP = 10
_LEAST_LIGHTNESS_STEP = 11
_LEAST_GROWTH = 6
_MOST_STRAY = 0.4
_MOST_BARED = 0.06
_MOST_COVERED = 0.1
# Where the sRGB colours of each name lie in CIELAB, in degrees.
_HUE_NAMES = {
    "pink": 350,
    "red": 28,
    "orange": 60,
    "yellow": 95,
    "green": 138,
    "turquoise": 195,
    "blue": 268,
    "purple": 315,
}


class Steps(NamedTuple):
    degrees: float
    """Of hue."""
    lightness: float
    """In CIELAB's L*."""
    growth: float
    """A factor."""


@dataclass(frozen=True)
class Variants:
    box: Box
    """Holds the thing at either size."""
    patches: dict[Coins, Pixels]
    core: Bitmap
    """Where the thing's main colour shows at both sizes."""
    rim: Bitmap
    """What only the larger size covers."""
    growth: float
    """In pixels, along its longer side."""

    @classmethod
    def of(
        cls,
        inventory: Inventory,
        thing: Thing,
        palette: Sequence[Paint],
        steps: Steps,
        random: Random,
    ) -> Self | None:
        """None if the thing has no room to grow."""
        outline, large = thing.outline, Cutout.of(thing).scaled(steps.growth)
        x, y = outline.centre
        box = Box.whole(large.size).shifted(
            round(x - large.size.width / 2), round(y - large.size.height / 2)
        )
        if not inventory.frame.contains(box):
            return None
        photo, mask = thing.photo[box.slices], thing.mask[box.slices]
        covered = large.alpha > 0.5
        if inventory.others(thing)[box.slices][covered].mean() > _MOST_COVERED:
            return None
        if (mask & ~covered).sum() <= _MOST_BARED * mask.sum():
            behind = cv2.inpaint(photo, grown(mask, 2).astype(np.uint8), 2, cv2.INPAINT_TELEA)
        elif ground := inventory.without(thing):
            behind = ground.on(thing.photo)[box.slices]
        else:
            return None

        if not (thing.coat and (paints := _paints(thing.coat, palette, steps, random))):
            return None
        patches: dict[Coins, Pixels] = {}
        for coins, paint in paints.items():
            repainted = thing.coat.repainted(paint).on(thing.photo)
            pixels = repainted[outline.grown(1).slices]
            larger = replace(large, pixels=resize(pixels, large.size))
            patches[*coins, False] = repainted[box.slices]
            patches[*coins, True] = larger.over(np.asarray(behind, np.uint8))
        painted = np.zeros(thing.mask.shape, bool)
        painted[thing.coat.box.slices] = thing.coat.weight > 0.8
        grown_paint = cv2.resize(painted[outline.grown(1).slices].astype(np.uint8), large.size)
        core = ~grown(~(painted[box.slices] & (grown_paint > 0)), 1)
        growth = max(outline.width, outline.height) * (steps.growth - 1)
        return cls(box, patches, core, covered & ~mask, growth) if core.any() else None

    def difference(self, attribute: Attribute, one: Pixels, other: Pixels) -> float:
        """Between two patches, in multiples of the least that can be seen."""
        if attribute == "size":
            # Growth shows only where the larger outline stands out from what it covers.
            showing = float(clearly_changed(one, other)[self.rim].mean())
            return self.growth * showing / _LEAST_GROWTH
        hue, lightness = self._steps(one, other)
        return hue / _LEAST_HUE_STEP if attribute == "hue" else lightness / _LEAST_LIGHTNESS_STEP

    def are_distinct(self, least: float) -> bool:
        """Whether each attribute shows, and shows as itself, whatever the other two are."""
        for coins, (index, attribute) in itertools.product(self.patches, enumerate(ATTRIBUTES)):
            if coins[index]:
                continue
            pair = self.patches[coins], self.patches[*coins[:index], True, *coins[index + 1 :]]
            if self.difference(attribute, *pair) < least:
                return False
            if attribute != "size":
                hue, lightness = self._steps(*pair)
                stray = lightness / hue if attribute == "hue" else hue / lightness
                if stray > _MOST_STRAY:
                    return False
        return True

    def hue_name(self, coins: Sequence[bool]) -> str:
        _, a, b = lab_of(self.patches[tuple(coins)])[self.core].T
        hue = main_hue(a + 1j * b)
        return max(_HUE_NAMES, key=lambda name: math.cos(hue - math.radians(_HUE_NAMES[name])))

    def _steps(self, one: Pixels, other: Pixels) -> tuple[float, float]:
        """CIELAB's mean differences in hue and in lightness."""
        first, second = (lab_of(patch)[self.core].T for patch in (one, other))
        colours = [lab[1] + 1j * lab[2] for lab in (first, second)]
        product = colours[0] * colours[1].conj()
        hue = 2 * np.sqrt(np.abs(product)) * np.abs(np.sin(np.angle(product) / 2))
        return float(hue.mean()), float(np.abs(first[0] - second[0]).mean())


def _paints(
    coat: Coat, palette: Sequence[Paint], steps: Steps, random: Random
) -> dict[tuple[bool, bool], Paint]:
    """By whether it is turned and whether it is lighter. Both hues are ones that its kind has."""
    usual = [
        Paint(paint.lightness * coat.light, 0.6 * paint.chroma, paint.degrees)
        for paint in palette
        if paint.chroma > _VIVID
    ]
    pairs = [
        (first, first.degrees + turn)
        for first in ([coat.paint] if coat.is_vivid else usual)
        for turn in (-steps.degrees, steps.degrees)
        if any(
            abs((first.degrees + turn - one.degrees + 180) % 360 - 180) <= _NEAR for one in usual
        )
    ]
    if not pairs:
        return {}
    first, turned = random.choice(pairs)
    # Near black and white, no hue shows.
    half = steps.lightness / 2
    middle = min(max(first.lightness, 28 + half), 78 - half)
    return {
        (is_turned, is_lighter): Paint(
            middle + (half if is_lighter else -half),
            min(first.chroma, _MOST_CHROMA),
            turned if is_turned else first.degrees,
        )
        for is_turned, is_lighter in itertools.product((False, True), repeat=2)
    }
