from collections.abc import Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np
from pydantic import Field

from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.tasks.puzzles.warps import (
    CORNERS,
    Matrix,
    Warper,
    corners_under,
    shift,
    to_pixels,
    turn,
)
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Sample

_MOST_DEGREES, _MOST_SHIFT, _MOST_SKEW = 35, 0.16, 0.08
_TIGHTEST = 0.8
_TRIES = 400
_DECIMALS = np.array([(2, 2, 0), (2, 2, 0), (5, 5, 0)])
_CONVENTION = (
    "Each image is {side} pixels wide and high. x runs to the right and y down, from 0 at the top "
    "left pixel. A matrix is written row by row. It multiplies the column (x, y, 1) of a point in "
    "image 1 to give (u, v, w), and the same point is then at x = u / w, y = v / w in image 2."
)


@TASKS.register("homography")
class Homography(Generator):
    """Which 3 x 3 matrix maps the first image onto the second?"""

    usual_wording = (
        "Which matrix maps image 1 onto image 2?",
        "Which homography takes the points of image 1 to their places in image 2?",
        "Warping image 1 by one of these matrices lines it up with image 2. Which?",
    )

    min_distance: float = Field(0.22, ge=0.05, le=0.3)
    """How far apart any two options put an image's corners on average, as a share of its side."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return replace(self.plan_singly(samples, rng, 1), records_per_draw=self.options)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        photo, random = studio.view(draw.samples[0]), studio.random
        warper = Warper.of(photo, self.max_side)
        changes = self._changes(to_pixels(warper.side), random)
        views = warper.pairs(list(changes.values()), _any_slant, _TIGHTEST, random)
        pictures = studio.release([view.filed_under(photo.stem) for view in views])
        return [
            self.ask(
                studio,
                pictures[2 * at : 2 * at + 2],
                convention=_CONVENTION.format(side=warper.side),
                candidates=sorted(changes),
                answer=answer,
                evidence={"unit_matrix": changes[answer].round(4).tolist()},
            )
            for at, answer in enumerate(changes)
        ]

    def _changes(self, frame: Matrix, random: Random) -> dict[str, Matrix]:
        """Each as it is printed, and what exactly that does in unit coordinates."""
        changes: dict[str, Matrix] = {}
        for _ in range(_TRIES):
            moved = shift(*(random.uniform(-_MOST_SHIFT, _MOST_SHIFT) for _ in "xy"))
            drawn = moved @ turn(random.uniform(-_MOST_DEGREES, _MOST_DEGREES)) @ _skew(random)
            printed = _rounded(frame @ drawn @ np.linalg.inv(frame))
            change = np.linalg.inv(frame) @ printed @ frame
            if all(_distance(change, other) >= self.min_distance for other in changes.values()):
                changes[_written(printed)] = change
            if len(changes) == self.options:
                return dict(random.sample(list(changes.items()), self.options))
        raise Skip("no set of matrices is `min_distance` apart")


def _skew(random: Random) -> Matrix:
    moves = np.array([[random.uniform(-_MOST_SKEW, _MOST_SKEW) for _ in "xy"] for _ in CORNERS])
    before, after = (corners.astype(np.float32) for corners in (CORNERS, CORNERS + moves))
    return np.asarray(cv2.getPerspectiveTransform(before, after), np.float64)


def _any_slant(random: Random) -> Matrix:
    return turn(random.uniform(0, 360)) @ _skew(random)


def _distance(one: Matrix, other: Matrix) -> float:
    return float(np.linalg.norm(corners_under(one) - corners_under(other), axis=1).mean())


def _rounded(matrix: Matrix) -> Matrix:
    # Adding zero spares the reader "-0.00".
    return np.asarray(np.rint(matrix / matrix[2, 2] * 10**_DECIMALS) / 10**_DECIMALS + 0.0)


def _written(matrix: Matrix) -> str:
    rows = (
        ", ".join(f"{value:.{places}f}" for value, places in zip(row, decimals, strict=True))
        for row, decimals in zip(matrix, _DECIMALS, strict=True)
    )
    return f"[[{'], ['.join(rows)}]]"
