"""Makes a task's items from its records, with its share of unanswerable twins.

A twin with K options comes with K - 1 answerable items of the same layout, its original among
them. All show "None of these", which is then right in 1/K of the items that show it.
"""

import math
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import chain, islice
from typing import NamedTuple

from m4forge.rules.options import is_catch_all, to_item
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Generator
from m4forge.rules.twins.strategies import Changes, Strategies, swap_key_words
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import NO_DIFFERENCE, NONE_OF_THESE, UNCONFIRMED, Item, Record, Strategy

_YES_OR_NO = re.compile(r"(?i)\s*(yes|no|true|false)\s*($|[.,!;:])")


class _Layout(NamedTuple):
    options: int
    has_images: bool
    may_lose_an_option: bool


class _Part(IntEnum):
    """What a record was in the last build, in the order in which records join a family."""

    ORIGINAL = 0
    COMPANION = 1
    NEW = 2
    PLAIN = 3


class _Brief(NamedTuple):
    """What the choice goes by, as an entry's records may be too many to hold."""

    id: str
    answer: str
    """Blank unless it is one of two options, or says that nothing differs."""
    options: int
    layout: _Layout | None
    """None if it cannot show "None of these"."""
    part: _Part


class _Twinning(NamedTuple):
    original: str
    strategy: Strategy
    changes: Changes

    @property
    def adds_none(self) -> bool:
        """Otherwise "None of these" takes the place of an option: in the twin, the right one's."""
        return self.strategy != "remove_option"


def forms_of(record: Record, task: Generator, rng: KeyedRng) -> list[Item]:
    """Every answerable item that a record can become, whatever the share of twins."""
    beside_none = (
        [_beside_none(record, adds, task, rng) for adds in (False, True)]
        if _may_show_none(record)
        else []
    )
    return [to_item(record), *beside_none]


class Families:
    def __init__(
        self,
        records: Mapping[str, Record],
        task: Generator,
        rng: KeyedRng,
        rejected: Collection[str],
        in_review: Mapping[str, bool] = {},
    ) -> None:
        """`in_review` says which items have a counterpart. Their records keep their parts."""
        self._in_review = in_review
        self._records, self._task, self._rng, self._rejected = records, task, rng, rejected
        self._strategies = Strategies(records, rng, task.proves_twins)
        self.rejected: list[Item] = []
        """Twins that were made again, but rejected in review before."""
        self.dropped: list[Drop] = []

    def items(self) -> Iterator[tuple[Item, str]]:
        """Each with the id of its record. The two lists are whole once the last has been given."""
        records, task, share = self._records, self._task, self._task.unanswerable
        wanted = min(task.twin_count, math.floor(len(records) * share / (1 - share) + 0.5))
        briefs = (
            {id: _brief(records[id], self._part(records[id])) for id in records} if wanted else {}
        )
        plain, room = dict.fromkeys(records), task.count
        layouts = grouped(briefs.values(), lambda brief: brief.layout)
        sizes = {layout: len(own) for layout, own in layouts.items() if layout}
        # Those that keep all their options give twins least surely, so the others make up for them.
        for layout in sorted(sizes, key=lambda layout: layout.may_lose_an_option):
            line = _lined_up(layouts[layout], self._rng)
            twinnings = self._choose(line, layout, _quotas(sizes, wanted)[layout])
            wanted -= len(twinnings)
            del sizes[layout]
            for item, id in self._members(twinnings, line, layout):
                room -= 1
                plain.pop(id, None)
                yield item, id

        self.dropped += [Drop("a twin that no strategy could make", task.config)] * wanted
        has_twins = room < task.count
        kept = self._evenly([briefs[id] for id in plain], room) if has_twins else list(plain)[:room]
        yield from ((to_item(records[id]), id) for id in kept)
        spare = sorted(plain.keys() - set(kept))
        self.dropped += [Drop("left out to make room for twins", id) for id in spare]

    def _part(self, record: Record) -> _Part:
        if not self._in_review:
            return _Part.NEW
        plain, *beside_none = (
            self._in_review.get(one.id) for one in forms_of(record, self._task, self._rng)
        )
        if any(beside_none):
            return _Part.ORIGINAL
        return (
            _Part.COMPANION if False in beside_none else _Part.NEW if plain is None else _Part.PLAIN
        )

    def _members(
        self, twinnings: Sequence[_Twinning], line: Sequence[str], layout: _Layout
    ) -> Iterator[tuple[Item, str]]:
        originals = {twinning.original for twinning in twinnings}
        companions = (id for id in line if id not in originals)
        for twinning in twinnings:
            original, twin = self._pair(self._records[twinning.original], twinning)
            yield original.changed(counterpart_id=twin.id), twinning.original
            yield twin, twinning.original
            for id in islice(companions, layout.options + twinning.adds_none - 2):
                yield _beside_none(self._records[id], twinning.adds_none, self._task, self._rng), id

    def _pair(self, record: Record, twinning: _Twinning) -> tuple[Item, Item]:
        original = _beside_none(record, twinning.adds_none, self._task, self._rng)
        return original, _twin(record, twinning, original, self._task)

    def _choose(self, line: Sequence[str], layout: _Layout, quota: int) -> list[_Twinning]:
        """Twins for the first in line that allow one, as long as there are companions for them."""
        strategies = self._task.twin_strategies
        removable = "remove_option" in strategies and layout.may_lose_an_option
        least = layout.options - removable
        quota = min(quota, len(line) // least)
        # Where "None of these" is added to the options, the twin needs one companion more.
        slack = len(line) - quota * least
        # With no other way, the search for partners goes on down the line.
        is_all = strategies == ("key_word",)
        reach = len(line) if is_all else min(quota, slack) if removable else quota
        swaps = self._key_word_swaps(line[:reach], quota) if "key_word" in strategies else {}
        chosen: list[_Twinning] = []
        for record in map(self._records.__getitem__, line):
            if len(chosen) == quota:
                break
            for twinning in self._ways(record, swaps):
                cost = layout.options + twinning.adds_none - 1 - least
                if cost <= slack and self._is_welcome(record, twinning):
                    chosen.append(twinning)
                    slack -= cost
                    break
        return chosen

    def _key_word_swaps(self, originals: Sequence[str], wanted: int) -> dict[str, Changes]:
        swaps: dict[str, Changes] = {}
        unmatched: deque[Record] = deque(maxlen=50)
        for record in map(self._records.__getitem__, originals):
            if len(swaps) >= wanted:
                break
            for other in unmatched:
                if changes := swap_key_words(other, record):
                    swaps[other.id], swaps[record.id] = changes
                    unmatched.remove(other)
                    break
            else:
                unmatched.append(record)
        return swaps

    def _ways(self, record: Record, swaps: dict[str, Changes]) -> Iterator[_Twinning]:
        order = self._rng.shuffled(self._task.twin_strategies, key=lambda name: (name, record.id))
        for name in order:
            if name == "remove_option" and not _may_lose_an_option(record):
                continue
            named = name == "key_word" and record.key_word
            changes = swaps.get(record.id) if named else self._strategies.apply(name, record)
            if changes is not None:
                yield _Twinning(record.id, name, changes)

    def _is_welcome(self, record: Record, twinning: _Twinning) -> bool:
        if self._rejected and (twin := self._pair(record, twinning)[1]).id in self._rejected:
            self.rejected.append(twin)
            return False
        return True

    def _evenly(self, plain: Sequence[_Brief], count: int) -> list[str]:
        """The families took only changed pairs, so unchanged ones are cut to match."""
        order = self._rng.shuffled(plain, key=lambda brief: ("plain", brief.id))
        order.sort(key=lambda brief: brief.part is _Part.NEW)
        unchanged = grouped((b for b in order if b.answer == NO_DIFFERENCE), lambda b: b.options)
        others = [brief for brief in order if brief.answer != NO_DIFFERENCE]
        changed = Counter(brief.options for brief in others)

        def lead(options: int) -> float:
            return len(unchanged[options]) - changed[options] / (options - 1)

        while True:
            spare = len(others) + sum(map(len, unchanged.values())) - count
            leader = max(sorted(unchanged), key=lead, default=None)
            if leader and (lead(leader) >= 1 + (spare <= 0) or (spare > 0 and lead(leader) > 0)):
                unchanged[leader].pop()
            elif spare > 0:
                changed[others.pop().options] -= 1
            else:
                return [brief.id for brief in chain(*unchanged.values(), others)]


def _brief(record: Record, part: _Part) -> _Brief:
    answer = record.answer.casefold() if len(record.candidates) == 2 else ""
    answer = NO_DIFFERENCE if record.answer == NO_DIFFERENCE else answer
    layout = _layout(record) if _may_show_none(record) else None
    return _Brief(record.id, answer, len(record.candidates), layout, part)


def _plain_options(record: Record) -> list[str]:
    """ "No difference" is never shown beside "None of these", which would then be right too."""
    return [option for option in record.candidates if option != NO_DIFFERENCE]


def _may_show_none(record: Record) -> bool:
    options = _plain_options(record)
    return record.answer in options and len(options) > 1 and not any(map(is_catch_all, options))


def _may_lose_an_option(record: Record) -> bool:
    """Without "No", or one of only two options, "None of these" just stands for the lost one."""
    options = _plain_options(record)
    is_closed = len(options) < 3 or any(map(_YES_OR_NO.match, options))
    return not (is_closed or record.option_images)


def _layout(record: Record) -> _Layout:
    options = len(_plain_options(record))
    return _Layout(options, bool(record.option_images), _may_lose_an_option(record))


def _quotas(sizes: dict[_Layout, int], wanted: int) -> Counter[_Layout]:
    """In proportion to how many records each layout has."""
    quotas = Counter[_Layout]()
    for _ in range(wanted if sizes else 0):
        quotas[max(sorted(sizes), key=lambda key: sizes[key] / (quotas[key] + 0.5))] += 1
    return quotas


def _lined_up(briefs: Sequence[_Brief], rng: KeyedRng) -> list[str]:
    """In hash order, but with Yes and No in turn, so that any stretch has both equally."""
    turns = Counter[tuple[_Part, str]]()

    def turn(brief: _Brief) -> int:
        turns[brief.part, brief.answer] += 1
        return turns[brief.part, brief.answer]

    line = rng.shuffled(briefs, key=lambda brief: ("line", brief.id))
    line.sort(key=lambda brief: (brief.part, turn(brief)))
    return [brief.id for brief in line]


def _beside_none(record: Record, adds_none: bool, task: Generator, rng: KeyedRng) -> Item:
    options = _plain_options(record)
    if not adds_none and record.without:
        record = record.changed(**dict(record.without["wrong"]))
        options = list(record.candidates)
    elif not adds_none:
        wrong = [option for option in options if option != record.answer]
        options.remove(min(wrong, key=lambda option: rng.roll(record.id, record.render(option))))
    return _offering(to_item(record), options, context=_allowing_none(record.context, task))


def _allowing_none(context: str, task: Generator) -> str:
    return " ".join(filter(None, [context, task.when_none_is_right]))


def _twin(record: Record, twinning: _Twinning, original: Item, task: Generator) -> Item:
    changes = dict(twinning.changes)
    if not twinning.adds_none and record.without:
        record = record.changed(**dict(record.without["right"]))
    context = _allowing_none(changes.pop("context", record.context), task)
    if UNCONFIRMED in record.flags:
        changes["flags"] = tuple(dict.fromkeys((*changes.get("flags", record.flags), UNCONFIRMED)))
    options = [o for o in _plain_options(record) if twinning.adds_none or o != record.answer]
    return _offering(
        to_item(record).changed(**changes),
        options,
        context=context,
        answer=NONE_OF_THESE,
        answerable=False,
        counterpart_id=original.id,
        strategy=twinning.strategy,
    )


def _offering(item: Item, options: Sequence[str], **changes: object) -> Item:
    regions = [r for r in item.regions if not r.is_an_options or any(map(r.belongs_to, options))]
    offered = (*options, NONE_OF_THESE)
    return item.changed(options=offered, candidates=offered, regions=regions, **changes)
