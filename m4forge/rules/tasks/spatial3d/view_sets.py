"""Generators whose K items come from the views of a few scenes, and share their K answers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from random import Random
from typing import Generic, TypeVar

from pydantic import Field

from m4forge.rules.pools import make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import Draw, Generator, Plan, Skip, Unusable
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Sample

T = TypeVar("T")
SampleView = tuple[Sample, int]

# Keeps the search, which is quadratic, quick on samples with many views.
_MOST_CANDIDATES = 400


class SetPicker(ABC, Generic[T]):
    """Deals candidates into sets, each candidate once. Checks only those that it comes to."""

    def __init__(self, candidates: Sequence[T], sizes: Sequence[int], random: Random) -> None:
        """The first of `sizes` that gives any set is kept."""
        self._candidates = random.sample(candidates, min(len(candidates), _MOST_CANDIDATES))
        self._faults: dict[int, str | None] = {}
        self._dealt: list[list[T]] = []
        self._coming = self._sets(sizes)

    @abstractmethod
    def check(self, candidate: T) -> None:
        """Raises Skip if it cannot make a fair item."""

    @abstractmethod
    def apart(self, one: T, other: T) -> bool:
        """Whether each one's answer is plainly wrong for the other. Both have been checked."""

    def set_for(self, turn: int) -> list[T]:
        while len(self._dealt) <= turn:
            if (members := next(self._coming, None)) is None:
                raise Unusable(self._why_no_more())
            self._dealt.append(members)
        return self._dealt[turn]

    def spare_for(self, members: Sequence[T], random: Random) -> T | None:
        """At random, or one candidate would come to stand for "None of these"."""
        order = random.sample(range(len(self._candidates)), len(self._candidates))
        return next((self._candidates[at] for at in order if self._fits(at, members)), None)

    def _sets(self, sizes: Sequence[int]) -> Iterator[list[T]]:
        for size in sizes:
            left = list(range(len(self._candidates)))
            while len(left) >= size:
                chosen = self._led_by_the_first(left, size)
                if len(chosen) == size:
                    yield [self._candidates[at] for at in chosen]
                used = chosen if len(chosen) == size else left[:1]
                left = [at for at in left if at not in used and not self._faults.get(at)]
            if self._dealt:
                return

    def _led_by_the_first(self, left: Sequence[int], size: int) -> list[int]:
        chosen: list[int] = []
        for at in left:
            if self._fits(at, [self._candidates[member] for member in chosen]):
                chosen.append(at)
            if len(chosen) in (0, size):
                break
        return chosen

    def _fits(self, at: int, members: Sequence[T]) -> bool:
        candidate = self._candidates[at]
        if at not in self._faults:
            try:
                self.check(candidate)
                self._faults[at] = None
            except Skip as skip:
                self._faults[at] = skip.reason
        return not self._faults[at] and all(
            member is not candidate and self.apart(candidate, member) for member in members
        )

    def _why_no_more(self) -> str:
        if self._dealt:
            return "its views are used up"
        if self._faults and all(self._faults.values()):
            return str(Counter(self._faults.values()).most_common(1)[0][0])
        return "too few views differ enough to tell the options apart"


class ViewSets(Generator, Generic[T]):
    fewest_options: int = Field(3, ge=2, le=8)
    """Scenes that cannot fill `options` give questions with fewer, down to this many."""

    @property
    def option_counts(self) -> range:
        """A twin made of two options would offer only one beside "None of these"."""
        fewest = max(self.fewest_options, 3 if self.unanswerable else 2)
        return range(self.options, min(fewest, self.options) - 1, -1)

    @abstractmethod
    def picker(self, samples: Sequence[Sample], random: Random) -> SetPicker[T]: ...

    @abstractmethod
    def records(self, members: list[T], picker: SetPicker[T], studio: Studio) -> list[Record]: ...

    def usable_views(self, sample: Sample) -> Iterable[int]:
        return range(len(sample.images))

    def views_of_one_size(self, samples: Sequence[Sample]) -> list[SampleView]:
        """An upright photo among others shows a roll, and points to its own depth map."""
        return self._by_size(samples)[0]

    def enough(self, samples: Sequence[Sample]) -> bool:
        """Whether to seek sets among these alone."""
        return bool(samples)

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        pools = make_pools(samples, rng, enough=self.enough)
        parties = [(pool.id, own) for pool in pools for own in self._parties(pool.samples)]
        rounds = (
            [
                Draw(f"{own[0].id}#{turn}", own, group, detail=(rng.roll(own[0].id), turn))
                for group, own in parties
            ]
            for turn in range(self.max_draws)
        )
        dropped = [
            Drop("a view of another size than most in its scenes", sample.images[at].name)
            for _, own in parties
            for sample, at in self._by_size(own)[1]
        ]
        return Plan(rounds, records_per_draw=self.options, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        seed, turn = draw.detail
        picker = studio.memo(("dealer", seed), partial(self.picker, draw.samples, Random(seed)))
        records = self.records(picker.set_for(turn), picker, studio)
        # The count may cut a draw short, which must not favour any answer.
        return studio.random.sample(records, len(records))

    def _by_size(self, samples: Sequence[Sample]) -> tuple[list[SampleView], list[SampleView]]:
        """The views of the most common size, and the others."""
        views = [(sample, at) for sample in samples for at in self.usable_views(sample)]
        sizes = [sample.images[at].size for sample, at in views]
        [(usual, _)] = Counter(sizes).most_common(1)
        return (
            [view for view, size in zip(views, sizes, strict=True) if size == usual],
            [view for view, size in zip(views, sizes, strict=True) if size != usual],
        )

    def _parties(self, samples: Sequence[Sample]) -> list[tuple[Sample, ...]]:
        """One long capture is one pool, but its samples need not all meet."""
        parties: list[tuple[Sample, ...]] = [()]
        for sample in samples:
            if self.enough(parties[-1]):
                parties.append(())
            parties[-1] += (sample,)
        if len(parties) > 1 and not self.enough(parties[-1]):
            parties[-2:] = [parties[-2] + parties[-1]]
        return parties
