"""The request for an item's reasoning paths, and which of those in the reply are kept."""

import itertools
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, WithJsonSchema

from m4forge.llm import prompts
from m4forge.llm.client import Failure, Reply, Request, Sketch
from m4forge.llm.structure import instruction_for
from m4forge.rules.equivalence import plain_form
from m4forge.rules.option_places import place_named
from m4forge.rules.options import points_upwards
from m4forge.schemas.base import digest
from m4forge.schemas.geometry import Size
from m4forge.schemas.reasoning import STEP_TYPES, ReasoningPath, Step
from m4forge.schemas.record import IMAGE_MARK, Item

OTHER_ANSWER = "ends on another answer"
NAMES_A_PLACE = "names an option by its letter or place"
TOO_SHORT = "has under three steps"
BAD_STEP = "has a step that is blank or of no known type"
REPEATED = "repeats another path"
UNWRITTEN = "the model wrote too few"

_USUAL_TOKENS, _MOST_TOKENS = 250, 700
"""For one path."""
_TYPES = {name.casefold(): name for name in STEP_TYPES}


class _Step(BaseModel):
    # Read as any text, so that one bad step costs its path and not the whole reply.
    type: Annotated[str, WithJsonSchema({"type": "string", "enum": list(STEP_TYPES)})]
    text: str


class _Path(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    steps: list[_Step]
    answer: str


class _Paths(BaseModel):
    paths: list[_Path]


class Written(NamedTuple):
    paths: tuple[ReasoningPath, ...]
    drops: list[str]
    """A reason for each path that was asked for and is not there."""


@cache
def instructions() -> str:
    return Path(prompts.__file__).with_name("reason.txt").read_text("utf-8").strip()


def prompt_version() -> str:
    return digest(instructions())[:12]


def request_for(item: Item, images: Sequence[Path], count: int) -> Request:
    """Holds no letters and no assigned order, so its cached reply serves every later build."""
    context, question, *options = _texts(item)
    data = {
        "context": context,
        "question": question,
        "options": sorted(options, key=lambda option: (points_upwards(option), option)),
        "key": options[item.options.index(item.answer)],
        "how_many": count,
    }
    parts: list[str | Path] = []
    for number, image in enumerate(images, start=1):
        parts += [f"Image {number}:", image]
    quoted = prompts.quoted({name: value for name, value in data.items() if value})
    return Request(
        instructions(),
        (*parts, quoted),
        _Paths,
        max_tokens=count * _MOST_TOKENS,
        is_useful=lambda reply: bool(paths_in(reply, item, count, model="").paths),
    )


def sketch(item_characters: int, images: tuple[Size, ...], count: int) -> Sketch:
    characters = len(instructions() + instruction_for(_Paths)) + item_characters
    return Sketch(characters, images, count * _USUAL_TOKENS)


def paths_in(reply: Reply | Failure, item: Item, count: int, model: str) -> Written:
    if isinstance(reply, Failure):
        return Written((), [reply.reason] * count)
    assert isinstance(reply.parsed, _Paths)
    kept: list[ReasoningPath] = []
    drops = []
    for written in reply.parsed.paths[:count]:
        if fault := _fault(written, item):
            drops.append(fault)
            continue
        steps = (Step(type=_TYPES[_type(s)], original=_text(s)) for s in written.steps)
        path = ReasoningPath(model=model, prompt=prompt_version(), steps=tuple(steps))
        if path in kept:
            drops.append(REPEATED)
        else:
            kept.append(path)
    return Written(tuple(kept), drops + [UNWRITTEN] * (count - len(kept) - len(drops)))


def _fault(path: _Path, item: Item) -> str | None:
    if len(path.steps) < 3:
        return TOO_SHORT
    if not all(_type(step) in _TYPES and _text(step) for step in path.steps):
        return BAD_STEP
    if any(place_named(_text(step), item) for step in path.steps):
        return NAMES_A_PLACE
    others = [plain_form(option) for option in _texts(item)[2:]]
    key = others.pop(item.options.index(item.answer))
    # A model that is told the key may copy it into `answer`, whatever its steps conclude.
    conclusion = f" {plain_form(path.steps[-1].text)} "
    strays = f" {key} " not in conclusion and any(f" {other} " in conclusion for other in others)
    return OTHER_ANSWER if strays or plain_form(path.answer) != key else None


def _type(step: _Step) -> str:
    return " ".join(step.type.replace("_", " ").casefold().split())


def _text(step: _Step) -> str:
    """JSON can spell lone surrogates, which no file can hold."""
    return " ".join(step.text.encode(errors="replace").decode().split())


def _texts(item: Item) -> list[str]:
    """The context, the question and the options, with the images' numbers for their marks."""
    numbers = itertools.count(1)
    return [
        re.sub(IMAGE_MARK, lambda _: f"[image {next(numbers)}]", item.render(text))
        for text in (item.context, item.question, *item.options)
    ]
