from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Literal

from m4forge.imaging.views import View, common_size, covering
from m4forge.rules.options import image_options
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan, Skip
from m4forge.rules.tasks.puzzles.companions import plan_with_companions
from m4forge.rules.tasks.puzzles.splices import spliced
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_SMALLEST_SIDE = 384


@TASKS.register("forgery")
class Forgery(Generator):
    """Which of several images is forged, or which alone is genuine?"""

    compares_images = False
    unanswerable_by = ("replace_answer_image",)
    usual_wording = (
        "Which image is {sought}?",
        "Which of these pictures is {sought}?",
        "Look closely at each image. Which of them is {sought}?",
    )
    usual_context = "A forged image was generated, or altered after it was made."
    blanks = vital_blanks = ("sought",)

    sought: Literal["forged", "genuine"] = "forged"
    """What one image is and the others are not."""
    labelled: bool | None = None
    """Whether to go by `forged` labels, or to forge images. Default: by labels, if any."""

    def required(self) -> Needs:
        return (*self.needs, (Annotation.FORGED,)) if self.labelled else self.needs

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        if self.labelled is False or all(sample.forged is None for sample in samples):
            drops = [Drop("is forged already", one.id) for one in samples if one.forged]
            plan = self._plan_made([one for one in samples if not one.forged], rng)
        else:
            drops = [Drop("has no `forged` label", one.id) for one in samples if one.forged is None]
            plan = self._plan_labelled([one for one in samples if one.forged is not None], rng)
        return replace(plan, dropped=[*drops, *plan.dropped])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        photos = [studio.view(sample) for sample in draw.samples]
        size = common_size([photo.size for photo in photos], _SMALLEST_SIDE, self.max_side)
        if any(sample.forged for sample in draw.samples):
            # Stretched: a crop could cut the forgery off, and bars would tell a generator's shape.
            answer, spare, *others = (photo.resized(size) for photo in photos)
        else:
            framed = [replace(photo, pixels=covering(photo.pixels, size)) for photo in photos]
            answer, spare, *others = self._forged(framed, studio.random)
        shown = [
            view
            for one in ((answer, spare) if self.unanswerable else (answer,))
            for view in (*others[: draw.outcome], one, *others[draw.outcome :])
        ]
        # With a grain of its own in each item, no file is known for being used more often.
        pictures = studio.release(
            [view.with_grain(studio.random).filed_under(view.stem) for view in shown]
        )
        own, twin = pictures[: self.options], pictures[self.options :]
        record = self.ask(
            studio,
            own,
            {"sought": self.sought},
            unanswerable={"replace_answer_image": studio.unanswerable(twin)} if twin else {},
            evidence={"forged": [bool(v.sample.forged or v.edits) for v in shown[: self.options]]},
            **image_options(0, self.options, draw.outcome),
        )
        return [record]

    def _plan_made(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_with_companions(
            samples,
            rng,
            rounds=self.max_draws,
            outcomes=self.options,
            choose=lambda _, others, __: others[: self.options - 1],
            enough=lambda some: len(some) >= self.options,
            lacking=f"fewer than {self.options} images",
        )

    def _plan_labelled(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        """A draw has one image more than an item shows, for its twin."""

        def is_sought(sample: Sample) -> bool:
            return sample.forged == (self.sought == "forged")

        def choose(leader: Sample, others: list[Sample], _: Random) -> list[Sample]:
            rest = [sample for sample in others if not is_sought(sample)][: self.options]
            return rest if is_sought(leader) and len(rest) == self.options else []

        return plan_with_companions(
            samples,
            rng,
            rounds=self.max_draws,
            outcomes=self.options,
            choose=choose,
            enough=lambda some: 0 < sum(map(is_sought, some)) <= len(some) - self.options,
            lacking=f"its category lacks a {self.sought} image, or {self.options} that are not",
            kind=lambda sample: sample.category,
            distinct=True,
        )

    def _forged(self, photos: Sequence[View], random: Random) -> list[View]:
        """The answer, what stands in for it in a twin, and the others. All must allow a forgery."""
        pairs = []
        for photo in random.sample(photos, len(photos)):
            donors = random.sample(photos, len(photos))
            if not (fake := next(filter(None, (spliced(photo, d, random) for d in donors)), None)):
                raise Skip("a pasted patch would not show in one of the images")
            pairs.append((fake, photo) if self.sought == "forged" else (photo, fake))
        return [*pairs[0], *(other for _, other in pairs[1:])]
