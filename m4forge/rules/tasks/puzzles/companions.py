"""Plans draws in which each sample in turn leads a few others of its pool."""

from collections.abc import Callable, Iterator, Sequence
from random import Random

from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Draw, Plan
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample

Choose = Callable[[Sample, list[Sample], Random], Sequence[Sample]]
"""From the leader and others of its pool in random order: its companions, or none for no draw."""

# Keeps a round linear in the size of a pool.
_MOST_CONSIDERED = 200
# A smaller pool would show the same few images together again and again.
_POOL_SIZE = 8


def plan_with_companions(
    samples: Sequence[Sample],
    rng: KeyedRng,
    *,
    rounds: int,
    outcomes: int,
    choose: Choose,
    enough: Callable[[Sequence[Sample]], bool],
    lacking: str,
    kind: Callable[[Sample], str | None] = lambda sample: None,
    distinct: bool = False,
) -> Plan:
    """A kind that is not `enough` for a pool is dropped, with `lacking` as the reason.

    With `distinct`, no set of samples comes twice.
    """
    pools = make_pools(
        samples, rng, kind=kind, enough=lambda some: len(some) >= _POOL_SIZE and enough(some)
    )
    seen: set[frozenset[str]] = set()
    full = [pool for pool in pools if enough(pool.samples)]
    dropped = [
        Drop(lacking, sample.id)
        for pool in pools
        if not enough(pool.samples)
        for sample in pool.samples
    ]

    def draws(pool: Pool, turn: int) -> Iterator[Draw]:
        for leader in pool.samples:
            random = rng.generator("companions", leader.id, turn)
            some = random.sample(pool.samples, min(len(pool.samples), _MOST_CONSIDERED))
            companions = choose(leader, [one for one in some if one is not leader], random)
            ids = frozenset(one.id for one in (leader, *companions))
            if companions and not (distinct and ids in seen):
                seen.add(ids)
                outcome = (rng.roll("outcome", leader.id) + turn) % outcomes
                yield Draw(f"{leader.id}#{turn}", (leader, *companions), pool.id, outcome)

    turns = ([draw for pool in full for draw in draws(pool, turn)] for turn in range(rounds))
    return Plan(turns, outcomes, dropped=dropped)
