"""Makes a Question of the cells that a source has for one, and names its sample."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from m4forge.schemas.base import digest
from m4forge.schemas.sample import Question, SourceImage
from m4forge.sources.image_checks import Unusable
from m4forge.sources.tables.answers import KINDS, Keys
from m4forge.sources.tables.cells import unpacked
from m4forge.sources.tables.options import apart, listed_in, without_letters
from m4forge.sources.tables.tabular import cell_text

_BETWEEN_ACCEPTED = re.compile(r"[;|\n]")
_ANSWER_KEYS = ("answer", "text")
_CORNERS = 4


@dataclass(frozen=True)
class Asked:
    """A question as it is written, when its answers may still be letters or positions."""

    text: str
    answers: Counter[str]
    """How many people gave each. Empty if the answer is an image."""
    accepted: tuple[str, ...]
    options: tuple[str, ...]
    context: str
    kind: str | None

    @classmethod
    def read(
        cls,
        question: Any,
        answer: Any,
        *,
        accepted: Any = None,
        options: Sequence[Any] = (),
        context: Any = None,
        kind: Any = None,
        answered_by_image: bool = False,
    ) -> Self:
        """`options` is one cell that holds them all, or a cell each."""
        text = _text(question, "question")
        if not text:
            raise Unusable("blank question")
        answers = Counter(() if answered_by_image else answers_in(answer))
        if not answers and not answered_by_image:
            raise Unusable("blank answer")
        lines = context if isinstance(context, list) else [context]
        lead = "\n".join(filter(None, (_text(line, "context") for line in lines)))
        listed = () if answered_by_image else _options_in(options)
        if listed:  # Options that the text repeats would keep their old letters in it.
            text, lead = apart(text, listed)[0] or text, apart(lead, listed)[0]
        elif answers:
            text, listed = _with_inline_options(text, answers)
        return cls(text, answers, _accepted_in(accepted), listed, lead, cell_text(kind))

    @property
    def answer(self) -> str | None:
        """The commonest, or the first of several that are."""
        return max(self.answers, key=self.answers.__getitem__, default=None)

    def question(self, answer_is: str = "text") -> Question:
        answer, others = self.answer, [*self.answers, *self.accepted]
        if self.options and answer:
            answer = self._right_option(answer, answer_is)
            others = [self._option_or_text(one, answer_is) for one in self.answers]
            others += self.accepted
        options = tuple(dict.fromkeys(filter(None, self.options)))
        return Question(
            text=self.text,
            answer=answer,
            accepted=tuple(dict.fromkeys(one for one in others if one != answer)),
            options=options if len(options) > 1 else (),
            context=self.context,
            kind=self.kind,
        )

    def _right_option(self, answer: str, answer_is: str) -> str:
        tied = [one for one, count in self.answers.items() if count == self.answers[answer]]
        right = {self.options[key] for one in tied for key in self._keys(one, answer_is)} - {""}
        if len(right) != 1:
            reason = "several right options" if right else "answer is not an option"
            raise Unusable(reason, ", ".join(tied)[:60])
        return right.pop()

    def _option_or_text(self, answer: str, answer_is: str) -> str:
        keys = self._keys(answer, answer_is)
        return (self.options[keys[0]] if len(keys) == 1 else "") or answer

    def _keys(self, answer: str, answer_is: str) -> Keys:
        keys = KINDS[answer_is](answer, self.options)
        if len(keys) == 1 or (answer_is.startswith("from") and answer.isdecimal()):
            return keys
        # People mix letters and texts. But where options are letters, "B" may be neither.
        lettered = any(len(option) == 1 and option.isalpha() for option in self.options)
        by_letter = () if lettered else KINDS["letter"](answer, self.options)
        return KINDS["text"](answer, self.options) or keys or by_letter


def question_id(question: Question, images: Iterable[SourceImage]) -> str:
    """For a source without ids. Depends on no other row."""
    names = [image.name for image in images]
    content = digest(names, question.context, question.text, sorted(question.options))
    return f"{names[0]}#{content[:12]}"


def answers_in(cell: Any) -> list[str]:
    """One answer, or one for each person who gave one."""
    if isinstance(cell, str) and _spells_several_answers(cell):
        cell = unpacked(cell)
    if isinstance(cell, dict):
        cell = next((cell[key] for key in _ANSWER_KEYS if key in cell), cell)
    if isinstance(cell, list):
        if _is_box_or_ordering(cell):
            return [json.dumps(cell)]
        return [answer for one in cell for answer in answers_in(one)]
    return [text] if (text := _text(cell, "answer")) else []


def _spells_several_answers(text: str) -> bool:
    """A CSV file's ["a", "b"] does. [2, 0, 1] and {"x": 1} are answers in themselves."""
    listed = unpacked(text) if text.lstrip().startswith("[") else None
    return isinstance(listed, list) and all(
        isinstance(one, str) or (isinstance(one, dict) and one.keys() & _ANSWER_KEYS)
        for one in listed
    )


def _is_box_or_ordering(listed: list[Any]) -> bool:
    """Numbers on which most people agree are votes."""
    if len(listed) < 2 or not all(type(one) in (int, float) for one in listed):
        return False
    most = max(Counter(listed).values())
    return most == 1 or (len(listed) == _CORNERS and most == 2)


def _accepted_in(cell: Any) -> tuple[str, ...]:
    if isinstance(cell, str) and not _spells_several_answers(cell):
        cell = _BETWEEN_ACCEPTED.split(cell)
    cells = cell if isinstance(cell, list) else [cell]
    return tuple(answer for one in cells for answer in answers_in(one))


def _options_in(cells: Sequence[Any]) -> tuple[str, ...]:
    """Blank ones keep their places, which letters and positions count."""
    listed = listed_in(cells)
    if len(listed) == 1 and listed == list(cells) and isinstance(listed[0], str):
        listed = listed[0].split(",")
    options = [json.dumps(one, default=str) if isinstance(one, list) else one for one in listed]
    texts = tuple(_text(option, "option") for option in options)
    return without_letters(texts) if any(texts) else ()


def _with_inline_options(text: str, answers: Iterable[str]) -> tuple[str, tuple[str, ...]]:
    """A lettered list in the question is its options only if the answer is among them."""
    rest, options = apart(text, ())
    pointed = all(KINDS["letter"](one, options) or KINDS["text"](one, options) for one in answers)
    return (rest, options) if rest and options and pointed else (text, ())


def _text(cell: Any, noun: str) -> str:
    if isinstance(cell, list | dict | bytes):
        raise Unusable(f"{noun} is not text")
    return json.dumps(cell) if isinstance(cell, bool) else cell_text(cell) or ""
