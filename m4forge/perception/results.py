"""What the models say, before anything is made of it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from m4forge.schemas.geometry import Box, Mask

Vectors = NDArray[np.float32]
"""A unit vector in each row."""


class Detection(NamedTuple):
    box: Box
    category: str
    score: float


class Segment(NamedTuple):
    mask: Mask
    quality: float
    """The model's own estimate of its IoU."""
