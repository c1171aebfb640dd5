import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations

from pydantic import Field

from m4forge.rules.marks import Case, Marked, in_image
from m4forge.rules.pools import Pool, grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip, Unusable
from m4forge.rules.tasks.m4bench.landmarks import find_landmarks
from m4forge.rules.tasks.m4bench.parts import family_of, kind_of, subjects
from m4forge.rules.tasks.m4bench.shots import Photo, Shot, fitted, marked, placed, scattered
from m4forge.rules.wording import category_noun, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Record, Region
from m4forge.schemas.sample import Annotation, Object, Sample

_SIDES = "Parts of one kind, such as a left and a right one, count as the same."
_OF_PAIRS = (
    "Each image shows a different {category}. Which pair of boxes marks the same part on both?",
    "Which pair of boxes marks matching parts of the {category} in each image?",
    "Compare the {category} in image 1 with the one in image 2. Which two boxes are on the same "
    "part?",
    "In which option are both boxes on the same part of the {category}?",
)

_OPTIONS = 4
_FEWEST_SHOWN, _ANY_POOL, _PARTNERS = 2, 8, 7
_LAYOUT_TRIES, _PLACE_TRIES = 80, 8
_ALIKE_OF_SIX = (2, 3)
_MOST_OVERLAP = 0.2

_Match = tuple[Shot, Shot]
"""A part in image 1, and the same part in image 2."""


@TASKS.register("spatial_perception")
class SpatialPerception(Marked):
    """Which box in image 2 is on the part that is marked on another object in image 1?

    Four items share image 2 and its four boxes, and each asks for another of the four parts.
    """

    needs = ((Annotation.PARTS, Annotation.KEYPOINTS),)
    picks_partners = True
    covers = (
        "m4bench:Spatial_Perception_With_Visual_Prompt",
        "m4bench:Spatial_Perception_WithOut_Visual_Prompt",
    )
    usual_wording = (
        "The red box marks a part of one {category}. Which box marks the same part of the "
        "{category} in image 2?",
        "Each image shows a different {category}. Which box in image 2 shows the same part as the "
        "red box in image 1?",
        "Look at the part in the red box. Where is that part on the other {category}?",
        "Which marked part of the {category} in image 2 corresponds to the one marked in image 1?",
    )
    blanks = ("category",)
    takes_options = proves_twins = False

    min_object_size: int = Field(140, ge=32)
    """The longer side of the smallest object to ask about, in source pixels."""
    ignore_parts: tuple[str, ...] = ()
    """Parts that are too vague to ask about, such as `body`."""

    @property
    def options_beside_none(self) -> int:
        return _OPTIONS - 1

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        categories, kinds, dropped = {}, {}, []
        for sample in samples:
            if found := self._subjects(sample):
                category = max(found, key=lambda thing: thing.box.area).category
                categories[sample.id] = category
                kinds[sample.id] = {k for t in found if t.category == category for k in self._of(t)}
            else:
                dropped.append(Drop("no large object with four different parts", sample.id))

        def is_enough(members: Sequence[Sample]) -> bool:
            having = Counter(kind for one in members for kind in kinds[one.id])
            # One more than it needs, as some parts prove too small, or too close to another.
            shared = (
                len({family_of(kind) for kind in kinds[one.id] if having[kind] > 1}) > _OPTIONS
                for one in members
            )
            return len(members) >= _ANY_POOL or sum(shared) >= _FEWEST_SHOWN

        pools = make_pools(
            [sample for sample in samples if sample.id in categories],
            rng,
            kind=lambda sample: categories[sample.id],
            enough=is_enough,
        )
        rounds = (
            [draw for pool in pools for draw in _draws(pool, categories, turn, rng)]
            for turn in range(self.max_draws)
        )
        return Plan(rounds, records_per_draw=_OPTIONS, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        random, category, is_drawn = studio.random, draw.detail, self.marks == "drawn"
        shown, *partners = (self._photo(sample, category, studio) for sample in draw.samples)
        if not is_drawn:
            shown, *partners = (scattered(photo, random) for photo in (shown, *partners))
        shots = fitted(shown) if is_drawn else marked(shown)
        if len({shot.landmark.family for shot in shots}) < _OPTIONS:
            raise (Unusable if is_drawn else Skip)("fewer than four parts are large and clear")
        layouts = list(_layouts(shots, random))
        for _ in range(1 if is_drawn else _PLACE_TRIES):
            place = random.uniform(0.2, 0.8), random.uniform(0.2, 0.8)
            zoom = random.uniform(0.8, 1.25)
            firsts = (fitted(one) if is_drawn else placed(one, place, zoom) for one in partners)
            by_kind = grouped((s for own in firsts for s in own), lambda s: s.landmark.kind)
            for matches in filter(None, (_match(one, by_kind, random) for one in layouts)):
                if is_drawn or _height_tells_nothing(matches):
                    return self._records(matches, category, studio)
        raise Skip("no four clear parts that other objects show too")

    def _of(self, thing: Object) -> set[str]:
        marks = thing.parts or [point for point in thing.keypoints if point.visible]
        return {kind_of(mark.name) for mark in marks if mark.name not in self.ignore_parts}

    def _subjects(self, sample: Sample) -> list[Object]:
        large = subjects(sample.objects, self.min_object_size)
        return [one for one in large if len(set(map(family_of, self._of(one)))) >= _OPTIONS]

    def _photo(self, sample: Sample, category: str, studio: Studio) -> Photo:
        view = studio.view(sample)
        landmarks = studio.memo(("landmarks", sample.id), lambda: find_landmarks(sample, view.size))
        owners = {thing.id for thing in self._subjects(sample) if thing.category == category}
        askable = [
            landmark
            for landmark in landmarks
            if landmark.owner.id in owners and landmark.name not in self.ignore_parts
        ]
        return Photo(view, askable, landmarks)

    def _records(self, matches: list[_Match], category: str, studio: Studio) -> list[Record]:
        overview, is_drawn = matches[0][1], self.marks == "drawn"
        second = overview.view().filed_under(category, "whole")
        options = in_image([shot.shown for _, shot in matches], 1)
        if not is_drawn:
            shared = Region(name="marker", image=0, box=matches[0][0].shown)
            options = [[shared, *option] for option in options]
        cases = [
            Case(
                [first.view().filed_under(category, first.landmark.kind), second],
                at,
                [Region(name="asked", image=0, box=first.shown, role="asked")] * is_drawn,
                [first.whole(0), overview.whole(1)],
            )
            for at, (first, _) in enumerate(matches)
        ]
        blanks = {"category": category_noun(category)}
        question = self.any_wording(studio, blanks, () if is_drawn else _OF_PAIRS)
        return [
            self.ask(
                studio,
                blanks=blanks,
                question=with_images(f"{question} {_SIDES}"),
                evidence={
                    "objects": [first.landmark.owner.id, overview.landmark.owner.id],
                    "marked": first.landmark.name,
                    "candidates": [shot.landmark.name for _, shot in matches],
                },
                **fields,
            )
            for (first, _), fields in zip(matches, self.boxed(studio, options, cases), strict=True)
        ]


def _draws(pool: Pool, categories: dict[str, str], turn: int, rng: KeyedRng) -> Iterator[Draw]:
    for sample in pool.samples:
        key = f"{sample.id}#{turn}"
        others = [
            other
            for other in pool.samples
            if other is not sample and not (sample.identity and other.identity == sample.identity)
        ]
        partners = rng.shuffled(others, key=lambda other: (key, other.id))
        yield Draw(key, (sample, *partners[:_PARTNERS]), pool.id, detail=categories[sample.id])


def _layouts(shots: Sequence[Shot], random: random.Random) -> Iterator[list[Shot]]:
    """Image 2: ways to mark four parts of one object that no one could take for each other."""
    objects = list(grouped(shots, lambda shot: shot.landmark.owner.id).values())
    for _ in range(_LAYOUT_TRIES):
        families = list(grouped(random.choice(objects), lambda s: s.landmark.family).values())
        if len(families) < _OPTIONS:
            continue
        layout = [random.choice(alike) for alike in random.sample(families, _OPTIONS)]
        if not any(a.landmark.family in b.families for a, b in permutations(layout, 2)) and all(
            a.box.intersection(b.box).area <= _MOST_OVERLAP * min(a.box.area, b.box.area)
            for a, b in combinations(layout, 2)
        ):
            yield layout


def _height_tells_nothing(matches: Sequence[_Match]) -> bool:
    """The text gives the boxes' places, and a wheel in image 1 would mostly mean the lowest.

    So the parts must be as often in another order from top to bottom as in the same one.
    """
    heights = [
        [(shot.landmark.y - (whole := shot.landmark.owner.box).y1) / whole.height for shot in match]
        for match in matches
    ]
    alike = sum((a[0] < b[0]) == (a[1] < b[1]) for a, b in combinations(heights, 2))
    return alike in _ALIKE_OF_SIX


def _match(
    layout: list[Shot], firsts: Mapping[str, list[Shot]], random: random.Random
) -> list[_Match] | None:
    """For each part, one of its kind on another object, whose box shows none of the other three."""
    families = {shot.landmark.family for shot in layout}
    matches = []
    for own in layout:
        rivals = families - {own.landmark.family}
        alike = firsts.get(own.landmark.kind, [])
        if not (clear := [shot for shot in alike if rivals.isdisjoint(shot.families)]):
            return None
        matches.append((random.choice(clear), own))
    return matches
