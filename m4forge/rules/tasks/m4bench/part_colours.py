"""How far apart two objects' parts are in colour, at least and at most."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from m4forge.imaging.edits import Floats, colours_in, lab_of
from m4forge.imaging.pixels import Pixels
from m4forge.rules.tasks.m4bench.landmarks import Landmark, depth_within

# In CIELAB's units.
_ALIKE, _CLOSE, _APART, _LEAD = 11, 21, 36, 20
_BORDER = 0.3
# Colours that people may call by each other's names.
_NEIGHBOURS = (
    "black grey",
    "grey white",
    "red pink orange brown",
    "orange yellow brown",
    "pink purple",
    "purple blue black",
    "blue green grey",
    "green yellow",
    "brown black",
)
_COLOURS = {name for some in _NEIGHBOURS for name in some.split()}


class Gap(NamedTuple):
    least: float
    most: float

    @property
    def is_none(self) -> bool:
        return self.most <= _ALIKE

    @property
    def is_plain(self) -> bool:
        return self.least >= _APART

    def dwarfs(self, other: "Gap") -> bool:
        return self.is_plain and other.most <= min(_CLOSE, self.least - _LEAD)


_NONE, _PLAIN, _UNKNOWN = Gap(0, 0), Gap(math.inf, math.inf), Gap(0, math.inf)


class Colour(NamedTuple):
    names: frozenset[str]
    """As the source has them, such as PACO's `dark_blue`."""
    shades: Floats
    """Five quantiles of its lightness."""
    hue: complex

    @classmethod
    def of(cls, part: Landmark, photo: Pixels) -> Self:
        lab = _pixels_of(part, photo)
        colours = colours_in(lab)
        # A red bumper is red, though half of it is a black grille, but its number plate is not.
        stronger = colours[np.abs(colours).argsort()][len(lab) // 2 : len(lab) * 85 // 100 + 1]
        return cls(
            frozenset(name for name in part.attributes if _plain(name) in _COLOURS),
            np.quantile(lab[:, 0], (0.2, 0.35, 0.5, 0.65, 0.8)),
            complex(stronger.mean()),
        )

    def gap_to(self, other: "Colour") -> Gap:
        if self.names and other.names:
            pairs = product(map(_plain, self.names), map(_plain, other.names))
            is_near = any({*two} <= {*some.split()} for two in pairs for some in _NEIGHBOURS)
            return _NONE if self.names == other.names else _UNKNOWN if is_near else _PLAIN
        dark, light = sorted((self.shades, other.shades), key=np.median)
        shade, hue = np.abs(light - dark), abs(self.hue - other.hue)
        # Light changes a strong colour more than a grey.
        weaker = min(abs(self.hue), abs(other.hue))
        # Where their shades overlap, one may only mirror the sky, unless half of it is far lighter.
        sure = shade.mean() if light[0] > dark[-1] else max(0, 1.2 * (light[2] - dark[-1]))
        motley = max(np.ptp(dark), np.ptp(light))
        return Gap(
            math.hypot(sure, max(0, hue - 0.75 * weaker)),
            math.hypot(max(shade.mean(), shade.max() / 1.5) + motley / 8, 1.3 * hue - weaker / 4),
        )


def gap_between(one: Colour, others: Sequence[Colour]) -> Gap:
    """From all parts of its kind on another object, as either mirror may be the one compared."""
    gaps = list(map(one.gap_to, others)) or [_UNKNOWN]
    return Gap(min(gap.least for gap in gaps), max(gap.most for gap in gaps))


def _pixels_of(part: Landmark, photo: Pixels) -> Floats:
    assert part.outline
    assert part.shape is not None
    # Its border has a tyre, a frame, or what a loose mask takes in.
    depth = depth_within(part.shape)
    return lab_of(photo[part.outline.slices])[depth >= _BORDER * depth.max()]


def _plain(name: str) -> str:
    return name.rpartition("_")[2].replace("gray", "grey")
