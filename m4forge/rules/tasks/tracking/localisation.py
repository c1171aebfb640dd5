from collections.abc import Sequence
from itertools import permutations
from random import Random
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from m4forge.rules.distractors.sameness import overlap
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import spread_over
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip, Unusable
from m4forge.rules.tasks.tracking.following import clip_sizes, plan_clips
from m4forge.rules.wording import spoken
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample, Span

_TRIES = 40


class _Clock(NamedTuple):
    """Of a clip that is played from one of its frames to its end, and then from its start."""

    sample: Sample
    start: int

    def time(self, index: int) -> float:
        times = self.sample.times or range(len(self.sample.images))
        lap = (times[-1] - times[0]) * len(times) / (len(times) - 1)
        return times[index] - times[self.start] + lap * (index < self.start)

    def told(self, index: int) -> str:
        if self.sample.times:
            return f"{self.time(index):.3f}".rstrip("0").rstrip(".") + " s"
        return f"frame {round(self.time(index)) + 1}"


@TASKS.register("localisation")
class Localisation(Generator):
    """During which span of a clip does the named thing happen?

    The options are the spans of a clip's events. They are cut to one length, and the clip starts
    at a random one and wraps round, so neither an event's usual length nor its usual time tells.
    """

    shows_images_as_they_are = True
    needs = ((Annotation.SEQUENCE,), (Annotation.SPANS,))
    usual_wording = (
        'During which span does this happen: "{event}"?',
        'When does the clip show "{event}"?',
        'Which part of the clip shows "{event}"?',
    )
    usual_context = "The images are frames of one clip."
    blanks = ("event",)
    vital_blanks = ("event",)

    span_frames: int = Field(3, ge=2)
    """How many frames to show of each span. One more is shown of each gap."""

    @model_validator(mode="after")
    def _frames_are_not_too_many(self) -> Self:
        if (images := self.options * (self.span_frames + 1) + 1) > MOST_IMAGES:
            raise ValueError(
                f"An item could have {images} images, and {MOST_IMAGES} is the most. "
                "Lower `span_frames` or `options`."
            )
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_clips(self, samples, rng)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        [sample] = draw.samples
        _, frame = clip_sizes(self, sample, studio)
        if any(a >= b for a, b in zip(sample.times, sample.times[1:], strict=False)):
            raise Unusable("times that do not rise")
        spans = self._spans(sample, studio.random)
        # Seeded by the spans, or a clip would give the same questions again from another start.
        cut = Random(f"{studio.task} {studio.group_id} {spans}").randrange(len(spans))
        indices, start = self._shown(spans, len(sample.images), cut)
        clock = _Clock(sample, start)
        indices.sort(key=clock.time)
        pictures = studio.release([studio.view(sample, at).resized(frame) for at in indices])
        options = [f"From {clock.told(span.first)} to {clock.told(span.last)}" for span in spans]
        times = ", ".join(f"image {n} at {clock.told(at)}" for n, at in enumerate(indices, 1))
        return [
            self.ask(
                studio,
                pictures,
                {"event": spoken(span.label)},
                f"The clip may have a cut. Its times are: {times}.",
                candidates=options,
                answer=option,
                ordered=True,
                evidence={"span": [span.first, span.last], "frames": list(indices)},
            )
            for span, option in zip(spans, options, strict=True)
        ]

    def _spans(self, sample: Sample, random: Random) -> list[Span]:
        """In the clip's order. None of them shows anything like another's event."""
        long = [
            s for s in sample.spans if s.first < s.last < len(sample.images) and spoken(s.label)
        ]
        if len(long) < self.options:
            raise Unusable(f"fewer than {self.options} spans of two frames or more")
        for _ in range(_TRIES):
            chosen = random.sample(long, self.options)
            length = min(span.last - span.first for span in chosen)
            cut = [_middle(span, length) for span in chosen]
            if not any(_shows(one, other.label, sample) for one, other in permutations(cut, 2)):
                return sorted(cut, key=lambda span: span.first)
        raise Skip(f"no {self.options} different events at different times")

    def _shown(self, spans: Sequence[Span], count: int, cut: int) -> tuple[list[int], int]:
        """The frames, and the one to start at: the first after the span before number `cut`."""
        indices = [at for s in spans for at in spread_over(s.first, s.last, self.span_frames)]
        ends, starts = [-1, *(s.last for s in spans)], [*(s.first for s in spans), count]
        indices += [(a + b) // 2 for a, b in zip(ends, starts, strict=True) if b - a > 1]
        return indices, min(at for at in indices if at > ends[cut])


def _middle(span: Span, length: int) -> Span:
    first = (span.first + span.last - length) // 2
    return Span(label=span.label, first=first, last=first + length)


def _shows(stretch: Span, label: str, sample: Sample) -> bool:
    return any(
        span.first <= stretch.last and stretch.first <= span.last and overlap(span.label, label)
        for span in sample.spans
    )
