"""What of a card's images is shown: all of them, or close-ups."""

from typing import NamedTuple

from m4forge.imaging.outlines import Outline, outlines_on
from m4forge.review.cards import Card
from m4forge.schemas.geometry import Box

_SURROUNDINGS = 0.25
"""Shown on each side of a box, as a share of its longer side."""
_LEAST_CLOSE_UP = 0.25
"""As a share of the image's shorter side. Any closer, and a door looks like a bonnet."""
_PARTS = {
    "centre": (0.2, 0.2),
    "top left": (0.0, 0.0),
    "top right": (0.4, 0.0),
    "bottom left": (0.0, 0.4),
    "bottom right": (0.4, 0.4),
}
_PART_SIDE = 0.6


class Panel(NamedTuple):
    file: str
    crop: Box
    caption: str
    outlines: tuple[Outline, ...]


Group = tuple[Panel, ...]
"""Panels to compare. Flicker shows them in turn in one place."""
View = tuple[Group, ...]


def overview(card: Card) -> View:
    return (tuple(_whole(card, image) for image in range(len(card.images))),)


def close_ups(card: Card) -> list[View]:
    """In the order that the arrow keys step through them."""
    letters = dict.fromkeys(mark.letter for mark in card.marks)
    if regions := tuple(_region(card, letter) for letter in letters):
        if len(regions) == 1:
            return [regions]
        return [_without_repeats(regions), *((region,) for region in regions)]
    if len(card.images) > 2:
        return [((panel,),) for panel in overview(card)[0]]
    return [(_part(card, name),) for name in _PARTS]


def flickered(view: View) -> list[View]:
    turns = max(map(len, view))
    return [tuple((group[turn % len(group)],) for group in view) for turn in range(turns)]


def _without_repeats(regions: View) -> View:
    """A close-up that every option has is shown once, which leaves room for the others."""
    shared: list[Panel] = []
    own: list[Panel] = []
    for number, panels in enumerate(zip(*regions, strict=True), start=1):
        if len({(panel.crop, panel.outlines) for panel in panels}) == 1:
            shared.append(panels[0]._replace(caption=f"Image {number}"))
        else:
            own += panels
    return ((*shared, *own),) if shared else regions


def _whole(card: Card, image: int) -> Panel:
    file, size = card.images[image]
    return Panel(file, Box.whole(size), f"Image {image + 1}", outlines_on(card.marks, image))


def _region(card: Card, letter: str) -> Group:
    marks = [mark for mark in card.marks if mark.letter == letter]
    panels = []
    for image, (file, size) in enumerate(card.images):
        # Where the option names no box in this image, the same place is what it is compared with.
        box = Box.around(
            [mark.box for mark in marks if mark.image == image]
            or [mark.box.rescaled(card.images[mark.image].size, size) for mark in marks]
        )
        side = max(box.width, box.height)
        margin = round(max(side * _SURROUNDINGS, (min(size) * _LEAST_CLOSE_UP - side) / 2))
        crop = box.grown(margin).intersection(Box.whole(size))
        caption = f"{letter} in image {image + 1}"
        panels.append(Panel(file, crop, caption, outlines_on(card.marks, image, letter)))
    return tuple(panels)


def _part(card: Card, name: str) -> Group:
    x, y = _PARTS[name]
    panels = []
    for number, (file, size) in enumerate(card.images, start=1):
        width, height = size
        crop = Box.covering(
            x * width, y * height, (x + _PART_SIDE) * width, (y + _PART_SIDE) * height
        )
        panels.append(
            Panel(file, crop.intersection(Box.whole(size)), f"Image {number}, {name}", ())
        )
    return tuple(panels)
