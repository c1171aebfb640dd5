import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from pydantic import Field

from m4forge.imaging.views import View
from m4forge.rules.pools import Pool, grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip, Unusable
from m4forge.rules.tasks.m4bench.landmarks import Landmark, find_landmarks
from m4forge.rules.tasks.m4bench.parts import family_of, long_side, subjects
from m4forge.rules.tasks.m4bench.rectangles import Framing, find_rectangles
from m4forge.rules.wording import box_convention, box_pair, category_noun, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.record import Record, Region
from m4forge.schemas.sample import Annotation, Object, Sample

_WHAT_DOES_NOT_MATTER = " Image 2 may be turned over. Left and right count as the same part."

_OPTIONS = 4
_FRAME = Size(512, 512)
_MARKER = 44
_OVERVIEW = 1.2
_POOL_SIZE = 8
_PARTNERS = 7
_MARKER_TRIES = 25
# What a crop must keep for its object to be recognised.
_LEAST_CROP = 0.6
_LEAST_SHARE_SHOWN = 0.4


class _Photo(NamedTuple):
    view: View
    askable: list[Landmark]
    landmarks: list[Landmark]
    """Of all its objects."""


@dataclass(frozen=True)
class _Shot:
    """A marker on one landmark of a photo, of which a square of `side` pixels is shown."""

    photo: _Photo
    landmark: Landmark
    side: int

    @cached_property
    def spot(self) -> Box:
        """The marker, in the photo's pixels."""
        return self.landmark.marker(_MARKER * self.side / _FRAME.width)

    @cached_property
    def families(self) -> set[str]:
        """Of all the parts that show in the marker."""
        return {other.family for other in self.photo.landmarks if other.intrudes_on(self.spot)}

    @property
    def is_upstaged(self) -> bool:
        """A marker on a door that takes in much of the mirror seems to be on the mirror."""
        return any(
            other.family != self.landmark.family
            and 0 < other.area < self.landmark.area
            and other.stands_out_in(self.spot)
            for other in self.photo.landmarks
        )

    def window(self, place: tuple[float, float]) -> Box:
        """The square that has the landmark at `place`, given as shares of its side."""
        left, top = self.landmark.x - place[0] * self.side, self.landmark.y - place[1] * self.side
        return Box(0, 0, self.side, self.side).shifted(round(left), round(top))


_Match = tuple[_Shot, _Shot]
"""A close-up for image 1, and the same part in image 2."""


@TASKS.register("spatial_perception")
class SpatialPerception(Generator):
    """Which box pair marks the same part of two objects?

    Four items share image 2, its four markers and the marker's place in image 1. They differ only
    in image 1, which is cropped so that another of the four parts lies under the marker.
    """

    needs = ((Annotation.PARTS, Annotation.KEYPOINTS),)
    covers = (
        "m4bench:Spatial_Perception_With_Visual_Prompt",
        "m4bench:Spatial_Perception_WithOut_Visual_Prompt",
    )
    usual_wording = (
        "Each image shows a different {category}. Which pair of boxes marks the same part on both?",
        "Which option puts its box in image 2 on the part of the {category} that is boxed in "
        "image 1?",
        "Find the part of the {category} at the centre of the box in image 1. Which option "
        "marks the corresponding part in image 2?",
        "In which option do the two boxes lie on matching parts of the {category}?",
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
        categories, dropped = {}, []
        for sample in samples:
            if found := self._subjects(sample):
                categories[sample.id] = max(found, key=lambda thing: thing.box.area).category
            else:
                dropped.append(Drop("no large object with four different parts", sample.id))
        pools = make_pools(
            [sample for sample in samples if sample.id in categories],
            rng,
            kind=lambda sample: categories[sample.id],
            enough=lambda members: len(members) >= _POOL_SIZE,
        )
        rounds = (
            [draw for pool in pools for draw in _draws(pool, categories, turn, rng)]
            for turn in range(self.max_draws)
        )
        return Plan(rounds, records_per_draw=_OPTIONS, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        random, category = studio.random, draw.detail
        shown, *partners = (self._photo(sample, category, studio) for sample in draw.samples)
        layouts = studio.memo(("layouts", draw.samples[0].id), lambda: list(_layouts(shown)))
        if not layouts:
            raise Unusable("no four clear parts at the corners of a rectangle")
        for _ in range(_MARKER_TRIES):
            place = random.uniform(0.2, 0.8), random.uniform(0.2, 0.8)
            zoom = random.uniform(0.8, 1.25)
            close_ups = [shot for photo in partners for shot in _close_ups(photo, place, zoom)]
            by_kind = grouped(close_ups, lambda shot: shot.landmark.kind)
            for corners in random.sample(layouts, len(layouts)):
                if matches := _match(corners, by_kind, random):
                    return _records(self, matches, place, category, studio)
        raise Skip("no four clear parts that other objects can show under one marker")

    def _subjects(self, sample: Sample) -> list[Object]:
        def families(thing: Object) -> set[str]:
            marks = thing.parts or [point for point in thing.keypoints if point.visible]
            return {family_of(mark.name) for mark in marks if mark.name not in self.ignore_parts}

        large = subjects(sample.objects, self.min_object_size)
        return [thing for thing in large if len(families(thing)) >= _OPTIONS]

    def _photo(self, sample: Sample, category: str, studio: Studio) -> _Photo:
        view = studio.view(sample)
        landmarks = studio.memo(("landmarks", sample.id), lambda: find_landmarks(sample, view.size))
        owners = {thing.id for thing in self._subjects(sample) if thing.category == category}
        askable = [
            landmark
            for landmark in landmarks
            if landmark.owner.id in owners and landmark.name not in self.ignore_parts
        ]
        return _Photo(view, askable, landmarks)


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


def _marker_at(x: float, y: float) -> Box:
    return Box(0, 0, _MARKER, _MARKER).shifted(round(x - _MARKER / 2), round(y - _MARKER / 2))


def _layouts(photo: _Photo) -> Iterator[list[_Shot]]:
    """Image 2: each way to mark four parts of one object that no one could take for each other."""
    for landmarks in grouped(photo.askable, lambda landmark: landmark.owner.id).values():
        size = photo.view.size
        side = min(round(_OVERVIEW * long_side(landmarks[0].owner.box)), max(size))
        marker = _MARKER * side / _FRAME.width
        for corners in find_rectangles(landmarks, marker, side - 1.2 * marker, size):
            shots = [_Shot(photo, corner, side) for corner in corners]
            confusable = any(a.landmark.family in b.families for a, b in permutations(shots, 2))
            if not confusable and not any(shot.is_upstaged for shot in shots):
                yield shots


def _close_ups(photo: _Photo, place: tuple[float, float], zoom: float) -> Iterator[_Shot]:
    """Image 1: for each part that can, a window that puts it at `place`."""
    (u, v), (width, height) = place, photo.view.size
    for landmark in photo.askable:
        x, y, whole = landmark.x, landmark.y, landmark.owner.box
        room = min(x / u, (width - x) / (1 - u), y / v, (height - y) / (1 - v))
        shot = _Shot(photo, landmark, int(min(room - 1, zoom * long_side(whole))))
        window = shot.window(place)
        if (
            shot.side >= _LEAST_CROP * min(long_side(whole), width, height)
            and window.intersection(whole).area >= _LEAST_SHARE_SHOWN * whole.area
            and Box.whole(photo.view.size).contains(window)
            and landmark.is_shown_by(shot.spot)
            and not shot.is_upstaged
        ):
            yield shot


def _match(
    corners: list[_Shot], close_ups: Mapping[str, list[_Shot]], random: random.Random
) -> list[_Match] | None:
    """For each corner, a close-up of its kind of part that shows none of the other three."""
    families = {corner.landmark.family for corner in corners}
    matches = []
    for corner in corners:
        rivals = families - {corner.landmark.family}
        alike = close_ups.get(corner.landmark.kind, [])
        if not (clear := [shot for shot in alike if rivals.isdisjoint(shot.families)]):
            return None
        matches.append((random.choice(clear), corner))
    return matches


def _records(
    task: Generator,
    matches: list[_Match],
    place: tuple[float, float],
    category: str,
    studio: Studio,
) -> list[Record]:
    overview, corners = matches[0][1], [corner.landmark for _, corner in matches]
    flips = studio.random.random() < 0.5, studio.random.random() < 0.5
    framing = Framing.squaring(corners, _FRAME.width / overview.side, flips, _FRAME)
    *firsts, second = studio.release(
        [
            shot.photo.view.cropped(shot.window(place), _FRAME).filed_under(
                category, shot.landmark.kind
            )
            for shot, _ in matches
        ]
        + [framing.view(overview.photo.view).filed_under(category, "whole")]
    )
    marker = _marker_at(place[0] * _FRAME.width, place[1] * _FRAME.height)
    shared = Region(name="marker", image=0, box=marker)
    offered = [
        Region(name=f"r{index}", image=1, box=_marker_at(*point))
        for index, point in enumerate(framing.points(corners))
    ]
    whole = Region(name="object_2", image=1, box=framing.box(corners[0].owner.box), role="object")
    options = [box_pair(shared, region) for region in offered]
    blanks = {"category": category_noun(category)}
    question = task.any_wording(studio, blanks)
    return [
        task.ask(
            studio,
            [first, second],
            blanks,
            box_convention([first, second]),
            question=with_images(question + _WHAT_DOES_NOT_MATTER),
            regions=[shared, *offered, _object_in(close_up, place), whole],
            candidates=options,
            answer=answer,
            evidence={
                "objects": [close_up.landmark.owner.id, overview.landmark.owner.id],
                "marked": close_up.landmark.name,
                "candidates": [corner.name for corner in corners],
            },
        )
        for first, (close_up, _), answer in zip(firsts, matches, options, strict=True)
    ]


def _object_in(close_up: _Shot, place: tuple[float, float]) -> Region:
    window = close_up.window(place)
    moved = close_up.landmark.owner.box.shifted(-window.x1, -window.y1)
    box = moved.rescaled(Size(window.width, window.height), _FRAME).intersection(Box.whole(_FRAME))
    return Region(name="object_1", image=0, box=box, role="object")
