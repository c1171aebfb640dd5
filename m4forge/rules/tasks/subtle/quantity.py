from random import Random

from m4forge.imaging.pixels import Pixels
from m4forge.rules.editing.cutouts import presence
from m4forge.rules.editing.edits import Edit
from m4forge.rules.editing.slots import edits_for, find_slots
from m4forge.rules.editing.things import Inventory
from m4forge.rules.editing.toggling import check_single, with_edits
from m4forge.rules.pools import grouped
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair
from m4forge.rules.wording import plural, whereabouts, with_images
from m4forge.schemas.record import YES_NO, Record
from m4forge.schemas.sample import Annotation

_OPTIONS = ("0", "1", "2")
_SLOTS = 3
"""Flipping either bit of a count under four changes it by 1 or 2, and leaves it uniform."""
_WHETHER = (
    "Do the two images show the same number of {things}?",
    "Count the {things} in each image. Are the two counts the same?",
    "Are there as many {things} in image 2 as in image 1?",
)
_MOST_COUNTED = 10
# Photos mostly show only a back or a spine of these, which nobody would count on its own.
_MOSTLY_HIDDEN = frozenset({"chair", "book"})


@TASKS.register("subtle_quantity")
class SubtleQuantity(Subtle):
    """By how many does the number of some object differ?"""

    kind = "quantity"
    needs = ((Annotation.OBJECTS,),)
    covers = ("subtlebench:quantity",)
    usual_wording = (
        "How much does the number of {things} differ between the two images?",
        "Count the {things} in each image. By how many do the two counts differ?",
        "How many more {things}, if any, does one image show than the other?",
        "What is the difference between the numbers of {things} in the two images?",
    )
    blanks = vital_blanks = ("things",)
    outcomes = len(_OPTIONS) * len(YES_NO)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        inventory, random = Inventory.of(studio, self.max_side), studio.random
        size = inventory.view.size
        slots = _slots(inventory, self.between(0.125, 0.06) * max(size), random)
        if is_single := len(slots) < _SLOTS:
            slots = slots[:1]
            check_single(self, draw, slots, "too few objects of one kind can be removed cleanly")
        spots, options = [slot.box for slot in slots], YES_NO if is_single else _OPTIONS

        drawn, outcome = random.randrange(len(slots) + 1), draw.outcome % len(options)
        counts = [drawn, drawn ^ outcome]
        filled = ([at < count for at in range(len(slots))] for count in counts)
        views = [with_edits(inventory.view, slots, edits_for(slots, own)) for own in filled]
        extra = spots[min(counts) : max(counts)]

        def measure(one: Pixels, other: Pixels) -> float:
            return min(presence(one[spot.slices], other[spot.slices]) for spot in extra or spots)

        noun = slots[0].thing.noun
        change, caption = None, f"Both images show the same number of {plural(noun)}."
        if extra:
            change = "more" if counts[1] > counts[0] else "fewer"
            fuller = counts.index(max(counts))
            places = " and ".join(dict.fromkeys(whereabouts(spot, size) for spot in extra))
            caption = (
                f"Image {1 + fuller} has {len(extra)} more {plural(noun) if extra[1:] else noun} "
                f"than image {2 - fuller}, {places}."
            )
        blanks = {"things": plural(noun)}
        record = ask_of_pair(
            self,
            studio,
            views,
            change,
            measure,
            caption,
            question=with_images(self.any_wording(studio, blanks, _WHETHER * is_single)),
            blanks=blanks,
            candidates=options,
            answer=options[outcome],
            evidence={"label": noun, "filled": [list(map(list, spots[:n])) for n in counts]},
        )
        return [record]


def _slots(inventory: Inventory, girth: float, random: Random) -> list[Edit]:
    uncountable = {thing.noun for thing in inventory.things if thing.label.crowd} | _MOSTLY_HIDDEN
    kinds = grouped((t for t in inventory.things if t.noun not in uncountable), lambda t: t.noun)
    best: list[Edit] = []
    for things in random.sample(list(kinds.values()), len(kinds)):
        slots = find_slots(inventory, things, _SLOTS, girth, HEADROOM, random)
        if len(slots) == _SLOTS:
            return slots
        # One thing alone is there or not, which is no matter of counting.
        best = best or slots * (1 < len(things) <= _MOST_COUNTED)
    return best
