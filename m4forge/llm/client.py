"""Asks a model many things at once: cached, paced, retried and within a budget."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from m4forge.llm.call import Call
from m4forge.llm.completion import Completion
from m4forge.llm.ledger import Budget
from m4forge.llm.request import BUDGET_REACHED, CUT_SHORT, Failure, Reply, Request
from m4forge.llm.session import Session
from m4forge.llm.tokens import Sketch, estimate
from m4forge.perception.checkpoints import Checkpoint
from m4forge.schemas.llm import LOCAL, LlmSettings, Usage, is_local

__all__ = [
    "BUDGET_REACHED",
    "Budget",
    "Client",
    "Failure",
    "Progress",
    "Reply",
    "Request",
    "Sketch",
    "estimate",
]

Progress = Callable[[int, int], None]
"""Is told how many are done, and of how many."""


class Client:
    """For one thread at a time. A command's further clients share the `budget` of its first."""

    def __init__(self, settings: LlmSettings, cache: Path, budget: Budget | None = None) -> None:
        self._session = Session(settings, cache, budget)

    def __repr__(self) -> str:
        return f"Client({self._session.settings.model!r} at {self._session.endpoint.url!r})"

    @property
    def settings(self) -> LlmSettings:
        return self._session.settings

    @property
    def name(self) -> str:
        """The model, as results record it: a local one with its revision, and without its path."""
        model = self.settings.model
        return f"{LOCAL}{self.checkpoint}" if is_local(model) else model

    @property
    def checkpoint(self) -> Checkpoint:
        """Of a local model."""
        return self._session.checkpoint(self.settings.model)

    @property
    def usage(self) -> Usage:
        return self._session.ledger.usage()

    @property
    def budget(self) -> Budget:
        return self._session.ledger.budget

    def has_reply(self, request: Request) -> bool:
        """Whether asking would send nothing."""
        return self._session.recall(self._call(request)) is not None

    def require_access(self) -> None:
        """To the endpoint's key, or to a local model's weights."""
        for model in (self.settings.model, self.settings.checker):
            if is_local(model):
                self._session.checkpoint(model)
            else:
                self._session.endpoint.key()

    def ask_all(
        self, requests: Sequence[Request], progress: Progress | None = None
    ) -> list[Reply | Failure]:
        """In the order of the requests. Progress counts distinct requests."""
        session = self._session
        calls = list(map(self._call, requests))
        distinct = {call.key: call for call in calls}
        results: dict[str, Completion | Failure] = {}
        for key, call in distinct.items():
            if completion := session.recall(call):
                session.ledger.count([key], completion, cached=True)
                results[key] = completion

        def deliver(call: Call, result: Completion | Failure) -> None:
            results[call.key] = result
            if progress:
                progress(len(results), len(distinct))

        if progress:
            progress(len(results), len(distinct))
        if local := [c for key, c in distinct.items() if key not in results and is_local(c.model)]:
            from m4forge.llm.local import answer

            answer(session, local, deliver)
        missing = [call for key, call in distinct.items() if key not in results]
        if session.ledger.budget_reached:
            # A cheaper call might still fit, but not the calls that would follow from it.
            for call in missing:
                deliver(call, Failure(BUDGET_REACHED))
        elif missing:
            # Importing the SDK takes a second, which a cached build need not spend.
            from m4forge.llm.sending import send

            send(session, missing, deliver)
        return [self._outcome(call, results[call.key]) for call in calls]

    def embed(self, texts: Sequence[str]) -> dict[str, list[float]]:
        """Those that the budget held back are left out."""
        from m4forge.llm.embeddings import embed

        return embed(self._session, texts)

    def affordable(self, jobs: Iterable[Iterable[Sketch]]) -> int:
        """How many of these jobs, each of several calls, the budget should see to their end."""
        ledger = self._session.ledger
        spare, count = ledger.spare, 0
        for job in jobs:
            spare -= ledger.allowance(job)
            # Before the first reply, the estimate may be far too low.
            if spare < 0 or (count and ledger.is_blank):
                break
            count += 1
        return count

    def _call(self, request: Request) -> Call:
        server = self._session.server_of(request.model or self.settings.model)
        return Call(request, self.settings, server)

    def _outcome(self, call: Call, result: Completion | Failure) -> Reply | Failure:
        session = self._session
        if result == Failure(BUDGET_REACHED):
            session.ledger.budget_reached = True
        elif isinstance(result, Failure) or not call.can_use(result):
            session.ledger.count_failure(call.key)
            if isinstance(result, Completion) and result.cut:
                cure = "`reasoning_tokens` gives a model more room"
                session.explain_once(CUT_SHORT, cure, call.model)
        return result if isinstance(result, Failure) else result.outcome(call.request.reply)
