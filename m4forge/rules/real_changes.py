"""Plans "which region changed?" on real before/after pairs, whose truth cannot be chosen.

Four pairs share one set of options. Each gives one of its true boxes, which must avoid every
change in the other three. So each option is right once, and its size and place say nothing.
An unchanged pair can take a seat too, with "No difference" as its option.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from m4forge.rules.dice import Dice
from m4forge.rules.pools import Pool, make_pools
from m4forge.rules.task import Draw, Plan
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.report import Drop
from m4forge.schemas.sample import Change, Sample

SEATS = 4
GRID = Size(10_000, 10_000)
"""Boxes of images of any size are compared in this frame."""

_POOL_SIZE = 24
_CLEARANCE = 150
_SHORTEST_SIDE = 400
_LARGEST_SHARE = 0.35
_BOXES_PER_PAIR = 12
_SEARCH_STEPS = 400
_LEAST_UNCHANGED_SHARE = 0.125


@dataclass(frozen=True)
class _Seat:
    sample: Sample
    box: Box | None
    """In GRID; None for an unchanged pair."""
    changes: tuple[Box, ...]

    def suits(self, other: "_Seat") -> bool:
        return (
            self.sample is not other.sample
            and (self.box is not None or other.box is not None)
            and self._avoids(other)
            and other._avoids(self)
        )

    def _avoids(self, other: "_Seat") -> bool:
        return self.box is None or not any(map(self.box.overlaps, other.changes))


def change_of(sample: Sample) -> Change:
    assert sample.change is not None
    return sample.change


def plan_real_changes(samples: Sequence[Sample], dice: Dice, max_draws: int) -> Plan:
    """A draw's detail is each sample's true box in GRID, or None if it is unchanged."""
    unchanged = sum(not change_of(sample).boxes for sample in samples)
    offer_none = unchanged >= max(SEATS, _LEAST_UNCHANGED_SHARE * len(samples))
    seats, dropped = {}, []
    for sample in samples:
        if not change_of(sample).boxes and not offer_none:
            dropped.append(Drop('too few unchanged pairs to offer "No difference"', sample.id))
        elif found := _seats(sample, dice):
            seats[sample.id] = found
        else:
            dropped.append(Drop("its changes are too small or too large to ask about", sample.id))

    pools = make_pools(
        [sample for sample in samples if sample.id in seats],
        dice,
        kind=_question_and_shape,
        enough=lambda members: len(members) >= _POOL_SIZE,
    )
    schedules = [_rounds(pool, seats, dice, max_draws) for pool in pools]
    rounds = [list(chain(*turn)) for turn in zip_longest(*schedules, fillvalue=[])]
    seated = {sample.id for draws in rounds for draw in draws for sample in draw.samples}
    dropped += [
        Drop("no other pairs whose changes lie elsewhere", name)
        for name in seats
        if name not in seated
    ]
    return Plan(iter(rounds), records_per_draw=SEATS, dropped=dropped)


def _question_and_shape(sample: Sample) -> str:
    """Pairs that share options are stretched to one size, so their shapes must be close."""
    change = change_of(sample)
    return f"{change.label} {change.size.width / change.size.height:.1f}"


def _seats(sample: Sample, dice: Dice) -> list[_Seat]:
    change = change_of(sample)
    boxes = [box.rescaled(change.size, GRID) for box in change.boxes]
    if not boxes:
        return [_Seat(sample, None, ())]
    changes = tuple(box.grown(_CLEARANCE) for box in boxes)
    askable = [
        box
        for box in boxes
        if min(box.width, box.height) >= _SHORTEST_SIDE
        and box.area <= _LARGEST_SHARE * Box.whole(GRID).area
    ]
    chosen = dice.shuffled(askable, key=lambda box: (sample.id, box))[:_BOXES_PER_PAIR]
    return [_Seat(sample, box, changes) for box in chosen]


def _rounds(
    pool: Pool, seats: dict[str, list[_Seat]], dice: Dice, max_draws: int
) -> Iterator[list[Draw]]:
    met: set[tuple[str, Box | None, str]] = set()
    for turn in range(max_draws):
        free = dice.shuffled(
            chain.from_iterable(seats[sample.id] for sample in pool.samples),
            key=lambda seat: (turn, seat.sample.id, seat.box),
        )
        # Unchanged pairs suit any table, so they would otherwise be left for last.
        free.sort(key=lambda seat: seat.box is not None)
        draws = []
        while free:
            first = free.pop(0)
            table = _fill_table([first], _strangers(first, free, met), met, [_SEARCH_STEPS])
            if table is None:
                continue
            met.update((a.sample.id, a.box, b.sample.id) for a in table for b in table)
            free = [seat for seat in free if all(seat.sample is not t.sample for t in table)]
            table = dice.shuffled(table, key=lambda seat: (seat.sample.id, seat.box))
            key = " ".join(f"{seat.sample.id}{list(seat.box or ())}" for seat in table)
            samples, boxes = zip(*((seat.sample, seat.box) for seat in table), strict=True)
            draws.append(Draw(key, samples, pool.id, detail=boxes))
        yield draws


def _strangers(
    seat: _Seat, others: list[_Seat], met: set[tuple[str, Box | None, str]]
) -> list[_Seat]:
    """Those that can sit with this seat and have not, so that no item comes back barely changed."""
    return [
        other
        for other in others
        if (seat.sample.id, seat.box, other.sample.id) not in met and seat.suits(other)
    ]


def _fill_table(
    table: list[_Seat], free: list[_Seat], met: set[tuple[str, Box | None, str]], steps: list[int]
) -> list[_Seat] | None:
    if len(table) == SEATS:
        return table
    for index, seat in enumerate(free):
        steps[0] -= 1
        if steps[0] < 0:
            break
        rest = _strangers(seat, free[index + 1 :], met)
        if full := _fill_table([*table, seat], rest, met, steps):
            return full
    return None
