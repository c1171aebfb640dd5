"""A Run is what one model replied to one benchmark, with all that scoring it needs."""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from m4forge.evaluation.protocol import Protocol
from m4forge.schemas.base import Model, digest
from m4forge.schemas.drops import DropCount
from m4forge.schemas.llm import Usage
from m4forge.schemas.record import LETTERS, Item

NO_OPTION = "none"


class Verdict(Model):
    """What other models made of a reply. All of it is model-labelled."""

    letter: str | None = None
    """The option that the judge read in it, or NO_OPTION."""
    grade: float | None = None
    """Of a caption: 0, 0.5 or 1."""
    similarity: float | None = None
    process: float | None = None


class Answer(Model):
    task: str
    id: str
    root: str | None = None
    """The id of the item's first version, if it was corrected."""
    turn: int = 0
    """By how many places the options were rotated."""
    prompt: str
    images: tuple[str, ...] = ()
    options: tuple[str, ...] = Field(min_length=2, max_length=len(LETTERS))
    key: str
    reply_format: str | None = None
    wording: str = ""
    """A hash of the question and its options, whichever is right."""
    ranks: tuple[int, ...] = ()
    """Of each option in `sorted_options`, which no dialect and no dealing of letters changes."""
    group: str
    answerable: bool = True
    twin: str | None = None
    labels: dict[str, str] = {}
    caption: str | None = None
    paths: tuple[tuple[str, ...], ...] = ()
    """The steps of each reference reasoning."""
    reply: str | None = None
    """None if the request failed."""
    failure: str | None = None
    refused: bool = False
    cut: bool = False
    recorded: str | None = None
    """The letter that another evaluator read in the reply."""
    verdict: Verdict = Verdict()

    @property
    def item(self) -> tuple[str, str]:
        return self.task, self.id

    def with_verdict(self, **found: object) -> Self:
        return self.model_copy(update={"verdict": self.verdict.model_copy(update=found)})

    @model_validator(mode="after")
    def _key_is_an_option(self) -> Self:
        if self.key not in list(LETTERS[: len(self.options)]):
            raise ValueError(f"its answer '{self.key}' is none of its {len(self.options)} options")
        return self


class Benchmark(Model):
    name: str
    version: str | None = None
    content: str = ""
    blind: dict[str, float] = {}
    """By task: the best score of the audit's programs, which compare no images."""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.name, self.version)))


class Run(Model):
    format_version: Literal[1] = 1
    model: str
    benchmark: Benchmark
    protocol: Protocol = Protocol()
    sampling: dict[str, JsonValue] = {}
    """Where it is not plain greedy decoding."""
    judge: str | None = None
    embedder: str | None = None
    usage: Usage | None = None
    """Of the last command that added to it."""
    left_out: tuple[DropCount, ...] = ()
    answers: tuple[Answer, ...]

    @property
    def variant(self) -> str:
        """How it differs from the usual way of asking."""
        settings = self.protocol.model_dump(exclude_defaults=True) | self.sampling
        return ", ".join(name if on is True else f"{name}={on}" for name, on in settings.items())

    @property
    def title(self) -> str:
        return f"{self.model} ({self.variant})" if self.variant else self.model

    def with_answers(self, answers: Iterable[Answer], **changes: object) -> Self:
        return self.model_copy(update={"answers": tuple(answers), **changes})

    def joined(self, later: "Run") -> "Run":
        """A failed request takes the place of no reply, and a verdict stays with its reply.

        Another judge or embedder ends the earlier one's verdicts, so that no score mixes the two.
        """
        stale = dict[str, None]()
        if later.judge not in (None, self.judge):
            stale |= {"letter": None, "grade": None, "process": None}
        if later.embedder not in (None, self.embedder):
            stale |= {"similarity": None}
        # An item's rotations are those that the later run made of it.
        turns, asked = {(a.item, a.turn) for a in later.answers}, {a.item for a in later.answers}
        kept = (a for a in self.answers if a.item not in asked or (a.item, a.turn) in turns)
        answers = {(one.item, one.turn): one.with_verdict(**stale) for one in kept}
        for one in later.answers:
            old = answers.setdefault((one.item, one.turn), one)
            if one.reply == old.reply:
                found = old.verdict.model_dump() | one.verdict.model_dump(exclude_none=True)
                one = one.with_verdict(**found)
            if one.reply is not None or old.reply is None:
                answers[one.item, one.turn] = one
        helpers: Mapping[str, object] = {
            "judge": later.judge or self.judge,
            "embedder": later.embedder or self.embedder,
        }
        return later.with_answers(answers.values(), **helpers)


def sorted_options(item: Item) -> list[str]:
    return sorted(map(item.render, item.options))


def wording_of(item: Item) -> str:
    return digest(item.render(item.context), item.render(item.question), sorted_options(item))[:16]
