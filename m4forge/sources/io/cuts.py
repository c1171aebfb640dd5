"""Finds hard cuts in a video."""

from collections import deque
from statistics import median

import numpy as np
from numpy.typing import NDArray

from m4forge.imaging.pixels import Pixels

_LEAST_JUMP = 12
_TIMES_THE_USUAL = 3
_FRAMES_REMEMBERED = 5


class CutFinder:
    """A cut is a step from one frame to the next that is large, and far larger than recent ones."""

    def __init__(self) -> None:
        self._previous: NDArray[np.float32] | None = None
        self._steps: deque[float] = deque(maxlen=_FRAMES_REMEMBERED)

    def is_cut_before(self, thumbnail: Pixels) -> bool:
        previous, self._previous = self._previous, thumbnail.astype(np.float32)
        if previous is None:
            return False
        difference = self._previous - previous
        # Less what all pixels and channels share, which is the camera's exposure.
        step = float(np.abs(difference - difference.mean()).mean())
        if step < 0.01:  # A repeated frame says nothing of how fast things move.
            return False
        usual = median(self._steps) if self._steps else 0
        self._steps.append(step)
        return step > max(_LEAST_JUMP, _TIMES_THE_USUAL * usual)
