"""Subtle differences from real pairs: two windows on one labelled change.

A real change shows in one image alone, as a defect or a new house does, so options that point at
places would leak. Instead each window is from before or after by a fair coin, and the answer is
Yes if the coins differ. Seen alone, a window is the same random draw whatever the answer.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from m4forge.errors import InputError
from m4forge.imaging.views import View, seen_through
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import Draw, Plan, Skip, Unusable
from m4forge.rules.tasks.m4bench.real_changes import change_of, shows_change
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.wording import spoken, whereabouts, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import YES_NO, Record
from m4forge.schemas.sample import Annotation, Sample

_QUESTIONS = (
    "Is there {change} between the two images? The framing may differ a little.",
    "Leaving the framing aside, do the images show {change}?",
    "The two images show one place. Does comparing them reveal {change}?",
)
_UNNAMED_QUESTIONS = (
    "Has anything changed between the two images? The framing may differ a little.",
    "Apart from the framing, is there a clear difference between the two images?",
    "The framing may differ slightly. Has anything been added, removed or altered?",
)
_SHOWN = Size(448, 448)
_SMALLEST_WINDOW = 96
_SHORTEST_SHOWN_CHANGE = 20
_LARGEST_SHIFT = 0.06
_LEAST_CHANGED = 0.05, 350


class MadeOrReal(Subtle):
    """Edits the objects of single photos, unless the source has real pairs."""

    needs = ((Annotation.OBJECTS, Annotation.CHANGE),)
    key_is_its_edit = may_show_no_difference = True

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        if not (pairs := [sample for sample in samples if sample.change]):
            return self.plan_singly(samples, rng, self.outcomes)
        if unknown := sorted(self.blanks_used() - {"change"}):
            raise InputError(
                f"Task '{self.config}' cannot fill in {{{unknown[0]}}} for real pairs."
            )
        singles = [Drop("a single photo among real pairs", s.id) for s in samples if not s.change]
        return replace(self.plan_singly(pairs, rng, len(YES_NO)), dropped=singles)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        if draw.samples[0].change:
            return [_from_real_pair(self, draw, studio)]
        return [self._from_objects(draw, studio)]

    @abstractmethod
    def _from_objects(self, draw: Draw, studio: Studio) -> Record: ...


def _from_real_pair(task: Subtle, draw: Draw, studio: Studio) -> Record:
    sample, random = draw.samples[0], studio.random
    change = change_of(sample)
    sides = {box: _side_for(box, change.size, task.between(3, 12)) for box in change.boxes}
    if not (fitting := [box for box, side in sides.items() if side]):
        raise Unusable("has no change that is large enough to see and fits a window")
    box = random.choice(fitting)
    windows = _windows(box, sides[box], change.size, random)

    photos = [studio.view(sample, phase).resized(change.size) for phase in (0, 1)]

    def shown(phase: int, window: Box) -> View:
        view = photos[phase].cropped(window, _SHOWN).with_grain(random)
        return view.filed_under(sample.id, ("before", "after")[phase])

    # All four are made and checked, so that neither a skip nor a file size tells the answer.
    pictures = studio.release([shown(phase, window) for window in windows for phase in (0, 1)])
    places = [seen_through(box, window, _SHOWN) for window in windows]
    patches = [studio.seen(one)[places[at // 2].slices] for at, one in enumerate(pictures)]
    phase_pairs = zip(patches[::2], patches[1::2], strict=True)
    if not all(shows_change(one, other, _LEAST_CHANGED) for one, other in phase_pairs):
        raise Skip("a labelled change is too faint to see")

    changed, first = draw.outcome == 0, random.randrange(2)
    phases = [first, first ^ changed]
    named = f"a change in the {spoken(change.label)}" if change.label else "a change"
    questions = _QUESTIONS if change.label else _UNNAMED_QUESTIONS
    caption = (
        f"There is {named} {whereabouts(places[0], _SHOWN)} of image 1. Image {2 - first} is "
        "from after it."
    )
    return task.captioned(
        studio,
        [pictures[phases[0]], pictures[2 + phases[1]]],
        caption if changed else "Only the framing differs.",
        float(np.mean(cv2.absdiff(*patches[:2]))) * changed,
        question=with_images(task.any_wording(studio, {"change": named}, questions)),
        blanks={"change": named},
        candidates=YES_NO,
        answer=YES_NO[draw.outcome],
        evidence={"after": list(map(bool, phases)), "changed": list(box)},
    )


def _side_for(box: Box, size: Size, breadth: float) -> int:
    """Of a square window about `breadth` times as wide as the change; 0 if none will do."""
    shortest, longest = sorted((box.width, box.height))
    widest = min(min(size) / (1 + _LARGEST_SHIFT), shortest * _SHOWN.width / _SHORTEST_SHOWN_CHANGE)
    side = int(min(max(_SMALLEST_WINDOW, longest * breadth), widest))
    return side if side >= max(_SMALLEST_WINDOW, longest / (1 - _LARGEST_SHIFT)) else 0


def _windows(box: Box, side: int, size: Size, random: Random) -> list[Box]:
    """Two that hold the box, a little apart."""

    def starts(low: int, high: int, extent: int) -> list[int]:
        allowed = range(max(0, high - side), min(low, extent - side) + 1)
        first = random.choice(allowed)
        near = [start for start in allowed if abs(start - first) <= _LARGEST_SHIFT * side]
        return random.sample([first, random.choice(near)], 2)

    corners = zip(
        starts(box.x1, box.x2, size.width), starts(box.y1, box.y2, size.height), strict=True
    )
    return [Box(x, y, x + side, y + side) for x, y in corners]
