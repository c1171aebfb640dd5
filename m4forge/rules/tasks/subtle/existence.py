from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from random import Random

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import View
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip
from m4forge.rules.tasks.m4bench.toggling import CANDIDATES, toggled_coins
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.change_windows import from_real_pair, plan_made_or_real
from m4forge.rules.tasks.subtle.cutouts import Cutout, presence
from m4forge.rules.tasks.subtle.free_spots import FreeSpots
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair, inventory_of
from m4forge.rules.tasks.subtle.things import Inventory, Thing
from m4forge.rules.wording import box_convention_for, whereabouts, with_images
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import NO_DIFFERENCE, Record, Region
from m4forge.schemas.sample import Annotation, Sample

_MOST_THINGS_TRIED = 5
_REMOVABLE_GIRTHS = (0.4, 2.3)


@dataclass(frozen=True)
class _Candidate:
    thing: Thing
    box: Box
    patch: Pixels
    """What the box holds once the thing is removed from it, or pasted into it."""
    pasted: bool

    def shown(self, view: View, present: bool) -> View:
        if present != self.pasted:
            return view
        pixels = view.pixels.copy()
        pixels[self.box.slices] = self.patch
        op = "paste" if self.pasted else "remove"
        return view.edited(pixels, op=op, object=self.thing.label.id, box=list(self.box))


@TASKS.register("subtle_existence")
class SubtleExistence(Subtle):
    """Which of three objects is in only one of the images?"""

    kind = "existence"
    needs = ((Annotation.OBJECTS, Annotation.CHANGE),)
    key_is_its_edit = True
    covers = ("subtlebench:existence",)
    usual_wording = (
        "Which of these, if any, is in only one of the two images?",
        "At most one object has appeared or disappeared between the images. Which?",
        "Which object, if any, is present in one image and missing from the other?",
        "Compare the images. Which of these has been added or removed, if one has?",
    )
    blanks = ("change",)
    may_show_no_difference = True
    outcomes = CANDIDATES + 1

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_made_or_real(self, samples, rng)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        if draw.samples[0].change:
            return [from_real_pair(self, draw, studio)]
        return [self._from_objects(draw, studio)]

    def _from_objects(self, draw: Draw, studio: Studio) -> Record:
        inventory, random = inventory_of(self, studio), studio.random
        size = inventory.view.size
        candidates = _candidates(inventory, self.between(0.18, 0.055) * max(size), random)

        coins = toggled_coins(CANDIDATES, draw.outcome, random)
        views = [inventory.view, inventory.view]
        regions, options = [], []
        for index, candidate in enumerate(candidates):
            views = [candidate.shown(v, own[index]) for v, own in zip(views, coins, strict=True)]
            marks = [Region(name=f"r{index}_{i + 1}", image=i, box=candidate.box) for i in (0, 1)]
            options.append(f"The {candidate.thing.noun} at {marks[0].mark}")
            regions += [marks[0], marks[1].model_copy(update={"option": options[-1]})]
        options.append(NO_DIFFERENCE)

        change, caption, measured = None, "Nothing has appeared or disappeared.", candidates
        if draw.outcome < CANDIDATES:
            [changed] = measured = [candidates[draw.outcome]]
            added = coins[1][draw.outcome]
            change = "added" if added else "removed"
            caption = (
                f"The {changed.thing.noun} {whereabouts(changed.box, size)} of image {1 + added} "
                f"is missing from image {2 - added}."
            )

        def measure(one: Pixels, other: Pixels) -> float:
            return max(presence(one[c.box.slices], other[c.box.slices]) for c in measured)

        blanks = {"change": "a difference"}
        return ask_of_pair(
            self,
            studio,
            views,
            change,
            measure,
            caption,
            question=with_images(self.any_wording(studio, blanks)),
            blanks=blanks,
            convention=f"{box_convention_for(size)} Each box is the same place in both images.",
            regions=regions,
            candidates=options,
            answer=options[draw.outcome],
            evidence={
                "candidates": [
                    {"label": c.thing.noun, "pasted": c.pasted, "present": [first, second]}
                    for c, first, second in zip(candidates, *coins, strict=True)
                ]
            },
        )


def _candidates(inventory: Inventory, girth: float, random: Random) -> list[_Candidate]:
    """Real things where they can be removed, and then copies, of as many things as there are."""
    things = list(islice(inventory.whole_things(random), _MOST_THINGS_TRIED))
    chosen: list[_Candidate] = []
    for candidate in chain(
        _removable(inventory, things, girth), _copies(inventory, things, girth, random)
    ):
        if not any(candidate.box.grown(2).overlaps(other.box) for other in chosen):
            chosen.append(candidate)
        if len(chosen) == CANDIDATES:
            return random.sample(chosen, CANDIDATES)
    raise Skip("too few objects can be removed cleanly, or copied to a free spot")


def _removable(inventory: Inventory, things: list[Thing], girth: float) -> Iterator[_Candidate]:
    smallest, largest = (girth * factor for factor in _REMOVABLE_GIRTHS)
    for thing in things:
        if smallest <= thing.girth <= largest and (emptied := inventory.without(thing)) is not None:
            box = thing.target.box
            if presence(thing.photo[box.slices], emptied[box.slices]) >= HEADROOM:
                yield _Candidate(thing, box, emptied[box.slices], pasted=False)


def _copies(
    inventory: Inventory, things: list[Thing], girth: float, random: Random
) -> Iterator[_Candidate]:
    """One of each thing in turn."""

    def copies_of(thing: Thing) -> Iterator[_Candidate]:
        if cutout := Cutout.of(thing).shrunk_towards(girth):
            for spot in FreeSpots(inventory, cutout).apart(random, HEADROOM):
                yield _Candidate(thing, spot, cutout.over(thing.photo[spot.slices]), pasted=True)

    waiting = deque(map(copies_of, things))
    while waiting:
        copies = waiting.popleft()
        if candidate := next(copies, None):
            yield candidate
            waiting.append(copies)
