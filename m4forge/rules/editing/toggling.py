"""Makes one region differ between two views, so that neither view alone says which.

Each candidate region is edited with probability 1/2, identically in both views. Then the answer's
region is toggled in one view, chosen at random. Seen alone, a view has each region edited or not
by a fair coin, whatever the answer.
"""

import random
from collections.abc import Sequence
from typing import Any

from m4forge.imaging.views import View
from m4forge.rules.editing.edits import Edit
from m4forge.rules.marks import Case, Marked, in_both_images, may_fall_back
from m4forge.rules.studio import Studio
from m4forge.rules.task import Draw, Generator, Skip, Unusable
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import YES_NO

FEWEST_CANDIDATES, CANDIDATES = 2, 3
OUTCOMES = 12
"""With "No difference", an item has three options or four. Both divide this."""

_TURNS_WAITED, _PAIRS_OF_ONE_EDIT = 8, 4


def check_single(task: Generator, draw: Draw, edits: Sequence[Edit], too_few: str) -> None:
    """Yes or no is a weaker question, so it only makes up what other photos leave of the count."""
    if not (edits and may_fall_back(task)):
        raise Unusable(too_few)
    turn = draw.detail - max(0, min(_TURNS_WAITED, task.max_draws - _PAIRS_OF_ONE_EDIT))
    if not 0 <= turn < _PAIRS_OF_ONE_EDIT:
        raise Skip("a photo with one edit gives four items, and only after those with several")


def which_or_whether(
    task: Marked,
    studio: Studio,
    views: Sequence[View],
    boxes: Sequence[Box],
    outcome: int,
    no_difference: bool = True,
) -> dict[str, Any]:
    """The fields of an item. A single box would be no choice, and is not shown."""
    if len(boxes) == 1:
        return {"pictures": studio.release(views), "candidates": YES_NO, "answer": YES_NO[outcome]}
    return task.boxed(studio, in_both_images(boxes), [Case(views, outcome)], no_difference)[0]


def toggled_coins(count: int, outcome: int, random: random.Random) -> list[list[bool]]:
    """For each of two views, `count` fair coins. Only coin `outcome` differs, if there is one."""
    shared = [random.random() < 0.5 for _ in range(count)]
    coins = [shared.copy(), shared.copy()]
    toggled = random.randrange(2)
    if outcome < count:
        coins[toggled][outcome] ^= True
    return coins


def with_edits(view: View, edits: Sequence[Edit], coins: Sequence[bool]) -> View:
    for edit, is_wanted in zip(edits, coins, strict=True):
        view = edit.on(view) if is_wanted else view
    return view
