"""Finds pairs of a fixed camera's frames in which one object appeared, left or moved.

The detections only say where to look. The pixels must show that change, and no other, which they
cannot if the camera has moved.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from m4forge.imaging.edits import differs_visibly
from m4forge.imaging.masks import encode_mask
from m4forge.imaging.pixels import Pixels, load_pixels, size_of
from m4forge.perception.objects import is_truncated
from m4forge.perception.tracks import Sighting
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Change, SourceImage
from m4forge.sources.labels.differences import find_differences

# In frames.
_NEAREST, _FARTHEST = 2, 60
_TRIES_A_FRAME = 4
_STAYED, _MOVED = 0.8, 0.3
_LEAST_LIKENESS = 0.6
# Of its longer side, for its shadow and reflection.
_REACH = 0.25
_MOST_SUSPECT_ELSEWHERE = 0.03
_CHANGED_TO_AN_UNCHANGED = 3


class Frame(NamedTuple):
    image: SourceImage
    seen: Sequence[Sighting]
    still: int
    """The same for frames that look the same."""


Pair = tuple[int, int, Change]


def find_changes(frames: Sequence[Frame]) -> list[Pair]:
    """With up to a quarter in which nothing changed. No frame is in two pairs."""
    finder = _Finder(frames)
    changed = list(finder.pairs(range(len(frames)), changed=True))
    # Spread over the footage, whose start may well be empty.
    spread = sorted(range(len(frames)), key=lambda at: frames[at].image.sha256 or "")
    wanted = -(-len(changed) // _CHANGED_TO_AN_UNCHANGED)
    return changed + list(islice(finder.pairs(spread, changed=False), wanted))


class _Finder:
    def __init__(self, frames: Sequence[Frame]) -> None:
        self._frames, self._used = frames, set[int]()
        self._tried: set[tuple[int, int]] = set()
        self._pixels = lru_cache(8)(lambda at: load_pixels(frames[at].image.location))

    def pairs(self, firsts: Sequence[int], changed: bool) -> Iterator[Pair]:
        for first in firsts:
            for second, boxes in islice(self._partners(first, changed), _TRIES_A_FRAME):
                if change := _confirmed(self._pixels(first), self._pixels(second), boxes):
                    self._used |= {first, second}
                    yield first, second, change
                    break

    def _partners(self, first: int, changed: bool) -> Iterator[tuple[int, list[Box]]]:
        before = self._frames[first]
        for second, after in enumerate(self._frames[first : first + _FARTHEST], start=first):
            stills, size = (before.still, after.still), before.image.size
            if (
                second - first >= _NEAREST
                and self._used.isdisjoint((first, second))
                and stills not in self._tried
                and size
                and size == after.image.size
                and before.image.sha256 != after.image.sha256
                and (boxes := _one_change(before.seen, after.seen, size)) is not None
                and bool(boxes) == changed
            ):
                self._tried.add(stills)
                yield second, boxes


def _one_change(
    before: Sequence[Sighting], after: Sequence[Sighting], size: Size
) -> list[Box] | None:
    """Where one whole object is in only one frame, or was and is. None if more has changed."""
    left, came = (
        [one for one in ours if all(one.box.iou(other.box) < _STAYED for other in theirs)]
        for ours, theirs in ((before, after), (after, before))
    )
    boxes = [one.box for one in left + came]
    if len(left) > 1 or len(came) > 1 or any(is_truncated(box, size) for box in boxes):
        return None
    if not (left and came):
        return boxes
    if boxes[0].iou(boxes[1]) > _MOVED or left[0].look @ came[0].look < _LEAST_LIKENESS:
        return None
    return [Box.around(boxes)] if boxes[0].overlaps(boxes[1]) else boxes


def _confirmed(before: Pixels, after: Pixels, boxes: Sequence[Box]) -> Change | None:
    if not all(differs_visibly(before[box.slices], after[box.slices]) for box in boxes):
        return None
    found, suspect = find_differences(before, after)
    size, elsewhere = size_of(before), suspect.copy()
    grown = (box.grown(round(_REACH * max(box.width, box.height))) for box in boxes)
    near = [box.intersection(Box.whole(size)) for box in grown]
    for box, around in zip(boxes, near, strict=True):
        suspect[box.slices], elsewhere[around.slices] = True, False
    if (
        elsewhere.mean() > _MOST_SUSPECT_ELSEWHERE
        or not all(any(around.contains(one) for around in near) for one in found)
        or not all(any(box.overlaps(one) for one in found) for box in boxes)
    ):
        return None
    return Change(size=size, boxes=tuple(boxes), mask=encode_mask(suspect), proposed=True)
