from random import Random

from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import resize
from m4forge.rules.editing.close_ups import closed_in
from m4forge.rules.editing.kinds import wears_its_colour
from m4forge.rules.editing.things import Inventory, Thing
from m4forge.rules.editing.toggling import OUTCOMES, toggled_coins
from m4forge.rules.marks import Case, Marked
from m4forge.rules.studio import Studio
from m4forge.rules.task import TASKS, Draw, Skip, Unusable
from m4forge.rules.tasks.subtle.attribute_edits import ATTRIBUTES, Attribute, Steps, Variants
from m4forge.rules.tasks.subtle.change_windows import MadeOrReal
from m4forge.rules.tasks.subtle.made import HEADROOM, checked, grained
from m4forge.rules.wording import whereabouts, with_images
from m4forge.schemas.geometry import Size
from m4forge.schemas.record import NO_DIFFERENCE, Record, Region
from m4forge.schemas.settings import Texts

_OPTIONS = ("It is a different colour", "It is lighter or darker", "It is a different size")
_MOST_THINGS_TRIED = 4
_LEAST_GIRTH = 44


@TASKS.register("subtle_attribute")
class SubtleAttribute(MadeOrReal, Marked):
    """Does one marked object differ in hue, lightness or size?"""

    kind = "attribute"
    covers = ("subtlebench:attribute",)
    usual_wording = (
        "How, if at all, does the {noun} in {box} differ between the images?",
        "Look at the {noun} in {box} in both images. What about it has changed, if anything?",
        "Compare the {noun} in {box} across the two images. How does it differ, if at all?",
    )
    blanks = ("noun", "box", "change")
    outcomes = OUTCOMES

    many_coloured: Texts = ()
    """Categories that may get any colour, besides those that are known to come in many."""

    def _from_objects(self, draw: Draw, studio: Studio) -> Record:
        inventory, random = Inventory.of(studio, self.max_side), studio.random
        steps = Steps(self.between(130, 40), self.between(40, 17), 1 + self.between(0.4, 0.14))
        variant = random.randrange(10**6)
        thing, variants = _variable_thing(inventory, steps, self.many_coloured, Random(variant))
        view, box = inventory.view, variants.box

        attributes = variants.attributes
        options = (*_OPTIONS[: len(attributes)], NO_DIFFERENCE)
        outcome = draw.outcome % len(options)
        coins = toggled_coins(len(attributes), outcome, random)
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
        changed = attributes[outcome] if outcome < len(attributes) else None

        views, [shown] = closed_in(views, [box], random)

        def measure(*pair: Pixels) -> float:
            one, other = (resize(own[shown.slices], Size(box.width, box.height)) for own in pair)
            return max(
                variants.difference(attribute, one, other)
                for attribute in ([changed] if changed else attributes)
            )

        regions = [Region(name=f"o{i + 1}", image=i, box=shown, role="object") for i in (0, 1)]
        blanks = {"noun": thing.noun, "box": self.pointing_at(regions[0]), "change": "a difference"}
        named = f"The {thing.noun} {whereabouts(shown, view.size)}"
        [fields] = self.boxed(studio, [], [Case(grained(studio, views, changed), 0, regions)], True)
        return checked(
            self,
            studio,
            changed,
            measure,
            f"{named} {_contrast(variants, changed, coins)}.",
            question=with_images(self.any_wording(studio, blanks)),
            blanks=blanks,
            pictures=fields["pictures"],
            convention=fields.get("convention", ""),
            regions=regions,
            candidates=options,
            answer=options[outcome],
            evidence={name: [own[i] for own in coins] for i, name in enumerate(attributes)},
        )


def _variable_thing(
    inventory: Inventory, steps: Steps, many_coloured: Texts, random: Random
) -> tuple[Thing, Variants]:
    paintable = [
        thing
        for thing in random.sample(inventory.things, len(inventory.things))
        if thing.girth >= _LEAST_GIRTH
        and not wears_its_colour(thing.noun)
        and thing.paints(many_coloured)
        and thing.coat
    ]
    if not paintable:
        raise Unusable("no large object has a clear colour and comes in many")
    for thing in paintable[:_MOST_THINGS_TRIED]:
        variants = Variants.of(inventory, thing, thing.paints(many_coloured), steps, random)
        if variants and variants.are_distinct(HEADROOM):
            return thing, variants
    raise Skip("no object shows its hue and lightness clearly enough")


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
