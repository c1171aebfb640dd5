"""Plans "which region changed?" on real before/after pairs, whose truth cannot be chosen.

Four pairs share one set of options. Each gives one of its true boxes, which must avoid every
change in the other three. So each option is right once, and its size and place say nothing.
An unchanged pair can take a seat too, with "No difference" as its option.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from m4forge.imaging.masks import Bitmap, decode_mask
from m4forge.rules.option_sets import side_by_side
from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Draw, Plan
from m4forge.schemas.drops import Drop
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Change, Sample

SEATS = 4
GRID = Size(10_000, 10_000)
"""Boxes of images of any size are compared in this frame."""

_POOL_SIZE = 24
_CELLS = Size(128, 128)
_SHORTEST_SIDE = 22
_LARGEST_SHARE = 0.35
_BOXES_PER_PAIR = 30
_SEARCH_STEPS = 400
_LEAST_UNCHANGED_SHARE = 0.125


@dataclass(frozen=True, eq=False)
class _Seat:
    """A pair with one of its true boxes, in GRID, or with None if it is unchanged."""

    sample: Sample
    box: Box | None
    welcome: set[str]
    """The other pairs whose changes this box avoids, and that it has not been shown with yet."""

    def suits(self, other: "_Seat") -> bool:
        return (
            other.sample.id in self.welcome
            and self.sample.id in other.welcome
            and not (self.box and other.box and self.box.overlaps(other.box))
        )


def change_of(sample: Sample) -> Change:
    assert sample.change is not None
    return sample.change


def plan_real_changes(
    samples: Sequence[Sample], rng: KeyedRng, max_draws: int, shown: Callable[[Size], Size]
) -> Plan:
    """A draw's detail is each sample's true box in GRID, or None if it is unchanged.

    `shown` gives the size at which a pair is released.
    """
    askable = {s.id: _askable_boxes(s, shown(change_of(s).size), rng) for s in samples}
    unchanged = sum(not change_of(sample).boxes for sample in samples)
    offer_none = unchanged >= max(SEATS, _LEAST_UNCHANGED_SHARE * len(samples))
    usable, dropped = [], []
    for sample in samples:
        if not change_of(sample).boxes and not offer_none:
            dropped.append(Drop('too few unchanged pairs to offer "No difference"', sample.id))
        elif askable[sample.id]:
            usable.append(sample)
        else:
            dropped.append(Drop("its changes are too small or too large to ask about", sample.id))

    pools = make_pools(
        usable,
        rng,
        kind=_question_and_shape,
        enough=lambda members: len(members) >= _POOL_SIZE,
    )
    schedules = [_rounds(pool, list(_seats(pool, askable)), rng, max_draws) for pool in pools]
    rounds = list(side_by_side(schedules))
    seated = {sample.id for draws in rounds for draw in draws for sample in draw.samples}
    dropped += [
        Drop("no other pairs whose changes lie elsewhere", sample.id)
        for sample in usable
        if sample.id not in seated
    ]
    return Plan(iter(rounds), records_per_draw=SEATS, dropped=dropped)


def _question_and_shape(sample: Sample) -> str:
    """Pairs that share options are stretched to one size, so their shapes must be close."""
    change = change_of(sample)
    return f"{change.label} {change.size.width / change.size.height:.1f}"


def _askable_boxes(sample: Sample, shown: Size, rng: KeyedRng) -> Sequence[Box | None]:
    change = change_of(sample)
    if not change.boxes:
        return [None]
    askable = [
        box.rescaled(change.size, GRID)
        for box in change.boxes
        if min(box.width, box.height) * shown.width >= _SHORTEST_SIDE * change.size.width
        and box.area <= _LARGEST_SHARE * Box.whole(change.size).area
    ]
    return rng.shuffled(askable, key=lambda box: (sample.id, box))[:_BOXES_PER_PAIR]


def _seats(pool: Pool, askable: dict[str, Sequence[Box | None]]) -> Iterator[_Seat]:
    changed = {sample.id: _changed_cells(change_of(sample)) for sample in pool.samples}
    for sample in pool.samples:
        for box in askable[sample.id]:
            if box is None:
                welcome = {other.id for other in pool.samples if change_of(other).boxes}
            else:
                place = box.rescaled(GRID, _CELLS).slices
                welcome = {id for id, cells in changed.items() if not cells[place].any()}
            yield _Seat(sample, box, welcome)


def _changed_cells(change: Change) -> Bitmap:
    """A coarse map of the changes, with a cell to spare around each."""
    cells = np.zeros(_CELLS, np.float32)
    if change.mask:
        mask = decode_mask(change.mask, change.size).astype(np.float32)
        cells[:] = cv2.resize(mask, _CELLS, interpolation=cv2.INTER_AREA)
    else:
        for box in change.boxes:
            cells[box.rescaled(change.size, _CELLS).slices] = 1
    return np.asarray(cv2.dilate(cells, np.ones((3, 3), np.uint8)) > 0)


def _rounds(pool: Pool, seats: list[_Seat], rng: KeyedRng, max_draws: int) -> Iterator[list[Draw]]:
    for turn in range(max_draws):
        free = rng.shuffled(seats, key=partial(_name, turn))
        # Unchanged pairs go first, or the others would fill their tables without them.
        free.sort(key=lambda seat: seat.box is not None)
        draws = []
        while free:
            first = free.pop(0)
            table = _fill_table(
                [first], list(filter(first.suits, free)), iter(range(_SEARCH_STEPS))
            )
            if table is None:
                continue
            table = rng.shuffled(table, key=partial(_name, "order"))
            ids = [seat.sample.id for seat in table]
            for seat in table:
                seat.welcome.difference_update(ids)
            free = [seat for seat in free if seat.sample.id not in ids]
            samples, boxes = zip(*((seat.sample, seat.box) for seat in table), strict=True)
            draws.append(Draw(f"{' '.join(ids)}#{turn}", samples, pool.id, detail=boxes))
        yield draws


def _name(salt: object, seat: _Seat) -> object:
    return salt, seat.sample.id, seat.box


def _fill_table(table: list[_Seat], free: list[_Seat], steps: Iterator[int]) -> list[_Seat] | None:
    """A search that gives up when `steps` runs out."""
    if len(table) == SEATS:
        return table
    for (index, seat), _ in zip(enumerate(free), steps, strict=False):
        if full := _fill_table([*table, seat], list(filter(seat.suits, free[index + 1 :])), steps):
            return full
    return None
