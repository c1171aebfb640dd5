from collections.abc import Sequence
from itertools import islice
from random import Random

from m4forge.imaging.pixels import Pixels
from m4forge.rules.rng import KeyedRng
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Plan, Skip, Unusable
from m4forge.rules.tasks.m4bench.toggling import toggled_coins
from m4forge.rules.tasks.subtle.attribute_edits import ATTRIBUTES, Attribute, Steps, Variants
from m4forge.rules.tasks.subtle.base import Subtle
from m4forge.rules.tasks.subtle.change_windows import from_real_pair, plan_made_or_real
from m4forge.rules.tasks.subtle.made import HEADROOM, ask_of_pair, inventory_of
from m4forge.rules.tasks.subtle.things import Inventory, Thing
from m4forge.rules.wording import box_convention_for, whereabouts, with_images
from m4forge.schemas.record import NO_DIFFERENCE, Record, Region
from m4forge.schemas.sample import Annotation, Sample

_OPTIONS = (
    "Its hue (another colour)",
    "Its lightness (lighter or darker)",
    "Its size",
    NO_DIFFERENCE,
)
_MOST_THINGS_TRIED = 4
_LEAST_GIRTH = 48


@TASKS.register("subtle_attribute")
class SubtleAttribute(Subtle):
    """Does one marked object differ in hue, lightness or size?"""

    kind = "attribute"
    needs = ((Annotation.OBJECTS, Annotation.CHANGE),)
    key_is_its_edit = True
    covers = ("subtlebench:attribute",)
    usual_wording = (
        "In which respect, if any, does the {noun} at {box} differ between the images?",
        "Look at the {noun} at {box} in both images. What about it has changed, if anything?",
        "At most one attribute of the {noun} at {box} differs between the images. Which?",
        "How does the {noun} at {box} in image 1 differ from the same one in image 2, if at all?",
    )
    blanks = ("noun", "box", "change")
    may_show_no_difference = True
    outcomes = len(_OPTIONS)

    def plan(self, samples: Sequence[Sample], rng: KeyedRng) -> Plan:
        return plan_made_or_real(self, samples, rng)

    def make(self, draw: Draw, studio: Studio) -> list[Record]:
        if draw.samples[0].change:
            return [from_real_pair(self, draw, studio)]
        return [self._from_objects(draw, studio)]

    def _from_objects(self, draw: Draw, studio: Studio) -> Record:
        inventory, random = inventory_of(self, studio), studio.random
        steps = Steps(self.between(130, 40), self.between(32, 13), 1 + self.between(0.5, 0.16))
        variant = random.randrange(10**6)
        thing, variants = _variable_thing(inventory, steps, Random(variant))
        view, box = inventory.view, variants.box

        coins = toggled_coins(len(ATTRIBUTES), draw.outcome, random)
        views = []
        for own in coins:
            pixels = view.pixels.copy()
            pixels[box.slices] = variants.patches[tuple(own)]
            views.append(
                view.edited(
                    pixels,
                    op="attributes",
                    box=list(box),
                    variant=variant,
                    steps=[round(step, 3) for step in steps],
                    coins=list(own),
                )
            )
        changed = ATTRIBUTES[draw.outcome] if draw.outcome < len(ATTRIBUTES) else None

        def measure(one: Pixels, other: Pixels) -> float:
            return max(
                variants.difference(attribute, one[box.slices], other[box.slices])
                for attribute in ([changed] if changed else ATTRIBUTES)
            )

        regions = [Region(name=f"o{i + 1}", image=i, box=box, role="object") for i in (0, 1)]
        blanks = {"noun": thing.noun, "box": regions[0].mark, "change": "a difference"}
        named = f"The {thing.noun} {whereabouts(box, view.size)}"
        return ask_of_pair(
            self,
            studio,
            views,
            changed,
            measure,
            f"{named} {_contrast(variants, changed, coins)}.",
            question=with_images(self.any_wording(studio, blanks)),
            blanks=blanks,
            convention=box_convention_for(view.size),
            regions=regions,
            candidates=_OPTIONS,
            answer=_OPTIONS[draw.outcome],
            evidence={name: [own[i] for own in coins] for i, name in enumerate(ATTRIBUTES)},
        )


def _variable_thing(inventory: Inventory, steps: Steps, random: Random) -> tuple[Thing, Variants]:
    # A green face or a blue banana is no believable edit.
    paintable = (
        thing
        for thing in inventory.whole_things(random)
        if thing.girth >= _LEAST_GIRTH
        and not thing.is_alive
        and thing.label.supercategory != "food"
    )
    tried = 0
    for thing in islice(paintable, _MOST_THINGS_TRIED):
        tried += 1
        variants = Variants.of(inventory, thing, steps, random)
        if variants and variants.are_distinct(HEADROOM):
            return thing, variants
    if not tried:
        raise Unusable(
            "its objects are small, or keep their colour, as people, animals and food do"
        )
    raise Skip("no object shows its hue, lightness and size clearly enough")


def _contrast(variants: Variants, changed: Attribute | None, coins: list[list[bool]]) -> str:
    if changed is None:
        return "is the same in both images"
    if changed == "hue":
        first, second = map(variants.hue_name, coins)
        if first == second:
            return f"has another hue of {first} in image 2 than in image 1"
        return f"is mainly {first} in image 1 and {second} in image 2"
    words = ("darker", "lighter") if changed == "lightness" else ("smaller", "larger")
    return f"is {words[coins[1][ATTRIBUTES.index(changed)]]} in image 2 than in image 1"
