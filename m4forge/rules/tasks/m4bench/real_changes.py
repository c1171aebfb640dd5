"""Offers a real change among other regions, so that neither image alone says which it is.

A new house shows in one image, unless some other boxes hold houses too. So each box is to show
what a change was, or what it became, by a fair coin: as in a photo whose edits are toggled.
"""

from collections.abc import Iterator, Sequence
from itertools import compress
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from m4forge.imaging.edits import (
    Floats,
    Patch,
    blend,
    colour_steps,
    differs_visibly,
    grown,
    lab_of,
    smoothed_gaps,
    soft,
)
from m4forge.imaging.fills import relit
from m4forge.imaging.masks import Bitmap, decode_mask, resize_mask
from m4forge.imaging.pixels import Pixels
from m4forge.imaging.views import View
from m4forge.rules.editing.toggling import CANDIDATES, FEWEST_CANDIDATES, toggled_coins
from m4forge.rules.task import Skip, Unusable
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Change, Sample

OUTCOMES = CANDIDATES + 1

_SHORTEST_SIDE = 22
_LARGEST_SHARE = 0.35
_LEAST_CHANGED = 0.03, 100
"""As a share of its box, and in pixels."""
_STARK_STEP, _FEWEST_STARK = 60, 16
_SEAM, _UNSEEN_STEP = 7, 4
_MARGIN, _GRID, _TRIES = 4, 2, 6
_MOST_UNLIKE, _ANY_LOOK = 0.5, 1e6
"""In standard deviations of a picture's regions, and on average over their measures."""


class Offer(NamedTuple):
    views: list[View]
    boxes: list[Box]
    right: int
    """One past the last box if nothing differs."""
    is_toggled: bool = False


def change_of(sample: Sample) -> Change:
    assert sample.change is not None
    return sample.change


def shows_change(one: Pixels, other: Pixels, least: tuple[float, int] = _LEAST_CHANGED) -> bool:
    """A small one will do if it is stark, as a pinhole in a circuit board is."""
    is_stark = np.count_nonzero(smoothed_gaps(one, other) > _STARK_STEP) >= _FEWEST_STARK
    return bool(is_stark) or differs_visibly(one, other, *least)


def askable_boxes(before: View, after: View) -> list[Box]:
    change, size = change_of(before.sample), before.size
    boxes = [box.rescaled(change.size, size) for box in change.boxes]
    largest = _LARGEST_SHARE * Box.whole(size).area
    boxes = [b for b in boxes if min(b.width, b.height) >= _SHORTEST_SIDE and b.area <= largest]
    if not boxes:
        raise Unusable("its changes are too small or too large to ask about")
    # A change that a model found has shown its outline, as a clear bottle does too.
    if "change" not in before.sample.labelled_by:
        boxes = [b for b in boxes if shows_change(before.pixels[b.slices], after.pixels[b.slices])]
    if not boxes:
        raise Unusable("a labelled change is too faint to see")
    return boxes


def offer_of(
    before: View, after: View, boxes: Sequence[Box], outcome: int, random: Random, may_be_one: bool
) -> Offer:
    """The fairest that the pair allows. Which that is does not depend on the outcome."""
    pair = before, after, boxes, outcome, random
    if offer := (
        _toggled(*pair, fewest=FEWEST_CANDIDATES)
        or _among_look_alikes(*pair, most_unlike=_MOST_UNLIKE)
        or (may_be_one and _toggled(*pair, fewest=1))
        or _among_look_alikes(*pair, most_unlike=_ANY_LOOK)
    ):
        return offer
    raise Skip("its change leaves no room for other boxes")


def _toggled(
    before: View, after: View, boxes: Sequence[Box], outcome: int, random: Random, fewest: int
) -> Offer | None:
    """Both images are the later one, in which each of several changes may be undone."""
    undone, changed = list[Patch](), _changed(after)
    for box in random.sample(boxes, len(boxes)):
        if len(undone) < CANDIDATES and not any(box.overlaps(o.box.grown(_SEAM)) for o in undone):
            patch = _undone(before, after, box, changed)
            if shows_change(after.pixels[patch.box.slices], patch.pixels):
                undone.append(patch)
    if len(undone) < fewest:
        return None
    views, right = [], _one_of(len(undone) + 1, outcome, random)
    for coins in toggled_coins(len(undone), right, random):
        view = after
        for patch in compress(undone, coins):
            pixels, source = patch.on(view.pixels), before.image.sha256
            view = view.edited(pixels, op="undo", source=source, box=list(patch.box))
        views.append(view)
    return Offer(views, [patch.box for patch in undone], right, is_toggled=True)


def _one_of(options: int, outcome: int, random: Random) -> int:
    """Each equally often, from one of `OUTCOMES`."""
    spare = random.randrange(options)
    return outcome % options if outcome < OUTCOMES - OUTCOMES % options else spare


def _undone(before: View, after: View, box: Box, changed: Bitmap) -> Patch:
    frame = Box.whole(after.size)
    place, window = (box.grown(by).intersection(frame) for by in (_SEAM, 4 * _SEAM))
    inside = np.zeros_like(changed)
    inside[box.slices] = _largest_piece(changed[box.slices])
    inside = grown(inside[window.slices], _SEAM - 2)
    here, piece = after.pixels[window.slices], before.pixels[window.slices]
    ring = ~inside & ~grown(changed[window.slices], 2)
    is_alike = not ring.any() or np.median(smoothed_gaps(here, piece)[ring]) < _UNSEEN_STEP
    pixels = blend(here, piece if is_alike else relit(piece, here, ring), soft(inside))
    return Patch(place, pixels[place.shifted(-window.x1, -window.y1).slices])


def _largest_piece(mask: Bitmap) -> Bitmap:
    """A neighbour's corner may lie in a change's box."""
    labels = np.asarray(cv2.connectedComponents(mask.astype(np.uint8))[1])
    return np.asarray(labels == 1 + np.bincount(labels.ravel(), minlength=2)[1:].argmax())


def _among_look_alikes(
    before: View,
    after: View,
    boxes: Sequence[Box],
    outcome: int,
    random: Random,
    most_unlike: float,
) -> Offer | None:
    """The other boxes are unchanged, and look as the changed one does before or after."""
    frame, changed = Box.whole(before.size), _changed(before)
    for box in random.sample(boxes, min(len(boxes), _TRIES)):
        # On the grid, as the others will be.
        x1, y1, x2, y2 = box.grown(_MARGIN).intersection(frame)
        box = Box(x1 - x1 % _GRID, y1 - y1 % _GRID, x2, y2)
        looks = [_looks(view, box) for view in (before, after)]
        used = [box]
        # Both kinds must be at hand before any coin is thrown, or the rarer would mark the change.
        finders = [
            _like(own[box.y1 // _GRID, box.x1 // _GRID], looks, changed, used, most_unlike)
            for own in looks
        ]
        if found := list(zip(range(CANDIDATES), *finders, strict=False)):
            offered = [random.choice(two) for _, *two in found]
            offered.insert(right := _one_of(len(offered) + 1, outcome, random), box)
            return Offer(random.sample([before, after], 2), offered, right)
    return None


def _changed(view: View) -> Bitmap:
    change = change_of(view.sample)
    if change.mask:
        return resize_mask(decode_mask(change.mask, change.size), view.size)
    changed = np.zeros(view.pixels.shape[:2], bool)
    for box in change.boxes:
        changed[box.rescaled(change.size, view.size).slices] = True
    return changed


def _looks(view: View, box: Box) -> Floats:
    """Of a box of this size at each corner of the grid: its colours, its detail and its middle."""
    lab = lab_of(view.pixels)
    maps = np.dstack([lab, colour_steps(view.pixels, 3)])
    means, squares = (_means(one, box.width, box.height) for one in (maps, maps * maps))
    x, y = box.width // 4, box.height // 4
    middle = _means(maps[y:, x:], box.width - 2 * x, box.height - 2 * y)[
        : len(means), : means.shape[1]
    ]
    looks = np.dstack([means, np.sqrt(np.abs(squares - means**2)), middle - means])
    return np.asarray((looks - looks.mean((0, 1))) / (looks.std((0, 1)) + 0.5), np.float32)


def _means(maps: Floats, width: int, height: int) -> Floats:
    means = cv2.blur(maps, (width, height), anchor=(0, 0))
    return np.asarray(means[: len(maps) - height + 1 : _GRID, : maps.shape[1] - width + 1 : _GRID])


def _like(
    look: Floats, looks: Sequence[Floats], changed: Bitmap, used: list[Box], most_unlike: float
) -> Iterator[Box]:
    """The unchanged regions that have this look in both images, the closest first."""
    width, height = used[0].width, used[0].height
    gaps = np.max([np.abs(own - look).mean(axis=2) for own in looks], axis=0)
    gaps[_means(changed.astype(np.float32), width, height) > 1e-6] = np.inf
    while True:
        for box in used:
            top, left = (
                max(0, (end - side) // _GRID) for end, side in ((box.y1, height), (box.x1, width))
            )
            gaps[top : box.y2 // _GRID + 1, left : box.x2 // _GRID + 1] = np.inf
        row, column = map(int, np.unravel_index(gaps.argmin(), gaps.shape))
        if gaps[row, column] > most_unlike:
            return
        used.append(Box(0, 0, width, height).shifted(column * _GRID, row * _GRID))
        yield used[-1]
