"""Makes one region differ between two views, so that neither view alone says which.

Each candidate region is edited with probability 1/2, identically in both views. Then the answer's
region is toggled in one view, chosen at random. Seen alone, a view has each region edited or not
by a fair coin, whatever the answer.
"""

import random
from collections.abc import Sequence

from pydantic import JsonValue

from m4forge.imaging.edits import Edit, EditKind, Retouching
from m4forge.imaging.views import View
from m4forge.rules.task import Skip

CANDIDATES = 3
"""With "No difference" that makes four outcomes."""


def separate_edits(
    retouching: Retouching,
    allowed: Sequence[EditKind],
    random: random.Random,
    fewest: int = CANDIDATES,
) -> list[Edit]:
    """A visible edit for each of three random targets whose boxes lie apart, or of `fewest`."""
    edits: list[Edit] = []
    targets = random.sample(retouching.targets, len(retouching.targets))
    for target in sorted(targets, key=lambda target: target.nature):
        if any(target.box.grown(2).overlaps(edit.target.box) for edit in edits):
            continue
        if edit := retouching.visible_edit(target, allowed, random):
            edits.append(edit)
        if len(edits) == CANDIDATES:
            break
    if len(edits) < fewest:
        raise Skip("too few separate regions that take a visible edit")
    random.shuffle(edits)
    return edits


def toggled_coins(count: int, outcome: int, random: random.Random) -> list[list[bool]]:
    """For each of two views, `count` fair coins. Only coin `outcome` differs, if there is one."""
    shared = [random.random() < 0.5 for _ in range(count)]
    coins = [shared.copy(), shared.copy()]
    toggled = random.randrange(2)
    if outcome < count:
        coins[toggled][outcome] ^= True
    return coins


def toggled_pair(
    view: View, edits: Sequence[Edit], outcome: int, random: random.Random
) -> tuple[list[View], dict[str, JsonValue]]:
    """Two views that differ in `edits[outcome]`, or nowhere if there is none, and the evidence."""
    applied = toggled_coins(len(edits), outcome, random)
    views = []
    for chosen in applied:
        result = view
        for edit in (edit for edit, wanted in zip(edits, chosen, strict=True) if wanted):
            pixels = result.pixels.copy()
            pixels[edit.target.box.slices] = edit.patch
            result = result.edited(
                pixels, op=edit.kind, box=list(edit.target.box), variant=edit.variant
            )
        views.append(result)
    candidates: list[JsonValue] = [
        {"label": edit.target.label, "edit": edit.kind, "applied": [first, second]}
        for edit, first, second in zip(edits, *applied, strict=True)
    ]
    return views, {"candidates": candidates}
