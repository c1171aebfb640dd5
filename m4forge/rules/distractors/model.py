"""Distractors that a model proposes from the images, and that a second call checks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from m4forge.llm.client import BUDGET_REACHED, Client, Failure, Progress, Reply, Request, Sketch
from m4forge.llm.prompts import Prompts, load_prompts
from m4forge.llm.tokens import size_of
from m4forge.rules.distractors.model_choice import choose
from m4forge.rules.distractors.model_filters import sift
from m4forge.rules.distractors.model_requests import (
    Ask,
    Verdict,
    check_request,
    how_many,
    proposal_request,
    read_candidates,
    read_verdicts,
    usual_calls,
)
from m4forge.schemas.base import digest
from m4forge.schemas.geometry import Size
from m4forge.schemas.llm import LlmSettings

__all__ = ["Ask", "Proposal", "propose", "sketches"]

TOO_FEW = "too few usable distractors"
MAYBE_RIGHT = "a distractor may be right too"
KEY_DOUBTED = "the checking model doubts the key"

_ATTEMPTS = 2


class Proposal(NamedTuple):
    distractors: tuple[str, ...]
    """Exactly as many as were wanted, or none."""
    failure: str | None
    doubts: tuple[str, ...]
    """Why a person should look at the item. A failed proposal can doubt the key too."""
    model: str
    prompt_version: str
    proposed: int
    """How many candidates came."""
    usable: int
    """How many of them passed the filters and the check."""


def propose(
    asks: Sequence[Ask], client: Client, settings: LlmSettings, progress: Progress | None = None
) -> list[Proposal]:
    """One for each ask, in order. Progress counts asks."""
    prompts = load_prompts(settings)
    drafts = [_Draft(ask) for ask in asks]
    report = progress or (lambda *_: None)
    done = 0
    for wave in _waves(drafts, client, prompts, settings):
        for attempt in range(_ATTEMPTS):
            # The first attempt's two rounds each stand for half of the wave.
            halves = [
                None
                if attempt
                else _share(report, done + half * len(wave), len(wave) / 2, len(asks))
                for half in (0, 0.5)
            ]
            _gather(wave, client, prompts, attempt, halves[0])
            _check(wave, client, prompts, settings.checker, attempt, halves[1])
        done += len(wave)
        report(done, len(asks))
    return [draft.proposal(client.name, prompts.version) for draft in drafts]


def sketches(
    ask_characters: int, images: tuple[Size, ...], wanted: int, settings: LlmSettings
) -> list[Sketch]:
    """The usual calls for one item, whose question, context and answers are this long."""
    return usual_calls(ask_characters, images, wanted, load_prompts(settings), settings)


@dataclass
class _Draft:
    ask: Ask
    proposed: list[str] = field(default_factory=list)
    verdicts: dict[str, Verdict | None] = field(default_factory=dict)
    """For the candidates that passed the filters; None until they are checked."""
    key_doubted: bool = False
    failure: str | None = None

    def judged(self, *verdicts: Verdict | None) -> list[str]:
        return [text for text, verdict in self.verdicts.items() if verdict in verdicts]

    @property
    def is_open(self) -> bool:
        filled = len(self.judged("wrong", "unsure")) >= self.ask.wanted
        return not filled and self.failure != BUDGET_REACHED

    @property
    def has_enough_to_check(self) -> bool:
        return len(self.judged("wrong", "unsure", None)) >= self.ask.wanted

    def sifted(self, candidates: list[str]) -> list[str]:
        ask = self.ask
        return sift(
            candidates,
            question=ask.question,
            answer=ask.answer,
            accepted=ask.accepted,
            earlier=list(self.verdicts),
        )

    def add(self, candidates: list[str]) -> None:
        self.proposed += candidates
        self.verdicts |= dict.fromkeys(self.sifted(candidates)[: 2 * how_many(self.ask.wanted)])

    def proposal(self, model: str, prompt_version: str) -> Proposal:
        ask, sure, unsure = self.ask, self.judged("wrong"), self.judged("unsure")
        usable = len(sure) + len(unsure)
        doubts = [KEY_DOUBTED] if self.key_doubted else []
        chosen: tuple[str, ...] = ()
        failure = None
        if usable < ask.wanted:
            failure = self.failure or TOO_FEW
        else:
            salt = digest(ask.question, ask.context, ask.answer, [i.name for i in ask.images])
            chosen = choose(ask.answer, sure, unsure, ask.wanted, salt)
            doubts += [MAYBE_RIGHT] if len(sure) < ask.wanted else []
        return Proposal(
            chosen, failure, tuple(doubts), model, prompt_version, len(self.proposed), usable
        )


def _waves(
    drafts: list[_Draft], client: Client, prompts: Prompts, settings: LlmSettings
) -> Iterator[list[_Draft]]:
    """Starts only as many items as the budget can finish: an unchecked proposal is worthless."""

    def calls_for(ask: Ask) -> list[Sketch]:
        characters = sum(map(len, (ask.question, ask.context, ask.answer, *ask.accepted)))
        sizes = tuple(map(size_of, ask.images))
        return usual_calls(characters, sizes, ask.wanted, prompts, settings)

    while drafts:
        size = len(drafts)
        if settings.budget_usd is not None and not client.usage.budget_reached:
            size = max(1, client.affordable(calls_for(draft.ask) for draft in drafts))
        yield drafts[:size]
        drafts = drafts[size:]


def _gather(
    wave: list[_Draft], client: Client, prompts: Prompts, attempt: int, progress: Progress | None
) -> None:
    def candidates(reply: Reply) -> list[str]:
        """A small model copies the prompt's example. One match alone may be chance."""
        said = read_candidates(reply.parsed)
        own = [text for text in said if f'"{text}"' not in prompts.propose]
        return own if len(said) - len(own) > 1 else said

    def request(draft: _Draft) -> Request:
        return replace(
            proposal_request(draft.ask, list(draft.verdicts), prompts, attempt),
            is_useful=lambda reply: bool(draft.sifted(candidates(reply))),
        )

    drafts = [draft for draft in wave if draft.is_open and not draft.has_enough_to_check]
    for draft, reply in _replies(drafts, request, client, progress):
        draft.failure = reply.reason if isinstance(reply, Failure) else None
        if isinstance(reply, Reply):
            draft.add(candidates(reply))


def _check(
    wave: list[_Draft],
    client: Client,
    prompts: Prompts,
    model: str,
    attempt: int,
    progress: Progress | None,
) -> None:
    def request(draft: _Draft) -> Request:
        return check_request(draft.ask, draft.judged(None), prompts, model, attempt)

    drafts = [draft for draft in wave if draft.is_open and draft.has_enough_to_check]
    for draft, reply in _replies(drafts, request, client, progress):
        draft.failure = reply.reason if isinstance(reply, Failure) else None
        if isinstance(reply, Reply):
            verdicts, key_doubted = read_verdicts(reply.parsed)
            draft.verdicts |= zip(draft.judged(None), verdicts, strict=True)
            draft.key_doubted |= key_doubted


def _replies(
    drafts: list[_Draft],
    request_for: Callable[[_Draft], Request],
    client: Client,
    progress: Progress | None,
) -> Iterator[tuple[_Draft, Reply | Failure]]:
    """Skips a try that an earlier build's next try made good: a new reply would change the item."""

    def was_made_good(request: Request) -> bool:
        retry = replace(request, attempt=request.attempt + 1)
        return not client.has_reply(request) and client.has_reply(retry)

    asked = [(draft, one) for draft in drafts if not was_made_good(one := request_for(draft))]
    replies = client.ask_all([request for _, request in asked], progress)
    return zip((draft for draft, _ in asked), replies, strict=True)


def _share(report: Progress, start: float, span: float, total: int) -> Progress:
    return lambda done, of: report(int(start + span * done / max(of, 1)), total)
