from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from pydantic import Field

from m4forge.rules.marks import Case, Marked, in_image
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip, Unusable
from m4forge.rules.tasks.tracking.doubles import Double, find_doubles, with_doubles
from m4forge.rules.tasks.tracking.following import are_clear, clip_sizes, plan_clips
from m4forge.rules.tasks.tracking.takes import (
    Take,
    Trail,
    can_be_followed,
    place_tells_nothing,
    size_tells_nothing,
    some_frames,
    takes_of,
    trail_of,
)
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record, Region
from m4forge.schemas.sample import Annotation, Sample, Track

_TRIES_WITH_DOUBLES = 200


class _Staging(NamedTuple):
    take: Take
    offered: Sequence[Trail]
    everything: Sequence[Trail]
    doubles: Sequence[Double] = ()

    def boxes(self, at: int) -> list[Box]:
        return [self.take.box(trail, at) for trail in self.offered]

    def is_fair(self) -> bool:
        starts, ends = self.boxes(0), self.boxes(-1)
        return (
            are_clear(ends)
            and are_clear(starts)
            and place_tells_nothing([box.centre for box in starts], [box.centre for box in ends])
            and size_tells_nothing(starts, ends)
            and all(can_be_followed(t, self.everything, self.take.indices) for t in self.offered)
        )


@TASKS.register("track_object")
class TrackObject(Marked):
    """Which box in the last frame holds the object that is boxed in the first?

    The options are where other objects end up. Their items share all frames but the first.
    """

    needs = ((Annotation.SEQUENCE,), (Annotation.TRACKS,))
    usual_wording = (
        "Follow the object in {box} in image 1. Which box is it in by image {last}?",
        "Image 1 shows an object in {box}. Which box contains it in image {last}?",
        "Which box in image {last} contains the object that starts in {box} in image 1?",
    )
    usual_context = "The images are frames of one clip, in order."
    blanks = ("box", "last")

    frames: int = Field(10, ge=2, le=MOST_IMAGES)
    """How many frames to show, if the clip has so many."""
    doubles: bool | None = None
    """Makes up for too few tracks with moving copies. Default: only in drawings."""
    fewest_options: int | None = Field(None, ge=2, le=8)
    """For clips with few objects. Default: 2 if a model made the tracks, and else `options`."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_clips(self, samples, rng)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        [sample] = draw.samples
        size, frame = clip_sizes(self, sample, studio)
        masked = any(own and own.mask for track in sample.tracks for own in track.outlines)
        by_model = "tracks" in sample.labelled_by
        fewest = min(self.options, self.fewest_options or (2 if by_model else self.options))
        if len(sample.tracks) >= fewest:
            counts = range(min(self.options, len(sample.tracks)), fewest - 1, -1)
            stagings = self._as_filmed(sample.tracks, counts, size, frame, studio.random)
        elif masked and (sample.complete if self.doubles is None else self.doubles):
            stagings = self._with_doubles(sample.tracks, size, frame, studio.random)
        else:
            raise Unusable(f"fewer than {fewest} tracks")
        for staging in filter(_Staging.is_fair, stagings):
            return self._records(staging, studio)
        raise Skip(f"no {fewest} clear objects whose starts do not give their ends away")

    def _as_filmed(
        self, tracks: Sequence[Track], counts: range, size: Size, frame: Size, random: Random
    ) -> Iterator[_Staging]:
        trails = list(map(trail_of, tracks))
        for count in counts:
            for take, chosen in takes_of(trails, count, self.frames, size, frame, random):
                yield _Staging(take, [trails[at] for at in chosen], trails)

    def _with_doubles(
        self, tracks: Sequence[Track], size: Size, frame: Size, random: Random
    ) -> Iterator[_Staging]:
        real = list(map(trail_of, tracks))
        for _ in range(_TRIES_WITH_DOUBLES):
            indices = some_frames(len(real[0]), self.frames, random)
            shown = [trail for trail in real if all(trail[at] for at in indices)]
            doubles = find_doubles(tracks, self.options - len(shown), indices, size, random)
            pasted = [double.trail for double in doubles]
            if len(shown + pasted) == self.options:
                yield _Staging(
                    Take.still(indices, size, frame), shown + pasted, real + pasted, doubles
                )

    def _records(self, staging: _Staging, studio: Studio) -> list[Record]:
        take, [sample] = staging.take, studio.samples
        views = take.filmed(
            with_doubles(studio.view(sample, at), at, staging.doubles) for at in take.indices
        )
        starts = [Region(name="start", image=0, box=box, role="object") for box in staging.boxes(0)]
        cases = [Case(views, at, [start]) for at, start in enumerate(starts)]
        offered = in_image(staging.boxes(-1), len(views) - 1)
        return [
            self.ask(
                studio,
                blanks={"box": self.pointing_at(start), "last": len(views)},
                ordered=True,
                evidence={"frames": list(take.indices), "doubles": len(staging.doubles)},
                **fields,
            )
            for start, fields in zip(starts, self.boxed(studio, offered, cases), strict=True)
        ]
