from collections.abc import Sequence
from itertools import combinations

from pydantic import Field

from m4forge.rules.distractors.sameness import overlap
from m4forge.rules.marks import Case, Marked, in_image
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.showing import spread
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip, Unusable
from m4forge.rules.tasks.tracking.following import are_clear, clip_sizes, plan_clips
from m4forge.rules.tasks.tracking.takes import Take, can_be_followed, trail_of
from m4forge.rules.wording import spoken
from m4forge.schemas.base import digest
from m4forge.schemas.limits import MOST_IMAGES
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample, Track

_TRIES = 30


@TASKS.register("track_described")
class TrackDescribed(Marked):
    """Which box in the last frame holds the object whose motion is described?

    The options are described objects of one category. Their items differ only in the words.
    """

    needs = ((Annotation.SEQUENCE,), (Annotation.TRACKS,))
    usual_wording = (
        "Where is {description} in image {last}?",
        "Find {description}. Which box contains it in image {last}?",
        "Which box in image {last} contains {description}?",
    )
    usual_context = "The images are frames of one clip, in order."
    blanks = ("description", "last")
    vital_blanks = ("description",)

    frames: int = Field(16, ge=2, le=MOST_IMAGES)
    """How many frames to show, from all of the clip. Too few may miss a brief motion."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_clips(self, samples, rng)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        [sample] = draw.samples
        size, frame = clip_sizes(self, sample, studio)
        indices = spread(sample, self.frames)
        take = Take.still(indices, size, frame)
        tracks = self._rivals(sample.tracks, take, studio)
        views = take.filmed(studio.view(sample, at) for at in indices)
        offered = in_image([take.box(trail_of(one), -1) for one in tracks], len(views) - 1)
        cases = [Case(views, at) for at in range(len(tracks))]
        return [
            self.ask(
                studio,
                blanks={"description": _told(track), "last": len(views)},
                ordered=True,
                evidence={"track": track.id, "frames": list(indices)},
                **fields,
            )
            for track, fields in zip(tracks, self.boxed(studio, offered, cases), strict=True)
        ]

    def _rivals(self, tracks: tuple[Track, ...], take: Take, studio: Studio) -> list[Track]:
        trails = list(map(trail_of, tracks))
        described = [
            track
            for track, trail in zip(tracks, trails, strict=True)
            if _told(track) and can_be_followed(trail, trails, take.indices)
        ]
        kinds = grouped(described, lambda track: track.category).values()
        if not (crowds := [alike for alike in kinds if len(alike) >= self.options]):
            raise Unusable(
                f"fewer than {self.options} described objects of one category that can be followed "
                "through every frame"
            )
        for _ in range(_TRIES):
            chosen = studio.random.sample(studio.random.choice(crowds), self.options)
            if are_clear([take.box(trail_of(track), -1) for track in chosen]) and not any(
                overlap(*two) for two in combinations(map(_told, chosen), 2)
            ):
                # In one order, or the same question would come again under other letters.
                return sorted(chosen, key=lambda one: digest(studio.samples[0].id, one.id))
        raise Skip("objects that end up too small or too close, or are described alike")


def _told(track: Track) -> str:
    return spoken(track.description or "").rstrip(".")
