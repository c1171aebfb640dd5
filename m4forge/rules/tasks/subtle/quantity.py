from random import Random

from m4forge.imaging.pixels import Pixels
from m4forge.rules.editing.cutouts import presence
from m4forge.rules.editing.edits import Edit
from m4forge.rules.editing.slots import edits_for, find_slots
from m4forge.rules.editing.things import Inventory
from m4forge.rules.editing.toggling import with_edits
from m4forge.rules.pools import grouped
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Skip, Unusable
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair
from m4forge.rules.wording import plural, whereabouts, with_images
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation

_OPTIONS = ("0", "1", "2")
_COUNTS = 4
"""Flipping either bit of a count under four changes it by 1 or 2, and leaves it uniform."""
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
    outcomes = len(_OPTIONS)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        inventory, random = Inventory.of(studio, self.max_side), studio.random
        size = inventory.view.size
        slots = _slots(inventory, self.between(0.125, 0.06) * max(size), random)
        spots = [slot.box for slot in slots]

        drawn = random.randrange(_COUNTS)
        counts = [drawn, drawn ^ draw.outcome]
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
            question=with_images(self.any_wording(studio, blanks)),
            blanks=blanks,
            candidates=_OPTIONS,
            answer=_OPTIONS[draw.outcome],
            evidence={"label": noun, "filled": [list(map(list, spots[:n])) for n in counts]},
        )
        return [record]


def _slots(inventory: Inventory, girth: float, random: Random) -> list[Edit]:
    uncountable = {thing.noun for thing in inventory.things if thing.label.crowd} | _MOSTLY_HIDDEN
    kinds = grouped((t for t in inventory.things if t.noun not in uncountable), lambda t: t.noun)
    most = 0
    for things in random.sample(list(kinds.values()), len(kinds)):
        slots = find_slots(inventory, things, range(_COUNTS - 1, _COUNTS), girth, HEADROOM, random)
        if (most := max(most, len(slots))) == _COUNTS - 1:
            return slots
    reason = "too few objects of one kind can be removed cleanly, or added where they fit"
    raise Skip(reason) if most > 1 else Unusable(reason)
