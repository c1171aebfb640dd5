"""Same-or-different questions, built four at a time so that no single image hints at the answer.

Two images each of classes a and b give Yes for (a1, a2) and (b1, b2), and No for (a1, b2) and
(b1, a2). Each image appears in the same position once with each answer, under the same question.
"""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, combinations
from typing import ClassVar, Self, TypeVar

from pydantic import model_validator

from m4forge.imaging.duplicates import Likeness
from m4forge.imaging.views import View, common_size
from m4forge.rules.option_sets import side_by_side
from m4forge.rules.pools import Pool, grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import SMALLEST_SIDE
from m4forge.rules.studio import Studio
from m4forge.rules.task import Draw, Generator, Plan, Skip
from m4forge.rules.tasks.m4bench.lighting import evened
from m4forge.rules.wording import blanks_in, category_noun, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import NONE_OF_THESE, YES_NO, KeyWord, Record
from m4forge.schemas.sample import Sample

T = TypeVar("T")
Pair = tuple[Sample, Sample]
Quartet = tuple[Sample, ...]

PAIRINGS = ((0, 1, "Yes"), (0, 3, "No"), (2, 3, "Yes"), (2, 1, "No"))
# Keeps planning linear in the size of a class.
_NEIGHBOURS = 12
_BLANK = "\0"


class SameOrDifferent(Generator):
    takes_options = proves_twins = False
    blanks = ("category",)
    unanswerable_by = ("key_word",)
    when_none_is_right = (
        f'Answer "{NONE_OF_THESE}" if the images do not show the kind of object that is named, or '
        "if no other option is right."
    )

    compared: ClassVar[str]
    """The Sample field that the question is about."""
    distracting: ClassVar[str]
    """A field that should differ in a pair where it can, and equally so for Yes and No."""
    plain_wording: ClassVar[tuple[str, ...]] = ()
    """For samples that lack that field, where the usual wording would speak of it."""

    @model_validator(mode="after")
    def _twins_can_swap_the_category(self) -> Self:
        if "category" in blanks_in(self.context or ""):
            raise ValueError("{category} can stand in the `wording`, but not in the `context`")
        if self.unanswerable and any("category" not in blanks_in(w) for w in self.wording or ()):
            raise ValueError("twins name another {category}, so each wording needs that blank")
        return self

    @abstractmethod
    def fills_a_pool(self, class_sizes: list[int]) -> bool: ...

    def alters_images(self) -> bool:
        return self.difficulty == "hard"

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return self.plan_again(samples, rng, {})

    def plan_again(
        self, samples: Sequence[Sample], rng: KeyedRng, in_review: Mapping[str, int]
    ) -> Plan:
        """One more image pairs its whole pool anew, so the quartets under review come first."""
        pools = make_pools(
            samples,
            rng,
            kind=lambda sample: sample.category,
            enough=lambda members: self.fills_a_pool(
                list(map(len, classes(members, self.compared)))
            ),
        )
        kept = self._still_valid(in_review, samples, rng)
        groups = _groups(pools, kept)
        # The quartet that the count cut short goes last again.
        whole = grouped(kept, lambda four: in_review[_name(four, rng)] >= len(PAIRINGS))
        fresh = side_by_side([self._rounds(pool, rng) for pool in pools])
        rounds = (
            [Draw(" ".join(ids_of(q)), q, groups[q[0].id], detail=_name(q, rng)) for q in quartets]
            for quartets in chain(
                [whole.get(True, []), whole.get(False, [])], self._beside(kept, fresh)
            )
        )
        dropped = [drop for pool in pools for drop in unpairable(pool.samples, self.compared)]
        return Plan(rounds, records_per_draw=len(PAIRINGS), dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        views = compared_views(studio, draw.samples, self.compared, self.max_side)
        if self.difficulty == "hard":
            views = evened(views, pairs_of(range(len(views))), studio.random)
        pictures = studio.release(views)
        category = category_noun(draw.samples[0].category)
        plain = self.plain_wording * (not any(getattr(s, self.distracting) for s in draw.samples))
        template = with_images(_template(self.any_wording(studio, {"category": _BLANK}, plain)))
        sole = all(sample.complete and len(sample.objects) == 1 for sample in draw.samples)
        return [
            self.ask(
                studio,
                [pictures[first], pictures[second]],
                question=template.format(category),
                key_word=KeyWord(text=category, template=template, sole=sole),
                answer=answer,
                candidates=YES_NO,
                evidence={"draw": draw.detail}
                | {
                    field: [getattr(draw.samples[index], field) for index in (first, second)]
                    for field in ("category", self.compared, self.distracting)
                },
            )
            for first, second, answer in PAIRINGS
        ]

    def _still_valid(
        self, names: Iterable[str], samples: Sequence[Sample], rng: KeyedRng
    ) -> list[Quartet]:
        """Those of this seed whose images are still here, with labels that give the same keys."""
        by_id, kept = {sample.id: sample for sample in samples}, []
        for seed, *ids in map(json.loads, sorted(names)):
            if seed == rng.seed and all(id in by_id for id in ids):
                four = tuple(by_id[id] for id in ids)
                a, also_a, b, also_b = (getattr(sample, self.compared) for sample in four)
                if a == also_a != b == also_b and len({one.category for one in four}) == 1:
                    kept.append(four)
        return kept

    def _beside(
        self, kept: Sequence[Quartet], rounds: Iterable[list[Quartet]]
    ) -> Iterator[list[Quartet]]:
        """Without the quartets that would repeat a kept pair, or use an image too often."""
        taken = {frozenset(ids_of(pair)) for four in kept for pair in pairs_of(four)}
        uses = Counter(sample.id for four in kept for sample in four)
        for quartets in rounds:
            fitting = [
                four
                for four in quartets
                if taken.isdisjoint(frozenset(ids_of(pair)) for pair in pairs_of(four))
                and all(uses[sample.id] < self.max_draws for sample in four)
            ]
            uses.update(sample.id for four in fitting for sample in four)
            yield fitting

    def _rounds(self, pool: Pool, rng: KeyedRng) -> Iterator[list[Quartet]]:
        """Each round uses an image at most once, and no pair of images is ever used twice."""
        pairs = like_pairs(pool.samples, self.compared, rng)
        pairs = sorted(rng.shuffled(pairs, key=ids_of), key=lambda pair: not self._varies(pair))
        used: set[frozenset[str]] = set()
        for _ in range(self.max_draws):
            fresh = [pair for pair in pairs if frozenset(ids_of(pair)) not in used]
            quartets = self._quartets(fresh, used, rng)
            if not quartets:
                return
            used.update(frozenset(ids_of(pair)) for four in quartets for pair in pairs_of(four))
            yield quartets

    def _quartets(
        self, pairs: list[Pair], used: set[frozenset[str]], rng: KeyedRng
    ) -> list[Quartet]:
        def unused(four: Quartet) -> bool:
            return not any(frozenset(ids_of(pair)) in used for pair in pairs_of(four))

        # Trying all pairs of pairs is thorough but quadratic, so large pools thin them first.
        offered = pairs if len(pairs) <= 48 else _disjoint(pairs, ids_of)
        quartets = rng.shuffled(
            filter(unused, joined(offered, self.compared, self._varies)), key=ids_of
        )
        return _disjoint(sorted(quartets, key=lambda four: not self._varies(four[:2])), ids_of)

    def _varies(self, pair: Sequence[Sample]) -> bool:
        return bool(getattr(pair[0], self.distracting) != getattr(pair[1], self.distracting))


def classes(samples: Iterable[Sample], compared: str) -> list[list[Sample]]:
    return list(grouped(samples, lambda sample: getattr(sample, compared)).values())


def unpairable(samples: Iterable[Sample], compared: str) -> Iterator[Drop]:
    found = classes(samples, compared)
    lacks_a_rival = sum(len(members) > 1 for members in found) < 2
    for members in found:
        for sample in members:
            if len(members) == 1:
                yield Drop(f"no second image of its {compared}", sample.id)
            elif lacks_a_rival:
                yield Drop(f"no other {compared} in its category", sample.id)


def like_pairs(samples: Iterable[Sample], compared: str, rng: KeyedRng) -> list[Pair]:
    """The pairs whose answer is Yes."""
    return [pair for members in classes(samples, compared) for pair in _pairs(members, rng)]


def joined(
    pairs: Iterable[Pair], compared: str, varies: Callable[[Pair], bool]
) -> Iterator[Quartet]:
    """Every quartet of two like pairs in which `varies` is the same for Yes and for No."""
    for one, other in combinations(sorted(pairs, key=ids_of), 2):
        if getattr(one[0], compared) != getattr(other[0], compared):
            for four in (one + other, one + other[::-1]):
                if len(set(map(varies, pairs_of(four)))) == 1:
                    yield four


def compared_views(
    studio: Studio, shown: Sequence[Sample], compared: str, max_side: int
) -> list[View]:
    """A quartet or a pair, in one size. Skips it if an image is paired with its copy."""
    views = [studio.view(sample) for sample in shown]
    looks = [studio.memo(("looks", v.image.sha256), partial(Likeness, v.pixels)) for v in views]
    if any(one.is_copy_of(other) for one, other in pairs_of(looks)):
        raise Skip("one image of a pair is a copy of the other")
    size = common_size([view.size for view in views], SMALLEST_SIDE, max_side)
    return [
        v.fitted(size).filed_under(v.sample.category, getattr(v.sample, compared)) for v in views
    ]


def ids_of(samples: Iterable[Sample]) -> list[str]:
    return [sample.id for sample in samples]


def pairs_of(shown: Sequence[T]) -> list[tuple[T, T]]:
    """The four pairs of a quartet; or a pair itself."""
    return [
        (shown[first], shown[second])
        for first, second, _ in PAIRINGS[: 1 if len(shown) == 2 else 4]
    ]


def _template(wording: str) -> str:
    """For `str.format`, with the category as its one argument."""
    blank = "{}" if wording.count(_BLANK) == 1 else "{0}"
    return wording.replace("{", "{{").replace("}", "}}").replace(_BLANK, blank)


def _name(four: Quartet, rng: KeyedRng) -> str:
    return json.dumps([rng.seed, *ids_of(four)])


def _groups(pools: Sequence[Pool], kept: Iterable[Quartet]) -> dict[str, str]:
    """Each sample's `group_id`. Pools that a kept quartet joins count as one."""
    from scipy.cluster.hierarchy import DisjointSet

    pool_of = {sample.id: pool.id for pool in pools for sample in pool.samples}
    joined = DisjointSet(pool.id for pool in pools)
    for first, *others in kept:
        for other in others:
            joined.merge(pool_of[first.id], pool_of[other.id])
    return {id: joined[pool] for id, pool in pool_of.items()}


def _pairs(members: list[Sample], rng: KeyedRng) -> Iterator[Pair]:
    order = rng.shuffled(members, key=lambda sample: sample.id)
    for index, sample in enumerate(order):
        for other in order[index + 1 : index + 1 + _NEIGHBOURS]:
            flipped = rng.roll("order", sample.id, other.id) % 2
            yield (other, sample) if flipped else (sample, other)


def _disjoint(choices: Iterable[T], members: Callable[[T], list[str]]) -> list[T]:
    """Takes each choice in turn unless it shares a member with one already taken."""
    taken: list[T] = []
    busy: set[str] = set()
    for choice in choices:
        if busy.isdisjoint(members(choice)):
            taken.append(choice)
            busy.update(members(choice))
    return taken
