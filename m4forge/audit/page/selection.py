"""Chooses the items to show, within a budget of pictures that all tasks share."""

import math
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from m4forge.audit.benchmark import Question
from m4forge.audit.page.exhibits import MOST_FIGURES
from m4forge.schemas.audit import TaskAudit
from m4forge.schemas.base import digest

T = TypeVar("T")

_PICTURES_A_PAGE = 160
_PIXELS_A_PAGE = 10_000_000  # About 2 MB as embedded JPEGs.
_SMALLEST_SIDE, _LARGEST_SIDE = 160, 480
_GALLERY_ITEMS = 4
_GALLERY_SHARE = 0.4


class Choice(NamedTuple):
    guessable: list[Question]
    gallery: list[Question]


class Shortlist(Generic[T]):
    """Of items that come one by one, keeps those that `choose_items` could choose."""

    def __init__(self, audit: TaskAudit) -> None:
        self._audit = audit
        self._guessable: list[T] = []
        self._others: list[tuple[str, T]] = []

    def add(self, id: str, item: T) -> None:
        if id in self._audit.guessable:
            self._guessable.append(item)
        else:
            insort(self._others, (digest(self._audit.task, id), item), key=itemgetter(0))
            del self._others[_GALLERY_ITEMS:]

    def __iter__(self) -> Iterator[T]:
        return iter([*self._guessable, *(item for _, item in self._others)])


def choose_items(audit: TaskAudit, questions: Sequence[Question], task_count: int) -> Choice:
    allowance = _PICTURES_A_PAGE / task_count
    by_id = {question.id: question for question in questions}
    guessable = [by_id.pop(id) for id in audit.guessable if id in by_id]
    others = sorted(by_id.values(), key=lambda question: digest(audit.task, question.id))
    return Choice(
        guessable=_within(allowance * (1 - _GALLERY_SHARE), guessable),
        gallery=_within(allowance * _GALLERY_SHARE, others[:_GALLERY_ITEMS]),
    )


def thumbnail_side(choices: Iterable[Choice]) -> int:
    """Every task shows something, so a page of many tasks makes up for it with coarser pictures."""
    pictures = sum(
        _pictures(question) for choice in choices for question in choice.guessable + choice.gallery
    )
    return min(_LARGEST_SIDE, max(_SMALLEST_SIDE, math.isqrt(_PIXELS_A_PAGE // max(1, pictures))))


def _within(allowance: float, questions: list[Question]) -> list[Question]:
    """The first questions that fit, and at least one."""
    for count, question in enumerate(questions):
        allowance -= max(2, _pictures(question))  # An item without pictures takes room too.
        if allowance < 0:
            return questions[: max(1, count)]
    return questions


def _pictures(question: Question) -> int:
    return min(MOST_FIGURES, sum(image.file is not None for image in question.images))
