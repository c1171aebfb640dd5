from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import Field

from m4forge.imaging.views import View
from m4forge.rules.pools import grouped, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import spread
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.tasks.spatial3d.cuboids import (
    BOX_CONVENTION,
    CORNERS,
    camera_in_words,
    hidden_by_depth,
    in_plain_sight,
    lens_of,
    pixels_of,
    placed,
    present,
    unfit_cameras,
)
from m4forge.rules.tasks.spatial3d.posed_views import surface_of, uncropped
from m4forge.rules.wording import category_noun
from m4forge.schemas.drops import Drop
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample
from m4forge.schemas.space import Camera, Cuboid

_Route = list[Cuboid]
"""One object's box in each image that is shown."""

_LEAST_GAP = 0.12
"""Between two options' centres in the last image, as a share of its longer side."""
_CLEAR_LEAD = 1.25
_OUTLINE = (255, 0, 0)


class _Chase(NamedTuple):
    followed: _Route
    ends: list[Cuboid]


@TASKS.register("track_cuboid")
class TrackCuboid(Generator):
    """An object's 3D box in the first frame is given. Which is its box in the last?"""

    needs = ((Annotation.SEQUENCE,), (Annotation.CAMERAS,), (Annotation.CUBOIDS,))
    blanks = ("object", "box", "last")
    vital_blanks = ("box",)
    usual_wording = (
        "In image 1, the outlined {object} has the box ({box}). Which is its box in image {last}?",
        "Follow the {object} that is outlined in image 1 ({box}). Where is it in image {last}?",
        "The outlined {object} starts at ({box}). Which 3D box holds it in the last image?",
    )

    frames: int = Field(10, ge=2, le=MOST_IMAGES)
    """How many frames an item shows, spread evenly over the sequence."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        """The outcome is the answer's rank by distance from the start, which so tells nothing."""
        draws, dropped = [], []
        for pool in make_pools(samples, rng):
            for sample in pool.samples:
                reason = unfit_cameras(sample)
                chases = [] if reason else list(self._chases(sample, rng))
                if not chases:
                    reason = reason or f"has no {self.options} alike objects that can be followed"
                    dropped.append(Drop(reason, sample.id))
                for chase in chases:
                    key = f"{sample.id}/{chase.followed[0].id}"
                    draws.append(Draw(key, (sample,), pool.id, _rank(chase, sample), chase))
        return Plan(iter([draws]), outcomes=self.options, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        (sample,), ((start, *_, end), ends) = draw.samples, draw.detail
        first, last = sample.cameras[0], sample.cameras[-1]
        for at, cuboids in ((0, [start]), (-1, ends)):
            surface = surface_of(sample, at)
            if surface and any(hidden_by_depth(c, sample.cameras[at], surface) for c in cuboids):
                raise Skip("something without a box hides an object")
        views = uncropped(studio, sample, spread(sample, self.frames), self.max_side)
        views[0] = _outlined(views[0], start, first)
        given = placed(start, first)
        # Every option has the given size, which would otherwise tell.
        options = {one.id: str(placed(one, last)._replace(size=given.size)) for one in ends}
        convention = [
            "Each box refers to the camera of its own image.",
            BOX_CONVENTION,
            camera_in_words(first, start, 1, views[0].size),
            camera_in_words(last, start, len(views), views[-1].size),
        ]
        record = self.ask(
            studio,
            studio.release(views),
            {"object": category_noun(start.category), "box": given, "last": len(views)},
            " ".join(convention),
            answer=options[end.id],
            candidates=tuple(sorted(options.values())),
            ordered=True,
            evidence={"object": start.id, "options": dict(options)},
        )
        return [record]

    def _chases(self, sample: Sample, rng: KeyedRng) -> Iterator[_Chase]:
        shown = spread(sample, self.frames)
        scenes = [present(sample, at) for at in shown]
        cameras = [sample.cameras[at] for at in shown]
        routes = [
            route
            for route in grouped(
                (one for scene in scenes for one in scene), lambda c: c.id
            ).values()
            if len(route) == len(shown) and _can_be_followed(route, cameras, scenes)
        ]
        for alike in grouped(routes, lambda route: route[0].category).values():
            rivals: list[_Route] = []
            for route in rng.shuffled(alike, key=lambda route: (sample.id, route[0].id)):
                if all(_end_apart(route[-1], other[-1], cameras[-1]) for other in rivals):
                    rivals.append(route)
            for at in range(0, len(rivals) - self.options + 1, self.options):
                some = rivals[at : at + self.options]
                yield from (_Chase(route, [one[-1] for one in some]) for route in some)


def _can_be_followed(route: _Route, cameras: list[Camera], scenes: list[list[Cuboid]]) -> bool:
    """It shows at both ends, never fails to twice running, and swaps places with no namesake."""
    seen = list(map(in_plain_sight, route, cameras, scenes))
    if not (seen[0] and seen[-1] and all(map(any, pairwise(seen)))):
        return False
    return all(
        _distance(before, other) > _CLEAR_LEAD * _distance(before, after)
        for (before, after), scene in zip(pairwise(route), scenes[1:], strict=True)
        for other in scene
        if other.category == after.category and other.id != after.id
    )


def _distance(one: Cuboid, other: Cuboid) -> float:
    return float(np.linalg.norm(np.subtract(one.centre, other.centre)))


def _end_apart(one: Cuboid, other: Cuboid, camera: Camera) -> bool:
    ours, theirs = (pixels_of(cuboid, camera, np.zeros((1, 3))) for cuboid in (one, other))
    return bool(np.linalg.norm(ours - theirs) >= _LEAST_GAP * max(lens_of(camera).size))


def _rank(chase: _Chase, sample: Sample) -> int:
    """By the numbers as they are written."""
    start = placed(chase.followed[0], sample.cameras[0]).centre
    gaps = {
        end.id: float(np.linalg.norm(placed(end, sample.cameras[-1]).centre - start))
        for end in chase.ends
    }
    return sorted(gaps, key=lambda id: gaps[id]).index(chase.followed[0].id)


def _outlined(view: View, cuboid: Cuboid, camera: Camera) -> View:
    scale = np.divide(view.size, lens_of(camera).size)
    corners = (pixels_of(cuboid, camera, CORNERS) * scale - 0.5).round().astype(int).tolist()
    pixels, width = view.pixels.copy(), max(1, round(max(view.size) / 260))
    for one, other in combinations(range(len(CORNERS)), 2):
        if (CORNERS[one] != CORNERS[other]).sum() == 1:
            cv2.line(pixels, corners[one], corners[other], _OUTLINE, width, cv2.LINE_AA)
    return view.edited(pixels, op="outline", corners=corners)
