"""Splits samples into small disjoint pools. Items pair and share options only within a pool."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from m4forge.rules.rng import KeyedRng
from m4forge.schemas.base import digest
from m4forge.schemas.sample import Sample

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

_Unit = tuple[str, list[Sample]]


@dataclass(frozen=True)
class Pool:
    id: str
    samples: tuple[Sample, ...]


def grouped(things: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def make_pools(
    samples: Iterable[Sample],
    rng: KeyedRng,
    *,
    kind: Callable[[Sample], str | None] = lambda sample: None,
    enough: Callable[[Sequence[Sample]], bool] = bool,
) -> list[Pool]:
    """Pools of one `kind`, each as small as it can be while it holds `enough`.

    Samples of one group, or else of one identity, stay together. A kind that is not enough even
    as a whole becomes one pool. `enough` must not turn false when samples are added.
    """
    pools = []
    for label, members in grouped(samples, kind).items():
        units = rng.shuffled(grouped(members, unit_of).items(), key=lambda unit: unit[0])
        cut = _around_look_alikes if any(sample.look_alikes for sample in members) else _cut
        for run in cut(units, rng, enough):
            name = digest(members[0].source, label, run[0][0])[:12]
            pools.append(Pool(name, tuple(sorted(_samples(run), key=lambda sample: sample.id))))
    return sorted(pools, key=lambda pool: pool.id)


def unit_of(sample: Sample) -> str:
    return sample.group or sample.identity or sample.id


def _samples(units: Sequence[_Unit]) -> list[Sample]:
    return list(chain.from_iterable(members for _, members in units))


def _cut(
    units: list[_Unit], rng: KeyedRng, enough: Callable[[Sequence[Sample]], bool]
) -> Iterator[list[_Unit]]:
    """Cuts where a hash says, not by counting, so that one more sample disturbs one pool."""
    strength = {name: rng.roll("cut", name) for name, _ in units}
    runs = [units]
    while runs:
        run = runs.pop()
        first, from_end = _fewest_that_are(enough, run), _fewest_that_are(enough, run[::-1])
        if cuts := range(first, len(run) - from_end + 1):
            _, cut = max((strength[run[at][0]], at) for at in cuts)
            runs += run[:cut], run[cut:]
        else:
            yield run


def _around_look_alikes(
    units: list[_Unit], rng: KeyedRng, enough: Callable[[Sequence[Sample]], bool]
) -> Iterator[list[_Unit]]:
    """Each run grows by the nearest look-alike that is free, so its wrong pairs are hard ones."""
    free, home = dict(units), {sample.id: name for name, own in units for sample in own}
    runs, rest = list[list[_Unit]](), list[_Unit]()
    for name in (name for name, _ in units if name in free):
        run = [(name, free.pop(name))]
        while not (is_full := enough(members := _samples(run))):
            near = (pair for sample in members for pair in enumerate(sample.look_alikes))
            ranked = [(rank, home[id]) for rank, id in near if home.get(id) in free]
            if not ranked:
                break
            run.append((nearest := min(ranked)[1], free.pop(nearest)))
        if is_full:
            runs.append(run)
        else:
            rest += run
    if rest and runs and not enough(_samples(rest)):
        runs[-1] += rest
    elif rest:
        runs += _cut(rest, rng, enough)
    return iter(runs)


def _fewest_that_are(enough: Callable[[Sequence[Sample]], bool], units: list[_Unit]) -> int:
    """How many leading units it takes; one more than there are if all are not enough."""
    most = 1
    while most < len(units) and not enough(_samples(units[:most])):
        most *= 2
    counts = range(1, min(most, len(units)) + 1)
    return 1 + bisect_left(counts, True, key=lambda count: enough(_samples(units[:count])))
