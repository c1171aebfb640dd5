"""Makes one region differ between two views, so that neither view alone says which.

Each candidate region is edited with probability 1/2, identically in both views. Then the answer's
region is toggled in one view, chosen at random. Seen alone, a view has each region edited or not
by a fair coin, whatever the answer.
"""

import random
from collections.abc import Sequence

from m4forge.imaging.views import View
from m4forge.rules.editing.edits import Edit

FEWEST_CANDIDATES, CANDIDATES = 2, 3
OUTCOMES = 12
"""With "No difference", an item has three options or four. Both divide this."""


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
