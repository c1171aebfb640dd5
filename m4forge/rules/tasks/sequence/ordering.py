"""The orders of a draw differ only in which of some pairs of neighbours are swapped.

So none is another's reverse, and one image's rank leaves half of them open. Each is made true once,
by how the images are shown.
"""

import random
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from m4forge.rules.equivalence import plain_form
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan, Unusable
from m4forge.rules.tasks.sequence.stretches import (
    moving_windows,
    numbered_steps,
    plan_turns,
    released_rows,
    step_windows,
)
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_UNPROVEN = "nothing proves that the images show the order of the steps"
_CONVENTION = "Each option lists the images by their numbers, from the earliest to the latest."
# Frames may not show which way time runs, and "None of these" could then always be right.
_NOT_BACKWARDS = "No option plays the video backwards."


@TASKS.register("ordering")
class Ordering(Generator):
    """In which order do the shuffled images belong?"""

    needs = ((Annotation.SEQUENCE,),)
    shows_images_as_they_are = True
    usual_wording = (
        "What is the correct order of these images?",
        "The images are shuffled. Which option puts them back in order?",
        "Which option gives the true order of the images?",
    )

    sequence: Literal["video", "steps"] = "video"
    """Frames must show steady change. Steps need only differ, and come with their texts."""
    frames: int = Field(4, ge=3, le=MOST_IMAGES)
    """How many images are to be ordered."""
    gaps: tuple[PositiveInt, ...] = Field((1, 2, 3), min_length=1)
    """How many of a video's frames apart two successive images may be."""

    @property
    def _swaps(self) -> int:
        return (self.options - 1).bit_length()

    @model_validator(mode="after")
    def _enough_frames(self) -> Self:
        if self.frames < 2 * self._swaps:
            raise ValueError(
                f"{self.options} orders take {2 * self._swaps} images. "
                "Raise `frames` or lower `options`."
            )
        return self

    def required(self) -> Needs:
        return (*self.needs, (Annotation.TEXTS,)) if self.sequence == "steps" else self.needs

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_turns(self, samples, rng, self.frames)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        [sample] = draw.samples
        window = draw.detail.take(self._windows(studio, sample), sample)
        [pictures] = released_rows(self, studio, [(sample, window)])
        orders = self._orders(studio.random)
        options = tuple(" → ".join(str(place + 1) for place in order) for order in orders)
        convention = f"{_CONVENTION} {_NOT_BACKWARDS}"
        if self.sequence == "steps":
            steps = numbered_steps(sample.texts[at] for at in window)
            convention = f"The steps, in order: {steps} {_CONVENTION}"
        records = []
        for order, option in zip(orders, options, strict=True):
            ranks = [order.index(place) for place in range(self.frames)]
            record = self.ask(
                studio,
                [pictures[rank] for rank in ranks],
                convention=convention,
                answer=option,
                candidates=options,
                flags=(_UNPROVEN,) if self.sequence == "steps" and not sample.complete else (),
                evidence={"frames": [window[rank] for rank in ranks]},
            )
            records.append(record)
        return records

    def _windows(self, studio: Studio, sample: Sample) -> list[range]:
        if self.sequence == "video":
            if found := moving_windows(studio, sample, self.frames, self.gaps):
                return found
            raise Unusable("no stretch of it shows steady change")
        found = [
            window
            for window in step_windows(studio, sample, self.frames)
            if _texts_give_an_order(sample, window)
        ]
        if not found:
            raise Unusable("its steps look alike, or lack their texts")
        return found

    def _orders(self, random: random.Random) -> list[list[int]]:
        """Each lists the images' places, from the earliest image to the latest."""
        start = random.sample(range(self.frames), self.frames)
        spots = sorted(random.sample(range(self.frames - self._swaps), self._swaps))
        pairs = [spot + before for before, spot in enumerate(spots)]
        orders = []
        for swapped in product((False, True), repeat=self._swaps):
            orders.append(order := start.copy())
            for at, swap in zip(pairs, swapped, strict=True):
                if swap:
                    order[at], order[at + 1] = order[at + 1], order[at]
        return random.sample(orders, self.options)


def _texts_give_an_order(sample: Sample, window: range) -> bool:
    """Neighbours that read alike could trade places, unless they are drawn to show their order."""
    texts = [plain_form(sample.texts[at]) for at in window]
    return all(texts) and (sample.complete or all(one != other for one, other in pairwise(texts)))
