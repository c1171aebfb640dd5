import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, permutations, product
from typing import NamedTuple

from pydantic import Field

from m4forge.imaging.masks import mask_area
from m4forge.rules.marks import Case, Marked, in_image, may_fall_back
from m4forge.rules.pools import grouped, make_pools, unit_of
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip, Unusable
from m4forge.rules.tasks.m4bench.landmarks import find_landmarks
from m4forge.rules.tasks.m4bench.part_colours import Colour, gap_between, sole_difference
from m4forge.rules.tasks.m4bench.parts import kind_of, subjects
from m4forge.rules.tasks.m4bench.shots import Photo, Shot, fitted
from m4forge.rules.wording import category_noun, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import UNCONFIRMED, Record
from m4forge.schemas.sample import Annotation, Object, Sample

_MOST_PARTS, _FEWEST_PARTS = 3, 2
_POOL_SIZE, _LARGEST_POOL = 12, 48
_MOST_KINDS, _MOST_BEHIND = 10, 3
_MOST_OVERLAP = 0.25
_TURNS_WAITED = 3
_WHICH_MOST = (
    "Find each marked part on the {category} in image 2. Which one differs most in colour?",
    "Which marked part differs most in colour between the two images?",
    "Compare the marked parts with the same parts of the other {category}. Which one differs "
    "most in colour?",
)


class _Instance(NamedTuple):
    sample: Sample
    parts: dict[str, list[tuple[Shot, Colour]]]
    """By kind, the largest first."""

    def shot(self, kind: str | None = None) -> Shot:
        return self.parts[kind or min(self.parts)][0][0]


class _Set(NamedTuple):
    kinds: Sequence[str]
    partners: Sequence[_Instance]
    """One that differs in each of the kinds alone, and last any one that differs in none."""

    @property
    def has_a_match(self) -> bool:
        return len(self.partners) > len(self.kinds)


@TASKS.register("instance_comparison")
class InstanceComparison(Marked):
    """Which marked part has another colour on a second object of the same category, if any?

    Items share image 1 and its boxes, and each has another object in image 2. That has no boxes,
    or its one black mirror would be a good guess.
    """

    needs = ((Annotation.PARTS,),)
    picks_partners = True
    covers = (
        "m4bench:Instance_Comparison_With_Visual_Prompt",
        "m4bench:Instance_Comparison_WithOut_Visual_Prompt",
    )
    usual_wording = (
        "Find each marked part on the {category} in image 2. Which one, if any, looks much "
        "lighter, much darker or a completely different colour?",
        "Which marked part, if any, looks much lighter, much darker or a completely different "
        "colour on the {category} in image 2?",
        "Compare the marked parts with the same parts of the other {category}. Which one, if any, "
        "looks much lighter, much darker or a completely different colour?",
    )
    blanks = ("category",)
    takes_options = proves_twins = False
    may_show_no_difference = True

    min_object_size: int = Field(140, ge=32)
    """The longer side of the smallest object to ask about, in source pixels."""
    ignore_parts: tuple[str, ...] = ()
    """Parts that are too vague to ask about."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        things = {sample.id: thing for sample in samples if (thing := self._subject(sample))}
        usable = [sample for sample in samples if sample.id in things]
        # Objects with one largest part are mostly seen from one side, and so share their parts.
        sides = {
            sample.id: (things[sample.id].category, _largest_part(things[first.id]))
            for unit in grouped(usable, unit_of).values()
            for first in [min(unit, key=lambda one: one.id)]
            for sample in unit
        }
        counts = Counter(sides.values())

        def kind(sample: Sample) -> str:
            side = sides[sample.id]
            return " ".join(side) if counts[side] >= _POOL_SIZE else side[0]

        pools = make_pools(usable, rng, kind=kind, enough=lambda some: len(some) >= _POOL_SIZE)
        runs = [
            (pool.id, pool.samples[start : start + _LARGEST_POOL])
            for pool in pools
            for start in range(0, len(pool.samples), _LARGEST_POOL)
        ]
        rounds = (
            [
                Draw(f"{one.id}#{turn}", (one, *(o for o in run if o is not one)), id, detail=turn)
                for id, run in runs
                for one in run
            ]
            for turn in range(self.max_draws)
        )
        reason = "no large object with two part masks"
        dropped = [Drop(reason, sample.id) for sample in samples if sample.id not in things]
        return Plan(rounds, records_per_draw=_MOST_PARTS + 1, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        pool = sorted(draw.samples, key=lambda sample: sample.id)
        first, sets = studio.memo(
            ("sets", *(sample.id for sample in pool)),
            lambda: _sets_in([self._instance(sample, studio) for sample in pool], studio.group_id),
        )[draw.samples[0].id]
        full = [one for one in sets if one.has_a_match]
        # Without "No difference" a question is weaker, so such sets only make up the count.
        waits = [None] * (min(_TURNS_WAITED, self.max_draws - 1) - len(full))
        turns = [*full, *waits, *sets[len(full) :]] if may_fall_back(self) else full
        if not any(turns[draw.detail :]):
            raise Unusable("no more objects that clearly differ from it in just one marked part")
        if not (chosen := turns[draw.detail]):
            raise Skip("no more objects that clearly agree with it in all marked parts")
        kinds, partners = chosen
        category, view = first.shot().landmark.owner.category, first.shot().view()
        shown = view.filed_under(category, "marked")
        cases = [
            Case(
                [shown, other.shot().view().filed_under(category, kind)],
                at,
                regions=[first.shot().whole(0), other.shot().whole(1)],
            )
            for at, (other, kind) in enumerate(zip(partners, [*kinds, "alike"], strict=False))
        ]
        options = in_image([first.shot(kind).shown for kind in kinds], 0)
        blanks = {"category": category_noun(category)}
        usual = () if chosen.has_a_match else _WHICH_MOST
        question = with_images(self.any_wording(studio, blanks, usual))
        records, fields = [], self.boxed(studio, options, cases, chosen.has_a_match)
        for other, own in zip(partners, fields, strict=True):
            colours = (part[1] for one in (first, other) for k in kinds for part in one.parts[k])
            is_sure = first.sample.complete or all(one.names for one in colours)
            # Shade and reflections mislead a measure too often for it to stand as a key.
            own |= {"flags": () if is_sure else (UNCONFIRMED,)}
            evidence = {"parts": [*kinds]}
            records.append(
                self.ask(studio, blanks=blanks, question=question, evidence=evidence, **own)
            )
        # The count may cut a draw short.
        return studio.random.sample(records, len(records))

    def _subject(self, sample: Sample) -> Object | None:
        found = (
            thing
            for thing in subjects(sample.objects, self.min_object_size)
            if sum(part.mask is not None for part in thing.parts) >= _FEWEST_PARTS
        )
        return max(found, key=lambda thing: thing.box.area, default=None)

    def _instance(self, sample: Sample, studio: Studio) -> _Instance:
        view, thing = studio.view(sample), self._subject(sample)
        assert thing
        masked = {part.name for part in thing.parts if part.mask} - set(self.ignore_parts)
        landmarks = find_landmarks(sample, view.size)
        own = [one for one in landmarks if one.owner.id == thing.id and one.name in masked]
        photo = Photo(view, sorted(own, key=lambda one: -one.area), landmarks)
        parts = ((s, Colour.of(s.landmark, view.pixels, sample.complete)) for s in fitted(photo))
        return _Instance(sample, grouped(parts, lambda part: part[0].landmark.kind))


def _largest_part(thing: Object) -> str:
    return kind_of(max(thing.parts, key=lambda p: mask_area(p.mask) if p.mask else 0).name)


def _sets_in(pool: Sequence[_Instance], seed: str) -> dict[str, tuple[_Instance, list[_Set]]]:
    """For each object as image 1. They take turns, so that the partners' uses stay even."""
    # How much more often each is alike than it would be by chance. Else a white car in image 2
    # would say "No difference", and a yellow one the opposite.
    lead = Counter[str]()
    found = {one.sample.id: (one, list[_Set]()) for one in pool}
    waiting = {one.sample.id: _sets_of(one, pool, lead, seed) for one in pool}
    while waiting:
        for id, sets in list(waiting.items()):
            if own := next(sets, None):
                found[id][1].append(own)
            else:
                del waiting[id]
    return found


def _sets_of(
    first: _Instance, pool: Sequence[_Instance], lead: Counter[str], seed: str
) -> Iterator[_Set]:
    chance, identity = random.Random(seed + first.sample.id), first.sample.identity
    others = [
        o for o in pool if o is not first and not (identity and o.sample.identity == identity)
    ]
    gaps = {
        other.sample.id: {
            kind: gap_between(own[0][1], [colour for _, colour in other.parts.get(kind, ())])
            for kind, own in first.parts.items()
        }
        for other in others
    }

    def difference(kinds: Sequence[str], other: _Instance) -> str | None:
        return sole_difference(gaps[other.sample.id], kinds)

    telling = [k for k in first.parts if any(own[k].is_plain for own in gaps.values())]
    offers = {
        count: [
            (kinds, grouped(others, partial(difference, kinds)))
            for choices in [list(combinations(telling[:_MOST_KINDS], count))]
            for kinds in chance.sample(choices, len(choices))
            if _lie_apart([first.shot(kind) for kind in kinds])
        ]
        for count in (_MOST_PARTS, _FEWEST_PARTS)
    }
    for closing, count in product(([""], []), offers):
        free = offers[count].copy()
        while free:
            kinds, partners = free.pop(0)
            order = chance.sample(kinds, count)
            lines = [partners.get(kind, []) for kind in (*order, *closing)]
            if not all(lines):
                continue
            chosen = [max(line, key=lambda o: lead[o.sample.id]) for line in lines[:count]]
            if closing:
                if any(lead[one.sample.id] <= -_MOST_BEHIND for one in chosen):
                    continue
                lead.subtract(one.sample.id for one in chosen)
                chosen.append(min(lines[-1], key=lambda o: lead[o.sample.id]))
                lead[chosen[-1].sample.id] += count
            for line, one in zip(lines, chosen, strict=True):
                line[:] = [other for other in line if other is not one]
            free.append((kinds, partners))
            yield _Set(order, chosen)


def _lie_apart(shots: Sequence[Shot]) -> bool:
    return not any(
        one.landmark.family in other.families
        or one.box.intersection(other.box).area > _MOST_OVERLAP * one.box.area
        for one, other in permutations(shots, 2)
    )
