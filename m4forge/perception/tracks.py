"""Links the detections in a clip's frames into tracks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from m4forge.perception.results import Detection, Vectors
from m4forge.schemas.geometry import Box, Mask
from m4forge.schemas.sample import Outline, Track

LEAST_SCORE = 0.3
"""Lower than in a photo, as the other frames vouch for a weak detection."""

_LEAST_BEST_SCORE = 0.5
_FEWEST_SIGHTINGS = 3
_LONGEST_GAP = 2
# In diagonals of the object's box.
_LONGEST_STEP = 0.6
_LEAST_LIKENESS = 0.4
_LEAST_AGREEMENT = 0.9


class Sighting(NamedTuple):
    detection: Detection
    mask: Mask | None
    look: Vectors
    """The embedding of its box."""
    is_whole: bool
    """Whether the frame holds all of it."""

    @property
    def box(self) -> Box:
        return self.detection.box


Trail = dict[int, Sighting]
"""One object's sightings, by frame."""


def link(frames: Sequence[Sequence[Sighting]]) -> list[Trail]:
    """Leaves out what is too seldom seen whole, or never with any confidence."""
    from scipy.optimize import linear_sum_assignment

    trails: list[Trail] = []
    for at, seen in enumerate(frames):
        live = [trail for trail in trails if at - max(trail) <= _LONGEST_GAP + 1]
        costs = np.array([[_cost(trail, one, at) for one in seen] for trail in live])
        costs = costs.reshape(len(live), len(seen))
        rows, columns = linear_sum_assignment(np.minimum(costs, 100))
        joined = {c: live[r] for r, c in zip(rows, columns, strict=True) if costs[r, c] < math.inf}
        for column, one in enumerate(seen):
            if column not in joined:
                trails.append({})
            joined.get(column, trails[-1])[at] = one
    return [
        trail
        for trail in trails
        if sum(one.is_whole for one in trail.values()) >= min(_FEWEST_SIGHTINGS, len(frames))
        and max(one.detection.score for one in trail.values()) >= _LEAST_BEST_SCORE
    ]


def as_track(id: str, trail: Trail, frames: int, min_score: float) -> Track:
    """It has a category only if the detector is sure of one, and keeps to it."""
    votes = defaultdict[str, list[float]](list)
    for one in trail.values():
        votes[one.detection.category].append(one.detection.score)
    category, scores = max(votes.items(), key=lambda vote: sum(vote[1]))
    is_agreed = len(scores) >= _LEAST_AGREEMENT * len(trail) and np.median(scores) >= min_score
    seen = map(trail.get, range(frames))
    outlines = tuple(one and Outline(box=one.box, mask=one.mask) for one in seen)
    return Track(id=id, category=category if is_agreed else None, outlines=outlines)


def _cost(trail: Trail, seen: Sighting, at: int) -> float:
    """By how far it is from where the trail was heading, and by how unlike it looks."""
    *_, before, last = [min(trail), *sorted(trail)]
    box = trail[last].box
    speed = np.subtract(box.centre, trail[before].box.centre) / max(1, last - before)
    reach = max(math.hypot(one.width, one.height) for one in (box, seen.box))
    step = math.dist(box.centre + speed * (at - last), seen.box.centre) / reach
    likeness = float(trail[last].look @ seen.look)
    return (
        step + 1 - likeness if step <= _LONGEST_STEP and likeness >= _LEAST_LIKENESS else math.inf
    )
