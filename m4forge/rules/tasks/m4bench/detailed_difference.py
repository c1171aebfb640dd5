from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

from pydantic import Field

from m4forge.imaging.pixels import load_pixels
from m4forge.imaging.views import within
from m4forge.rules.editing.close_ups import closed_in, retaken
from m4forge.rules.editing.edits import EDIT_KINDS, Edit, EditKind, separate, visible_edit
from m4forge.rules.editing.retouches import FLAG, pasted_back
from m4forge.rules.editing.things import SMALLEST_SIDE, Inventory
from m4forge.rules.editing.toggling import (
    CANDIDATES,
    FEWEST_CANDIDATES,
    OUTCOMES,
    check_single,
    toggled_coins,
    which_or_whether,
    with_edits,
)
from m4forge.rules.marks import Marked, may_fall_back
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip
from m4forge.rules.tasks.m4bench import real_changes
from m4forge.rules.tasks.m4bench.real_changes import askable_boxes, change_of, offer_of
from m4forge.rules.wording import spoken, with_images
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Size
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation, Retouch, Sample
from m4forge.schemas.settings import Texts

_WHETHER = (
    "Has any object changed between image 1 and image 2?",
    "Compare the images closely. Does any object differ?",
    "Is any object different in the two images?",
)
_REAL_WHETHER = ("Leaving framing and light aside, do the images show {change}?",)
_REAL_QUESTIONS = (
    "In which region is there {change} between the images? Ignore any other differences.",
    "Lighting and fine detail may differ everywhere. Which region shows {change}?",
    "Leaving other differences aside, where do the images show {change}?",
)

_UNNAMED_WHETHER = ("Apart from framing and lighting, has anything changed between the images?",)
_UNNAMED_QUESTIONS = (
    "In which region do the two images clearly differ?",
    "Compare the two images. Which region shows a clear change?",
    "In which region has something been added, removed or altered?",
)
_TRIES = 4
_USUAL_DRAWS = 3 * OUTCOMES
_RETAKEN = "The framing and the light differ a little, which does not count."
_UNLABELLED = "no labelled objects; `annotate: [objects]` on its source has models find them"


@TASKS.register("detailed_difference")
class DetailedDifference(Marked):
    """Which region changed, if any? From edits to single photos, or from real pairs."""

    needs = ((Annotation.IMAGE, Annotation.CHANGE),)
    also_uses = (Annotation.OBJECTS,)
    key_is_its_edit = True
    covers = (
        "m4bench:Detailed_Difference_Generated_Images",
        "m4bench:Detailed_Difference_Natural_Images",
    )
    usual_wording = (
        "In which region, if any, do the two images differ?",
        "The two images differ in at most one place. Where?",
        "Compare the images closely. Which region, if any, has changed?",
        "Is anything different between image 1 and image 2, and if so, where?",
    )
    blanks = ("change",)
    takes_options = proves_twins = False
    may_show_no_difference = True

    max_draws: int = Field(_USUAL_DRAWS, ge=1)
    """How often one photo or pair may be drawn on."""
    edits: tuple[EditKind, ...] = Field(EDIT_KINDS, min_length=1)
    """The edits that may be made to single photos."""
    many_coloured: Texts = ()
    """Categories that may get any colour, besides those that are known to come in many."""

    def described_needs(self) -> list[str]:
        return ["objects or change"]

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        pairs = [sample for sample in samples if sample.change]
        if not pairs:
            retouched = [one for one in samples if self._retouches_of(one)]
            plan = self.plan_singly(retouched or [s for s in samples if s.objects], rng, OUTCOMES)
            return replace(
                plan, dropped=[Drop(_UNLABELLED, s.id) for s in samples if not s.objects]
            )
        plan = self.plan_singly(
            [s for s in pairs if change_of(s).boxes], rng, real_changes.OUTCOMES
        )
        dropped = [
            Drop("an unchanged pair" if one.change else "a single photo among real pairs", one.id)
            for one in samples
            if not (one.change and one.change.boxes)
        ]
        # A pair with few changes is soon used up. A higher `max_draws` asks more of each.
        each = real_changes.OUTCOMES * max(1, self.max_draws // _USUAL_DRAWS)
        rounds = (
            [one for one in draws if one.detail < each * len(change_of(one.samples[0]).boxes)]
            for draws in plan.rounds
        )
        return replace(plan, rounds=rounds, dropped=dropped)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        if draw.samples[0].change:
            return [self._from_a_real_pair(draw, studio)]
        return [self._from_one_photo(draw, studio)]

    def shown_size(self, size: Size) -> Size:
        return within(size, SMALLEST_SIDE, self.max_side)

    def _retouches_of(self, sample: Sample) -> list[Retouch]:
        return [one for one in sample.retouches if one.entry == self.config]

    def _from_one_photo(self, draw: Draw, studio: Studio) -> Record:
        random, inventory = studio.random, Inventory.of(studio, self.max_side)

        if retouches := self._retouches_of(draw.samples[0]):
            edits = _by_the_editor(inventory, retouches, studio)
        else:
            edits = self._by_rule(inventory, random)
        if is_single := len(edits) < FEWEST_CANDIDATES:
            check_single(self, draw, edits, "too few objects take an edit that could have happened")
        random.shuffle(edits)

        view, outcome = inventory.view, draw.outcome % (len(edits) + 1)
        coins = toggled_coins(len(edits), outcome, random)
        change = edits[outcome].kind if outcome < len(edits) else "unchanged"
        views = [with_edits(view, edits, own) for own in coins]
        views, boxes = closed_in(views, [edit.box for edit in edits], random)
        if is_hard := self.difficulty == "hard":
            views, boxes = retaken(views, boxes, random)
        views = [one.with_grain(random).filed_under(view.stem, change) for one in views]
        fields = which_or_whether(self, studio, views, boxes, outcome)
        blanks = {"change": "a difference"}
        candidates = [
            {"label": edit.thing.noun, "edit": edit.kind, "box": list(box), "applied": applied}
            for edit, box, *applied in zip(edits, boxes, *coins, strict=True)
        ]
        wording = self.any_wording(studio, blanks, _WHETHER * is_single)
        question = with_images(f"{wording} {_RETAKEN}" if is_hard else wording)
        if retouches:
            fields |= {"flags": (FLAG,), "metadata": {"edited_by": retouches[0].model}}
        return self.ask(
            studio, blanks=blanks, question=question, evidence={"candidates": candidates}, **fields
        )

    def _by_rule(self, inventory: Inventory, random: Random) -> list[Edit]:
        edit = partial(visible_edit, inventory, self.edits, self.many_coloured, random)
        best: list[Edit] = []
        for _ in range(_TRIES):
            things = random.sample(inventory.things, len(inventory.things))
            best = max(best, separate(filter(None, map(edit, things)), CANDIDATES), key=len)
            if len(best) in (0, CANDIDATES):
                break
        return best

    def _from_a_real_pair(self, draw: Draw, studio: Studio) -> Record:
        [sample], random = draw.samples, studio.random
        change = change_of(sample)
        size = self.shown_size(change.size)
        before, after = (
            studio.view(sample, index).resized(size).filed_under(sample.id, name)
            for index, name in enumerate(("before", "after"))
        )
        boxes = askable_boxes(before, after)
        offer = offer_of(before, after, boxes, draw.outcome, random, may_fall_back(self))
        views, boxes, right, is_toggled = offer
        if draw.detail and not is_toggled:
            raise Skip("a change among look-alikes is asked about once, or its box would recur")
        if self.difficulty == "hard":
            views, boxes = retaken(views, boxes, random)
        views = [view.with_grain(random) for view in views]
        fields = which_or_whether(self, studio, views, boxes, right, no_difference=is_toggled)

        label = change.label
        named = f"a change in the {spoken(label)}" if label else "a clear change"
        which = _REAL_QUESTIONS if label else _UNNAMED_QUESTIONS
        questions = which if len(boxes) > 1 else _REAL_WHETHER if label else _UNNAMED_WHETHER
        return self.ask(
            studio,
            blanks={"change": named},
            question=with_images(self.any_wording(studio, {"change": named}, questions)),
            evidence={"changed": [list(box.rescaled(change.size, size)) for box in change.boxes]},
            **fields,
        )


def _by_the_editor(
    inventory: Inventory, retouches: Sequence[Retouch], studio: Studio
) -> list[Edit]:
    things = {one.label.id: one for one in inventory.things}
    edits = (
        pasted_back(
            inventory,
            things[one.object],
            one.kind,
            one.window,
            load_pixels(studio.store.path(one.file)),
            one.file,
        )
        for one in retouches
    )
    return separate(filter(None, edits), CANDIDATES)
