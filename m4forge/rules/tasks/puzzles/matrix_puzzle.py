import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from random import Random
from typing import Literal

from m4forge.rules.options import image_options
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Generator, Plan, Skip
from m4forge.rules.tasks.puzzles.companions import plan_with_companions
from m4forge.rules.tasks.puzzles.panels import (
    LEVELS,
    Attribute,
    Panel,
    Sticker,
    may_be_cut_out,
    stickers_in,
)
from m4forge.rules.tasks.puzzles.row_rules import RULES, Rule, Values, matrices
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Sample

_SHOWN = 8
_KINDS, _COMPANIONS = LEVELS["object"], 11
_RULES_OF: dict[Attribute, tuple[Rule, ...]] = {
    "object": ("constant", "distribute_three"),
    "count": RULES,
    "size": ("constant", "progression", "distribute_three"),
    "tone": ("constant", "progression", "distribute_three"),
}
_CONVENTION = (
    "Images 1 to 8 fill a grid of three by three, row by row, and leave its last cell empty. The "
    "other images are the options. The kind of object, the number of objects, their size and the "
    "tone of the ground each follow one rule along all three rows: it stays the same; it rises or "
    "falls in steps; each row has the same three values; or the third number is the sum or the "
    "difference of the first two."
)


@TASKS.register("matrix_puzzle")
class MatrixPuzzle(Generator):
    """Which panel completes a three by three matrix?"""

    needs = ((Annotation.OBJECTS,),)
    unanswerable_by = ("replace_other_images",)
    is_generic = key_is_its_edit = True
    usual_wording = (
        "Which image belongs in the empty cell?",
        "Which option completes the third row?",
        "Which panel follows all the rules of the grid?",
    )

    options: Literal[2, 4, 8] = 4
    """How many panels are offered: every combination of two values of 1, 2 or 3 attributes."""

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        plan = plan_with_companions(
            list(filter(_kinds_in, samples)),
            rng,
            rounds=self.max_draws,
            outcomes=self.options,
            choose=lambda leader, others, _: _most_varied_first(leader, others)[:_COMPANIONS],
            enough=lambda some: len(some) > 1 and len(_kinds_in(*some)) >= _KINDS,
            lacking=f"fewer than 2 images, or than {_KINDS} kinds of masked object",
        )
        bare = (sample for sample in samples if not _kinds_in(sample))
        drops = [Drop("has no masked object of a fit size", sample.id) for sample in bare]
        return replace(plan, dropped=[*drops, *plan.dropped])

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        random, stickers = studio.random, _stickers(studio)
        varied = random.sample(list(LEVELS), int(math.log2(self.options)))
        values = {name: random.sample(range(1, top + 1), top) for name, top in LEVELS.items()}
        offered = [values[name][: 1 + (name in varied)] for name in LEVELS]
        options = [dict(zip(LEVELS, one, strict=True)) for one in product(*offered)]
        random.shuffle(options)

        grid, rules = _grid(options[draw.outcome], varied, random)
        panels = [*grid, *options]
        if self.unanswerable:
            # The options stay: with one of them replaced, they would no longer be impartial.
            name = random.choice(varied)
            panels += _grid({**options[draw.outcome], name: values[name][2]}, varied, random)[0]
        views = (stickers[panel["object"] - 1].panel(panel) for panel in panels)
        # The grain keeps an option from being the same file as a panel of the grid.
        pictures = studio.release(
            [view.with_grain(random).filed_under(view.stem) for view in views]
        )
        own, other_grid = pictures[: _SHOWN + self.options], pictures[_SHOWN + self.options :]
        twins = {}
        if other_grid:
            twins["replace_other_images"] = studio.unanswerable([*other_grid, *own[_SHOWN:]])
        record = self.ask(
            studio,
            own,
            convention=_CONVENTION,
            unanswerable=twins,
            evidence={"rules": rules, "grid": grid, "options": options},
            **image_options(_SHOWN, self.options, draw.outcome),
        )
        return [record]


def _grid(
    last: Panel, varied: Sequence[Attribute], random: Random
) -> tuple[list[Panel], dict[Attribute, Rule]]:
    """Eight panels that lead to `last`. What the options agree in is constant along each row."""
    rules: dict[Attribute, Rule] = {}
    values: dict[Attribute, Values] = {}
    for name, levels in LEVELS.items():
        allowed = _RULES_OF[name] if name in varied else ("constant",)
        # One attribute always changes, or the answer would be a copy of the panel before it.
        allowed = allowed[name == varied[0] :]
        rules[name] = random.choice([r for r in allowed if matrices(r, levels, last[name])])
        values[name] = random.choice(matrices(rules[name], levels, last[name]))
    return [{name: values[name][cell] for name in LEVELS} for cell in range(_SHOWN)], rules


def _kinds_in(*samples: Sample) -> set[str]:
    return {one.category for sample in samples for one in sample.objects if may_be_cut_out(one)}


def _most_varied_first(leader: Sample, others: Sequence[Sample]) -> list[Sample]:
    seen, fresh, rest = _kinds_in(leader), list[Sample](), list[Sample]()
    for sample in others:
        (rest if (kinds := _kinds_in(sample)) <= seen else fresh).append(sample)
        seen |= kinds
    return fresh + rest


def _stickers(studio: Studio) -> list[Sticker]:
    """Of different kinds, from the first samples that have them."""

    def cut_out(sample: Sample) -> list[Sticker]:
        return list(stickers_in(studio.view(sample)))

    found: dict[str, Sticker] = {}
    for sample in studio.samples:
        own = studio.memo(("stickers", sample.id), partial(cut_out, sample))
        for sticker in studio.random.sample(own, len(own)):
            found.setdefault(sticker.cutout.thing.noun, sticker)
            if len(found) == _KINDS:
                return list(found.values())
    raise Skip(f"fewer than {_KINDS} kinds of object are whole and clear")
