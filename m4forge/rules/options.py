"""Gives records their options and letters, and knows which options cannot move."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from m4forge.rules.rng import KeyedRng
from m4forge.schemas.record import LETTERS, NO_DIFFERENCE, Item, Record, box_option

_QUANTIFIER = r"(?:none|all|neither|both|any|either|each|some|one|two|three|more than one)"
_OPTIONS = r"(?:options?|choices?|answers?|statements?|alternatives?)"
_ABOVE = re.compile(
    rf"(?i)\W*(?:not )?{_QUANTIFIER}(?: of)?(?: the| these)?(?: \w+)?(?: {_OPTIONS})?(?: listed)? "
    # "All above the table" speaks of the picture.
    r"(?:above(?! (?:the|an?|\d)\b| \d)|preceding|foregoing|aforementioned"
    rf"|previous(?: {_OPTIONS}|\W*$))\b.*"
)
_ABOUT_THE_OTHERS = re.compile(
    r"(?i)(?:none|all|neither|both) of (?:these|them|the \w+(?: \w+)?)\.?"
    rf"|\W*(?:{_QUANTIFIER}|no)(?: of)?(?: the| these| them)?(?: other| given| listed| provided)?"
    rf"(?: {_OPTIONS}\b.*| (?:is|are) (?:true|false|right|wrong|(?:in)?correct)\W*)"
)
_NAMES_LETTERS = re.compile(r"\(?[A-E]\)?(?:,| and| or| &| nor) \(?[A-E]\b")
_NAMES_A_PLACE = re.compile(
    rf"(?i:\b(?:options?|choices?|answers?)) \(?(?:[A-H]|[b-h]|a(?! (?!and|or)\w)|\d)\b"
    rf"|(?i:\b(?:first|second|third|last|previous|next)(?: two| three)? {_OPTIONS}\b)"
    rf"|(?i:^{_QUANTIFIER}(?: of)? the(?: {_OPTIONS})? (?:below|following)"
    rf"(?: {_OPTIONS}|\W*$| is| are))"
    r"|(?i:^(?:both |either |neither |only )?\(?[a-e]\)?(?:,| and| or| &| nor| ?\+) ?\(?[a-e]\)?"
    r"(?!\w| (?!are|is|only|and)\w))"
    r"|^(?i:only|same as|all (?:but|except)) \(?[A-E]\)?\W*$|^\(?[A-E]\)? only\W*$"
)


def names_letters(option: str) -> bool:
    return bool(_NAMES_LETTERS.search(option))


@lru_cache(4096)
def is_catch_all(option: str) -> bool:
    return option.casefold().removesuffix(".") == NO_DIFFERENCE.casefold() or _stays_last(option)


def points_upwards(option: str) -> bool:
    """As "All of the above" does, which means something else in any place but the last."""
    return bool(_ABOVE.fullmatch(option))


def _stays_last(option: str) -> bool:
    return points_upwards(option) or bool(_ABOUT_THE_OTHERS.fullmatch(option))


def order_fault(options: Sequence[str]) -> str | None:
    """Why the options, as they stand, would mean something else in another order."""
    naming = [one for one in options if names_letters(one) or _NAMES_A_PLACE.search(one)]
    # Where no option says anything else, the letters are labels in the picture.
    if naming and any(len(one) > 1 and not (one in naming or is_catch_all(one)) for one in options):
        return "an option names others by their letters or places"
    for at, option in enumerate(options):
        denies = option.casefold().startswith(("none", "neither"))
        if points_upwards(option) and not denies and not all(map(is_catch_all, options[at:])):
            return "an option speaks of those above it, and is not last"
    return None


def rotations(options: Sequence[str]) -> list[list[int]]:
    """The orders of a circular evaluation, as indices. Options about the others stay last."""
    # "A. Box B" would leave it open which of the two a reply of "B" means.
    if list(options[:2]) == list(map(box_option, LETTERS[:2])):
        return [list(range(len(options)))]
    last = [at for at, option in enumerate(options) if _stays_last(option)]
    rest = [at for at in range(len(options)) if at not in last]
    return [rest[turn:] + rest[:turn] + last for turn in range(len(rest) or 1)]


def to_item(record: Record) -> Item:
    """The options are in the task's order until `assign_letters` has run."""
    fields = record.field_values() | {
        "options": record.candidates,
        "unanswerable": {},
        "without": {},
    }
    # The evidence is shared, as checking it again would copy it.
    item = Item.model_validate(fields | {"evidence": {}})
    return item.model_copy(update={"evidence": record.evidence})


def assign_letters(items: Sequence[Item], rng: KeyedRng) -> list[Item]:
    """Orders each item's options so that every letter is right equally often. Sorts them by id."""
    places = key_places(items, rng)
    assigned = (lettered(item, place, rng) for item, place in zip(items, places, strict=True))
    return sorted(assigned, key=lambda item: item.id)


def key_places(items: Iterable[Item], rng: KeyedRng) -> list[int]:
    """Where each item's answer is to stand, if it can move.

    The letters are even in each split, and for each recurring answer too: "Yes" is A as often as B.
    Options such as "No difference" are always last, so the others share the letters before them.
    """
    places: list[int] = []
    lines = defaultdict(list)
    for at, item in enumerate(items):
        places.append(0)
        if not (item.keeps_order or is_catch_all(item.answer)):
            rank = rng.roll((item.id, item.answer))
            lines[_layout(item)].append((sys.intern(_recurring_answer(item)), rank, at))
    for (movable, pinned, _), line in lines.items():
        first = rng.roll("first letter", movable, pinned)
        for turn, (_, _, at) in enumerate(sorted(line), start=first):
            places[at] = turn % movable
    return places


def lettered(item: Item, key_place: int, rng: KeyedRng) -> Item:
    if item.keeps_order:
        return item
    movable = [option for option in item.options if not is_catch_all(option)]
    # Were the order to follow from the seed and the id alone, the one option that is out of order
    # would give a withheld key away.
    secret = rng.roll([(picture.origin, picture.edits) for picture in item.images])
    options = sorted(movable, key=lambda option: rng.roll(secret, item.id, item.render(option)))
    if item.answer in movable:
        options.remove(item.answer)
        options.insert(key_place, item.answer)
    options += filter(is_catch_all, item.options)
    return item.model_copy(update={"options": tuple(options)})


def _layout(item: Item) -> tuple[int, int, str]:
    pinned = sum(map(is_catch_all, item.options))
    return len(item.options) - pinned, pinned, item.split


def _recurring_answer(item: Item) -> str:
    return item.answer if item.render(item.answer) == item.answer else ""


def image_options(asked: int, offered: int, right: int) -> dict[str, Any]:
    """The fields of a record whose last `offered` images, after `asked` others, are its options."""
    places = {f"Image {index + 1}": index for index in range(asked, asked + offered)}
    return {
        "answer": list(places)[right],
        "candidates": tuple(places),
        "option_images": places,
        "keeps_order": True,
    }
