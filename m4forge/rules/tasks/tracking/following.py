"""What the rules share that ask where something in a clip has got to."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from m4forge.imaging.views import within
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import Generator, Plan, Unusable
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Sample

_SHORTEST_FRAME = 448
_THINNEST_BOX = 12
_MOST_OVERLAP = 0.2


def plan_clips(task: Generator, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
    """A draw is one clip, and gives an item for each of its options."""
    return replace(task.plan_singly(samples, rng, 1), records_per_draw=task.options)


def clip_sizes(task: Generator, sample: Sample, studio: Studio) -> tuple[Size, Size]:
    """Of the clip's frames, and of the released ones."""
    size = studio.view(sample).size
    if any(image.size != size for image in sample.images):
        raise Unusable("frames of different sizes")
    return size, within(size, min(_SHORTEST_FRAME, task.max_side), task.max_side)


def are_clear(boxes: Sequence[Box]) -> bool:
    """Whether each is large enough to see into, and none could be taken for another."""
    return all(min(box.width, box.height) >= _THINNEST_BOX for box in boxes) and all(
        one.intersection(other).area <= _MOST_OVERLAP * min(one.area, other.area)
        for one, other in combinations(boxes, 2)
    )
