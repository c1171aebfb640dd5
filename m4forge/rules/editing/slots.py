"""Places in a picture that can as well hold a thing as be empty."""

from collections.abc import Iterator, Sequence
from random import Random

from m4forge.imaging.edits import Patch
from m4forge.rules.editing.cutouts import Cutout, presence
from m4forge.rules.editing.edits import Edit, separate
from m4forge.rules.editing.free_spots import FreeSpots
from m4forge.rules.editing.things import Inventory, Thing
from m4forge.schemas.geometry import Box


def find_slots(
    inventory: Inventory,
    things: Sequence[Thing],
    most: int,
    girth: float,
    least: float,
    random: Random,
) -> list[Edit]:
    """Removals with this `presence`, of things about `girth` wide first.

    A drawing then gets copies. A photo does not, as a copy beside its original gives itself away.
    """
    ranks = {one: abs(one.girth / girth - 1) + random.random() for one in things}
    ranked = sorted(things, key=ranks.__getitem__)

    def edits() -> Iterator[Edit]:
        used: list[Box] = []
        for thing in ranked:
            patch = inventory.without(thing)
            if patch and presence(thing.photo[patch.box.slices], patch.pixels) >= least:
                used.append(patch.box)
                yield Edit("remove", thing, patch)
        for thing in [thing for thing in ranked if thing.is_exact] * most:
            copy = Cutout.of(thing).another(girth, Random(seed := random.randrange(10**6)))
            if spot := next(FreeSpots(inventory, copy).apart(random, least, used), None):
                used.append(spot)
                patch = Patch(spot, copy.over(thing.photo[spot.slices]))
                yield Edit("add", thing, patch, f"{thing.label.id} {seed}")

    slots = separate(edits(), most)
    return random.sample(slots, len(slots))


def edits_for(slots: Sequence[Edit], filled: Sequence[bool]) -> list[bool]:
    """Which of them to make, for these to hold their things."""
    return [own == (slot.kind == "add") for slot, own in zip(slots, filled, strict=True)]
