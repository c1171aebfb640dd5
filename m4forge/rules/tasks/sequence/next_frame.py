"""K stretches of one video share their K next frames as options, so each is right once."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from pydantic import Field, PositiveInt

from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Unusable
from m4forge.rules.tasks.sequence.stills import CLEARLY_FURTHER, Still, stills_of
from m4forge.rules.tasks.sequence.stretches import (
    moving_windows,
    offer_last_images,
    plan_turns,
    released_rows,
)
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_Stretches = tuple[range, ...]
"""Each ends with its next frame."""


@TASKS.register("next_frame")
class NextFrame(Generator):
    """Which image is the next frame of the video?"""

    needs = ((Annotation.SEQUENCE,),)
    shows_images_as_they_are = True
    usual_wording = (
        "Which of the other images comes next?",
        "Which image is the frame that follows image {frames}?",
        "Which image shows the scene one interval after image {frames}?",
    )
    usual_context = "Images 1 to {frames} are frames of a video, in order and at equal intervals."
    blanks = ("frames",)
    unanswerable_by = ("replace_other_images",)

    frames: int = Field(3, ge=2, le=MOST_IMAGES - 8)
    """How many frames are shown before the options."""
    gaps: tuple[PositiveInt, ...] = Field((1, 2, 3), min_length=1)
    """How many of the video's frames apart two successive images may be."""

    @property
    def _stretches(self) -> int:
        """A twin shows a spare one, whose next frame is not offered."""
        return self.options + bool(self.unanswerable)

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_turns(self, samples, rng, self._stretches * (self.frames + 1))

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        [sample] = draw.samples
        choices = studio.memo(("stretches", sample.id), lambda: list(self._choices(studio, sample)))
        if not choices:
            raise Unusable(f"has no {self._stretches} distinct stretches of steady change")
        stretches = studio.random.sample(draw.detail.take(choices, sample), self._stretches)
        rows = released_rows(self, studio, [(sample, stretch) for stretch in stretches])
        evidence = {"stretches": [list(stretch) for stretch in stretches]}
        return offer_last_images(self, studio, rows, {"frames": self.frames}, evidence=evidence)

    def _choices(self, studio: Studio, sample: Sample) -> Iterator[_Stretches]:
        stills = stills_of(studio, sample)
        moving = moving_windows(studio, sample, self.frames + 1, self.gaps)
        for at, first in enumerate(moving):
            chosen = [first]
            for later in moving[at + 1 :]:
                follows = later.step == first.step and later[0] > chosen[-1][-1]
                if follows and all(_are_apart(stills, one, later) for one in chosen):
                    chosen.append(later)
                    if len(chosen) == self._stretches:
                        yield tuple(chosen)
                        break


def _are_apart(stills: Sequence[Still], *two: range) -> bool:
    """Whether neither's next frame repeats a frame of the other, or could follow it as well."""
    for own, other in permutations(two):
        last, right, wrong = stills[own[-2]], stills[own[-1]], stills[other[-1]]
        if last.distance(wrong) <= CLEARLY_FURTHER**2 * last.distance(right):
            return False
        if not all(wrong.differs_from(stills[at]) for at in own):
            return False
    return True
