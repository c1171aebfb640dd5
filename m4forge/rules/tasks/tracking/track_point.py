from collections.abc import Sequence

from pydantic import Field

from m4forge.imaging.rings import Point, ring_options, rings_fit, with_numbered_rings, with_ring
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip, Unusable
from m4forge.rules.tasks.tracking.following import clip_sizes, plan_clips
from m4forge.rules.tasks.tracking.takes import (
    Take,
    Trail,
    can_be_followed,
    place_tells_nothing,
    takes_of,
    trail_of,
)
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, PointTrack, Sample


@TASKS.register("track_point")
class TrackPoint(Generator):
    """Where in the last frame is the point that is ringed in the first?

    The options are where other tracked points end up. Their items share all frames but the first.
    """

    needs = ((Annotation.SEQUENCE,), (Annotation.POINTS,))
    usual_wording = (
        "Follow the point that is ringed in image 1. Where is it in image {last}?",
        "Which numbered point in image {last} is the one that is ringed in image 1?",
        "The ring in image 1 marks a point on a surface. Where is that point in image {last}?",
    )
    usual_context = "The images are frames of one clip, in order."
    blanks = ("last",)

    frames: int = Field(10, ge=2, le=MOST_IMAGES)
    """How many frames to show, if the clip has so many."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_clips(self, samples, rng)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        [sample] = draw.samples
        if len(sample.points) < self.options:
            raise Unusable(f"fewer than {self.options} tracked points")
        size, frame = clip_sizes(self, sample, studio)
        trails = [_trail(point, size) for point in sample.points]
        things = list(map(trail_of, sample.tracks))
        for take, chosen in takes_of(trails, self.options, self.frames, size, frame, studio.random):
            points = [sample.points[at] for at in chosen]
            starts, ends = (_places(points, take, at) for at in (0, -1))
            if (
                rings_fit(starts, frame)
                and rings_fit(ends, frame)
                and place_tells_nothing(starts, ends)
                and all(_owners_can_be_followed(trails[at], things, take) for at in chosen)
            ):
                return self._records(points, take, studio)
        raise Skip(f"no {self.options} clear points whose starts do not give their ends away")

    def _records(self, points: Sequence[PointTrack], take: Take, studio: Studio) -> list[Record]:
        starts, ends = (_places(points, take, at) for at in (0, -1))
        first, *between, last = take.filmed(
            studio.view(studio.samples[0], at) for at in take.indices
        )
        pictures = studio.release(
            [*(with_ring(first, at) for at in starts), *between, with_numbered_rings(last, ends)]
        )
        return [
            self.ask(
                studio,
                [pictures[at], *pictures[len(points) :]],
                {"last": len(take.indices)},
                ordered=True,
                evidence={"points": [one.name for one in points], "frames": list(take.indices)},
                **ring_options(ends, at, start, len(take.indices) - 1, take.frame),
            )
            for at, start in enumerate(starts)
        ]


def _trail(point: PointTrack, size: Size) -> Trail:
    """The pixel that it is in."""
    pixels = (one and Box(0, 0, 1, 1).shifted(*map(int, one)) for one in point.places)
    return [box if box and Box.whole(size).contains(box) else None for box in pixels]


def _places(points: Sequence[PointTrack], take: Take, at: int) -> list[Point]:
    return [take.point(*place, at) for one in points if (place := one.places[take.indices[at]])]


def _owners_can_be_followed(point: Trail, things: Sequence[Trail], take: Take) -> bool:
    """A point on one of several look-alikes is lost with it."""
    start = take.box(point, 0)
    owners = (thing for thing in things if take.box(thing, 0).contains(start))
    return all(can_be_followed(owner, things, take.indices) for owner in owners)
