"""Train, val and test splits that share no group and no source image.

Pools differ from task to task, so on a source that feeds several tasks they chain all images
together. A build therefore assigns the samples first and pools within each split, which loses no
item. Splitting finished items has to leave some out.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, zip_longest

from m4forge.rules.pools import grouped, unit_of
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Draw, Generator, Plan
from m4forge.schemas.record import SPLITS, Item, Split
from m4forge.schemas.sample import Sample

Shares = Mapping[Split, float]

_MOST_PROTECTED_FIRST = SPLITS[::-1]


def assign_samples(samples: Sequence[Sample], shares: Shares, seed: int) -> dict[str, Split]:
    """Each sample's split, by its id. Every category and state is divided by the shares."""
    if len(shares) == 1:
        return dict.fromkeys((sample.id for sample in samples), next(iter(shares)))
    rng, assigned = KeyedRng(seed, "splits"), dict[str, Split]()
    ends = dict(zip(shares, accumulate(shares.values()), strict=True))

    def kind(unit: list[Sample]) -> tuple[str | None, str | None]:
        return unit[0].category, unit[0].state if len(unit) == 1 else None

    for label, units in grouped(grouped(samples, unit_of).values(), kind).items():
        # A kind with a single unit would otherwise always go to the largest split.
        start = rng.roll("start", label) / 2**64
        for rank, unit in enumerate(rng.shuffled(units, key=lambda unit: unit_of(unit[0]))):
            place = (rank + start) / len(units)
            split = next((split for split, end in ends.items() if place < end), list(ends)[-1])
            assigned |= {sample.id: split for sample in unit}
    return assigned


def plan_by_split(
    task: Generator,
    samples: Sequence[Sample],
    splits: Mapping[str, Split],
    rng: KeyedRng,
    in_review: Mapping[str, int] = {},
) -> Plan:
    parts = grouped(samples, lambda sample: splits[sample.id]) or {"test": []}
    plans = {s: task.plan_again(parts[s], rng, in_review) for s in SPLITS if s in parts}

    def rounds() -> Iterator[list[Draw]]:
        for turn in zip_longest(*(plan.rounds for plan in plans.values())):
            yield [
                draw if draw.split == split else replace(draw, split=split)
                for split, draws in zip(plans, turn, strict=True)
                for draw in draws or ()
            ]

    dropped = list(chain.from_iterable(plan.dropped for plan in plans.values()))
    largest = max(plans, key=lambda split: len(parts[split]))
    return replace(plans[largest], rounds=rounds(), dropped=dropped)


def interleaved(draws: Sequence[Draw]) -> list[Draw]:
    """In an order in which any stretch of one outcome's draws has each split's share."""
    lines = grouped(draws, lambda draw: (draw.split, draw.outcome)).values()
    places = [((rank + 0.5) / len(line), draw) for line in lines for rank, draw in enumerate(line)]
    return [draw for _, draw in sorted(places, key=lambda place: place[0])]


def assign_groups(items: Sequence[Item], shares: Shares, seed: int) -> list[Item]:
    """Splits finished items by whole groups, keeping together those that share images."""
    groups = grouped(items, lambda item: item.group_id)
    totals, assigned = Counter(item.task for item in items), dict[str, Split]()
    *smaller, rest = sorted(shares, key=lambda s: (shares[s], _MOST_PROTECTED_FIRST.index(s)))
    for split in smaller:
        quotas = {task: shares[split] * total for task, total in totals.items()}
        free = {name: members for name, members in groups.items() if name not in assigned}
        taken = {origin for name in assigned for origin in _origins(groups[name])}
        assigned |= dict.fromkeys(_cluster(free, quotas, taken, KeyedRng(seed, split)), split)
    return [item.model_copy(update={"split": assigned.get(item.group_id, rest)}) for item in items]


def straddlers(items: Sequence[Item], originals: Mapping[str, str]) -> set[str]:
    """The ids of the items whose group or source image a more protected split has too.

    `originals` maps the hashes of source images to those of the images that they are copies of.
    """
    found, seen = set(), set[str]()
    by_split = grouped(items, lambda item: item.split)
    for split in _MOST_PROTECTED_FIRST:
        shown = set[str]()
        for item in by_split.get(split, ()):
            own = {item.group_id, *(originals.get(one, one) for one in _origins([item]))}
            if seen.isdisjoint(own):
                shown |= own
            else:
                found.add(item.id)
        seen |= shown
    return found


def _origins(items: Sequence[Item]) -> set[str]:
    return {picture.origin for item in items for picture in item.images}


def _cluster(
    groups: Mapping[str, Sequence[Item]],
    quotas: Mapping[str, float],
    taken: set[str],
    rng: KeyedRng,
) -> Iterator[str]:
    """Fills each task's quota, always with the group that has most of its images here already."""
    origins = {name: _origins(members) for name, members in groups.items()}
    users = defaultdict(list)
    for name, own in origins.items():
        for origin in own:
            users[origin].append(name)
    # An image that another split has taken counts against a group.
    overlap = {name: -len(own & taken) for name, own in origins.items()}

    def ranked(name: str) -> tuple[float, int, str]:
        return -overlap[name] / len(origins[name]), rng.roll(name), name

    queue, filled, decided = sorted(map(ranked, groups)), Counter[str](), set()
    while queue:
        if (name := heapq.heappop(queue)[-1]) in decided:
            continue
        decided.add(name)
        sizes = Counter(item.task for item in groups[name])
        if not any(filled[task] + size / 2 <= quotas[task] for task, size in sizes.items()):
            continue
        filled += sizes
        yield name
        for origin in origins[name]:
            for neighbour in users.pop(origin, ()):
                overlap[neighbour] += 1
                heapq.heappush(queue, ranked(neighbour))
