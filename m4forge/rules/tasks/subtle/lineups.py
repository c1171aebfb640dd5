"""Chooses which labelled images to show together, by how alike they look.

A lineup is a quartet or a pair. A hand is few enough of a pool's samples that every lineup among
them can be weighed.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations
from statistics import fmean
from typing import TypeVar

from m4forge.imaging.appearance import Colours, overall_gap
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.tasks.m4bench.quartets import (
    PAIRINGS,
    Pair,
    classes,
    ids_of,
    joined,
    like_pairs,
    pairs_of,
)
from m4forge.schemas.sample import Sample

T = TypeVar("T")
Lineup = tuple[Sample, ...]

_BLOCK, _BLOCKS_A_HAND = 4, 5


def hands(samples: Sequence[Sample], compared: str, rng: KeyedRng) -> list[Lineup]:
    """Each has several labels, and as few identities as it can."""
    if len(samples) <= _BLOCK * _BLOCKS_A_HAND:
        return [tuple(samples)]
    placed = []
    for members in classes(samples, compared):
        order = sorted(members, key=lambda sample: (sample.identity or "", rng.roll(sample.id)))
        for rank, block in enumerate(blocks := _even_runs(order, _BLOCK)):
            placed.append(((rank + 0.5) / len(blocks), rng.roll(block[0].id), block))
    ordered = [block for *_, block in sorted(placed, key=lambda place: place[:2])]
    return [tuple(chain(*run)) for run in _even_runs(ordered, _BLOCKS_A_HAND)]


def most_quartets(hand: Lineup, compared: str) -> int:
    """An upper bound: each takes two like pairs, of different labels."""
    pairs = [math.comb(len(members), 2) for members in classes(hand, compared)]
    return min(sum(pairs) // 2, sum(pairs) - max(pairs))


def quartets(hand: Lineup, compared: str, rng: KeyedRng) -> list[Lineup]:
    return list(joined(like_pairs(hand, compared, rng), compared, _are_two_individuals))


def unlike_pairs(hand: Lineup, compared: str) -> list[Lineup]:
    return [
        (one, other)
        for one, other in combinations(hand, 2)
        if getattr(one, compared) != getattr(other, compared)
    ]


def best_first(
    lineups: Sequence[Lineup], glances: Mapping[str, Colours], subtlety: float, most_uses: int
) -> Iterator[Lineup]:
    """Those of one identity, then those as alike as `subtlety` asks. No pair comes twice."""
    gaps = {
        frozenset(two): overall_gap(*(glances[id] for id in two))
        for two in combinations(glances, 2)
    }
    pairs = [[frozenset(ids_of(pair)) for pair in pairs_of(lineup)] for lineup in lineups]
    own = [[gaps[pair] for pair in its] for its in pairs]
    mixed = [_are_two_individuals(pairs_of(lineup)[0]) for lineup in lineups]
    used, uses = set[frozenset[str]](), Counter[str]()
    for _, alike in sorted(grouped(range(len(lineups)), mixed.__getitem__).items()):
        costs = _costs([own[at] for at in alike], subtlety)
        for _, at in sorted(zip(costs, alike, strict=True)):
            ids = ids_of(lineups[at])
            if used.isdisjoint(pairs[at]) and all(uses[id] < most_uses for id in ids):
                used.update(pairs[at])
                uses.update(ids)
                yield lineups[at]


def _costs(gaps: list[list[float]], subtlety: float) -> list[float]:
    """How far each lineup is from the wanted likeness, plus how well likeness tells Yes from No."""
    means = [fmean(own) for own in gaps]
    wanted = sorted(means)[round((1 - subtlety) * (len(means) - 1))]
    return [abs(mean - wanted) + _giveaway(own) / 2 for mean, own in zip(means, gaps, strict=True)]


def _giveaway(gaps: list[float]) -> float:
    if len(gaps) != len(PAIRINGS):
        return 0
    signs = (1 if answer == "No" else -1 for *_, answer in PAIRINGS)
    return abs(sum(sign * gap for sign, gap in zip(signs, gaps, strict=True))) / 2


def _are_two_individuals(pair: Pair) -> bool:
    return pair[0].identity != pair[1].identity


def _even_runs(things: list[T], longest: int) -> list[list[T]]:
    count = math.ceil(len(things) / longest)
    return [
        things[at * len(things) // count : (at + 1) * len(things) // count] for at in range(count)
    ]
