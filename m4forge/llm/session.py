"""What a client knows and keeps from one round of requests to the next."""

import logging
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from m4forge.errors import InputError
from m4forge.llm.cache import ReplyCache
from m4forge.llm.call import Call
from m4forge.llm.completion import Completion
from m4forge.llm.endpoint import Endpoint
from m4forge.llm.ledger import Budget, Ledger
from m4forge.llm.pacing import Pacer
from m4forge.llm.request import Failure
from m4forge.perception.checkpoints import Checkpoint, has_vision, how_to_install
from m4forge.schemas.llm import LOCAL, LlmSettings, is_local

Deliver = Callable[[Call, Completion | Failure], None]

_log = logging.getLogger("m4forge.llm")


class Session:
    def __init__(self, settings: LlmSettings, cache: Path, budget: Budget | None) -> None:
        self.settings = settings
        self.endpoint = Endpoint.of(settings)
        self.cache = ReplyCache(cache)
        self.ledger = Ledger(settings, budget)
        self.pacer = Pacer(settings)
        self.answered_kinds: set[tuple[str, bool, bool]] = set()
        self.server_reached = False
        self.unreachable_in_a_row = 0
        self._explained: set[str] = set()
        self._unusable: dict[str, Completion] = {}
        self._checkpoints: dict[str, Checkpoint] = {}

    def checkpoint(self, model: str) -> Checkpoint:
        """Of a local model. It is looked up once, as that asks the Hub or hashes a folder."""
        if model not in self._checkpoints:
            if not (has_vision() and find_spec("llguidance")):
                raise InputError(f"{model} is to run here. {how_to_install('vision')}")
            self._checkpoints[model] = Checkpoint.named(model.removeprefix(LOCAL))
        return self._checkpoints[model]

    def server_of(self, model: str) -> str:
        """What replies are kept by, beside the model's name."""
        return self.checkpoint(model).revision if is_local(model) else self.endpoint.url

    def recall(self, call: Call) -> Completion | None:
        """A reply of no use is remembered only until the command ends."""
        cached = self.cache.get(call.key)
        return cached if cached and call.can_use(cached) else self._unusable.get(call.key)

    def keep(self, call: Call, completion: Completion) -> None:
        if call.can_use(completion):
            self.cache.put(call.key, completion)
        else:
            self._unusable[call.key] = completion
        self.ledger.count([call.key], completion, cached=False)

    def explain_once(self, reason: str, detail: str, model: str = "") -> None:
        """Failures are counted by a fixed phrase, which alone would not say what to mend."""
        if reason not in self._explained:
            self._explained.add(reason)
            asked = model if is_local(model) else self.endpoint.url
            _log.warning("A request to %s failed: %s (%s).", asked, reason, detail)
