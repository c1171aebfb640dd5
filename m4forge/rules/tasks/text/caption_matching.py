from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from m4forge.errors import InputError
from m4forge.rules.equivalence import plain_form
from m4forge.rules.option_sets import plan_option_sets
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan
from m4forge.rules.tasks.text.caption_clash import captions_clash
from m4forge.rules.tasks.text.described import images_shown, released_whole
from m4forge.rules.wording import as_sentence
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Picture, Record
from m4forge.schemas.sample import Annotation, Sample
from m4forge.schemas.settings import Texts

_ORDINALS = ("First", "Second", "Third", "Fourth", "Fifth", "Sixth")
_IN_TURN = "Each option describes the images in turn, and must fit them all."
# Many photographs clash, so a pool of them needs some to spare.
_SPARE_PHOTOS = 2


@TASKS.register("caption_matching")
class CaptionMatching(Generator):
    """Which description fits this set of images, or this clip?"""

    shows_images_as_they_are = True
    blanks = ("count",)
    usual_wording = (
        "Which description fits these {count} images?",
        "Which caption was written for these images?",
        "Which option best describes all of the images?",
    )

    clips_only: bool = False
    """Whether to take nothing but sequences."""
    frames: int = Field(8, ge=2, le=MOST_IMAGES)
    """How many of a sequence's images are shown at most, spread evenly."""
    set_size: int = Field(2, ge=2, le=len(_ORDINALS))
    """How many images an item shows, where the source has only single images."""
    containing: Texts = ()
    """Words or phrases, of which a caption must contain one to become an option."""

    def required(self) -> Needs:
        captioned: Needs = ((Annotation.CAPTIONS,),)
        return ((Annotation.SEQUENCE,), *captioned) if self.clips_only else captioned

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        composes = not any(sample.has(Annotation.SET) for sample in samples)
        if samples and composes and (self.options < 4 or self.options % 2):
            raise InputError(
                f"{self.config} makes its sets of single images, each of which must be in two "
                "options. Set `options` to 4, 6 or 8."
            )
        by_fault = grouped(samples, lambda sample: self._fault(sample, composes))
        fit = by_fault.pop(None, [])
        size = self.set_size * self.options // 2 if composes else self.options
        plan = plan_option_sets(
            fit,
            rng,
            size=size,
            rounds=self.max_draws,
            answer=lambda sample: plain_form(sample.captions[0]),
            clash=captions_clash,
            kind=lambda sample: f"{images_shown(sample, self.frames)} {sample.ordered}",
            pool_size=0 if all(sample.complete for sample in fit) else _SPARE_PHOTOS * size,
        )
        dropped = [Drop(str(fault), one.id) for fault, own in by_fault.items() for one in own]
        return replace(plan, records_per_draw=self.options, dropped=[*dropped, *plan.dropped])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        # The plan lines samples up by how easily they found a set, which must not show.
        samples = studio.random.sample(draw.samples, len(draw.samples))
        captions = [as_sentence(studio.random.choice(self._captions(one))) for one in samples]
        sets = released_whole(studio, samples, self.frames, self.max_side)
        composes = samples[0].has(Annotation.IMAGE)
        if composes:
            sets, captions = self._composed([picture for (picture,) in sets], captions)
        return [
            self.ask(
                studio,
                pictures,
                {"count": len(pictures)},
                convention=_IN_TURN * composes,
                answer=caption,
                candidates=tuple(sorted(captions)),
                ordered=samples[0].has(Annotation.SEQUENCE),
                evidence={"captioned": [picture.sample for picture in pictures]},
            )
            for pictures, caption in zip(sets, captions, strict=True)
        ]

    def _composed(
        self, pictures: Sequence[Picture], captions: Sequence[str]
    ) -> tuple[list[list[Picture]], list[str]]:
        """The options stand in a ring, and each shares any one image with one neighbour."""
        rivals = self.options // 2
        ring = [
            [
                place * rivals + (option + place) % self.options // 2
                for place in range(self.set_size)
            ]
            for option in range(self.options)
        ]
        return [[pictures[at] for at in own] for own in ring], [
            " ".join(f"{_ORDINALS[place]}: {captions[at]}" for place, at in enumerate(own))
            for own in ring
        ]

    def _fault(self, sample: Sample, composes: bool) -> str | None:
        if not composes and sample.has(Annotation.IMAGE):
            return "a single image among sets"
        if images_shown(sample, self.frames) > MOST_IMAGES:
            return f"has more than {MOST_IMAGES} images"
        return None if self._captions(sample) else "no caption has a phrase of `containing`"

    def _captions(self, sample: Sample) -> list[str]:
        phrases = [f" {plain_form(phrase)} " for phrase in self.containing] or [""]
        return [c for c in sample.captions if any(one in f" {plain_form(c)} " for one in phrases)]
