"""Tells what form an answer has, and what kind of question it answers."""

import re
from enum import StrEnum, auto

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


class Form(StrEnum):
    GIVEN = auto()
    """The source has options."""
    YES_NO = auto()
    EITHER = auto()
    """The question names two alternatives."""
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


def alternative(question: str, answer: str) -> str | None:
    """ "MRI", if the question is "Is this a CT or an MRI?" and the answer "CT"."""
    pairs = re.findall(r"([\w-]+)\s+or\s+(?:(?:an?|the)\s+)?([\w-]+)", question, re.IGNORECASE)
    for pair in pairs:
        rivals = [one for one in pair if plain_form(one) != plain_form(answer)]
        if len(rivals) == 1 and rivals[0].casefold() != "not":
            return rivals[0] if answer in pair else in_style_of(answer, rivals[0])
    return None


def other_images(answer: str, count: int) -> list[str]:
    """ "Image 1" and "Image 3", if the answer is "Image 2" of three."""
    match = _IMAGE_NUMBER.fullmatch(answer)
    if not match or not 1 <= int(match[1]) <= count:
        return []
    before, after = answer[: match.start(1)], answer[match.end(1) :]
    return [f"{before}{n}{after}" for n in range(1, count + 1) if n != int(match[1])]
