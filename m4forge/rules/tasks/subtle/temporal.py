"""Frames come in threes. The middle one keeps its place in both items, and is once the earlier
and once the later; so do the outer ones, with the threes that go before and after.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, zip_longest
from statistics import median
from typing import NamedTuple, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from m4forge.imaging.pixels import size_of
from m4forge.imaging.retakes import Retake
from m4forge.imaging.views import within
from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.motion import Frame, Motion, matched_motion, tracked_motion
from m4forge.rules.wording import category_noun, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Picture, Record
from m4forge.schemas.sample import Annotation, Sample

ORDER_UNSEEN = "only a person can confirm that the frames show which came first"
LEAST_VISIBILITY = 0.2
"""Percent of the frame."""

_SMALLEST_SIDE = 448
# The share of a frame that changes, away from the tracked object, when the camera moves.
_CAMERA_MOVES = 0.2
_WIDEST_SHIFT = 0.4
"""More than two retakes can differ by, in longer sides. They must not undo the movement."""
_OPTIONS = ("Image 1", "Image 2")


class _Three(NamedTuple):
    frames: tuple[int, int, int]
    middle_first: bool


class _Step(NamedTuple):
    thing: str
    motion: Motion
    visibility: float


@TASKS.register("subtle_temporal")
class SubtleTemporal(Subtle):
    """Which of two frames is the earlier?"""

    kind = "temporal"
    needs = ((Annotation.SEQUENCE,),)
    covers = ("subtlebench:temporal",)
    usual_wording = (
        "These are two frames of one video. Which comes first?",
        "Which of the two images shows the earlier moment?",
        "The two frames are a moment apart. Which was taken before the other?",
        "Judging by what has moved or changed, which image is the earlier one?",
    )

    gap_seconds: tuple[PositiveFloat, PositiveFloat] = (1.0, 0.2)
    """The time between two frames at `subtlety` 0 and at 1."""
    gap_frames: tuple[PositiveInt, PositiveInt] = (8, 1)
    """The same in frames, for sequences without times."""

    @model_validator(mode="after")
    def _gaps_narrow(self) -> Self:
        for name in ("gap_seconds", "gap_frames"):
            plainest, faintest = getattr(self, name)
            if plainest < faintest:
                raise ValueError(f"`{name}` takes the longer gap first: [{faintest}, {plainest}]")
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        dropped = [Drop("has fewer than three frames", s.id) for s in samples if len(s.images) < 3]
        pools = make_pools((sample for sample in samples if len(sample.images) >= 3), rng)
        schedules = [
            islice(self._draws(sample, pool, rng), self.max_draws)
            for pool in pools
            for sample in pool.samples
        ]
        rounds = (list(filter(None, turn)) for turn in zip_longest(*schedules))
        return Plan(rounds, records_per_draw=2, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        [sample], (numbers, middle_first) = draw.samples, draw.detail
        views = [studio.view(sample, number) for number in numbers]
        if len({view.size for view in views}) > 1:
            raise Skip("its frames differ in size")
        size = within(views[0].size, _SMALLEST_SIDE, self.max_side)
        shown = dict(zip(numbers, (view.resized(size) for view in views), strict=True))
        frames = {number: Frame(view.pixels) for number, view in shown.items()}
        steps = [_step(sample, views[0].size, frames, *two) for two in pairwise(numbers)]

        # A camera's exposure and white balance drift with time, and would tell the order.
        reach, random = min(1, *(s.motion.travel / _WIDEST_SHIFT for s in steps)), studio.random
        retaken = [Retake.drawn(size, random, reach).of(view, random) for view in shown.values()]
        pictures = dict(zip(numbers, studio.release(retaken), strict=True))
        question = with_images(self.any_wording(studio))
        first, middle, last = numbers
        orders = [(middle, outer) if middle_first else (outer, middle) for outer in (first, last)]
        return [
            self._record(studio, question, order, [pictures[at] for at in order], step)
            for order, step in zip(orders, steps, strict=True)
        ]

    def _record(
        self,
        studio: Studio,
        question: str,
        order: tuple[int, int],
        pictures: Sequence[Picture],
        step: _Step,
    ) -> Record:
        [sample] = studio.samples
        answer = _OPTIONS[order.index(min(order))]
        times = [sample.times[number] for number in order] if sample.times else []
        lead = f"{round(abs(times[0] - times[1]), 2):g} s " if times else ""
        return self.captioned(
            studio,
            pictures,
            f"{answer} is {lead}earlier. From then on, {step.thing} {step.motion} in the frame.",
            step.visibility,
            question=question,
            answer=answer,
            candidates=_OPTIONS,
            keeps_order=True,
            flags=() if sample.complete else (ORDER_UNSEEN,),
            evidence={
                "frames": list(order),
                "times": times,
                "travel": round(step.motion.travel, 3),
            },
        )

    def _draws(self, sample: Sample, pool: Pool, rng: KeyedRng) -> Iterator[Draw]:
        """Chain by chain, each of which runs through the sequence in steps of the gap."""
        count = len(sample.images)
        gap = min(max(1, round(self._frames_apart(sample))), (count - 1) // 2)
        for offset in rng.shuffled(range(gap), key=lambda offset: (sample.id, offset)):
            middle_first = bool(rng.roll("place", sample.id, offset) % 2)
            for middle in range(offset + gap, count - gap, 2 * gap):
                three = _Three((middle - gap, middle, middle + gap), middle_first)
                yield Draw(f"{sample.id}#{middle}", (sample,), pool.id, detail=three)

    def _frames_apart(self, sample: Sample) -> float:
        interval = median([b - a for a, b in pairwise(sample.times)] or [0])
        if interval > 0:
            return self.between(*self.gap_seconds) / interval
        return self.between(*self.gap_frames)


def _step(sample: Sample, size: Size, frames: dict[int, Frame], earlier: int, later: int) -> _Step:
    """What moves between two frames, whose source images have this size."""
    changed = frames[later].changed_from(frames[earlier])
    if (visibility := 100 * float(changed.mean())) < LEAST_VISIBILITY:
        raise Skip("too little changes between its frames")
    if not sample.tracks:
        if motion := matched_motion(frames[earlier], frames[later], changed):
            return _Step("part of the scene", motion, visibility)
        raise Skip("nothing that moves is in both frames")
    moving = [
        (category_noun(track.category), motion, Box.around((before.box, after.box)))
        for track in sample.tracks
        if (before := track.outlines[earlier])
        and (after := track.outlines[later])
        and (motion := tracked_motion(before.box, after.box, size))
    ]
    if not moving:
        raise Skip("no tracked object moves and is in both frames")
    noun, motion, box = max(moving, key=lambda found: found[1].travel)
    # A camera that follows a rider to the right may well shift him to the left of its frame.
    changed[box.rescaled(size, size_of(changed)).slices] = False
    if changed.mean() > _CAMERA_MOVES and (
        around := matched_motion(frames[earlier], frames[later], changed)
    ):
        return _Step(f"what is around the {noun}", around, visibility)
    return _Step(f"the {noun}", motion, visibility)
