"""Makes a task's items from its records, with its share of unanswerable twins.

A twin with K options comes with K - 1 answerable items of the same layout, its original among
them. All show "None of these", which is then right in 1/K of the items that show it.
"""

import math
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from m4forge.rules.options import is_catch_all, to_item
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Task
from m4forge.rules.twins.strategies import Changes, Strategies, swap_key_words
from m4forge.schemas.drops import Drop
from m4forge.schemas.record import NO_DIFFERENCE, NONE_OF_THESE, Item, Record, Strategy

_YES_OR_NO = re.compile(r"(?i)\s*(yes|no|true|false)\s*($|[.,!;:])")


class Made(NamedTuple):
    item: Item
    record: Record
    """What it was made from."""


@dataclass
class Families:
    made: list[Made] = field(default_factory=list)
    rejected: list[Item] = field(default_factory=list)
    """Twins that were made again, but rejected in review before."""
    dropped: list[Drop] = field(default_factory=list)


class _Layout(NamedTuple):
    options: int
    has_images: bool
    may_lose_an_option: bool


class _Twinning(NamedTuple):
    original: Record
    strategy: Strategy
    changes: Changes

    @property
    def adds_none(self) -> bool:
        """Otherwise "None of these" takes the place of an option: in the twin, the right one's."""
        return self.strategy != "remove_option"

    @property
    def companions(self) -> int:
        return len(_plain_options(self.original)) + self.adds_none - 2


def forms_of(record: Record, task: Task, rng: KeyedRng) -> list[Item]:
    """Every answerable item that a record can become, whatever the share of twins."""
    beside_none = (
        [_beside_none(record, adds, task, rng) for adds in (False, True)]
        if _may_show_none(record)
        else []
    )
    return [to_item(record), *beside_none]


def make_items(
    records: Sequence[Record], task: Task, rng: KeyedRng, rejected: Collection[str]
) -> Families:
    families, share = Families(), task.unanswerable
    wanted = min(task.twin_count, math.floor(len(records) * share / (1 - share) + 0.5))
    plain = {record.id: record for record in records}
    layouts = grouped(filter(_may_show_none, records if wanted else ()), _layout)
    strategies = Strategies(records, rng, task.proves_twins)
    chooser = _Chooser(task, rng, strategies, rejected, families.rejected)
    sizes = {layout: len(own) for layout, own in layouts.items()}
    # Those that keep all their options give twins least surely, so the others make up for them.
    for layout in sorted(layouts, key=lambda layout: layout.may_lose_an_option):
        line = _lined_up(layouts[layout], rng)
        twinnings = chooser.choose(line, _quotas(sizes, wanted)[layout])
        wanted -= len(twinnings)
        del sizes[layout]
        originals = {twinning.original.id for twinning in twinnings}
        companions = (record for record in line if record.id not in originals)
        for twinning in twinnings:
            original = _beside_none(twinning.original, twinning.adds_none, task, rng)
            twin = _twin(twinning, original, task)
            linked = original.changed(counterpart_id=twin.id)
            families.made += [Made(item, twinning.original) for item in (linked, twin)]
            del plain[twinning.original.id]
            for record in (next(companions) for _ in range(twinning.companions)):
                families.made.append(
                    Made(_beside_none(record, twinning.adds_none, task, rng), record)
                )
                del plain[record.id]

    families.dropped += [Drop("a twin that no strategy could make", task.config)] * wanted
    kept = _evenly(list(plain.values()), task.count - len(families.made), bool(families.made), rng)
    families.made += [Made(to_item(record), record) for record in kept]
    spare = plain.keys() - {record.id for record in kept}
    families.dropped += [Drop("left out to make room for twins", id) for id in sorted(spare)]
    return families


@dataclass(frozen=True)
class _Chooser:
    task: Task
    rng: KeyedRng
    strategies: Strategies
    rejected: Collection[str]
    refused: list[Item]

    def choose(self, line: Sequence[Record], quota: int) -> list[_Twinning]:
        """Twins for the first in line that allow one, as long as there are companions for them."""
        removable = "remove_option" in self.task.twin_strategies and _may_lose_an_option(line[0])
        least = len(_plain_options(line[0])) - removable
        quota = min(quota, len(line) // least)
        # Where "None of these" is added to the options, the twin needs one companion more.
        slack = len(line) - quota * least
        # With no other way, the search for partners goes on down the line.
        is_all = self.task.twin_strategies == ("key_word",)
        reach = len(line) if is_all else min(quota, slack) if removable else quota
        swaps = self._key_word_swaps(line[:reach], quota)
        chosen: list[_Twinning] = []
        for record in line:
            if len(chosen) == quota:
                break
            for twinning in self._ways(record, swaps):
                cost = twinning.companions + 1 - least
                if cost <= slack and self._is_welcome(twinning):
                    chosen.append(twinning)
                    slack -= cost
                    break
        return chosen

    def _key_word_swaps(self, originals: Sequence[Record], wanted: int) -> dict[str, Changes]:
        swaps: dict[str, Changes] = {}
        unmatched: deque[Record] = deque(maxlen=50)
        for record in originals if "key_word" in self.task.twin_strategies else ():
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
        order = self.rng.shuffled(self.task.twin_strategies, key=lambda name: (name, record.id))
        for name in order:
            if name == "remove_option" and not _may_lose_an_option(record):
                continue
            named = name == "key_word" and record.key_word
            changes = swaps.get(record.id) if named else self.strategies.apply(name, record)
            if changes is not None:
                yield _Twinning(record, name, changes)

    def _is_welcome(self, twinning: _Twinning) -> bool:
        original = _beside_none(twinning.original, twinning.adds_none, self.task, self.rng)
        twin = _twin(twinning, original, self.task)
        if twin.id in self.rejected:
            self.refused.append(twin)
        return twin.id not in self.rejected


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


def _lined_up(records: Sequence[Record], rng: KeyedRng) -> list[Record]:
    """In hash order, but with Yes and No in turn, so that any stretch has both equally."""
    turns = Counter[str]()

    def turn(record: Record) -> int:
        answer = record.answer.casefold() if len(record.candidates) == 2 else ""
        turns[answer] += 1
        return turns[answer]

    return sorted(rng.shuffled(records, key=lambda record: ("line", record.id)), key=turn)


def _beside_none(record: Record, adds_none: bool, task: Task, rng: KeyedRng) -> Item:
    options = _plain_options(record)
    if not adds_none:
        wrong = [option for option in options if option != record.answer]
        options.remove(min(wrong, key=lambda option: rng.roll(record.id, record.render(option))))
    return _offering(to_item(record), options, context=_allowing_none(record.context, task))


def _allowing_none(context: str, task: Task) -> str:
    return " ".join(filter(None, [context, task.when_none_is_right]))


def _twin(twinning: _Twinning, original: Item, task: Task) -> Item:
    record, changes = twinning.original, dict(twinning.changes)
    context = _allowing_none(changes.pop("context", record.context), task)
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


def _evenly(records: list[Record], count: int, rebalance: bool, rng: KeyedRng) -> list[Record]:
    """Up to `count`. The families took only changed pairs, so unchanged ones are cut to match."""
    if not rebalance:
        return records[:count]
    order = rng.shuffled(records, key=lambda record: ("plain", record.id))
    unchanged = [record for record in order if record.answer == NO_DIFFERENCE]
    others = [record for record in order if record.answer != NO_DIFFERENCE]
    if unchanged:
        options = len(unchanged[0].candidates)
        del unchanged[min(round(count / options), math.ceil(len(others) / (options - 1))) :]
    return unchanged + others[: count - len(unchanged)]
