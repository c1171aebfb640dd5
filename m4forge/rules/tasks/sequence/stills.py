"""Whether the images of a sequence can be told apart, and whether they show it going on."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise

import cv2
import numpy as np

from m4forge.imaging.appearance import Colours, glance, plainest_gap
from m4forge.rules.studio import Studio
from m4forge.schemas.sample import Sample

CLEARLY_FURTHER = 1.08
"""By this factor one distance must exceed another."""

# In CIELAB units.
_LEAST_GAP = 20
# In cells of a glance. The wide ones keep the distance growing once a thing has left its old place.
_BLURS = (1, 2, 4)


class Still:
    """One image, at a glance."""

    def __init__(self, colours: Colours) -> None:
        self._colours = colours

    def differs_from(self, other: "Still") -> bool:
        return plainest_gap(self._relit_like(other), other._colours) >= _LEAST_GAP

    def distance(self, other: "Still") -> float:
        change = self._relit_like(other) - other._colours
        return sum(blur * cv2.norm(cv2.GaussianBlur(change, (0, 0), blur)) for blur in _BLURS)

    def _relit_like(self, other: "Still") -> Colours:
        """A camera may adjust its exposure from frame to frame."""
        exposure = np.median((self._colours - other._colours)[::2, ::2], axis=(0, 1))
        return np.asarray(self._colours - exposure, np.float32)


def stills_of(studio: Studio, sample: Sample) -> list[Still]:
    def look() -> list[Still]:
        return [Still(glance(studio.view(sample, at).pixels)) for at in range(len(sample.images))]

    return studio.memo(("stills", *(image.sha256 for image in sample.images)), look)


def all_differ(stills: Iterable[Still]) -> bool:
    return all(one.differs_from(other) for one, other in combinations(stills, 2))


def progresses(stills: Sequence[Still]) -> bool:
    """Whether frames further apart in time differ more.

    That holds in one order and its reverse at most, and in none if things stand still or turn back.
    """
    if not all(one.differs_from(other) for one, other in pairwise(stills)):
        return False
    apart = {(a, b): stills[a].distance(stills[b]) for a, b in combinations(range(len(stills)), 2)}

    def grows(first: int, last: int) -> bool:
        # Distances level off, so far frames need only lie beyond those that are two steps away.
        near = min(last - first - 1, 2)
        nearer = max(apart[first, first + near], apart[last - near, last])
        return apart[first, last] > CLEARLY_FURTHER * nearer

    return all(grows(first, last) for first, last in apart if last - first > 1)
