"""Plans retrieval: deals each pool's searches into hands, among which `make` finds the rivals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import NamedTuple

from m4forge.rules.option_sets import side_by_side
from m4forge.rules.pools import Pool, grouped, make_pools, unit_of
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Draw, Plan
from m4forge.rules.tasks.retrieval.searches import Matching, Search
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample


class Hand(NamedTuple):
    """A draw's detail. A hand gives several draws, one for each lineup that it may hold."""

    name: str
    searches: tuple[Search, ...]
    matching: Matching
    size: int
    seed: int
    rank: int


@dataclass(frozen=True)
class SearchPlanner:
    matching: Matching
    rng: KeyedRng
    size: int
    """How many searches a lineup has."""
    pool_size: int
    by_category: bool
    """Whether a category that can fill a lineup has pools of its own."""
    most_uses: int

    def plan(self, samples: Sequence[Sample]) -> Plan:
        keys = self._answerable(samples)
        usable = grouped(samples, lambda sample: self.matching.key(sample) in keys)
        dropped = [Drop(self.matching.lack, sample.id) for sample in usable.get(False, ())]
        schedules = []
        for pool in self._pools(usable.get(True, []), min(self.pool_size, len(keys))):
            if len(self._answerable(pool.samples)) < self.size:
                reason = f"fewer than {self.size} different answers among its kind"
                dropped += [Drop(reason, sample.id) for sample in pool.samples]
            else:
                schedules.append(self._rounds(pool))
        return Plan(side_by_side(schedules), records_per_draw=self.size, dropped=dropped)

    def _pools(self, samples: Sequence[Sample], keys: int) -> list[Pool]:
        kinds = {
            unit: "|".join(sorted({sample.category or "" for sample in members}))
            for unit, members in grouped(samples, unit_of).items()
        }
        large = {
            kind
            for kind, members in grouped(samples, lambda sample: kinds[unit_of(sample)]).items()
            if self.by_category and len(self._answerable(members)) >= self.size
        }
        return make_pools(
            samples,
            self.rng,
            kind=lambda sample: kind if (kind := kinds[unit_of(sample)]) in large else None,
            enough=lambda some: len(self._answerable(some)) >= max(keys, self.size),
        )

    def _answerable(self, samples: Sequence[Sample]) -> set[str]:
        alike = self.matching.by_key(samples).items()
        return {key for key, own in alike if any(self.matching.searches(own, self.rng))}

    def _rounds(self, pool: Pool) -> Iterator[list[Draw]]:
        """Each asks once for every key that has a query left."""
        lines = [
            islice(self.matching.searches(alike, self.rng), self.most_uses * len(alike))
            for alike in self.matching.by_key(pool.samples).values()
        ]
        for turn, next_up in enumerate(zip_longest(*lines)):
            order = self.rng.shuffled(filter(None, next_up), key=lambda one: (turn, one.key))
            order.sort(key=lambda search: search.query.group or "")
            hands = max(1, len(order) // max(self.pool_size, self.size))
            ends = [at * len(order) // hands for at in range(hands + 1)]
            yield [
                draw
                for at in range(hands)
                for draw in self._draws(order[ends[at] : ends[at + 1]], pool, f"{turn}.{at}")
            ]

    def _draws(self, searches: Sequence[Search], pool: Pool, number: str) -> Iterator[Draw]:
        name = f"{searches[0].query.id}#{number}"
        samples = {sample.id: sample for search in searches for sample in search.samples}
        for rank in range(len(searches) // self.size):
            seed = self.rng.roll(name)
            hand = Hand(name, tuple(searches), self.matching, self.size, seed, rank)
            yield Draw(f"{name}#{rank}", tuple(samples.values()), pool.id, detail=hand)
