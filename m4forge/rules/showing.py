"""Which of a sample's images an item shows, and how a draw's images come to be of one size."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from m4forge.imaging.views import MOST_CROPPED, View, common_size
from m4forge.rules.studio import Studio
from m4forge.schemas.record import Picture
from m4forge.schemas.sample import Sample

SMALLEST_SIDE = 224


def spread_over(first: int, last: int, most: int) -> list[int]:
    """Up to `most` indices at even steps, with both ends among them."""
    return sorted({round(at) for at in np.linspace(first, last, most).tolist()})


def spread(sample: Sample, most: int) -> list[int]:
    return spread_over(0, len(sample.images) - 1, most)


def released_alike(
    studio: Studio,
    rows: Sequence[Sequence[View]],
    max_side: int,
    most_cropped: float = MOST_CROPPED,
) -> list[list[Picture]]:
    """The same rows, with all images at one size."""
    views = [view for row in rows for view in row]
    size = common_size([view.size for view in views], SMALLEST_SIDE, max_side)
    pictures = iter(studio.release([view.fitted(size, most_cropped) for view in views]))
    return [list(islice(pictures, len(row))) for row in rows]
