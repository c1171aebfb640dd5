from collections.abc import Sequence
from random import Random
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from m4forge.imaging.reprojection import turn_of
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Skip
from m4forge.rules.tasks.spatial3d.view_pairs import ViewPair, pairs_in
from m4forge.rules.tasks.spatial3d.view_sets import SetPicker, ViewSets
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample


class _Axis(NamedTuple):
    across: str
    """A step and a turn in the same direction shift the picture alike, so they never meet."""
    negative: str
    positive: str


_STEPS = (
    _Axis("x", "It moved to the left", "It moved to the right"),
    _Axis("y", "It moved up", "It moved down"),
    _Axis("z", "It moved back, away from the scene", "It moved forward, closer to the scene"),
)
_TURNS = (
    _Axis("y", "It tilted down, almost on the spot", "It tilted up, almost on the spot"),
    _Axis("x", "It turned left, almost on the spot", "It turned right, almost on the spot"),
)
_CONVENTION = (
    "Left, right, up and down are the photographer's, as they lie in the pictures. A camera that "
    "moves may also turn to keep the scene in view, as when it goes round an object."
)

_DOMINANCE = 2
_TURN_OVER_PARALLAX = 3
# All in degrees.
_LEAST_TURN, _LEAST_PARALLAX = 10, 5
_MOST_ROLL = 20


class _Move(NamedTuple):
    pair: ViewPair
    axis: _Axis
    forwards: bool


class _Moves(SetPicker[_Move]):
    def check(self, candidate: _Move) -> None:
        pair = candidate.pair
        pair.proof.confirm(pair.pose)
        turn, parallax = turn_of(pair.pose), pair.parallax
        if candidate.axis in _TURNS:
            clear = turn >= max(_LEAST_TURN, _TURN_OVER_PARALLAX * parallax)
        else:
            clear = parallax >= max(_LEAST_PARALLAX, _DOMINANCE * _stray_turn(pair))
        if not clear:
            raise Skip("no one movement of its camera dominates")

    def apart(self, one: _Move, other: _Move) -> bool:
        return one.axis.across != other.axis.across


@TASKS.register("camera_motion")
class CameraMotion(ViewSets[_Move]):
    """Which way did the camera move between two views?"""

    shows_images_as_they_are = True
    needs = ((Annotation.SET,), (Annotation.CAMERAS,))
    usual_wording = (
        "What did the camera mainly do between image 1 and image 2?",
        "Nothing in the scene has moved. How did the camera move from image 1 to image 2?",
        "Going from image 1 to image 2, what was the camera's main movement?",
    )

    fewest_options: int = Field(2, ge=2, le=6)
    """Scenes that cannot fill `options` give questions with fewer, down to this many."""

    @model_validator(mode="after")
    def _options_are_opposites(self) -> Self:
        if self.options not in (2, 4, 6):
            raise ValueError(
                "Each movement is offered with its opposite. Set `options` to 2, 4 or 6."
            )
        return self

    def enough(self, samples: Sequence[Sample]) -> bool:
        """In one scene, the camera often moves along one axis only."""
        return len(samples) >= self.options

    def picker(self, samples: Sequence[Sample], random: Random) -> SetPicker[_Move]:
        views = self.views_of_one_size(samples)
        moves = [move for pair in pairs_in(views) for move in _possible_moves(pair)]
        return _Moves(moves, [count // 2 for count in self.option_counts[::2]], random)

    def records(
        self, members: list[_Move], picker: SetPicker[_Move], studio: Studio
    ) -> list[Record]:
        views = [view for move in members for view in move.pair.views(studio, self.max_side)]
        pictures = studio.release(views)
        options = sorted(words for move in members for words in move.axis[1:])
        return [
            self.ask(
                studio,
                pictures[2 * at : 2 * at + 2][:: 1 if in_order else -1],
                convention=_CONVENTION,
                candidates=options,
                answer=axis.positive if forwards == in_order else axis.negative,
                evidence={
                    "turn_in_degrees": round(turn_of(pair.pose), 1),
                    "parallax_in_degrees": round(pair.parallax, 1),
                },
            )
            for at, (pair, axis, forwards) in enumerate(members)
            for in_order in (True, False)
        ]


def _possible_moves(pair: ViewPair) -> list[_Move]:
    """Whether the step or the turn is what shows depends on how far off the scene is."""
    rotation, step = pair.pose[:3, :3], pair.pose[:3, 3]
    turn = _turn(pair)
    if abs(np.degrees(turn[2])) > _MOST_ROLL:
        return []
    moves = []
    # Seen from halfway, the way back is exactly the opposite.
    halfway = step @ cv2.Rodrigues(turn / 2)[0]
    along = _dominant(halfway)
    if along is not None and all(np.abs(one).argmax() == along for one in (step, step @ rotation)):
        moves.append(_Move(pair, _STEPS[along], bool(halfway[along] > 0)))
    if (about := _dominant(turn)) is not None and about < len(_TURNS):
        moves.append(_Move(pair, _TURNS[about], bool(turn[about] > 0)))
    return moves


def _turn(pair: ViewPair) -> NDArray[np.float64]:
    """In radians, about each axis."""
    return np.asarray(cv2.Rodrigues(pair.pose[:3, :3])[0], float).ravel()


def _stray_turn(pair: ViewPair) -> float:
    """In degrees: what is left of the turn, beside that which keeps the scene in view."""
    turn, step = np.degrees(_turn(pair)), pair.pose[:3, 3]
    inward = np.cross(step / np.linalg.norm(step), (0, 0, 1))
    following = np.clip(turn @ inward, 0, _DOMINANCE * pair.parallax) * inward
    return float(np.linalg.norm(turn - following))


def _dominant(vector: NDArray[np.float64]) -> int | None:
    most = int(np.abs(vector).argmax())
    rest = np.linalg.norm(np.delete(vector, most))
    return most if abs(vector[most]) > _DOMINANCE * rest else None
