"""The two requests behind an item's distractors, and the shapes of their replies."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, create_model

from m4forge.llm.client import Request, Sketch
from m4forge.llm.prompts import Prompts, quoted
from m4forge.llm.structure import instruction_for
from m4forge.rules.distractors.model_filters import longest_allowed
from m4forge.schemas.geometry import Size
from m4forge.schemas.llm import LlmSettings
from m4forge.schemas.record import IMAGE_MARK

_USUAL_ANSWER = "x" * 12


@dataclass(frozen=True)
class Ask:
    question: str
    """With or without `<image>` marks."""
    context: str
    answer: str
    accepted: tuple[str, ...]
    """Other answers that count as right."""
    images: tuple[Path, ...]
    wanted: int


def _folded(word: object) -> str:
    """Without structured output, a model spells a verdict as it likes."""
    folded = str(word).strip().lower().replace("_", " ")
    return "also right" if folded == "right" else folded


Verdict = Annotated[Literal["wrong", "also right", "unsure", "repeat"], BeforeValidator(_folded)]
_KeyVerdict = Annotated[Literal["fine", "doubtful"], BeforeValidator(_folded)]


class Candidates(BaseModel):
    # Bare texts: asked to name each one's kind of mistake, a small model answers with the kinds.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    wrong_answers: list[str]


def how_many(wanted: int) -> int:
    """Enough for the answer to take any rank, even after a loss on either side."""
    return 2 * wanted + 2


def proposal_request(ask: Ask, tried: Sequence[str], prompts: Prompts, attempt: int) -> Request:
    count, length = how_many(ask.wanted), _length_limit(ask.answer)
    content = _content(ask, tried=list(tried), how_many=count)
    # Scripts other than Latin take a token for a character, or more.
    max_tokens = 40 + count * (8 + (length // 2 if ask.answer.isascii() else 2 * length))
    return Request(prompts.propose, content, _candidates(count, length), None, max_tokens, attempt)


def check_request(
    ask: Ask, options: Sequence[str], prompts: Prompts, model: str, attempt: int
) -> Request:
    content = _content(ask, options=dict(zip(_labels(len(options)), options, strict=True)))
    max_tokens = 60 + 16 * len(options)
    return Request(prompts.check, content, _verdicts(len(options)), model, max_tokens, attempt)


def read_candidates(parsed: BaseModel | None) -> list[str]:
    assert isinstance(parsed, Candidates)
    return parsed.wrong_answers


def read_verdicts(parsed: BaseModel | None) -> tuple[list[Verdict], bool]:
    """One for each option, and whether the model doubts the key."""
    assert parsed is not None
    *verdicts, key = parsed.model_dump().values()
    return verdicts, key == "doubtful"


def usual_calls(
    ask_characters: int,
    images: tuple[Size, ...],
    wanted: int,
    prompts: Prompts,
    settings: LlmSettings,
) -> list[Sketch]:
    count = how_many(wanted)
    data = ask_characters + 50 + 10 * len(images)
    propose = prompts.propose + instruction_for(_candidates(count, _length_limit(_USUAL_ANSWER)))
    check = prompts.check + instruction_for(_verdicts(count))
    return [
        Sketch(len(propose) + data, images, 10 + 6 * count, settings.model),
        Sketch(len(check) + data + 30 * count, images, 10 + 7 * count, settings.checker),
    ]


def _content(ask: Ask, **more: object) -> tuple[str | Path, ...]:
    numbers = itertools.count(1)

    def named(text: str) -> str:
        return re.sub(IMAGE_MARK, lambda _: f"[image {next(numbers)}]", text)

    data = {
        "context": named(ask.context),
        "question": named(ask.question),
        "answer": ask.answer,
        "accepted": sorted(set(ask.accepted) - {ask.answer}),
        **more,
    }
    parts: list[str | Path] = []
    for number, image in enumerate(ask.images, start=1):
        parts += [f"Image {number}:", image] if len(ask.images) > 1 else [image]
    return (*parts, quoted({name: value for name, value in data.items() if value}))


def _length_limit(answer: str) -> int:
    """Beyond what the filters allow, so that a text that the server cuts here is dropped.

    It is rounded, because servers compile each distinct schema anew.
    """
    return 20 * (longest_allowed(answer) // 20 + 2)


@cache
def _candidates(count: int, length: int) -> type[Candidates]:
    """The bounds keep a small model from rambling. A reply that ignores them is still read."""
    candidate = {"type": "string", "maxLength": length}
    bounded = {"type": "array", "items": candidate, "minItems": count, "maxItems": count}
    field: Any = Annotated[list[str], WithJsonSchema(bounded)]
    return create_model("Candidates", __base__=Candidates, wrong_answers=(field, ...))


def _labels(count: int) -> list[str]:
    return [f"option_{number}" for number in range(1, count + 1)]


@cache
def _verdicts(count: int) -> type[BaseModel]:
    """A field for each option, so that no verdict can be skipped or slip to its neighbour."""
    fields: dict[str, Any] = dict.fromkeys(_labels(count), (Verdict, ...))
    return create_model("Verdicts", **fields, key=(_KeyVerdict, Field("fine")))
