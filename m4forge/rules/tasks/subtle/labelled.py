"""Subtle differences that a source's labels give: of state, emotion or action."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import ConfigDict, Field, model_validator

from m4forge.imaging.appearance import glance, plainest_gap
from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import Draw, Plan, Skip
from m4forge.rules.tasks.m4bench.quartets import (
    PAIRINGS,
    classes,
    compared_views,
    ids_of,
    pairs_of,
    unpairable,
)
from m4forge.rules.tasks.subtle import lineups
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.lineups import Lineup
from m4forge.rules.wording import blanks_in, category_noun, spoken, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import YES_NO, Picture, Record
from m4forge.schemas.sample import Sample

LEAST_VISIBILITY = 10
_EITHER_IMAGE = ("Image 1", "Image 2")


class _Turn(NamedTuple):
    """A draw holds a whole hand, as only `make` sees which of its images look alike."""

    rank: int
    rng: KeyedRng


class _Shown(NamedTuple):
    samples: tuple[Sample, Sample]
    pictures: tuple[Picture, Picture]
    visibility: float


class LabelledDifference(Subtle):
    """`kind` names the Sample field that is compared. Wordings take a {noun} and a {label}."""

    model_config = ConfigDict(serialize_by_alias=True)

    shows_images_as_they_are = True
    unnamed: ClassVar[str] = "person"
    """The noun for a sample without a category."""
    blanks = ("noun", "label")
    which: ClassVar[tuple[str, ...]]
    """For `ask: which`. The usual wording's answer is Yes if the labels are the same."""

    # Not called `ask` here, which is the method that makes a record.
    asks: Literal["whether", "which"] = Field("whether", alias="ask")
    """Whether the two images have the same label, or which of them has a named one."""
    pool_size: int = Field(4, ge=2)
    """How many images of each of two labels a pool holds at least. More gives more choice."""

    @model_validator(mode="after")
    def _owns_up_to_one_image(self) -> Self:
        # The pixel probe cannot read a face or a pose, so its silence would prove nothing.
        if self.asks == "which" and "one_image" not in self.waive:
            raise ValueError(
                "one image answers `ask: which`. Accept that with `waive: {one_image: REASON}`, "
                "or use `ask: whether`"
            )
        if self.asks == "whether" and "label" in self.blanks_used():
            raise ValueError("only `ask: which` can fill in {label}")
        if self.asks == "which" and any("label" not in blanks_in(w) for w in self.wording or ()):
            raise ValueError("with `ask: which`, each wording needs the blank {label}")
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        dropped = []
        if self.asks == "which":
            dropped = [
                Drop(f"its {self.kind} is a number, which a question cannot name", sample.id)
                for sample in samples
                if not _is_a_word(self._label(sample))
            ]
            samples = [sample for sample in samples if _is_a_word(self._label(sample))]
        pools = make_pools(samples, rng, kind=lambda s: s.category, enough=self._fills_a_pool)
        schedules = []
        for pool in pools:
            for hand in lineups.hands(pool.samples, self.kind, rng):
                unpaired = list(self._unpaired(hand))
                left_out = {drop.example for drop in unpaired}
                dropped += unpaired
                if kept := tuple(sample for sample in hand if sample.id not in left_out):
                    schedules.append(self._draws(kept, pool, rng))
        rounds = (list(filter(None, turn)) for turn in zip_longest(*schedules))
        if self.asks == "which":
            return Plan(rounds, outcomes=len(_EITHER_IMAGE), dropped=dropped)
        return Plan(rounds, records_per_draw=len(PAIRINGS), dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        rank, rng = draw.detail
        best = partial(self._best_first, draw.samples, studio, rng)
        ranked = studio.memo(("lineups", *ids_of(draw.samples)), best)
        if rank >= len(ranked):
            raise Skip("its pool has no unused pairs left")
        if self.asks == "which":
            return [self._ask_which(ranked[rank], draw.outcome, studio, rng)]
        return self._ask_whether(ranked[rank], studio)

    def _ask_whether(self, quartet: Lineup, studio: Studio) -> list[Record]:
        blanks = {"noun": self._noun(quartet[0])}
        question = self.any_wording(studio, blanks)
        # Without the two labels, "the same" could be meant more or less finely.
        labels = sorted({self._label(sample) for sample in quartet})
        if all(map(_is_a_word, labels)):
            asked = question.rstrip("?.")
            question = f"{asked} ({' or '.join(labels)}){question[len(asked) :]}"
        return [
            self._record(
                shown,
                studio,
                question=with_images(question),
                blanks=blanks,
                answer=answer,
                candidates=YES_NO,
            )
            for shown, (*_, answer) in zip(self._released(quartet, studio), PAIRINGS, strict=True)
        ]

    def _ask_which(self, pair: Lineup, place: int, studio: Studio, rng: KeyedRng) -> Record:
        # Of two labels it is always the same that is asked for. A random one would hide from the
        # audit's pixel probe, which reads no question, that one image gives the answer.
        asked, other = rng.shuffled(pair, key=self._label)
        [shown] = self._released((other, asked) if place else (asked, other), studio)
        blanks = {"noun": self._noun(asked), "label": self._label(asked)}
        return self._record(
            shown,
            studio,
            question=with_images(self.any_wording(studio, blanks, self.which)),
            blanks=blanks,
            answer=_EITHER_IMAGE[place],
            candidates=_EITHER_IMAGE,
            keeps_order=True,
        )

    def _released(self, lineup: Lineup, studio: Studio) -> list[_Shown]:
        """Holds the pairs for Yes to the floor too, or passing it would be a cue."""
        pictures = studio.release(compared_views(studio, lineup, self.kind, self.max_side))
        glances = [glance(studio.seen(picture)) for picture in pictures]
        gaps = [plainest_gap(*two) for two in pairs_of(glances)]
        if min(gaps) < LEAST_VISIBILITY:
            raise Skip("two images differ too little to see")
        return list(map(_Shown, pairs_of(lineup), pairs_of(pictures), gaps))

    def _record(self, shown: _Shown, studio: Studio, **fields: object) -> Record:
        first, second = map(self._label, shown.samples)
        told = (
            f'"{first}" in both images'
            if first == second
            else f'"{first}" in image 1 and "{second}" in image 2'
        )
        return self.captioned(
            studio,
            shown.pictures,
            f"The {self.kind} of the {self._noun(shown.samples[0])} is {told}.",
            shown.visibility,
            evidence={
                field: [getattr(sample, field) for sample in shown.samples]
                for field in ("category", "identity", self.kind)
            },
            **fields,
        )

    def _best_first(self, hand: Lineup, studio: Studio, rng: KeyedRng) -> list[Lineup]:
        glances = {sample.id: glance(studio.view(sample).pixels) for sample in hand}
        if self.asks == "which":
            offered = lineups.unlike_pairs(hand, self.kind)
        else:
            offered = lineups.quartets(hand, self.kind, rng)
        return list(lineups.best_first(offered, glances, self.subtlety, self.max_draws))

    def _draws(self, hand: Lineup, pool: Pool, rng: KeyedRng) -> Iterator[Draw]:
        if self.asks == "which":
            most = min(len(lineups.unlike_pairs(hand, self.kind)), self.max_draws * len(hand) // 2)
        else:
            most = min(lineups.most_quartets(hand, self.kind), self.max_draws * len(hand) // 4)
        for rank in range(most):
            outcome = (rng.roll("outcome", hand[0].id) + rank) % 2 if self.asks == "which" else 0
            yield Draw(f"{hand[0].id}#{rank}", hand, pool.id, outcome, _Turn(rank, rng))

    def _unpaired(self, hand: Lineup) -> Iterator[Drop]:
        if self.asks == "whether":
            yield from unpairable(hand, self.kind)
        elif len(classes(hand, self.kind)) == 1:
            yield from (Drop(f"no other {self.kind} in its category", one.id) for one in hand)

    def _fills_a_pool(self, samples: Sequence[Sample]) -> bool:
        return sum(len(alike) >= self.pool_size for alike in classes(samples, self.kind)) >= 2

    def _label(self, sample: Sample) -> str:
        return spoken(getattr(sample, self.kind))

    def _noun(self, sample: Sample) -> str:
        return category_noun(sample.category) if sample.category else self.unnamed


def _is_a_word(label: str) -> bool:
    return any(map(str.isalpha, label))
