"""Decides whether answers are letters, option texts or positions, and finds what they point at.

One cell cannot tell: "2" may be the option "2", the second or the third. Many cells can.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from m4forge.errors import InputError
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.tabular import cell_text

_PLACEHOLDERS = {"hidden", "withheld", "?", "-", "-1", "n/a", "na", "nan", "none", "null"}
_LEAD_IN = re.compile(r"(?:the )?(?:correct )?(?:answer|option|choice)(?: is)?[\s:_]+", re.I)
_LETTER_AND_TEXT = re.compile(r"[(\[]?([A-Za-z])[.):\]]+\s*(.+)", re.DOTALL)
_BETWEEN = re.compile(r"\b(?:and|or)\b|[\s,;/&|+()\[\]*:]+")
_POSITION = re.compile(r"[0-9]{1,3}(?:\.0*)?")


class Answered(NamedTuple):
    answer: Any
    options: Sequence[str]
    where: str


Keys = tuple[int, ...]
"""The options that an answer points at: one, if all is well."""


def _by_letter(answer: Any, options: Sequence[str]) -> Keys:
    text = _as_text(unpacked(answer))
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    words = _words(text)
    if len(words) == 1 and words[0].isupper():
        words = list(words[0])  # "AC"
    if not all(len(word) == 1 for word in words):
        labelled = _LETTER_AND_TEXT.fullmatch(text)
        if labelled is None:
            return ()
        keys, by_text = _by_letter(labelled[1], options), _by_text(labelled[2], options)
        contradicted = keys and by_text and options[keys[0]] != options[by_text[0]]
        return () if contradicted else keys
    return _within((ord(word.lower()[0]) - ord("a") for word in words), options)


def _by_text(answer: Any, options: Sequence[str]) -> Keys:
    text = cell_text(answer)
    if text is None:
        return ()
    if text in options:
        return (options.index(text),)
    loose = [_loosely(option) for option in options]
    if _loosely(text) in loose:
        return (loose.index(_loosely(text)),)
    if isinstance(listed := unpacked(answer), list):
        return _within((key for one in listed for key in _by_text(one, options)), options)
    return ()


def _by_position(first: int, answer: Any, options: Sequence[str]) -> Keys:
    words = _words(_as_text(answer))
    if not all(map(_POSITION.fullmatch, words)):
        return ()
    return _within((int(float(word)) - first for word in words), options)


# Where kinds fit equally well, the earlier is taken.
KINDS: dict[str, Callable[[Any, Sequence[str]], Keys]] = {
    "letter": _by_letter,
    "text": _by_text,
    "from0": partial(_by_position, 0),
    "from1": partial(_by_position, 1),
}
_POSITIONS = ("from0", "from1")


def is_withheld(row: Answered) -> bool:
    text = _as_text(row.answer).casefold()
    return not text or (text in _PLACEHOLDERS and not _by_text(row.answer, row.options))


class AnswerKinds(NamedTuple):
    by_task: dict[str, str]
    rivals: dict[str, str]
    """For each task that is in doubt: a kind that fits as well, but points at other options."""
    counted_from: int | None
    """0 or 1, if any answers are positions."""


def answer_kinds(tasks: Mapping[str, Sequence[Answered]], setting: str) -> AnswerKinds:
    """The kind of each task's answers in one column. `setting`, then a kind, would settle it."""
    keys = {
        task: {kind: [find(*row[:2]) for row in rows] for kind, find in KINDS.items()}
        for task, rows in tasks.items()
    }

    def fits(kind: str, among: Iterable[str]) -> int:
        return sum(len(one) == 1 for task in among for one in keys[task][kind])

    overall = {kind: fits(kind, tasks) for kind in KINDS}
    kinds, doubts, first = {}, {}, None
    for task in tasks:
        merit = {kind: (fits(kind, [task]), overall[kind]) for kind in KINDS}
        best, *equals = (kind for kind in KINDS if merit[kind] == max(merit.values()))
        kinds[task] = best
        rivals = [kind for kind in equals if keys[task][kind] != keys[task][best]]
        if rivals and merit[best][0] and best not in _POSITIONS:
            doubts[task] = rivals[0]

    # A column counts from one number throughout, although a small task may not show which.
    counted = [task for task in tasks if kinds[task] in _POSITIONS and fits(kinds[task], [task])]
    if counted:
        from0, from1 = (fits(kind, counted) for kind in _POSITIONS)
        if from0 == from1:
            row = tasks[counted[0]][0]
            raise InputError(
                f"{row.where}: the answer {_as_text(row.answer)} may count options from 0 or "
                f"from 1, and the other rows don't tell. Give {setting}from0 or {setting}from1."
            )
        first = int(from1 > from0)
        kinds |= dict.fromkeys(counted, _POSITIONS[first])
    return AnswerKinds(kinds, doubts, first)


def _as_text(answer: Any) -> str:
    cells = answer if isinstance(answer, list) else [answer]
    return ", ".join(filter(None, map(cell_text, cells)))


def _words(text: str) -> list[str]:
    return [word for piece in _BETWEEN.split(text) if (word := piece.rstrip("."))]


def _within(keys: Iterable[int], options: Sequence[str]) -> Keys:
    distinct = tuple(dict.fromkeys(keys))
    return distinct if all(0 <= key < len(options) for key in distinct) else ()


def _loosely(text: str) -> str | float:
    """Spreadsheets and people change case, spacing, full stops and the spelling of numbers."""
    if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]*)?", text):
        return float(text)
    return " ".join(text.casefold().split()).removesuffix(".")
