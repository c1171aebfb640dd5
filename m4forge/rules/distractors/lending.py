"""Lets questions lend each other their answers as distractors.

An option that is right somewhere else is as likely, as long and as oddly spelt as a right one.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, islice

from m4forge.rules.distractors.forms import Form, kinds_of
from m4forge.rules.distractors.meanings import Meanings
from m4forge.rules.distractors.numbers import Quantity
from m4forge.rules.distractors.sameness import overlap
from m4forge.rules.equivalence import plain_form
from m4forge.rules.pools import grouped
from m4forge.schemas.sample import Question, Sample

# Keeps the search linear in the size of the source.
_MOST_LOOKED_AT = 200
_USES_OF_A_LABEL = 3
_SAME_SPELLING = 0.85

Kind = tuple[object, ...]


@dataclass(frozen=True, eq=False)
class Row:
    sample: Sample
    question: Question
    form: Form
    luck: float
    """From 0 to 1, by hash. It is the row's place on every Shelf."""

    @cached_property
    def answer(self) -> str:
        """An image stands for itself by its hash or name. Yes and No have one spelling."""
        last = self.sample.images[-1]
        if self.form is Form.YES_NO and self.question.answer:
            return self.question.answer.rstrip(".!").capitalize()
        return self.question.answer or last.sha256 or last.name

    @cached_property
    def meaning(self) -> str:
        return self.answer if self.form is Form.IMAGE else plain_form(self.answer)

    @cached_property
    def quantity(self) -> Quantity | None:
        return Quantity.parse(self.answer) if self.form is Form.NUMBER else None

    @cached_property
    def kinds(self) -> list[Kind]:
        """From the narrowest to the widest."""
        shape: object = self.quantity and self.quantity.unit
        if self.form is Form.ORDERING:
            shape = "".join(sorted(self.answer))
        elif self.form is Form.PHRASE:
            shape = self.answer[0].isdigit()  # "4th and 5th" stands out among words.
        return [(self.form, shape, *kind) for kind in kinds_of(self.question)]

    @property
    def subject(self) -> str:
        return self.sample.images[0].name


class Shelf:
    """The rows of one kind, as a ring: one row more changes only its neighbours' distractors."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows = sorted(rows, key=lambda row: row.luck)
        self._uses = Counter(row.meaning for row in self._rows)

    def after(self, row: Row) -> Iterator[Row]:
        start = bisect_right(self._rows, row.luck, key=lambda other: other.luck)
        turn = chain(range(start, len(self._rows)), range(start))
        return (self._rows[at] for at in islice(turn, _MOST_LOOKED_AT))

    def options(self, wanted: int) -> int:
        """Fewer if the answers are a few labels, beside which any other option would be odd."""
        is_closed = len(self._uses) > 1 and min(self._uses.values()) >= _USES_OF_A_LABEL
        return min(wanted, len(self._uses)) if is_closed else wanted

    def is_too_common(self, row: Row, options: int) -> bool:
        """If so, its answer cannot be a distractor often enough to be a poor guess."""
        return self._uses[row.meaning] > max(1, len(self._rows) / options)


class Lender:
    def __init__(self, rows: Sequence[Row], by_meaning: bool) -> None:
        phrased = [row for row in rows if row.form is Form.PHRASE]
        self.meanings = Meanings(phrased) if by_meaning and phrased else None
        shelved = grouped(((kind, row) for row in rows for kind in row.kinds), lambda pair: pair[0])
        self._shelves = {kind: Shelf(row for _, row in pairs) for kind, pairs in shelved.items()}
        phrases = grouped(phrased, lambda row: row.subject)
        self._seen_in = {name: {row.meaning for row in own} for name, own in phrases.items()}

    def shelf(self, kind: Kind) -> Shelf:
        return self._shelves[kind]

    def shared_sets(self, rows: Sequence[Row], options: int) -> Iterator[list[Row]]:
        """Sets of rows of one kind, to share one set of options: each is right once."""
        for kind, alike in grouped(rows, lambda row: row.kinds[0]).items():
            size = self.shelf(kind).options(options)
            piles = grouped(sorted(alike, key=lambda row: row.luck), lambda row: row.meaning)
            while len(piles) >= size:
                # The commonest answers go first, or they would be left over.
                tops = [pile[0] for pile in sorted(piles.values(), key=len, reverse=True)]
                chosen = self._gather(tops[0], tops[1:], size, self._suit_each_other)
                is_full = len(chosen) == size
                for row in chosen if is_full else chosen[:1]:
                    del piles[row.meaning][0]
                piles = {meaning: pile for meaning, pile in piles.items() if pile}
                if is_full:
                    yield chosen

    def lenders(self, row: Row, others: Iterable[Row], options: int) -> list[Row]:
        """The first of `others` whose answers are wrong for this row, and unlike each other."""

        def fits(chosen: Sequence[Row], other: Row) -> bool:
            return self._is_wrong_for(row, other) and all(
                self._differ(one, other) for one in chosen
            )

        return self._gather(row, others, options, fits)[1:]

    def _gather(
        self, first: Row, others: Iterable[Row], size: int, fits: Callable[[list[Row], Row], bool]
    ) -> list[Row]:
        chosen = [first]
        for other in others:
            if len(chosen) == size:
                break
            if fits(chosen, other):
                chosen.append(other)
        return chosen

    def _suit_each_other(self, chosen: Sequence[Row], new: Row) -> bool:
        return all(self._is_wrong_for(row, new) and self._is_wrong_for(new, row) for row in chosen)

    def _is_wrong_for(self, row: Row, lender: Row) -> bool:
        if row.form is not Form.PHRASE:
            accepted = map(plain_form, row.question.accepted)
            return lender.meaning != row.meaning and lender.meaning not in accepted
        # What answers another question about the same image may answer this one too.
        return (
            lender.meaning not in self._seen_in[row.subject]
            and self._differ(row, lender)
            and not any(_confusable(lender.answer, right) for right in row.question.accepted)
        )

    def _differ(self, one: Row, other: Row) -> bool:
        if one.form is not Form.PHRASE:
            return one.meaning != other.meaning
        return not (
            _confusable(one.answer, other.answer)
            or (self.meanings and self.meanings.same(one, other))
        )


def _confusable(one: str, other: str) -> bool:
    """Also if they may be two spellings, as `MR FLAIR` and `MRI-FLAIR` are. Numbers are exact."""
    ours, theirs = plain_form(one), plain_form(other)
    spelt_alike = (
        re.findall(r"\d+", ours) == re.findall(r"\d+", theirs)
        and (matcher := SequenceMatcher(None, ours, theirs)).quick_ratio() > _SAME_SPELLING
        and matcher.ratio() > _SAME_SPELLING
    )
    return spelt_alike or overlap(one, other) or _initials(ours, theirs) or _initials(theirs, ours)


def _initials(short: str, long: str) -> bool:
    """As `pa` is of `posterior anterior`."""
    return len(short) > 1 and short == "".join(word[0] for word in long.split())
