"""Places in a photo that can as well hold a thing as be empty."""

from collections import deque
from collections.abc import Iterator, Sequence
from random import Random

from m4forge.rules.editing.cutouts import presence
from m4forge.rules.editing.edits import Edit, copies, separate
from m4forge.rules.editing.things import Inventory, Thing
from m4forge.schemas.geometry import Box


def find_slots(
    inventory: Inventory,
    things: Sequence[Thing],
    counts: range,
    girth: float,
    least: float,
    random: Random,
) -> list[Edit]:
    """Edits with this `presence`: removals, and then copies to reach one of the `counts`.

    Things that are about `girth` wide come first.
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
        # One of each thing in turn. Three animals in one pose are a last resort.
        waiting = deque(copies(inventory, thing, girth, least, random, used) for thing in ranked)
        copied: set[Thing] = set()
        while waiting:
            copy = next(waiting[0], None)
            if copy and not (
                copy.thing.is_alive and copy.thing in copied and len(used) > counts[0]
            ):
                copied.add(copy.thing)
                yield copy
                waiting.rotate(-1)
            else:
                waiting.popleft()

    slots = separate(edits(), counts[-1])
    return random.sample(slots, len(slots))


def edits_for(slots: Sequence[Edit], filled: Sequence[bool]) -> list[bool]:
    """Which of them to make, for these to hold their things."""
    return [own == (slot.kind == "add") for slot, own in zip(slots, filled, strict=True)]
