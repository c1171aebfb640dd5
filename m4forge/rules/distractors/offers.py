"""Decides by rule which options each open question gets, from the text of all of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import NamedTuple

from m4forge.rules.distractors.forms import Form, alternative, other_images
from m4forge.rules.distractors.lending import Kind, Lender, Row
from m4forge.rules.distractors.numbers import spread_ranks
from m4forge.rules.distractors.orderings import wrong_orderings
from m4forge.rules.equivalence import plain_form
from m4forge.rules.pools import grouped, make_pools, unit_of
from m4forge.rules.rng import KeyedRng
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample

OPEN_FORMS = (Form.NUMBER, Form.PHRASE)
"""Those for which a model can do better than a rule."""

_SHAREABLE = (*OPEN_FORMS, Form.ORDERING, Form.IMAGE)
_POOL_SIZE = 16
_BOXES_BORROWED = 24


class Offer(NamedTuple):
    row: Row
    distractors: tuple[str, ...]
    """For a box, those to choose from once the image's size is known."""
    lenders: tuple[Sample, ...] = ()
    """Whose answer images are the distractors."""
    flags: tuple[str, ...] = ()


@dataclass
class Offers:
    """Offers that balance each other stand in one list, and are used together."""

    pool_of: dict[Row, str]
    fair: list[list[Offer]] = field(default_factory=list)
    reserve: list[list[Offer]] = field(default_factory=list)
    """Easier to guess, and so used only if the count needs them."""
    dropped: list[Drop] = field(default_factory=list)


def make_offers(
    rows: Sequence[Row], options: int, by_model: bool, by_meaning: bool, rng: KeyedRng
) -> Offers:
    """`by_model`: open answers get their distractors from a model, and these only if it fails."""
    pools, lender = _pools(rows, rng), Lender(rows, by_meaning)
    offers = Offers({row: name for name, members in pools.items() for row in members})
    shared: set[Row] = set()
    for members in pools.values():
        shareable = [
            row
            for row in members
            if row.form in _SHAREABLE and not (by_model and row.form in OPEN_FORMS)
        ]
        for chosen in lender.shared_sets(shareable, options):
            offers.fair.append([_lent(row, [r for r in chosen if r is not row]) for row in chosen])
            shared.update(chosen)

    alone = [row for row in rows if row not in shared]
    _balance([row for row in alone if row.form is Form.YES_NO], offers)
    singles = chain(
        _numbers([row for row in alone if row.form is Form.NUMBER], options),
        (
            _single(row, pools[offers.pool_of[row]], lender, options, rng)
            for row in alone
            if row.form not in (Form.YES_NO, Form.NUMBER)
        ),
    )
    for offer in singles:
        row = offer.row
        if by_model and row.form in OPEN_FORMS:
            offers.fair.append([offer])
        elif not (offer.distractors or offer.lenders or row.form is Form.BOX):
            offers.dropped.append(
                Drop("no other answers that would be wrong for it", row.sample.id)
            )
        else:
            shelf = lender.shelf(row.kinds[0])
            common = row.form in _SHAREABLE and shelf.is_too_common(row, shelf.options(options))
            (offers.reserve if common or offer.flags else offers.fair).append([offer])
    return offers


def _pools(rows: Sequence[Row], rng: KeyedRng) -> dict[str, list[Row]]:
    """Images that have one kind of question are pooled by it, so that they can share options."""
    by_id = {row.sample.id: row for row in rows}
    kinds = {
        unit: {str(row.kinds[0]) for row in members}
        for unit, members in grouped(rows, lambda row: unit_of(row.sample)).items()
    }

    def kind(sample: Sample) -> str | None:
        first, *others = kinds[unit_of(sample)]
        return None if others else first

    def enough(samples: Sequence[Sample]) -> bool:
        return len(samples) >= _POOL_SIZE and len(set(map(unit_of, samples))) > 1

    pools = make_pools((row.sample for row in rows), rng, kind=kind, enough=enough)
    return {pool.id: [by_id[sample.id] for sample in pool.samples] for pool in pools}


def _lent(row: Row, lenders: Sequence[Row], *flags: str) -> Offer:
    if row.form is Form.IMAGE:
        return Offer(row, (), tuple(other.sample for other in lenders), flags)
    return Offer(row, tuple(other.answer for other in lenders), (), flags)


def _balance(rows: Sequence[Row], offers: Offers) -> None:
    """Pairs each Yes with a No to the same kind of question, or failing that to any."""
    waiting = sorted(rows, key=lambda row: row.luck)
    for level, target in ((0, offers.fair), (1, offers.fair), (-1, offers.reserve)):
        paired: set[Row] = set()
        for alike in grouped(waiting, partial(_pairing, level)).values():
            sides = grouped(alike, lambda row: row.meaning in ("yes", "true"))
            for yes, no in zip(sides.get(True, ()), sides.get(False, ()), strict=False):
                target.append([Offer(yes, (no.answer,)), Offer(no, (yes.answer,))])
                paired.update((yes, no))
        waiting = [row for row in waiting if row not in paired]
    offers.dropped += [Drop("left out to keep the answers balanced", r.sample.id) for r in waiting]


def _pairing(level: int, row: Row) -> tuple[Kind, bool]:
    return row.kinds[level], row.meaning in ("yes", "no")


def _numbers(rows: Sequence[Row], options: int) -> Iterator[Offer]:
    quantities = [row.quantity for row in rows if row.quantity]
    ranks = spread_ranks(quantities, [row.luck for row in rows], options)
    for row, quantity, rank in zip(rows, quantities, ranks, strict=True):
        accepted = set(map(plain_form, row.question.accepted))
        # Where people disagreed, the options step over their answers.
        reach = options - 1 + len(accepted)
        room = quantity.room_below(reach)
        below = _not_in(accepted, reversed(quantity.neighbours(room, room)))[:rank]
        above = _not_in(accepted, quantity.neighbours(reach, 0))[: options - 1 - len(below)]
        yield Offer(row, (*below, *above))


def _not_in(meanings: set[str], texts: Iterable[str]) -> list[str]:
    return [text for text in texts if plain_form(text) not in meanings]


def _single(row: Row, pool: Sequence[Row], lender: Lender, options: int, rng: KeyedRng) -> Offer:
    question, answer, random = row.question, row.answer, rng.generator("offer", row.sample.id)
    accepted = set(map(plain_form, question.accepted))
    match row.form:
        case Form.GIVEN:
            others = list(question.options)
            others.remove(answer)
            return Offer(row, tuple(others))
        case Form.EITHER:
            return Offer(row, (alternative(question.text, answer) or "",))
        case Form.IMAGE_NUMBER:
            others = _not_in(accepted, other_images(answer, len(row.sample.images)))
            return Offer(row, tuple(random.sample(others, min(len(others), options - 1))))
        case Form.ORDERING:
            others = _not_in(accepted, wrong_orderings(answer, options - 1 + len(accepted), random))
            return Offer(row, tuple(others[: options - 1]))
        case Form.BOX:
            nearby = chain.from_iterable(lender.shelf(kind).after(row) for kind in row.kinds)
            return _lent(row, lender.lenders(row, nearby, _BOXES_BORROWED))
        case Form.IMAGE:  # Images are lent within the pool only, as groups share none.
            alike = [other for other in pool if other.form is Form.IMAGE]
            return _lent(row, lender.lenders(row, random.sample(alike, len(alike)), options))
    return _borrowed(row, lender, options)


def _borrowed(row: Row, lender: Lender, options: int) -> Offer:
    """From the most alike questions, or the narrowest kind that has enough other answers."""
    if lender.meanings and row.form is Form.PHRASE:
        near = dict.fromkeys(one for kind in row.kinds[:3] for one in lender.shelf(kind).after(row))
        size = lender.shelf(row.kinds[0]).options(options)
        # Fewer options are better than senseless ones.
        return _lent(row, lender.lenders(row, lender.meanings.alike(row, near), size))
    found: list[Row] = []
    for level, kind in enumerate(row.kinds):
        shelf = lender.shelf(kind)
        size = shelf.options(options)
        found = lender.lenders(row, chain(found, shelf.after(row)), size)
        if len(found) == size - 1 and (level < 2 or (level == 2 and row.question.kind)):
            return _lent(row, found)
    return _lent(row, found, "its distractors answer other kinds of question")
