"""Plans draws of K samples whose K true answers are the options of all K of their items."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, tee, zip_longest
from typing import TypeVar

from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Draw, Plan
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample

T = TypeVar("T")
Clash = Callable[[Sample, Sample], bool]
"""Whether one's answer could be right for the other too."""

# Keeps a round linear in the size of a pool that one label fills.
_MOST_OPEN_SETS = 64


def plan_option_sets(
    samples: Sequence[Sample],
    rng: KeyedRng,
    *,
    size: int,
    rounds: int,
    answer: Callable[[Sample], Hashable],
    clash: Clash = lambda one, other: False,
    kind: Callable[[Sample], str | None] = lambda sample: None,
    pool_size: int = 0,
) -> Plan:
    """Each draw has `size` samples of one `kind`, with different answers that do not clash.

    A round uses a sample once at most, and no set comes twice. A pool has at least `pool_size`
    samples: larger pools give more sets, and fewer groups.
    """

    def enough(some: Sequence[Sample]) -> bool:
        return len(some) >= pool_size and len(set(map(answer, some))) >= size

    schedules: list[Iterable[list[Draw]]] = []
    dropped: list[Drop] = []
    for pool in make_pools(samples, rng, kind=kind, enough=enough):
        reason = f"fewer than {size} different answers among its kind"
        if len(set(map(answer, pool.samples))) >= size:
            schedule, preview = tee(_rounds(pool, rng, size, rounds, answer, clash))
            if any(preview):
                schedules.append(schedule)
                continue
            reason = f"no {size} of its pool have answers that exclude each other"
        dropped += [Drop(reason, sample.id) for sample in pool.samples]
    return Plan(side_by_side(schedules), records_per_draw=size, dropped=dropped)


def compatible_sets(
    samples: Sequence[Sample],
    rng: KeyedRng,
    turn: int,
    size: int,
    differing: Callable[[Sample], Hashable],
    clash: Clash = lambda one, other: False,
) -> list[tuple[Sample, ...]]:
    """Disjoint sets, for plans that make their pools themselves. Each turn deals anew."""
    order = _shuffled(samples, 0, KeyedRng(rng.roll("turn", turn), rng.task))
    return list(_sets(order, size, differing, clash))


def side_by_side(schedules: Iterable[Iterable[list[T]]]) -> Iterator[list[T]]:
    """A plan's rounds, from those of each of its pools."""
    return (list(chain(*turn)) for turn in zip_longest(*schedules, fillvalue=[]))


def _rounds(
    pool: Pool,
    rng: KeyedRng,
    size: int,
    rounds: int,
    answer: Callable[[Sample], Hashable],
    clash: Clash,
) -> Iterator[list[Draw]]:
    seen: set[frozenset[str]] = set()
    for turn in range(rounds):
        draws = []
        for members in _sets(_shuffled(pool.samples, turn, rng), size, answer, clash):
            if (ids := frozenset(sample.id for sample in members)) not in seen:
                seen.add(ids)
                draws.append(Draw("|".join(sorted(ids)), members, pool.id))
        yield draws


def _shuffled(samples: Sequence[Sample], turn: int, rng: KeyedRng) -> list[Sample]:
    return rng.shuffled(samples, key=lambda sample: (turn, sample.id))


def _sets(
    samples: Sequence[Sample], size: int, answer: Callable[[Sample], Hashable], clash: Clash
) -> Iterator[tuple[Sample, ...]]:
    def apart(one: Sample, other: Sample) -> bool:
        return answer(one) != answer(other) and not clash(one, other)

    unfinished: list[list[Sample]] = []
    for sample in samples:
        members = next((s for s in unfinished if all(apart(sample, one) for one in s)), None)
        if members is None:
            unfinished = [*unfinished[1 - _MOST_OPEN_SETS :], members := []]
        members.append(sample)
        if len(members) == size:
            unfinished.remove(members)
            yield tuple(members)
