"""What each reply chose, and whether each item was got right."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from m4forge.errors import InputError
from m4forge.evaluation.run import NO_OPTION, Answer, Run
from m4forge.exports.replies import chosen_letter
from m4forge.llm.structure import without_thoughts
from m4forge.rules.equivalence import plain_form
from m4forge.rules.pools import grouped
from m4forge.schemas.record import LETTERS

Outcome = Literal["missing", "refused", "unreadable", "wrong", "right"]
"""An item that was asked several times has the first of these that any of its turns has."""

_ORDER: tuple[Outcome, ...] = ("missing", "refused", "unreadable", "wrong", "right")
_REFUSAL = re.compile(
    r"(?i)\W*(?:(?:I(?:['\u2019]m| am) )?sorry\W+(?:but )?)?"
    r"I(?: (?:cannot|can['\u2019]t|won['\u2019]t|will not)|(?:['\u2019]m| am) (?:unable|not able))"
)


class Mark(NamedTuple):
    answer: Answer
    """Of its first turn."""
    outcome: Outcome
    credit: float | None
    """None if it is missing, or a caption that no judge has graded."""
    letter: str | None = None
    judged: bool = False


def by_rules(answer: Answer, ask: str) -> str | None:
    reply = answer.reply or ""
    if ask == "choice":
        return chosen_letter(reply, answer.options, answer.reply_format, answer.cut)
    said = plain_form(without_thoughts(reply))
    alike = [at for at, option in enumerate(answer.options) if said and plain_form(option) == said]
    return LETTERS[alike[0]] if len(alike) == 1 else None


def is_refusal(answer: Answer) -> bool:
    return answer.refused or bool(_REFUSAL.match(without_thoughts(answer.reply or "")))


def is_missing(answer: Answer, ask: str) -> bool:
    """An empty reply, or one that was cut off before it chose, says nothing of the model."""
    if answer.reply is None or answer.refused:
        return answer.reply is None
    if answer.cut:
        return ask != "choice" or not by_rules(answer, ask)
    return not without_thoughts(answer.reply)


def marks_of(run: Run, as_recorded: bool = False) -> list[Mark]:
    """One for each item."""
    if as_recorded and not any(answer.recorded for answer in run.answers):
        raise InputError(f"No letters were recorded for {run.title}. Remove --as-recorded.")
    turns = (_mark(answer, run.protocol.ask, as_recorded) for answer in run.answers)
    return list(map(_worst, grouped(turns, lambda mark: mark.answer.item).values()))


def _worst(turns: Sequence[Mark]) -> Mark:
    first = min(turns, key=lambda mark: mark.answer.turn)
    worst = min(turns, key=lambda mark: _ORDER.index(mark.outcome))
    judged = any(mark.judged for mark in turns)
    return Mark(first.answer, worst.outcome, worst.credit, first.letter, judged)


def _mark(answer: Answer, ask: str, as_recorded: bool) -> Mark:
    recorded = answer.recorded if as_recorded and answer.reply is not None else None
    if not recorded and is_missing(answer, ask):
        return Mark(answer, "missing", None)
    verdict = answer.verdict
    if ask == "caption":
        outcome: Outcome = "right" if verdict.grade == 1 else "wrong"
        judged = verdict.grade is not None
        return Mark(
            answer, "refused" if is_refusal(answer) else outcome, verdict.grade, None, judged
        )
    if answer.refused:
        return Mark(answer, "refused", 0)
    read = recorded or by_rules(answer, ask)
    letter, judged = read or verdict.letter, not read and verdict.letter is not None
    if letter in list(LETTERS[: len(answer.options)]):
        right = letter == answer.key
        return Mark(answer, "right" if right else "wrong", float(right), letter, judged)
    if is_refusal(answer):
        return Mark(answer, "refused", 0, None, judged)
    if ask == "free_form":
        # Without the judge's reading nothing is known of it.
        known = letter == NO_OPTION
        return Mark(answer, "wrong", 0, None, True) if known else Mark(answer, "missing", None)
    return Mark(answer, "unreadable", 0, None, judged)
