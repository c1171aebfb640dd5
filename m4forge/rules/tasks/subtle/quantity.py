from itertools import islice
from random import Random

from m4forge.imaging.pixels import Pixels
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Skip
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.cutouts import Cutout, presence
from m4forge.rules.tasks.subtle.free_spots import FreeSpots
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair, inventory_of
from m4forge.rules.tasks.subtle.things import Inventory
from m4forge.rules.wording import plural, whereabouts, with_images
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import Record
from m4forge.schemas.sample import Annotation

_CONTEXT = "Count every one, whatever its size and wherever it is."
_OPTIONS = ("0", "1", "2")
_COUNTS = 4
"""Flipping either bit of a count under four changes it by 1 or 2, and leaves it uniform."""
_MOST_THINGS_TRIED = 5
# Photos mostly show only a back or a spine of these, which nobody would count on its own.
_MOSTLY_HIDDEN = frozenset({"chair", "book"})
_MOST_EDGES = 0.06
"""Of a spot. With more, a copy could hide an unlabelled one of its kind, and spoil the count."""


@TASKS.register("subtle_quantity")
class SubtleQuantity(Subtle):
    """By how many does the number of some object differ?"""

    kind = "quantity"
    needs = ((Annotation.OBJECTS,),)
    covers = ("subtlebench:quantity",)
    usual_wording = (
        "By how many does the number of {things} differ between the two images?",
        "Count the {things} in each image. What is the larger count minus the smaller?",
        "How many more {things}, if any, does one image show than the other?",
        "What is the difference between the numbers of {things} in the two images?",
    )
    blanks = vital_blanks = ("things",)
    outcomes = len(_OPTIONS)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        inventory, random = inventory_of(self, studio), studio.random
        size = inventory.view.size
        fewest = round(self.between(1, 5)) - 1
        girth = self.between(0.125, 0.06) * max(size)
        cutout, spots = _copies(inventory, girth, fewest + _COUNTS - 1, random)

        drawn = random.randrange(_COUNTS)
        counts = [fewest + drawn, fewest + (drawn ^ draw.outcome)]
        views = [inventory.view]
        for spot in spots[: max(counts)]:
            views.append(cutout.pasted(views[-1], spot))
        extra = spots[min(counts) : max(counts)]

        def measure(one: Pixels, other: Pixels) -> float:
            return min(presence(one[spot.slices], other[spot.slices]) for spot in extra or spots)

        noun = cutout.thing.noun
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
            [views[count] for count in counts],
            change,
            measure,
            caption,
            question=with_images(self.any_wording(studio, blanks)),
            blanks=blanks,
            convention=_CONTEXT,
            candidates=_OPTIONS,
            answer=_OPTIONS[draw.outcome],
            evidence={"label": noun, "copies": [list(map(list, spots[:n])) for n in counts]},
        )
        return [record]


def _copies(
    inventory: Inventory, girth: float, count: int, random: Random
) -> tuple[Cutout, list[Box]]:
    uncountable = {thing.noun for thing in inventory.things if thing.label.crowd} | _MOSTLY_HIDDEN
    countable = (thing for thing in inventory.whole_things(random) if thing.noun not in uncountable)
    for thing in islice(countable, _MOST_THINGS_TRIED):
        if cutout := Cutout.of(thing).shrunk_towards(girth):
            free = FreeSpots(inventory, cutout, most_edges=_MOST_EDGES)
            spots = list(islice(free.apart(random, HEADROOM), count))
            if len(spots) == count:
                return cutout, random.sample(spots, count)
    raise Skip("too few free spots for copies of a countable object")
