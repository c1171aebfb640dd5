import math
from collections.abc import Sequence
from random import Random
from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np
from pydantic import Field

from m4forge.imaging.camera import Camera, Motion
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize, within
from m4forge.rules.editing.cutouts import clearly_changed
from m4forge.rules.editing.things import SMALLEST_SIDE
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair
from m4forge.rules.wording import with_images
from m4forge.schemas.geometry import Size
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Sample

OptionSet = Literal["turn", "zoom_roll"]


class _Move(NamedTuple):
    words: str
    effect: str
    direction: Motion


_MOVES: dict[OptionSet, tuple[_Move, ...]] = {
    "turn": (
        _Move("turned left", "shifts to the right", Motion(right=-1)),
        _Move("turned right", "shifts to the left", Motion(right=1)),
        _Move("tilted up", "shifts down", Motion(up=1)),
        _Move("tilted down", "shifts up", Motion(up=-1)),
    ),
    "zoom_roll": (
        _Move("zoomed in", "grows", Motion(closer=1)),
        _Move("zoomed out", "shrinks", Motion(closer=-1)),
        _Move("rolled clockwise", "turns anticlockwise", Motion(clockwise=1)),
        _Move("rolled anticlockwise", "turns clockwise", Motion(clockwise=-1)),
    ),
}
_WHOSE = "Directions are as seen from behind the camera."

_OPTIONS_A_SET = 4
_FRAME_SHARE = 0.75
_ZOOMS = (1.3, 2.1)
_MOST_ROLL = {"turn": 0, "zoom_roll": 7}
_TRIES = 200
_MEASURED_SIDE = 160
_LEAST_CHANGED_SHARE = 0.04


@TASKS.register("subtle_viewpoint")
class SubtleViewpoint(Subtle):
    """How did the camera turn, zoom or roll?"""

    kind = "viewpoint"
    covers = ("subtlebench:viewpoint",)
    usual_wording = (
        "What did the camera do between image 1 and image 2?",
        "Image 2 was taken just after image 1, from the same spot. How did the camera change?",
        "Nothing in the scene has moved. What did the camera do from image 1 to image 2?",
        "Going from image 1 to image 2, what happened to the camera?",
    )

    motions: tuple[OptionSet, ...] = Field(get_args(OptionSet), min_length=1)
    """The sets of options, which share the items equally."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return self.plan_singly(samples, rng, _OPTIONS_A_SET * len(set(self.motions)))

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        random, original = studio.random, studio.view(draw.samples[0])
        side = min(max(round(max(original.size) * _FRAME_SHARE), SMALLEST_SIDE), self.max_side)
        frame = within(original.size, side, side)
        # Reduced beforehand, as a warp that shrinks would alias.
        view = original.resized(within(original.size, 1, round(side * _ZOOMS[0])))

        which, outcome = divmod(draw.outcome, _OPTIONS_A_SET)
        option_set = sorted(set(self.motions))[which]
        moves = _MOVES[option_set]
        halves = [self._half(move.direction) for move in moves]
        aim, base = _base(view.size, frame, halves, _MOST_ROLL[option_set], random)
        _check_all_show(view.pixels, base, halves)

        steps = halves[outcome].times(-1), halves[outcome]
        views = [
            view.edited(
                base.moved(step).shot(view.pixels, frame),
                op="camera",
                aim=list(aim),
                step=[round(amount, 4) + 0 for amount in step],
            )
            for step in steps
        ]
        move = moves[outcome]
        options = [f"It {offered.words}" for offered in moves]
        record = ask_of_pair(
            self,
            studio,
            views,
            move.words,
            _change,
            f"From image 1 to image 2 the camera {move.words}, so the whole scene {move.effect}.",
            question=with_images(f"{self.any_wording(studio)} {_WHOSE}"),
            candidates=options,
            answer=options[outcome],
            evidence=halves[outcome].times(2)._asdict(),
        )
        return [record]

    def _half(self, direction: Motion) -> Motion:
        """Each image is half the move from the base, so neither is the more original."""
        turn = self.between(0.14, 0.03)
        extent = Motion(turn, turn, self.between(12, 3), self.between(0.3, 0.07))
        return Motion(*(way * far / 2 for way, far in zip(direction, extent, strict=True)))


def _base(
    photo: Size, frame: Size, halves: Sequence[Motion], most_roll: float, random: Random
) -> tuple[Motion, Camera]:
    """A random camera that stays within the photo whichever move it makes."""
    for _ in range(_TRIES):
        zoom = math.exp(random.uniform(*map(math.log, _ZOOMS)))
        right, up = (
            random.uniform(-1, 1) * (1 - 1 / zoom) * side / max(photo) / 2 for side in photo
        )
        aim = Motion(right, up, random.uniform(-most_roll, most_roll), math.log(zoom))
        aim = Motion(*(round(amount, 3) for amount in aim))
        base = Camera.of_photo().moved(aim)
        if all(base.moved(half).stays_in(photo, frame) for half in halves):
            return aim, base
    raise Skip("the image is too narrow for the camera to move in")


def _check_all_show(photo: Pixels, base: Camera, halves: Sequence[Motion]) -> None:
    size = size_of(photo)
    small = resize(photo, within(size, 1, round(_MEASURED_SIDE * base.zoom)))
    shots = [base.moved(half).shot(small, within(size, 1, _MEASURED_SIDE)) for half in halves]
    # Opposite moves are neighbours, and give the same two shots.
    if min(map(_change, shots[::2], shots[1::2])) < HEADROOM:
        raise Skip("the view is too plain to show every movement")


def _change(one: Pixels, other: Pixels) -> float:
    """In the median ninth of the view, as one edge in a corner cannot tell the moves apart."""
    size = within(size_of(one), 1, _MEASURED_SIDE)
    changed = clearly_changed(resize(one, size), resize(other, size))
    ninths = cv2.resize(changed.astype(np.float32), (3, 3), interpolation=cv2.INTER_AREA)
    return float(np.median(ninths)) / _LEAST_CHANGED_SHARE
