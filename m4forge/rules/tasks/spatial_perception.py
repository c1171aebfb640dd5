import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from m4forge.rules.dice import Dice
from m4forge.rules.landmarks import Landmark, find_landmarks
from m4forge.rules.parts import family_of, long_side, subjects
from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip, Task
from m4forge.rules.views import View
from m4forge.rules.wording import box_convention, box_pair, category_noun, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Record, Region
from m4forge.schemas.sample import Annotation, Object, Sample

_QUESTIONS = (
    "Each image shows a different {category}. Which pair of boxes marks the same part on both?",
    "Which option puts its box in image 2 on the part of the {category} that is boxed in image 1?",
    "Find the part of the {category} at the centre of the box in image 1. Which option marks the "
    "corresponding part in image 2?",
    "In which option do the two boxes lie on matching parts of the {category}?",
)
_SIDES_DO_NOT_MATTER = " Left and right count as the same part."

_OPTIONS = 4
_FRAME = Size(512, 512)
_MARKER = 44
_POOL_SIZE = 8
_PARTNERS = 7
_MARKER_TRIES = 25
# What a crop must keep for its object to be recognised.
_LEAST_CROP = 0.6
_LEAST_SHARE_SHOWN = 0.4


@dataclass(frozen=True)
class _Shot:
    """A square window on a photo, with a marker on one landmark."""

    view: View
    window: Box
    landmark: Landmark
    neighbours: list[Landmark]
    """All of the photo's landmarks."""

    @cached_property
    def spot(self) -> Box:
        """The marker, in the photo's pixels."""
        return self.landmark.marker(_MARKER * self.window.width / _FRAME.width)

    @cached_property
    def families(self) -> set[str]:
        """Of all the parts that show in the marker."""
        return {other.family for other in self.neighbours if other.intrudes_on(self.spot)}

    def is_clear(self) -> bool:
        return self.window.contains(self.spot.grown(1)) and self.landmark.is_shown_by(self.spot)

    def in_frame(self, box: Box) -> Box:
        side = Size(self.window.width, self.window.height)
        moved = box.shifted(-self.window.x1, -self.window.y1)
        return moved.rescaled(side, _FRAME).intersection(Box.whole(_FRAME))

    @property
    def marker(self) -> Box:
        scale = _FRAME.width / self.window.width
        return _marker_at(
            (self.landmark.x - self.window.x1) * scale, (self.landmark.y - self.window.y1) * scale
        )

    def cropped(self, folder: str) -> View:
        view = self.view.cropped(self.window, _FRAME)
        return view.filed_under(self.landmark.owner.category, folder)


@TASKS.register("spatial_perception")
class SpatialPerception(Task):
    """Which box pair marks the same part of two objects?

    Four items share image 2, its four markers and the marker's place in image 1. They differ only
    in image 1, which is cropped so that another of the four parts lies under the marker.
    """

    needs = ((Annotation.PARTS, Annotation.KEYPOINTS),)
    covers = (
        "m4bench:Spatial_Perception_With_Visual_Prompt",
        "m4bench:Spatial_Perception_WithOut_Visual_Prompt",
    )

    min_object_size: int = Field(140, ge=32)
    """The longer side of the smallest object to ask about, in source pixels."""
    ignore_parts: tuple[str, ...] = ()
    """Parts that are too vague to ask about, such as `body`."""

    def plan(self, samples: Sequence[Sample], dice: Dice) -> Plan:
        categories, dropped = {}, []
        for sample in samples:
            if found := self._subjects(sample):
                categories[sample.id] = max(found, key=lambda thing: thing.box.area).category
            else:
                dropped.append(Drop("no large object with four different parts", sample.id))
        pools = make_pools(
            [sample for sample in samples if sample.id in categories],
            dice,
            kind=lambda sample: categories[sample.id],
            enough=lambda members: len(members) >= _POOL_SIZE,
        )
        rounds = (
            [draw for pool in pools for draw in _draws(pool, categories, turn, dice)]
            for turn in range(self.max_draws)
        )
        return Plan(rounds, records_per_draw=_OPTIONS, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        random, category = studio.random, draw.detail
        shown, *partners = (self._photo(sample, category, studio) for sample in draw.samples)
        for _ in range(_MARKER_TRIES):
            candidates = list(_overview(*shown, random))
            if len({shot.landmark.family for shot in candidates}) < _OPTIONS:
                continue
            place = random.uniform(0.2, 0.8), random.uniform(0.2, 0.8)
            zoom = random.uniform(0.8, 1.25)
            close_ups = [shot for photo in partners for shot in _close_ups(*photo, place, zoom)]
            if matches := _match(candidates, close_ups, random):
                marker = _marker_at(place[0] * _FRAME.width, place[1] * _FRAME.height)
                return _records(matches, marker, category, studio)
        raise Skip("no four clear parts that other objects can show under one marker")

    def _subjects(self, sample: Sample) -> list[Object]:
        def families(thing: Object) -> set[str]:
            marks = thing.parts or [point for point in thing.keypoints if point.visible]
            return {family_of(mark.name) for mark in marks if mark.name not in self.ignore_parts}

        large = subjects(sample.objects, self.min_object_size)
        return [thing for thing in large if len(families(thing)) >= _OPTIONS]

    def _photo(
        self, sample: Sample, category: str, studio: Studio
    ) -> tuple[View, list[Landmark], list[Landmark]]:
        """Its view, the landmarks to ask about, and all of its landmarks."""
        view = studio.view(sample)
        landmarks = studio.memo(("landmarks", sample.id), lambda: find_landmarks(sample, view.size))
        owners = {thing.id for thing in self._subjects(sample) if thing.category == category}
        askable = [
            landmark
            for landmark in landmarks
            if landmark.owner.id in owners and landmark.name not in self.ignore_parts
        ]
        return view, askable, landmarks


def _draws(pool: Pool, categories: dict[str, str], turn: int, dice: Dice) -> Iterator[Draw]:
    for sample in pool.samples:
        key = f"{sample.id}#{turn}"
        others = [
            other
            for other in pool.samples
            if other is not sample and not (sample.identity and other.identity == sample.identity)
        ]
        partners = dice.shuffled(others, key=lambda other: (key, other.id))
        yield Draw(key, (sample, *partners[:_PARTNERS]), pool.id, detail=categories[sample.id])


def _marker_at(x: float, y: float) -> Box:
    return Box(0, 0, _MARKER, _MARKER).shifted(round(x - _MARKER / 2), round(y - _MARKER / 2))


def _overview(
    view: View, askable: list[Landmark], everything: list[Landmark], random: random.Random
) -> Iterator[_Shot]:
    """Image 2: one whole object, with a shot for each of its parts."""
    if not askable:
        return
    owner = random.choice(askable).owner
    side = min(round(long_side(owner.box) * random.uniform(1.15, 1.35)), *view.size)
    left, top = (
        min(max(round(middle + side * (random.uniform(-0.05, 0.05) - 0.5)), 0), extent - side)
        for middle, extent in zip(owner.box.centre, view.size, strict=True)
    )
    window = Box(left, top, left + side, top + side)
    for landmark in askable:
        shot = _Shot(view, window, landmark, everything)
        if landmark.owner is owner and shot.is_clear():
            yield shot


def _close_ups(
    view: View,
    askable: list[Landmark],
    everything: list[Landmark],
    place: tuple[float, float],
    zoom: float,
) -> Iterator[_Shot]:
    """Image 1: for each part that can, a window that puts it at `place`."""
    (u, v), (width, height) = place, view.size
    for landmark in askable:
        x, y, whole = landmark.x, landmark.y, landmark.owner.box
        room = min(x / u, (width - x) / (1 - u), y / v, (height - y) / (1 - v))
        side = int(min(room - 1, zoom * long_side(whole)))
        window = Box(0, 0, side, side).shifted(round(x - u * side), round(y - v * side))
        if (
            side >= _LEAST_CROP * min(long_side(whole), width, height)
            and window.intersection(whole).area >= _LEAST_SHARE_SHOWN * whole.area
            and Box.whole(view.size).contains(window)
            and (shot := _Shot(view, window, landmark, everything)).is_clear()
        ):
            yield shot


def _match(
    candidates: list[_Shot], close_ups: list[_Shot], random: random.Random
) -> list[tuple[_Shot, _Shot]] | None:
    """Four close-ups, each with its candidate, that no one could take for each other."""
    pairs = [
        (close_up, candidate)
        for close_up in close_ups
        for candidate in candidates
        if close_up.landmark.kind == candidate.landmark.kind
    ]
    for _ in range(4):
        random.shuffle(pairs)
        chosen: list[tuple[_Shot, _Shot]] = []
        for pair in pairs:
            if all(_distinct(pair, other) for other in chosen):
                chosen.append(pair)
            if len(chosen) == _OPTIONS:
                return chosen
    return None


def _distinct(one: tuple[_Shot, _Shot], other: tuple[_Shot, _Shot]) -> bool:
    return (
        one[1].landmark.family != other[1].landmark.family
        and not one[1].marker.overlaps(other[1].marker)
        and all(one[1].landmark.family not in shot.families for shot in other)
        and all(other[1].landmark.family not in shot.families for shot in one)
    )


def _records(
    matches: list[tuple[_Shot, _Shot]], marker: Box, category: str, studio: Studio
) -> list[Record]:
    overview = matches[0][1]
    *firsts, second = studio.release(
        [close_up.cropped(close_up.landmark.kind) for close_up, _ in matches]
        + [overview.cropped("whole")]
    )
    shared = Region(name="marker", image=0, box=marker)
    offered = [
        Region(name=f"r{index}", image=1, box=candidate.marker)
        for index, (_, candidate) in enumerate(matches)
    ]
    options = [box_pair(shared, region) for region in offered]
    question = studio.random.choice(_QUESTIONS).format(category=category_noun(category))
    return [
        studio.record(
            [first, second],
            question=with_images(question + _SIDES_DO_NOT_MATTER),
            context=box_convention([first, second]),
            regions=[shared, *offered, _whole_object(close_up, 0), _whole_object(overview, 1)],
            candidates=options,
            answer=answer,
            evidence={
                "objects": [close_up.landmark.owner.id, overview.landmark.owner.id],
                "marked": close_up.landmark.name,
                "candidates": [candidate.landmark.name for _, candidate in matches],
            },
        )
        for first, (close_up, _), answer in zip(firsts, matches, options, strict=True)
    ]


def _whole_object(shot: _Shot, image: int) -> Region:
    box = shot.in_frame(shot.landmark.owner.box)
    return Region(name=f"object_{image + 1}", image=image, box=box, role="object")
