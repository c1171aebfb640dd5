"""What the replies have cost, and what the budget has left."""

import math
from collections import Counter
from collections.abc import Collection, Iterable

from m4forge.errors import InputError
from m4forge.llm.completion import Completion
from m4forge.llm.tokens import Sketch, dollars, total
from m4forge.schemas.llm import LlmSettings, Usage

_MARGIN = 1.5


class Budget:
    """A limit on what several clients spend together. They must take turns."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.ledgers: list[Ledger] = []

    @property
    def spare(self) -> float:
        if self.limit is None:
            return math.inf
        return self.limit - math.fsum(ledger.charged for ledger in self.ledgers)


class Ledger:
    def __init__(self, settings: LlmSettings, shared: Budget | None = None) -> None:
        self.budget = Budget(settings.budget_usd)
        self.budget_reached = False
        self._budgets = [self.budget, *filter(None, [shared])]
        for budget in self._budgets:
            budget.ledgers.append(self)
        self._settings = settings
        self._counted: set[str] = set()
        self._calls = self._cached = 0
        self._failed: set[str] = set()
        # Whole tokens by model and batching, so that no sum depends on the order of arrival.
        self._input: Counter[tuple[str, bool]] = Counter({(settings.model, False): 0})
        self._output: Counter[tuple[str, bool]] = Counter()
        self._cache_writes: Counter[tuple[str, bool]] = Counter()
        self._underestimate: dict[str, float] = {}
        self._forfeited = 0.0

    def count(self, keys: Collection[str], completion: Completion, cached: bool) -> None:
        """One reply, to the requests with these keys."""
        if cached and self._counted.issuperset(keys):
            return
        self._counted.update(keys)
        self._cached += cached
        self._calls += not cached
        model = completion.model
        self._input[model, completion.batched] += completion.input_tokens
        self._output[model, completion.batched] += completion.output_tokens
        self._cache_writes[model, completion.batched] += completion.cache_write_tokens
        ratio = completion.input_tokens / completion.expected_input_tokens
        self._underestimate[model] = max(ratio, self._underestimate.get(model, 1))

    def count_failure(self, key: str) -> None:
        self._failed.add(key)

    def forfeit(self, amount: float) -> None:
        """For a request that we gave up on, and that the server may bill all the same."""
        self._forfeited += amount

    @property
    def is_blank(self) -> bool:
        return not (self._counted or self._failed)

    @property
    def charged(self) -> float:
        return (self._spent() or 0) + self._forfeited

    @property
    def spare(self) -> float:
        return min(budget.spare for budget in self._budgets)

    def reservation(self, sketch: Sketch, batched: bool) -> float:
        """The most that a call can cost; `sketch` gives its limit as the output."""
        most = sketch.most_input_tokens(self._model_of(sketch))
        read = max(most, _MARGIN * self.likely_input(sketch))
        return self._price(sketch, read, sketch.output_tokens, batched, cache_writes=read)

    def allowance(self, sketches: Iterable[Sketch]) -> float:
        """What these calls usually cost, with room for some retries."""

        def usual(sketch: Sketch) -> float:
            thoughts = self._settings.reasoning_tokens_for(self._model_of(sketch))
            read, written = self.likely_input(sketch), sketch.output_tokens + thoughts
            return self._price(sketch, read, written, self._settings.batch)

        return _MARGIN * sum(map(usual, sketches))

    def usage(self) -> Usage:
        return Usage(
            calls=self._calls,
            cached=self._cached,
            failed=len(self._failed),
            input_tokens=self._input.total(),
            output_tokens=self._output.total(),
            dollars=self._spent(),
            budget_reached=self.budget_reached,
        )

    def _spent(self) -> float | None:
        return total(
            dollars(self._settings, at[0], read, self._output[at], at[1], self._cache_writes[at])
            for at, read in self._input.items()
        )

    def likely_input(self, sketch: Sketch) -> float:
        factor = self._underestimate.get(self._model_of(sketch), 1)
        return factor * sketch.input_tokens(self._settings.detail)

    def _model_of(self, sketch: Sketch) -> str:
        return sketch.model or self._settings.model

    def _price(
        self, sketch: Sketch, read: float, written: float, batched: bool, cache_writes: float = 0
    ) -> float:
        model = self._model_of(sketch)
        cost = dollars(self._settings, model, read, written, batched, cache_writes)
        if cost is None and self._settings.budget_usd is not None:
            raise InputError(f"`budget_usd` needs the price of '{model}' in `prices`.")
        return cost or 0
