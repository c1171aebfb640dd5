"""Two like sequences trade the image at each place in turn.

Every image is then the intruder in one of the K items that show it, and so is every place.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, permutations, product
from typing import Literal

from pydantic import Field, PositiveInt

from m4forge.rules.options import image_options
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.tasks.sequence.stills import CLEARLY_FURTHER, Still, stills_of
from m4forge.rules.tasks.sequence.stretches import (
    moving_windows,
    plan_alike,
    released_rows,
    step_windows,
    within_window,
)
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_MOST_TRIES = 200


@TASKS.register("coherence")
class Coherence(Generator):
    """Which image does not belong to the sequence?"""

    needs = ((Annotation.SEQUENCE,),)
    shows_images_as_they_are = True
    usual_wording = (
        "Which image does not belong to the sequence?",
        "Which image does not fit in with the others?",
        "Which image was taken from another sequence?",
    )
    usual_context = "The images should show one sequence, in order."
    unanswerable_by = ("replace_answer_image",)

    options: int = Field(4, ge=3, le=8)
    """How many images a question has. Each is an option."""
    sequence: Literal["video", "steps"] = "steps"
    """Frames must show steady change, which the intruder breaks. Steps need only differ."""
    gaps: tuple[PositiveInt, ...] = Field((1, 2, 3), min_length=1)
    """How many of a video's frames apart two successive images may be."""
    pool_size: int = Field(0, ge=0)
    """The fewest sequences in a pool. Larger pools give more items, and intruders less alike."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        plan = plan_alike(self, samples, rng, self.options, 2, self.pool_size)
        return replace(plan, records_per_draw=2 * self.options)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        stretches = list(zip(draw.samples, self._windows(studio, draw.samples), strict=True))
        rows = released_rows(self, studio, stretches)
        records = []
        for host, guest in permutations(range(2)):
            # Twins of two records would be one and the same item.
            twinned = studio.random.randrange(self.options)
            twins = {"replace_answer_image": studio.unanswerable(rows[host])}
            for place in studio.random.sample(range(self.options), self.options):
                record = self.ask(
                    studio,
                    [*rows[host][:place], rows[guest][place], *rows[host][place + 1 :]],
                    **image_options(0, self.options, place),
                    unanswerable=twins if self.unanswerable and place == twinned else {},
                    evidence={
                        "sequence": draw.samples[host].id,
                        "frames": list(stretches[host][1]),
                        "intruder from": draw.samples[guest].id,
                    },
                )
                records.append(record)
        return records

    def _windows(self, studio: Studio, samples: Sequence[Sample]) -> tuple[range, ...]:
        pairs: list[tuple[range, ...]]
        if self.sequence == "video":
            moving = (moving_windows(studio, one, self.options, self.gaps) for one in samples)
            pairs, dull = list(product(*moving)), "a sequence shows no steady change"
        else:
            ours, theirs = (step_windows(studio, one, self.options) for one in samples)
            pairs = [(window, window) for window in ours if window in theirs]
            dull = "a procedure's steps look alike"
        if not pairs:
            raise Skip(dull)
        stills = [stills_of(studio, sample) for sample in samples]
        for pair in studio.random.sample(pairs, min(len(pairs), _MOST_TRIES)):
            rows = map(within_window, stills, pair)
            if all(self._stand_out(host, guest) for host, guest in permutations(rows)):
                return pair
        raise Skip("an intruder would not stand out")

    def _stand_out(self, host: Sequence[Still], guest: Sequence[Still]) -> bool:
        if not all(one.differs_from(other) for one in guest for other in host):
            return False
        return self.sequence == "steps" or all(
            _breaks_the_run([*host[:place], *host[place + 1 :]], intruder)
            for place, intruder in enumerate(guest)
        )


def _breaks_the_run(frames: Sequence[Still], intruder: Still) -> bool:
    """Whether it is further from all of the frames than any of them is from the next."""
    longest_step = max(one.distance(other) for one, other in pairwise(frames))
    return min(map(intruder.distance, frames)) > CLEARLY_FURTHER * longest_step
