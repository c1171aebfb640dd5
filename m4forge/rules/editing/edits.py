"""The edits that a thing in a photo can take without looking edited."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from random import Random
from typing import Literal, get_args

from m4forge.imaging.edits import Patch, differs_visibly
from m4forge.imaging.paints import VIVID, Paint
from m4forge.imaging.views import View
from m4forge.rules.editing.cutouts import Cutout
from m4forge.rules.editing.free_spots import FreeSpots
from m4forge.rules.editing.kinds import may_be_mirrored, may_come_twice
from m4forge.rules.editing.things import Inventory, Thing
from m4forge.schemas.geometry import Box

EditKind = Literal["recolour", "remove", "replace", "flip"]
EDIT_KINDS: tuple[EditKind, ...] = get_args(EditKind)

# As a share of its box, and in pixels. A mirror image has the same colours, so more must move.
_LEAST_CHANGED = {
    "recolour": (0.07, 130),
    "remove": (0.07, 130),
    "replace": (0.2, 350),
    "flip": (0.07, 200),
}
_PAINTS_TRIED, _LEAST_LIGHTNESS, _LEAST_TURN = 4, 24, 40
_MARGINS = 4
_DONORS_TRIED, _SMALLEST_REPLACEMENT = 4, 0.75
_MOST_DARKENING, _MOST_LIGHTENING = 0.4, 1.7


@dataclass(frozen=True)
class Edit:
    kind: str
    thing: Thing
    patch: Patch
    variant: str = ""
    """Tells it from other edits of this kind to this box."""

    @property
    def box(self) -> Box:
        return self.patch.box

    def on(self, view: View) -> View:
        """It leaves the rest of its box as it is, since another edit may reach into that."""
        pixels, (box, patch) = view.pixels.copy(), self.patch
        is_changed = (patch != self.thing.photo[box.slices]).any(axis=2)
        pixels[box.slices][is_changed] = patch[is_changed]
        return view.edited(pixels, op=self.kind, box=list(self.box), variant=self.variant)


def separate(edits: Iterable[Edit], most: int) -> list[Edit]:
    """The first so many whose boxes overlap by no more than their margins."""
    chosen: list[Edit] = []
    for edit in edits:
        if not any(edit.box.grown(-_MARGINS).overlaps(other.box) for other in chosen):
            chosen.append(edit)
        if len(chosen) == most:
            break
    return chosen


def visible_edit(
    inventory: Inventory,
    kinds: Collection[EditKind],
    many_coloured: Collection[str],
    random: Random,
    thing: Thing,
) -> Edit | None:
    """One of a random kind that a person would notice, if the thing allows any."""
    if inventory.is_behind_glass(thing):
        return None
    ways: dict[str, _Ways] = {
        "recolour": _recoloured(thing, thing.paints(many_coloured), random),
        "remove": [("", partial(inventory.without, thing))],
        "replace": _replaced(inventory, thing, random),
        "flip": [("", partial(inventory.mirrored, thing))] * may_be_mirrored(thing.noun),
    }
    for kind in random.sample(sorted(kinds), len(kinds)):
        for variant, make in ways[kind]:
            work = partial(_if_visible, kind, thing, variant, make)
            if edit := inventory.memo((kind, thing, variant), work):
                return edit
    return None


_Make = Callable[[], Patch | None]
_Ways = Iterable[tuple[str, _Make]]


def _if_visible(kind: str, thing: Thing, variant: str, make: _Make) -> Edit | None:
    patch, least = make(), _LEAST_CHANGED[kind]
    if patch and differs_visibly(thing.photo[patch.box.slices], patch.pixels, *least):
        return Edit(kind, thing, patch, variant)
    return None


def _recoloured(thing: Thing, paints: Sequence[Paint], random: Random) -> _Ways:
    """Of a few colours, the one that strains it least comes first."""
    if not (paints and (coat := thing.coat)):
        return
    own = coat.paint
    fitting = [
        paint
        for paint in map(coat.lit, random.sample(paints, len(paints)))
        if _MOST_DARKENING <= paint.lightness / own.lightness <= _MOST_LIGHTENING
        and max(own.lightness, paint.lightness) >= _LEAST_LIGHTNESS
    ]
    # Nothing grey is painted, so a marked grey thing would be known for the edited one.
    vivid = [
        one for one in fitting if one.chroma >= VIVID and one.turn_from(own.degrees) > _LEAST_TURN
    ]
    tried = vivid[: min(_PAINTS_TRIED, len(set(vivid)) - 1)]
    for paint in dict.fromkeys([*sorted(tried, key=coat.strain), *vivid, *fitting]):
        yield str(list(map(round, paint))), partial(coat.dyed, paint)


def _replaced(inventory: Inventory, thing: Thing, random: Random) -> _Ways:
    """By another kind of thing, of about its size, from like ground."""
    donors = (
        other
        for other in random.sample(inventory.things, len(inventory.things))
        if other.noun != thing.noun
        and thing.family
        and other.family == thing.family
        and may_come_twice(other.noun)
    )
    for donor in islice(donors, _DONORS_TRIED):
        yield donor.label.id, partial(_in_the_place_of, thing, donor, inventory)


def _in_the_place_of(thing: Thing, donor: Thing, inventory: Inventory) -> Patch | None:
    if not ((ground := inventory.without(thing)) and (cutout := Cutout.lifted(donor, inventory))):
        return None
    room = ground.box
    scale = min(1, (room.width - 4) / cutout.size.width, (room.height - 4) / cutout.size.height)
    if scale < _SMALLEST_REPLACEMENT:
        return None
    cutout = cutout.scaled(scale)
    width, height = cutout.size
    place = Box.whole(cutout.size).shifted((room.width - width) // 2, room.height - height - 3)
    spots = FreeSpots(inventory, cutout, ground.on(thing.photo), thing)
    if not spots.allows(place.shifted(room.x1, room.y1)):
        return None
    pixels = ground.pixels.copy()
    pixels[place.slices] = cutout.over(pixels[place.slices])
    return Patch(room, pixels)
