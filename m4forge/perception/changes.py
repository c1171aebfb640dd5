"""Finds pairs of a fixed camera's frames in which one object appeared, left or moved.

The detections only say where to look. The pixels must show that change, and no other, which they
cannot if the camera has moved.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from m4forge.imaging.masks import encode_mask
from m4forge.imaging.pixels import Pixels, load_pixels, size_of
from m4forge.perception.tracks import Sighting
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Change, SourceImage
from m4forge.sources.labels.differences import find_differences

# In frames.
_NEAREST, _FARTHEST = 2, 60
_TRIES_A_FRAME = 4
_PAIRS_AN_EVENT = 3
_STAYED, _MOVED, _CROSSED = 0.8, 0.3, 0.1
_LEAST_LIKENESS = 0.6
# Of its longer side, for its shadow and reflection.
_REACH = 0.25
_LEAST_CHANGED = 0.6
_MOST_SUSPECT_ELSEWHERE = 0.03


class Frame(NamedTuple):
    image: SourceImage
    seen: Sequence[Sighting]
    still: int
    """The same for frames that look the same."""


Pair = tuple[int, int, Change]


def find_changes(frames: Sequence[Frame]) -> list[Pair]:
    """No frame is in two pairs."""
    return list(_Finder(frames).pairs())


class _Finder:
    def __init__(self, frames: Sequence[Frame]) -> None:
        self._frames, self._used = frames, set[int]()
        self._tried: set[tuple[int, int]] = set()
        self._events: list[tuple[int, Box]] = []
        self._pixels = lru_cache(8)(lambda at: load_pixels(frames[at].image.location))

    def pairs(self) -> Iterator[Pair]:
        for first in range(len(self._frames)):
            for second, boxes in islice(self._partners(first), _TRIES_A_FRAME):
                if change := _confirmed(self._pixels(first), self._pixels(second), boxes):
                    self._used |= {first, second}
                    self._events += [(second, box) for box in boxes]
                    yield first, second, change
                    break

    def _partners(self, first: int) -> Iterator[tuple[int, list[Box]]]:
        before = self._frames[first]
        for second, after in enumerate(self._frames[first : first + _FARTHEST], start=first):
            stills = before.still, after.still
            if (
                second - first >= _NEAREST
                and self._used.isdisjoint((first, second))
                and stills not in self._tried
                and before.image.size == after.image.size
                and before.image.sha256 != after.image.sha256
                and (boxes := _one_change(before.seen, after.seen))
                and not any(self._is_well_shown(second, box) for box in boxes)
            ):
                self._tried.add(stills)
                yield second, boxes

    def _is_well_shown(self, at: int, box: Box) -> bool:
        """Each frame after a bottle is taken away could make a pair, and all would look alike."""
        near = (other for then, other in self._events[-50:] if abs(at - then) < _FARTHEST / 2)
        return sum(box.iou(other) >= _STAYED for other in near) >= _PAIRS_AN_EVENT


def _one_change(before: Sequence[Sighting], after: Sequence[Sighting]) -> list[Box] | None:
    """Where one whole object is in only one frame, or was and is. None if more has changed."""
    gone, new = (
        [one for one in ours if all(one.box.iou(other.box) < _STAYED for other in theirs)]
        for ours, theirs in ((before, after), (after, before))
    )
    left, came = ([one for one in own if one.is_whole] for own in (gone, new))
    boxes = [one.box for one in left + came]
    # At the edge, detections come and go by themselves. Only those that are in the way count.
    is_crossed = any(
        s.box.iou(box) > _CROSSED for s in gone + new if not s.is_whole for box in boxes
    )
    if len(left) > 1 or len(came) > 1 or is_crossed:
        return None
    if not (left and came):
        return boxes
    if boxes[0].iou(boxes[1]) > _MOVED or left[0].look @ came[0].look < _LEAST_LIKENESS:
        return None
    return [Box.around(boxes)] if boxes[0].overlaps(boxes[1]) else boxes


def _confirmed(before: Pixels, after: Pixels, boxes: Sequence[Box]) -> Change | None:
    found, suspect = find_differences(before, after)
    size, elsewhere = size_of(before), suspect.copy()
    for box in boxes:
        if sum(box.intersection(one).area for one in found) < _LEAST_CHANGED * box.area:
            return None
        near = box.grown(round(_REACH * max(box.width, box.height))).intersection(Box.whole(size))
        suspect[box.slices], elsewhere[near.slices] = True, False
    # Wrong options keep away from what else is suspect, such as glare.
    if elsewhere.mean() > _MOST_SUSPECT_ELSEWHERE:
        return None
    return Change(size=size, boxes=tuple(boxes), mask=encode_mask(suspect), proposed=True)
