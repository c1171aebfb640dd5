from m4forge.imaging.pixels import Pixels
from m4forge.rules.editing.close_ups import closed_in
from m4forge.rules.editing.cutouts import presence
from m4forge.rules.editing.slots import edits_for, find_slots
from m4forge.rules.editing.things import Inventory
from m4forge.rules.editing.toggling import (
    CANDIDATES,
    FEWEST_CANDIDATES,
    OUTCOMES,
    check_single,
    toggled_coins,
    which_or_whether,
    with_edits,
)
from m4forge.rules.marks import Marked
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw
from m4forge.rules.tasks.subtle.change_windows import MadeOrReal
from m4forge.rules.tasks.subtle.made import HEADROOM, checked, grained
from m4forge.rules.wording import whereabouts, with_images
from m4forge.schemas.record import Record

_WHETHER = (
    "Is there an object that only one of the two images shows?",
    "Has anything appeared or disappeared between the two images?",
    "Compare the images. Is something in one of them missing from the other?",
)


@TASKS.register("subtle_existence")
class SubtleExistence(MadeOrReal, Marked):
    """Which box has an object in only one of the images?"""

    kind = "existence"
    covers = ("subtlebench:existence",)
    usual_wording = (
        "Which box, if any, contains an object in one image but not in the other?",
        "Has an object appeared or disappeared between the images, and if so, where?",
        "In which box, if any, has something appeared or disappeared?",
        "Compare the images. Where, if anywhere, has an object been added or removed?",
    )
    blanks = ("change",)
    outcomes = OUTCOMES

    def _from_objects(self, draw: Draw, studio: Studio) -> Record:
        inventory, random = Inventory.of(studio, self.max_side), studio.random
        size = inventory.view.size
        girth = self.between(0.18, 0.055) * max(size)
        slots = find_slots(inventory, inventory.things, CANDIDATES, girth, HEADROOM, random)
        if is_single := len(slots) < FEWEST_CANDIDATES:
            check_single(self, draw, slots, "too few objects can be removed cleanly")

        outcome = draw.outcome % (len(slots) + 1)
        coins = toggled_coins(len(slots), outcome, random)
        views = [with_edits(inventory.view, slots, edits_for(slots, own)) for own in coins]
        views, boxes = closed_in(views, [slot.box for slot in slots], random)
        change, caption, measured = None, "Nothing has appeared or disappeared.", boxes
        if outcome < len(slots):
            measured, added = [boxes[outcome]], coins[1][outcome]
            change = "added" if added else "removed"
            caption = (
                f"The {slots[outcome].thing.noun} {whereabouts(boxes[outcome], size)} of image "
                f"{1 + added} is missing from image {2 - added}."
            )

        def measure(one: Pixels, other: Pixels) -> float:
            return max(presence(one[box.slices], other[box.slices]) for box in measured)

        blanks = {"change": "a difference"}
        fields = which_or_whether(self, studio, grained(studio, views, change), boxes, outcome)
        candidates = [
            {"label": one.thing.noun, "pasted": one.kind == "add", "present": [first, second]}
            for one, first, second in zip(slots, *coins, strict=True)
        ]
        return checked(
            self,
            studio,
            change,
            measure,
            caption,
            question=with_images(self.any_wording(studio, blanks, _WHETHER * is_single)),
            blanks=blanks,
            evidence={"candidates": candidates},
            **fields,
        )
