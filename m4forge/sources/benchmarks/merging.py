"""Keeps one copy of a question that is asked several times of the same images."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Question
from m4forge.sources.benchmarks.likeness import Likenesses
from m4forge.sources.benchmarks.published import Published
from m4forge.sources.benchmarks.wording import sentences_of
from m4forge.sources.labels.spelling import plain_label
from m4forge.store.workspace import Workspace

_AN_IMAGE = re.compile(r"Image ([1-9]\d*)")


def merged(rows: Sequence[Published], workspace: Workspace) -> tuple[list[Published], list[Drop]]:
    """Of copies that agree, the first stays, or the first with a twin. Of others, none does."""
    likenesses = Likenesses(workspace)
    repeats: dict[Published, Published] = {}
    disputes: dict[Published, Published] = {}
    for suspects in _suspects(sorted(rows, key=lambda row: not row.twin), likenesses):
        for one, other in combinations(suspects, 2):
            if one.twin is other:
                continue
            places = likenesses.matched(other.images, one.images, _offered(other.question))
            if places is None:
                continue
            ours, theirs = _Keyed(one.question, range(len(places))), _Keyed(other.question, places)
            if ours.answer != theirs.answer:
                if ours.offers(theirs.answer) and theirs.offers(ours.answer):
                    disputes.setdefault(one, other)
                    disputes.setdefault(other, one)
            elif ours.options == theirs.options or one.benchmark != other.benchmark:
                repeats.setdefault(other, one)

    drops = [
        Drop("copies of a question differ in their answers", f"{_quoted(row)}, {_quoted(other)}")
        for row, other in disputes.items()
    ]
    drops += (
        Drop("copy of another question", f"{row.where} (of {first.where})")
        for row, first in repeats.items()
        if row not in disputes
    )
    return [row for row in rows if row not in disputes and row not in repeats], drops


class _Keyed:
    """A question's answer and options, with its images numbered as in another copy."""

    def __init__(self, question: Question, places: Sequence[int]) -> None:
        def plain(text: str) -> str:
            named = _AN_IMAGE.fullmatch(text)
            if named and int(named[1]) <= len(places):
                text = f"Image {places[int(named[1]) - 1] + 1}"
            return "none of" if (label := plain_label(text)).startswith("none of") else label

        self.answer, self.options = plain(question.answer or ""), set(map(plain, question.options))

    def offers(self, answer: str) -> bool:
        return not self.options or answer in self.options


def _suspects(rows: Sequence[Published], likenesses: Likenesses) -> Iterator[list[Published]]:
    """Sets of rows that read alike and look alike at a glance."""
    by_text = defaultdict(list)
    for row in rows:
        by_text[sentences_of(row.question.context, row.question.text), len(row.images)].append(row)
    for alike in (alike for alike in by_text.values() if len(alike) > 1):
        anchors = [_anchors(row) for row in alike]
        originals = likenesses.originals([location for own in anchors for location in own])
        by_look = defaultdict(list)
        for row, own in zip(alike, anchors, strict=True):
            by_look[frozenset(originals.get(one, one) for one in own)].append(row)
        yield from by_look.values()


def _anchors(row: Published) -> list[str]:
    """The first image that cannot have moved, or else all of them."""
    offered, locations = _offered(row.question), [image.location for image in row.images]
    return [one for at, one in enumerate(locations) if at not in offered][:1] or locations


def _offered(question: Question) -> set[int]:
    """The images that are options, which another copy may have in another order."""
    return {int(named[1]) - 1 for named in map(_AN_IMAGE.fullmatch, question.options) if named}


def _quoted(row: Published) -> str:
    return f"{row.where} ('{str(row.question.answer)[:40]}')"
