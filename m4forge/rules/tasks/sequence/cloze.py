"""K like procedures lack the step at one place, and share those K steps as their options."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from m4forge.rules.distractors.sameness import overlap
from m4forge.rules.options import is_catch_all
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan, Skip
from m4forge.rules.tasks.sequence.shortcuts import wins_once
from m4forge.rules.tasks.sequence.stills import all_differ, stills_of
from m4forge.rules.tasks.sequence.stretches import (
    numbered_steps,
    offer_last_images,
    plan_alike,
    released_rows,
    step_windows,
)
from m4forge.rules.tasks.text.caption_words import content_words
from m4forge.rules.wording import unmarked
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record, Strategy
from m4forge.schemas.sample import Annotation, Sample

_TWINS: dict[str, Strategy] = {"image": "replace_other_images", "text": "remove_option"}


@TASKS.register("cloze")
class Cloze(Generator):
    """Which image, or which text, is the missing step of a procedure?"""

    needs = ((Annotation.SEQUENCE,),)
    shows_images_as_they_are = True
    usual_wording = (
        "Which option is the missing step {step}?",
        "Step {step} is missing. Which option fills the gap?",
        "Which option belongs at step {step}?",
    )
    blanks = ("step",)
    vital_blanks = ("step",)
    unanswerable_by = tuple(_TWINS.values())

    missing: Literal["image", "text"] = "image"
    """What is left out of one step, and what the options are."""
    frames: int = Field(4, ge=3, le=MOST_IMAGES - 8)
    """How many successive steps an item is about, the missing one among them."""
    other_texts: bool = True
    """With `missing: text`, whether the other steps' texts are given."""
    pool_size: int = Field(0, ge=0)
    """The fewest procedures in a pool. Larger pools give more items, and options less alike."""

    @property
    def twin_strategies(self) -> tuple[Strategy, ...]:
        return self.strategies or (_TWINS[self.missing],)

    @model_validator(mode="after")
    def _twins_fit_the_options(self) -> Self:
        if set(self.twin_strategies) != {fitting := _TWINS[self.missing]}:
            raise ValueError(f"With `missing: {self.missing}`, `strategies` must be [{fitting}].")
        return self

    def required(self) -> Needs:
        return (*self.needs, (Annotation.TEXTS,)) if self.missing == "text" else self.needs

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        spare = self.missing == "image" and self.unanswerable > 0
        return plan_alike(self, samples, rng, self.frames, self.options + spare, self.pool_size)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        samples = studio.random.sample(draw.samples, len(draw.samples))
        window, gap = self._place(studio, samples)
        if self.missing == "image":
            return self._image_records(studio, samples, window, gap)
        return self._text_records(studio, samples, window, gap)

    def _place(self, studio: Studio, samples: Sequence[Sample]) -> tuple[range, int]:
        """What a step did shows against the image before it, so the first is never missing."""
        first, *others = (step_windows(studio, sample, self.frames) for sample in samples)
        shared = [window for window in first if all(window in own for own in others)]
        if not shared:
            raise Skip("a procedure's steps look alike")
        places = [(window, gap) for window in shared for gap in window[1:]]
        if self.missing == "text" and self.other_texts:
            places = [place for place in places if not _words_tell(samples, *place)]
            if not places:
                raise Skip("the other steps' words give the missing one away; see `other_texts`")
        studio.random.shuffle(places)
        for window, gap in places:
            if self._options_differ(studio, samples, window, gap):
                return window, gap
        raise Skip("the procedures differ too little at every step")

    def _options_differ(
        self, studio: Studio, samples: Sequence[Sample], window: range, gap: int
    ) -> bool:
        stills = [stills_of(studio, sample) for sample in samples]
        offered = [own[gap] for own in stills]
        if self.missing == "image":
            shown = [own[at] for own in stills for at in window if at != gap]
            return (
                all_differ(offered)
                # Procedures that have been alike so far could each go on as the other does.
                and all_differ(own[gap - 1] for own in stills)
                and all(one.differs_from(other) for one in offered for other in shown)
            )
        texts = [unmarked(sample.texts[gap]) for sample in samples]
        return (
            all(text and not is_catch_all(text) for text in texts)
            and not any(overlap(*two) for two in combinations(texts, 2))
            and all_differ(offered)
        )

    def _image_records(
        self, studio: Studio, samples: Sequence[Sample], window: range, gap: int
    ) -> list[Record]:
        step, others = window.index(gap) + 1, [at for at in window if at != gap]
        rows = released_rows(self, studio, [(sample, [*others, gap]) for sample in samples])
        convention = (
            f"Images 1 to {len(others)} show steps in order. Step {step}, which comes right after "
            f"image {step - 1}, is left out."
        )
        evidence = _evidence(samples, window, gap)
        return offer_last_images(self, studio, rows, {"step": step}, convention, evidence=evidence)

    def _text_records(
        self, studio: Studio, samples: Sequence[Sample], window: range, gap: int
    ) -> list[Record]:
        rows = released_rows(self, studio, [(sample, window) for sample in samples])
        options = tuple(unmarked(sample.texts[gap]) for sample in samples)
        return [
            self.ask(
                studio,
                row,
                {"step": window.index(gap) + 1},
                self._steps_told(sample, window, gap),
                answer=option,
                candidates=options,
                evidence=_evidence(samples, window, gap),
            )
            for sample, row, option in zip(samples, rows, options, strict=True)
        ]

    def _steps_told(self, sample: Sample, window: range, gap: int) -> str:
        told = "Each image shows the step of its number."
        steps = numbered_steps("[missing]" if at == gap else sample.texts[at] for at in window)
        return f"{told} The steps: {steps}" if self.other_texts else told


def _words_tell(samples: Sequence[Sample], window: range, gap: int) -> bool:
    """Whether the option that shares most words with the other steps wins other than once."""
    options = [content_words(sample.texts[gap]) for sample in samples]
    others = (" ".join(sample.texts[at] for at in window if at != gap) for sample in samples)
    return not wins_once(
        [[-len(words & content_words(told)) for words in options] for told in others]
    )


def _evidence(samples: Sequence[Sample], window: range, gap: int) -> dict[str, Any]:
    return {"procedures": [sample.id for sample in samples], "steps": list(window), "missing": gap}
