"""Retakes a quartet so that its unlike pairs look as alike, at a glance, as its like ones."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from m4forge.imaging.appearance import colour_counts, histogram_gap
from m4forge.imaging.retakes import Retake
from m4forge.imaging.views import View, resize, within

_TAKES, _THUMBNAIL = 8, 48
# A difference in pixels that counts as much as histograms with nothing in common.
_WHOLE_STEP = 120


def evened(views: Sequence[View], pairs: Sequence[tuple[int, int]], random: Random) -> list[View]:
    """Of several takes of each view, those that leave the pairs' gaps most nearly equal."""
    size = views[0].size
    takes = [[Retake.drawn(size, random) for _ in range(_TAKES)] for _ in views]
    small = [resize(view.pixels, within(size, _THUMBNAIL, _THUMBNAIL)) for view in views]
    shots = [[take.shot(one) for take in own] for one, own in zip(small, takes, strict=True)]
    counts = [list(map(colour_counts, own)) for own in shots]

    def gaps(first: int, one: int, second: int, other: int) -> tuple[float, float]:
        steps = cv2.absdiff(shots[first][one], shots[second][other]).mean() / _WHOLE_STEP
        return histogram_gap(counts[first][one], counts[second][other]), float(steps)

    choices = np.indices([_TAKES] * len(views)).reshape(len(views), -1)
    tables = [
        np.array([[gaps(a, i, b, j) for j in range(_TAKES)] for i in range(_TAKES)])
        for a, b in pairs
    ]
    found = [table[choices[a], choices[b]] for table, (a, b) in zip(tables, pairs, strict=True)]
    best = choices[:, np.var(found, axis=0).sum(axis=1).argmin()]
    return [own[at].of(view, random) for view, own, at in zip(views, takes, best, strict=True)]
