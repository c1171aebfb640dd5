"""One thing in two hues, two shades and two sizes, and how far each pair can be told apart."""

import cmath
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple, Self, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.edits import Floats, blend, grown, lab_of, soft
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.pixels import Pixels
from m4forge.rules.tasks.subtle.cutouts import Cutout, clearly_changed
from m4forge.rules.tasks.subtle.things import Inventory, Thing
from m4forge.schemas.geometry import Box

Attribute = Literal["hue", "lightness", "size"]
ATTRIBUTES: tuple[Attribute, ...] = get_args(Attribute)
Colours = NDArray[np.complexfloating]
"""CIELAB's a* and b*."""
Coins = tuple[bool, ...]
"""For each attribute, whether it has its second value: turned, lighter or larger."""

_VIVID = 16
_TINGED = 7
_PAINT = 22
_LEAST_HUE_STEP = 10
_LEAST_LIGHTNESS_STEP = 6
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
    def of(cls, inventory: Inventory, thing: Thing, steps: Steps, random: Random) -> Self | None:
        """None if the thing has no room to grow."""
        outline, large = thing.target.outline, Cutout.of(thing).scaled(steps.growth)
        x, y = outline.centre
        box = Box.whole(large.size).shifted(
            round(x - large.size.width / 2), round(y - large.size.height / 2)
        )
        if not inventory.frame.contains(box):
            return None
        photo, mask = thing.photo[box.slices], thing.target.mask[box.slices]
        covered = large.alpha > 0.5
        if inventory.others(thing)[box.slices][covered].mean() > _MOST_COVERED:
            return None
        if (mask & ~covered).sum() <= _MOST_BARED * mask.sum():
            behind = cv2.inpaint(photo, grown(mask, 2).astype(np.uint8), 2, cv2.INPAINT_TELEA)
        elif (emptied := inventory.without(thing)) is not None:
            behind = emptied[box.slices]
        else:
            return None

        paint = _Paint.for_thing(lab_of(photo)[mask], steps, random)
        patches: dict[Coins, Pixels] = {}
        for turned, lighter in itertools.product((False, True), repeat=2):
            patches[turned, lighter, False] = blend(
                photo, paint.on(photo, turned, lighter), soft(mask)
            )
            repainted = replace(large, pixels=paint.on(large.pixels, turned, lighter))
            patches[turned, lighter, True] = repainted.over(np.asarray(behind, np.uint8))
        core = ~grown(~(mask & covered), 2)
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
        hue = _main_hue(a + 1j * b)
        return max(_HUE_NAMES, key=lambda name: math.cos(hue - math.radians(_HUE_NAMES[name])))

    def _steps(self, one: Pixels, other: Pixels) -> tuple[float, float]:
        """CIELAB's mean differences in hue and in lightness."""
        first, second = (lab_of(patch)[self.core].T for patch in (one, other))
        colours = [lab[1] + 1j * lab[2] for lab in (first, second)]
        product = colours[0] * colours[1].conj()
        hue = 2 * np.sqrt(np.abs(product)) * np.abs(np.sin(np.angle(product) / 2))
        return float(hue.mean()), float(np.abs(first[0] - second[0]).mean())


@dataclass(frozen=True)
class _Paint:
    tint: complex
    """Added to a thing that is too grey to have a hue."""
    turns: tuple[float, float]
    median: float
    shades: tuple[float, float]

    @classmethod
    def for_thing(cls, lab: Floats, steps: Steps, random: Random) -> Self:
        is_vivid = np.median(np.hypot(lab[:, 1], lab[:, 2])) > _VIVID
        own = complex(*lab[:, 1:].mean(axis=0))
        hue = cmath.phase(own) if abs(own) > _TINGED else random.uniform(0, math.tau)
        tint = 0 if is_vivid else cmath.rect(_PAINT, hue)
        turn = math.radians(steps.degrees) * random.choice((-1, 1))
        # Near black and white, no hue shows.
        median, half = float(np.median(lab[:, 0]).clip(1, 99)), steps.lightness / 2
        middle = min(max(median, 34 + half), 76 - half)
        return cls(tint, (0, turn), median, (middle - half, middle + half))

    def on(self, pixels: Pixels, turned: bool, lighter: bool) -> Pixels:
        lab = lab_of(pixels)
        shade, lightness = self.shades[lighter], lab[..., 0]
        # No steeper than 1.5, or a black thing's noise would be all that shows.
        slopes = np.where(
            lightness < self.median,
            min(1.5, sum(self.shades) / 2 / self.median) * 0.85,
            min(1.5, (100 - self.shades[1]) / (100 - self.median)),
        )
        lab[..., 0] = (shade + (lightness - self.median) * slopes).clip(0, 100)
        colour = (lab[..., 1] + 1j * lab[..., 2]) * (0.4 if self.tint else 1) + self.tint
        return _displayable(lab[..., 0], colour * cmath.rect(1, self.turns[turned]))


def _displayable(lightness: Floats, colour: Colours) -> Pixels:
    """Dulls what a screen cannot show. Clipping it would change its hue and lightness too."""
    for _ in range(8):
        lab = np.dstack([lightness, colour.real, colour.imag]).astype(np.float32)
        rgb = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
        clipped = (rgb <= 0.001) | (rgb >= 0.999)
        colour = np.where(clipped[..., 0] | clipped[..., 1] | clipped[..., 2], colour * 0.8, colour)
    return np.asarray(np.rint(rgb * 255), np.uint8)


def _main_hue(colours: Colours) -> float:
    hues = np.angle(colours)
    weights, edges = np.histogram(hues, 12, (-math.pi, math.pi), weights=np.abs(colours))
    near = np.cos(hues - edges[weights.argmax()] - math.pi / 12) > 0.8
    return float(np.angle(colours[near].sum()))
