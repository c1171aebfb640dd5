"""Finds the items to leave out so that no recurring answer is right more often than chance."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from m4forge.rules.options import is_catch_all
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.schemas.record import Item

# Reviewed items are dear, so an answer may lead by one item, or by this share of those it is in.
_SLACK = 0.02
_ANY_OTHER = ""


def surplus(items: Sequence[Item], rng: KeyedRng) -> set[str]:
    """The ids to leave out of one task's items.

    Among items with the same options, such as Yes and No, each is right equally often. Among the
    rest, "No difference" and "None of these" are right in 1/K of those that show them. An answer
    that is never right cannot be mended by leaving items out, so that is left to the audit.
    """
    shown = Counter(map(_option_set, items))

    def is_closed(item: Item) -> bool:
        # A box's letter is no answer that recurs.
        return shown[_option_set(item)] >= 2 * len(item.options) and not item.shows_its_boxes

    def stratum(item: Item) -> Hashable:
        named = _option_set(item) if is_closed(item) else _catch_alls(item)
        return item.split, named, len(item.options)

    def outcome(item: Item) -> str:
        named = is_closed(item) or is_catch_all(item.answer)
        return item.render(item.answer) if named else _ANY_OTHER

    found: set[str] = set()
    for members in grouped(items, stratum).values():
        others = len(members[0].options) - len(_catch_alls(members[0]))
        found.update(_trimmed(grouped(members, outcome), others, rng))
    return found


def _trimmed(outcomes: dict[str, list[Item]], others: int, rng: KeyedRng) -> Iterator[str]:
    weights = {name: others if name == _ANY_OTHER else 1 for name in outcomes}
    counts = {name: len(members) for name, members in outcomes.items()}
    # A twin needs its original, so originals stay.
    spare = {
        name: rng.shuffled(
            (item for item in members if not (item.answerable and item.counterpart_id)),
            key=lambda item: ("spare", item.id),
        )
        for name, members in outcomes.items()
    }
    while True:
        total = sum(counts.values())
        leads = {n: counts[n] - total * weights[n] / sum(weights.values()) for n in counts}
        leader = max(sorted(leads), key=leads.__getitem__)
        if leads[leader] <= max(1, _SLACK * total) or not spare[leader]:
            return
        counts[leader] -= 1
        yield spare[leader].pop().id


def _option_set(item: Item) -> frozenset[str]:
    return frozenset(map(item.render, item.options))


def _catch_alls(item: Item) -> frozenset[str]:
    return frozenset(filter(is_catch_all, item.options))
