from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import pstdev
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from m4forge.imaging.degradations import DEGRADATIONS
from m4forge.imaging.views import View, common_size, within
from m4forge.rules.editing.things import SMALLEST_SIDE
from m4forge.rules.options import image_options
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import spread
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Needs, Plan, Skip
from m4forge.rules.tasks.puzzles.companions import plan_with_companions
from m4forge.rules.tasks.subtle.made import HEADROOM
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

Flaw = Literal["blur", "compression", "noise"]
_Entry = tuple[float, list[View]]
"""A score, and the image or the frames that earned it."""

_EXTREMES = ("best", "worst")
_TRIES = 30
_SMALLEST_FRAME = 224
# In a degradation's plainest steps, above its lowest level.
_MIDDLING, _WORST = (0.45, 0.7), 1.7


@TASKS.register("quality_ranking")
class QualityRanking(Generator):
    """Which image, or which performance in a clip, is the best or the worst?"""

    compares_images = False
    usual_wording = (
        "Which of them is the {extreme}?",
        "Judged on quality alone, which is the {extreme}?",
        "Which one deserves the {extreme} rating?",
    )
    blanks = vital_blanks = ("extreme",)

    frames: int = Field(1, ge=1, le=MOST_IMAGES // 2)
    """How many frames of each clip are shown. With 1, single images are ranked."""
    labelled: bool | None = None
    """Whether to go by `score` labels, or to spoil a photo. Default: by labels, if any."""
    min_gap: float = Field(0.6, gt=0, le=2)
    """By how many standard deviations of their kind's scores the best and the worst stand out."""
    degradations: tuple[Flaw, ...] = Field(("blur", "compression", "noise"), min_length=1)
    """The ways to spoil a photo. An item uses one."""

    @model_validator(mode="after")
    def _settings_fit_what_is_ranked(self) -> Self:
        if self.frames * self.options > MOST_IMAGES:
            raise ValueError(f"`frames` times `options` can be {MOST_IMAGES} at most.")
        if self.frames > 1 and self.labelled is False:
            raise ValueError("Clips are ranked by their scores only. Remove `labelled`.")
        if self.frames == 1 and self.unanswerable:
            raise ValueError(
                "Of any images one is the best, so there can be no twin. Remove `unanswerable`."
            )
        return self

    def required(self) -> Needs:
        if self.frames > 1:
            return (Annotation.SEQUENCE,), (Annotation.SCORE,)
        return (*self.needs, (Annotation.SCORE,)) if self.labelled else self.needs

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        outcomes = len(_EXTREMES) * self.options
        if self.labelled is False or all(sample.score is None for sample in samples):
            return self.plan_singly(samples, rng, outcomes)
        fit = [one for one in samples if one.score is not None and len(one.images) >= self.frames]
        gaps = {
            kind: self.min_gap * pstdev(_scores(own)) for kind, own in grouped(fit, _kind).items()
        }

        def choose(leader: Sample, others: list[Sample], random: Random) -> list[Sample]:
            tries = (random.sample(others, self.options - 1) for _ in range(_TRIES))
            gap = gaps[_kind(leader)]
            return next((some for some in tries if _ends_stand_out([leader, *some], gap)), [])

        def enough(some: Sequence[Sample]) -> bool:
            return _holds_a_set(_scores(some), self.options, gaps[_kind(some[0])])

        plan = plan_with_companions(
            fit,
            rng,
            rounds=self.max_draws,
            outcomes=outcomes,
            choose=choose,
            enough=enough,
            lacking=f"its kind has no {self.options} scores whose ends stand out by `min_gap`",
            kind=_kind,
            distinct=True,
        )
        drops = [
            *(Drop("has no score", one.id) for one in samples if one.score is None),
            *(
                Drop("has too few frames", one.id)
                for one in samples
                if len(one.images) < self.frames
            ),
        ]
        return replace(plan, dropped=[*drops, *plan.dropped])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        place, worst = divmod(draw.outcome, len(_EXTREMES))
        ranked = self._scored(studio) if len(draw.samples) > 1 else self._spoilt(studio)
        ranked.sort(key=lambda entry: entry[0], reverse=not worst)
        entries = studio.random.sample(ranked[1:], self.options - 1)
        entries.insert(place, ranked[0])
        # With a grain of its own in each item, no file is known for having won before.
        views = (view.with_grain(studio.random) for _, own in entries for view in own)
        record = self.ask(
            studio,
            studio.release([view.filed_under(view.stem) for view in views]),
            {"extreme": _EXTREMES[worst]},
            evidence={"scores": [score for score, _ in entries]},
            **self._options(place),
        )
        return [record]

    def _options(self, right: int) -> dict[str, Any]:
        if self.frames == 1:
            return image_options(0, self.options, right)
        clips = [
            f"Clip {at + 1} (images {at * self.frames + 1} to {(at + 1) * self.frames})"
            for at in range(self.options)
        ]
        return {"candidates": clips, "answer": clips[right], "keeps_order": True}

    def _scored(self, studio: Studio) -> list[_Entry]:
        clips = [
            [studio.view(one, at) for at in spread(one, self.frames)] for one in studio.samples
        ]
        size = common_size([clip[0].size for clip in clips], _SMALLEST_FRAME, self.max_side)
        return [
            (score, [view.fitted(size) for view in clip])
            for score, clip in zip(_scores(studio.samples), clips, strict=True)
        ]

    def _spoilt(self, studio: Studio) -> list[_Entry]:
        """One flaw at several levels: which of two flaws is worse is a matter of taste."""
        photo, random = studio.view(studio.samples[0]), studio.random
        photo = photo.resized(within(photo.size, SMALLEST_SIDE, self.max_side))
        for kind in random.sample(self.degradations, len(self.degradations)):
            flaw = DEGRADATIONS[kind]
            middling = sorted(random.uniform(*_MIDDLING) for _ in range(self.options - 2))
            levels = [round(flaw.base[0] + flaw.steps[0] * s, 2) for s in (0, *middling, _WORST)]
            views = [
                photo.edited(flaw.apply(photo.pixels, level, random), op=kind, level=level)
                for level in levels
            ]
            ends = (views[:2], views[-2:])
            if all(flaw.measure(one.pixels, other.pixels) >= HEADROOM for one, other in ends):
                return [(-level, [view]) for level, view in zip(levels, views, strict=True)]
        raise Skip("no flaw would show clearly enough")


def _kind(sample: Sample) -> str | None:
    return sample.action or sample.category


def _scores(samples: Sequence[Sample]) -> list[float]:
    return [sample.score for sample in samples if sample.score is not None]


def _ends_stand_out(samples: Sequence[Sample], gap: float) -> bool:
    scores = sorted(_scores(samples))
    return min(scores[1] - scores[0], scores[-1] - scores[-2]) >= gap > 0


def _holds_a_set(scores: Sequence[float], size: int, gap: float) -> bool:
    """Whether some `size` of the scores have ends that stand out."""
    low, high = min(scores), max(scores)
    between = sum(score - low >= gap <= high - score for score in scores)
    return high - low >= gap > 0 and between >= size - 2
