"""One thing in two hues, two shades and maybe two sizes, and how far those can be told apart."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Literal, NamedTuple, Self, get_args

import cv2
import numpy as np

from m4forge.imaging.coats import main_hue
from m4forge.imaging.edits import colours_in, grown, lab_of
from m4forge.imaging.masks import Bitmap
from m4forge.imaging.paints import Coat, Paint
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
_DARKEST, _LIGHTEST, _MOST_LIGHTENING = 22, 72, 1.45
_LEAST_HUE_STEP = 10
_LEAST_LIGHTNESS_STEP = 11
_LEAST_GROWTH = 6
_MOST_STRAY = 0.4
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
        """It has two sizes only if it has room to grow."""
        coat = thing.coat
        if not (coat and (paints := _paints(coat, palette, steps, random))):
            return None
        photos = {coins: coat.repainted(paint).on(thing.photo) for coins, paint in paints.items()}
        painted = np.zeros(thing.mask.shape, bool)
        painted[coat.box.slices] = coat.weight > 0.8
        patches: dict[Coins, Pixels] = {}
        if room := _room_to_grow(inventory, thing, steps.growth):
            box, large, behind = room
            own = thing.outline.grown(1).slices
            for coins, photo in photos.items():
                patches[*coins, False] = photo[box.slices]
                larger = replace(large, pixels=resize(photo[own], large.size))
                patches[*coins, True] = larger.over(behind)
            core = painted[box.slices] & (cv2.resize(painted[own].astype(np.uint8), large.size) > 0)
            rim = (large.alpha > 0.5) & ~thing.mask[box.slices]
        else:
            box, core = coat.box, painted[coat.box.slices]
            patches |= {coins: photo[box.slices] for coins, photo in photos.items()}
            rim = np.zeros_like(core)
        core = ~grown(~core, 1)
        growth = max(thing.outline.width, thing.outline.height) * (steps.growth - 1)
        return cls(box, patches, core, rim, growth) if core.any() else None

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return ATTRIBUTES[: len(next(iter(self.patches)))]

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
        for coins, (index, attribute) in itertools.product(
            self.patches, enumerate(self.attributes)
        ):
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
        hue = main_hue(colours_in(lab_of(self.patches[tuple(coins)])[self.core]))
        return max(_HUE_NAMES, key=lambda name: math.cos(hue - math.radians(_HUE_NAMES[name])))

    def _steps(self, one: Pixels, other: Pixels) -> tuple[float, float]:
        """CIELAB's mean differences in hue and in lightness."""
        first, second = (lab_of(patch)[self.core] for patch in (one, other))
        product = colours_in(first) * colours_in(second).conj()
        hue = 2 * np.sqrt(np.abs(product)) * np.abs(np.sin(np.angle(product) / 2))
        return float(hue.mean()), float(np.abs(first[:, 0] - second[:, 0]).mean())


def _room_to_grow(
    inventory: Inventory, thing: Thing, growth: float
) -> tuple[Box, Cutout, Pixels] | None:
    """The box of a larger one, that one, and the ground behind it."""
    # A vehicle's outline runs through its own shadow, and would show on a larger one.
    if not inventory.is_whole(thing) or (thing.family == "vehicle" and not thing.is_exact):
        return None
    large, (x, y) = Cutout.of(thing).scaled(growth), thing.outline.centre
    width, height = large.size
    box = Box.whole(large.size).shifted(round(x - width / 2), round(y - height / 2))
    if not (inventory.frame.contains(box) and (ground := inventory.without(thing))):
        return None
    if inventory.others(thing)[box.slices][large.alpha > 0.5].mean() > _MOST_COVERED:
        return None
    return box, large, ground.on(thing.photo)[box.slices]


def _paints(
    coat: Coat, palette: Sequence[Paint], steps: Steps, random: Random
) -> dict[tuple[bool, bool], Paint]:
    """By whether it is turned and whether it is lighter. Both hues are ones that its kind has."""
    first, usual = coat.paint, [paint for paint in palette if paint.chroma > _VIVID]
    hues = [
        hue
        for hue in (first.degrees - steps.degrees, first.degrees + steps.degrees)
        if any(one.turn_from(hue) <= _NEAR for one in usual)
    ]
    if not hues:
        return {}
    turned = random.choice(hues)
    # Paint that is made lighter loses its highlights and glows, and near black no hue shows.
    darker = max(min(first.lightness, _LIGHTEST) - steps.lightness, _DARKEST)
    if darker + steps.lightness > _MOST_LIGHTENING * first.lightness:
        return {}
    return {
        (is_turned, is_lighter): Paint(
            darker + steps.lightness * is_lighter,
            min(first.chroma, _MOST_CHROMA),
            turned if is_turned else first.degrees,
        )
        for is_turned, is_lighter in itertools.product((False, True), repeat=2)
    }
