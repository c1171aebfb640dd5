"""Tells what form an answer has, and what kind of question it answers."""

import re
from enum import StrEnum, auto
from itertools import takewhile

from m4forge.rules.distractors.boxes import box_in
from m4forge.rules.distractors.numbers import Quantity
from m4forge.rules.distractors.orderings import steps_of
from m4forge.rules.distractors.style import in_style_of
from m4forge.rules.equivalence import plain_form
from m4forge.schemas.record import IMAGE_MARK
from m4forge.schemas.sample import Question, Sample

_IMAGE_NUMBER = re.compile(r"(?:image|picture|photo|figure|frame|view) ?#?(\d+)\.?", re.IGNORECASE)
_ASKING = frozenset({"what", "which", "where", "who", "whose", "why", "when", "how"})
_FILLER = frozenset(
    {"a", "an", "the", "this", "that", "these", "those", "of", "in", "on", "s", "kind", "type"}
    | {"sort", "is", "are", "was", "were", "do", "does", "did"}
)
_AUXILIARIES = frozenset(
    {
        "is",
        "are",
        "was",
        "were",
        "do",
        "does",
        "did",
        "has",
        "have",
        "can",
        "could",
        "would",
        "will",
    }
)
_SIDES = {"left": "right", "right": "left"}
_LEAD = re.compile(r"(?i)(?:in|on|at) (?:the )?(?=\S)|the (?=\S)")
_WORD = re.compile(r"[\w-]+")


class Form(StrEnum):
    GIVEN = auto()
    """The source has options."""
    YES_NO = auto()
    EITHER = auto()
    """The question names two alternatives, or the answer is left or right."""
    NUMBER = auto()
    BOX = auto()
    ORDERING = auto()
    IMAGE_NUMBER = auto()
    """It names one of the question's images."""
    IMAGE = auto()
    PHRASE = auto()


def form_of(sample: Sample, question: Question, keep_options: bool) -> Form:
    answer = question.answer
    if answer is None:
        return Form.IMAGE
    fits = {
        Form.GIVEN: keep_options and question.options,
        Form.YES_NO: opposite(answer),
        Form.EITHER: alternative(question.text, answer),
        Form.IMAGE_NUMBER: other_images(answer, len(sample.images)),
        Form.ORDERING: steps_of(answer, len(sample.images)),
        Form.BOX: box_in(answer),
        Form.NUMBER: Quantity.parse(answer),
    }
    return next((form for form in fits if fits[form]), Form.PHRASE)


def kinds_of(question: Question) -> list[tuple[str | None, ...]]:
    """From the narrowest to the widest: "what colour", "what", the source's own kind, any."""
    words = plain_form(question.text.replace(IMAGE_MARK, " ")).split() or [""]
    start = next((at for at, word in enumerate(words) if word in _ASKING), 0)
    topic = next((word for word in words[start + 1 :] if word not in _FILLER), None)
    narrowest = (question.kind, words[start], topic)
    return [narrowest, narrowest[:2], narrowest[:1], ()]


def opposite(answer: str) -> str | None:
    """Of yes, no, true or false, in the answer's own style."""
    pairs = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
    other = pairs.get(answer.rstrip(".!").casefold())
    return other and in_style_of(answer, other)


def is_closed(question: str) -> bool:
    """Whether it asks for yes or no, or for one of the alternatives that it names."""
    words = plain_form(question.replace(IMAGE_MARK, " ")).split() or [""]
    is_a_request = words[:2] in (["can", "you"], ["could", "you"], ["would", "you"])
    return (
        words[0] in _AUXILIARIES
        and _ASKING.isdisjoint(words)
        and not (is_a_request and "or" not in words)
    )


def alternative(question: str, answer: str) -> str | None:
    """ "MRI", if the question is "Is this a CT or an MRI?" and the answer "CT"."""
    if re.search(r"(?i)\bor\b", question):
        return _named(question, answer)
    # "Right lobe" tells no more than "right", if the question is which lobe.
    asked = set(plain_form(question).split()) - set(_SIDES)
    news = [word for word in plain_form(answer).split() if word not in asked]
    if len(news) != 1 or news[0] not in _SIDES:
        return None
    side = re.search(rf"(?i)(?<![a-z]){news[0]}(?![a-z])", answer)
    return answer.replace(side[0], in_style_of(side[0], _SIDES[news[0]])) if side else None


def _named(question: str, answer: str) -> str | None:
    lead = _LEAD.match(answer)
    prefix = lead[0] if lead else ""
    meaning, count = plain_form(answer[len(prefix) :]), len(answer[len(prefix) :].split())
    for found in re.finditer(r"(?i)\s+or\s+(?:(?:in|on|at)\s+)?(?:(?:an?|the)\s+)?", question):
        before = _WORD.findall(question[: found.start()].rstrip(","))[-count:]
        after = _WORD.findall(re.split(r"[,?]", question[found.end() :])[0])[:count]
        sides = [
            " ".join(reversed(list(takewhile(_has_content, reversed(before))))),
            " ".join(takewhile(_has_content, after)),
        ]
        rivals = [side for side in sides if plain_form(side) != meaning]
        if len(rivals) == 1 and rivals[0].casefold() not in ("", "not"):
            as_asked = prefix or answer in sides
            return prefix + rivals[0] if as_asked else in_style_of(answer, rivals[0])
    return None


def _has_content(word: str) -> bool:
    return (len(word) == 1 and word.isupper()) or word.casefold() not in _FILLER | {"it"}


def other_images(answer: str, count: int) -> list[str]:
    """ "Image 1" and "Image 3", if the answer is "Image 2" of three."""
    match = _IMAGE_NUMBER.fullmatch(answer)
    if not match or not 1 <= int(match[1]) <= count:
        return []
    before, after = answer[: match.start(1)], answer[match.end(1) :]
    return [f"{before}{n}{after}" for n in range(1, count + 1) if n != int(match[1])]
