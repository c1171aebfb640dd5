"""Whether two objects' parts clearly agree in colour, clearly differ, or neither."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from m4forge.imaging.edits import Floats, grown, lab_of
from m4forge.imaging.pixels import Pixels
from m4forge.rules.tasks.m4bench.landmarks import Landmark

# In CIELAB's units. What lies between is not asked about.
_ALIKE_IN_SHADE, _ALIKE_IN_HUE = 13, 12
_APART_IN_SHADE, _APART_IN_HUE = 33, 32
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


class Colour(NamedTuple):
    names: frozenset[str]
    """As the source has them, such as PACO's `dark_blue`."""
    shades: Floats
    """Five quantiles of its lightness."""
    hue: complex

    @classmethod
    def of(cls, part: Landmark, photo: Pixels) -> Self:
        lab = _pixels_of(part, photo)
        return cls(
            frozenset(name for name in part.attributes if _plain(name) in _COLOURS),
            np.quantile(lab[:, 0], (0.15, 0.35, 0.5, 0.65, 0.85)),
            complex(*np.median(lab[:, 1:], axis=0)),
        )

    def differs(self, other: "Colour") -> bool | None:
        if self.names and other.names:
            pairs = product(map(_plain, self.names), map(_plain, other.names))
            is_near = any({*two} <= {*some.split()} for two in pairs for some in _NEIGHBOURS)
            return False if self.names == other.names else None if is_near else True
        shade, hue = np.abs(self.shades - other.shades).mean(), abs(self.hue - other.hue)
        if shade >= _APART_IN_SHADE or hue >= _APART_IN_HUE:
            return True
        return False if shade <= _ALIKE_IN_SHADE and hue <= _ALIKE_IN_HUE else None


def differ(one: Colour, others: Sequence[Colour]) -> bool | None:
    """From all parts of its kind on another object, as either mirror may be the one compared."""
    verdicts = set(map(one.differs, others))
    return verdicts.pop() if len(verdicts) == 1 else None


def _pixels_of(part: Landmark, photo: Pixels) -> Floats:
    assert part.outline
    assert part.shape is not None
    core = ~grown(~np.pad(part.shape, 1), 1)[1:-1, 1:-1]
    return lab_of(photo[part.outline.slices])[core if core.any() else part.shape]


def _plain(name: str) -> str:
    return name.rpartition("_")[2].replace("gray", "grey")
