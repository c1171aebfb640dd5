from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from random import Random
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan
from m4forge.rules.tasks.puzzles.warps import Matrix, Warper, shift, stretch, turn
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Sample

Kind = Literal["turn", "mirror", "zoom", "shift"]
_Steps = dict[Kind, dict[str, Matrix]]

_ZOOM, _SHIFT, _TIGHTEST = 1.3, 0.25, 0.6
_ORIENTATIONS: _Steps = {
    "turn": {
        "turn it a quarter turn clockwise": turn(90),
        "turn it a quarter turn anticlockwise": turn(-90),
        "turn it a half turn": turn(180),
    },
    "mirror": {
        "mirror it left to right": stretch(-1, 1),
        "mirror it top to bottom": stretch(1, -1),
    },
}
_FRAMINGS: _Steps = {
    "zoom": {"enlarge it": stretch(_ZOOM, _ZOOM), "shrink it": stretch(1 / _ZOOM, 1 / _ZOOM)},
    "shift": {
        "slide it left": shift(-_SHIFT, 0),
        "slide it right": shift(_SHIFT, 0),
        "slide it up": shift(0, -_SHIFT),
        "slide it down": shift(0, _SHIFT),
    },
}
_CONVENTION = (
    "Each option says all that is done to the scene, behind a frame that stays still, so parts "
    "may leave the frame and others enter it. Turning, mirroring, enlarging and shrinking are "
    "about the centre. A slide is by a quarter of the frame."
)


@TASKS.register("transformation")
class Transformation(Generator):
    """Which turn, mirroring, zoom or shift takes the first image to the second?"""

    usual_wording = (
        "What must be done to the scene in image 1 to get image 2?",
        "Which transformation turns image 1 into image 2?",
        "How was image 1 transformed to produce image 2?",
    )

    kinds: tuple[Kind, ...] = Field(get_args(Kind), min_length=1)
    """What may be done. An option has a turn or mirroring, a zoom or shift, or one of each."""

    @model_validator(mode="after")
    def _kinds_give_enough_options(self) -> Self:
        if (most := len(self._changes(Random(0)))) < self.options:
            raise ValueError(
                f"These `kinds` allow only {most} different options, not {self.options}. "
                "Add a kind, or lower `options`."
            )
        return self

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return replace(self.plan_singly(samples, rng, 1), records_per_draw=self.options)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        photo, random = studio.view(draw.samples[0]), studio.random
        changes = dict(random.sample(self._changes(random)[: self.options], self.options))
        views = Warper.of(photo, self.max_side).pairs(
            list(changes.values()), _any_way_up, _TIGHTEST, random
        )
        pictures = studio.release([view.filed_under(photo.stem) for view in views])
        return [
            self.ask(
                studio,
                pictures[2 * at : 2 * at + 2],
                convention=_CONVENTION,
                candidates=sorted(changes),
                answer=answer,
                evidence={"unit_matrix": changes[answer].round(4).tolist()},
            )
            for at, answer in enumerate(changes)
        ]

    def _changes(self, random: Random) -> list[tuple[str, Matrix]]:
        """All of them. The first few combine as few steps as can be, so that each step matters."""
        orientations, framings = (
            self._steps(table, random) for table in (_ORIENTATIONS, _FRAMINGS)
        )
        changes = []
        for one, other in sorted(product(range(len(orientations)), range(len(framings))), key=max):
            (first, orientation), (then, framing) = orientations[one], framings[other]
            if text := ", then ".join(filter(None, [first, then])):
                changes.append((text.capitalize(), framing @ orientation))
        return changes

    def _steps(self, table: _Steps, random: Random) -> list[tuple[str, Matrix]]:
        allowed = (steps for kind, steps in table.items() if kind in self.kinds)
        steps = [("", turn(0)), *(step for steps in allowed for step in steps.items())]
        return random.sample(steps, len(steps))


def _any_way_up(random: Random) -> Matrix:
    """Any turn or mirroring of this is as likely, so one image says nothing of which was made."""
    return turn(90 * random.randrange(4)) @ stretch(random.choice([-1, 1]), 1)
