"""What the replies have cost, and what the budget has left."""

import math
from collections import Counter
from collections.abc import Iterable

from m4forge.errors import InputError
from m4forge.llm.completion import Completion
from m4forge.llm.tokens import Sketch, dollars, total
from m4forge.schemas.llm import LlmSettings, Usage

_MARGIN = 1.5


class Ledger:
    def __init__(self, settings: LlmSettings) -> None:
        self.budget_reached = False
        self._settings = settings
        self._cached: dict[str, bool] = {}
        self._failed: set[str] = set()
        # Whole tokens by model and batching, so that no sum depends on the order of arrival.
        self._input: Counter[tuple[str, bool]] = Counter({(settings.model, False): 0})
        self._output: Counter[tuple[str, bool]] = Counter()
        self._underestimate: dict[str, float] = {}
        self._forfeited = 0.0

    def count(self, key: str, completion: Completion, cached: bool) -> None:
        if key in self._cached:
            return
        self._cached[key] = cached
        model = completion.model
        self._input[model, completion.batched] += completion.input_tokens
        self._output[model, completion.batched] += completion.output_tokens
        ratio = completion.input_tokens / completion.expected_input_tokens
        self._underestimate[model] = max(ratio, self._underestimate.get(model, 1))

    def count_failure(self, key: str) -> None:
        self._failed.add(key)

    def forfeit(self, amount: float) -> None:
        """For a request that we gave up on, and that the server may bill all the same."""
        self._forfeited += amount

    @property
    def is_blank(self) -> bool:
        return not (self._cached or self._failed)

    @property
    def spare(self) -> float:
        if self._settings.budget_usd is None:
            return math.inf
        return self._settings.budget_usd - (self._spent() or 0) - self._forfeited

    def reservation(self, sketch: Sketch, batched: bool) -> float:
        """The most that a call can cost; `sketch` gives its limit as the output."""
        read = max(sketch.most_input_tokens, _MARGIN * self.likely_input(sketch))
        return self._price(sketch, read, sketch.output_tokens, batched)

    def allowance(self, sketches: Iterable[Sketch]) -> float:
        """What these calls usually cost, with room for some retries."""
        thinking, batched = self._settings.reasoning_tokens, self._settings.batch
        return _MARGIN * sum(
            self._price(each, self.likely_input(each), each.output_tokens + thinking, batched)
            for each in sketches
        )

    def usage(self) -> Usage:
        cached = sum(self._cached.values())
        return Usage(
            calls=len(self._cached) - cached,
            cached=cached,
            failed=len(self._failed),
            input_tokens=self._input.total(),
            output_tokens=self._output.total(),
            dollars=self._spent(),
            budget_reached=self.budget_reached,
        )

    def _spent(self) -> float | None:
        return total(
            dollars(self._settings, model, read, self._output[model, batched], batched)
            for (model, batched), read in self._input.items()
        )

    def likely_input(self, sketch: Sketch) -> float:
        model = sketch.model or self._settings.model
        return sketch.input_tokens * self._underestimate.get(model, 1)

    def _price(self, sketch: Sketch, read: float, written: float, batched: bool) -> float:
        model = sketch.model or self._settings.model
        cost = dollars(self._settings, model, read, written, batched)
        if cost is None and self._settings.budget_usd is not None:
            raise InputError(f"`llm.budget_usd` needs the price of '{model}' in `llm.prices`.")
        return cost or 0
