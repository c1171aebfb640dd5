"""Gives records their options and letters."""

from collections.abc import Sequence
from itertools import count

from m4forge.rules.dice import Dice
from m4forge.rules.pools import grouped
from m4forge.schemas.record import NO_DIFFERENCE, Item, Record


def to_item(record: Record) -> Item:
    """The options are in the task's order until `deal_letters` has run."""
    return Item(**dict(record), options=record.candidates)


def deal_letters(items: Sequence[Item], dice: Dice) -> list[Item]:
    """Orders each item's options so that every letter is right equally often.

    That holds for each recurring answer too: "Yes" is A as often as B. "No difference" is always
    last, so the other answers share the letters before it.
    """
    dealt = []
    for (places, pinned), alike in grouped(items, _layout).items():
        turns = count(dice.roll("first letter", places, pinned))
        order = dice.shuffled(alike, key=lambda item: (item.id, item.answer))
        for item in sorted(order, key=_recurring_answer):
            movable = [option for option in item.options if option != NO_DIFFERENCE]
            options = sorted(movable, key=lambda option: dice.roll(item.id, item.render(option)))
            if item.answer in movable:
                options.remove(item.answer)
                options.insert(next(turns) % places, item.answer)
            options += [NO_DIFFERENCE] * pinned
            dealt.append(item.model_copy(update={"options": tuple(options)}))
    return sorted(dealt, key=lambda item: item.id)


def _layout(item: Item) -> tuple[int, bool]:
    pinned = NO_DIFFERENCE in item.options
    return len(item.options) - pinned, pinned


def _recurring_answer(item: Item) -> str:
    return item.answer if item.render(item.answer) == item.answer else ""
