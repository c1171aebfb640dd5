"""In which one of some parts two objects plainly differ in colour, where that is clear."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple, Self

import numpy as np

from m4forge.imaging.edits import Floats, colours_in, lab_of
from m4forge.imaging.pixels import Pixels
from m4forge.rules.tasks.m4bench.landmarks import Landmark, depth_within

# In CIELAB's units.
_ALIKE, _CLOSE, _APART, _LEAD, _OTHER_HUE = 10, 24, 36, 20, 30
_QUANTILES, _BORDER = (0.2, 0.35, 0.5, 0.65, 0.8), 0.3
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
_Way = Literal["hue", "lighter", "darker"]


class Gap(NamedTuple):
    least: float
    most: float
    way: _Way | None = None
    """Only if it was measured on photos, where the light may be its cause."""

    @property
    def is_plain(self) -> bool:
        return self.least >= _APART


_NONE, _PLAIN, _UNKNOWN = Gap(0, 0), Gap(math.inf, math.inf), Gap(0, math.inf)


class Colour(NamedTuple):
    names: frozenset[str]
    """As the source has them, such as PACO's `dark_blue`."""
    shades: Floats
    """Quantiles of its lightness."""
    inner_shades: Floats
    """Without its border, which may be a tyre or a frame."""
    hue: complex
    is_drawn: bool

    @classmethod
    def of(cls, part: Landmark, photo: Pixels, is_drawn: bool = False) -> Self:
        assert part.outline
        assert part.shape is not None
        lab, depth = lab_of(photo[part.outline.slices]), depth_within(part.shape)
        whole, inner = (lab[depth >= at] for at in (min(1.5, depth.max()), _BORDER * depth.max()))
        colours = colours_in(whole)
        # A red bumper is red, though half of it is a black grille, but its number plate is not.
        stronger = np.abs(colours).argsort()[len(whole) // 2 : len(whole) * 85 // 100 + 1]
        return cls(
            frozenset(name for name in part.attributes if _plain(name) in _COLOURS),
            np.quantile(whole[:, 0], _QUANTILES),
            np.quantile(inner[:, 0], _QUANTILES),
            complex(colours[stronger].mean()),
            is_drawn,
        )

    def gap_to(self, other: "Colour") -> Gap:
        if self.names and other.names:
            pairs = product(map(_plain, self.names), map(_plain, other.names))
            is_near = any({*two} <= {*some.split()} for two in pairs for some in _NEIGHBOURS)
            return _NONE if self.names == other.names else _UNKNOWN if is_near else _PLAIN
        # Light changes a strong colour more than a grey.
        hue, weaker = abs(self.hue - other.hue), min(abs(self.hue), abs(other.hue))
        least_hue, most_hue = max(0, hue - 0.75 * weaker), max(0, 1.3 * hue - weaker / 4)
        shade = np.abs(self.shades - other.shades)
        least = max(_step(self.shades, other.shades), _step(self.inner_shades, other.inner_shades))
        motley = max(np.ptp(self.shades), np.ptp(other.shades))
        most = max(shade.mean(), shade.max() / 1.5) + motley / 14
        least, most = math.hypot(least, least_hue), math.hypot(most, most_hue)
        way: _Way = "lighter" if other.shades[2] > self.shades[2] else "darker"
        way = "hue" if least_hue > _OTHER_HUE else way
        return Gap(least, max(least, most), None if self.is_drawn else way)


def gap_between(one: Colour, others: Sequence[Colour]) -> Gap:
    """From all parts of its kind on another object, as either mirror may be the one compared."""
    gaps = list(map(one.gap_to, others)) or [_UNKNOWN]
    return min(gaps, key=lambda gap: gap.least)._replace(most=max(gap.most for gap in gaps))


def sole_difference(gaps: Mapping[str, Gap], kinds: Sequence[str]) -> str | None:
    """Blank if there is none at all. The gaps of the other kinds bear witness."""
    widest, *rest = sorted(kinds, key=lambda kind: -gaps[kind].most)
    own, ways = gaps[widest], {gap.way for gap in gaps.values() if gap.is_plain and gap.way}
    # A black bonnet under the sky measures as a silver one does, but the mirrors give it away.
    if own.most <= _ALIKE:
        return None if ways and any(gaps[kind].way for kind in kinds) else ""
    if own.way in ("lighter", "darker") and ways != {own.way}:
        return None
    leads = all(gaps[kind].most <= min(_CLOSE, own.least - _LEAD) for kind in rest)
    return widest if own.is_plain and leads else None


def _step(one: Floats, other: Floats) -> float:
    """In lightness. Where they overlap, one may only mirror the sky, unless half of it does."""
    dark, light = sorted((one, other), key=np.median)
    if light[0] > dark[-1]:
        return float((light - dark).mean())
    return max(0, 1.2 * float(light[2] - dark[-1]))


def _plain(name: str) -> str:
    return name.rpartition("_")[2].replace("gray", "grey")
