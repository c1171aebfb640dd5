"""Gives records their options and letters."""

import re
from collections.abc import Sequence
from itertools import count

from m4forge.rules.dice import Dice
from m4forge.rules.pools import grouped
from m4forge.schemas.record import NO_DIFFERENCE, Item, Record

_CATCH_ALL = re.compile(
    rf"(?:{NO_DIFFERENCE}|(?:none|all|neither|both) of (?:these|them|the \w+(?: \w+)?))\.?",
    re.IGNORECASE,
)


def is_catch_all(option: str) -> bool:
    return bool(_CATCH_ALL.fullmatch(option))


def to_item(record: Record) -> Item:
    """The options are in the task's order until `deal_letters` has run."""
    fields = record.field_values() | {"options": record.candidates, "unanswerable": {}}
    # The evidence is shared, as checking it again would copy it.
    item = Item.model_validate(fields | {"evidence": {}})
    return item.model_copy(update={"evidence": record.evidence})


def deal_letters(items: Sequence[Item], dice: Dice) -> list[Item]:
    """Orders each item's options so that every letter is right equally often.

    That holds in each split, and for each recurring answer too: "Yes" is A as often as B. Options
    such as "No difference" are always last, so the other answers share the letters before them.
    """
    dealt = [item for item in items if item.keeps_order]
    loose = (item for item in items if not item.keeps_order)
    for (places, pinned, _), alike in grouped(loose, _layout).items():
        turns = count(dice.roll("first letter", places, pinned))
        order = dice.shuffled(alike, key=lambda item: (item.id, item.answer))
        for item in sorted(order, key=_recurring_answer):
            movable = [option for option in item.options if not is_catch_all(option)]
            # Were the order to follow from the seed and the id alone, the one option that is out
            # of order would give a withheld key away.
            secret = dice.roll([(picture.origin, picture.edits) for picture in item.images])
            options = sorted(movable, key=lambda o: dice.roll(secret, item.id, item.render(o)))
            if item.answer in movable:
                options.remove(item.answer)
                options.insert(next(turns) % places, item.answer)
            options += filter(is_catch_all, item.options)
            dealt.append(item.model_copy(update={"options": tuple(options)}))
    return sorted(dealt, key=lambda item: item.id)


def _layout(item: Item) -> tuple[int, int, str]:
    pinned = sum(map(is_catch_all, item.options))
    return len(item.options) - pinned, pinned, item.split


def _recurring_answer(item: Item) -> str:
    return item.answer if item.render(item.answer) == item.answer else ""
