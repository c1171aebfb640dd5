"""The recipe's `llm` section, and the account of what a build asked of a model."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, ValidationInfo, model_validator

from m4forge.schemas.base import Model
from m4forge.schemas.settings import RecipePath, Settings, hub_name_or_path

_SECRET_SETTING = re.compile(r"(?i)(.*[_-])?((api)?key|token|secret|password|authorization)")
# Capitals only, since many keys would pass for a name in mixed case.
_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")


LOCAL = "hf:"
"""Begins the name of a model that runs in this process."""


def is_local(model: str) -> bool:
    return model.startswith(LOCAL)


def _located(model: str, info: ValidationInfo) -> str:
    if model == LOCAL:
        raise ValueError(f"write {LOCAL}ORG/NAME for a model on the Hub, or {LOCAL}FOLDER")
    return LOCAL + hub_name_or_path(model.removeprefix(LOCAL), info) if is_local(model) else model


_Model = Annotated[str, Field(min_length=1), AfterValidator(_located)]


def url_fault(url: str) -> str | None:
    """What is wrong with an endpoint's URL, in words that repeat none of it."""
    if any(mark in url for mark in "@?#"):
        return "must hold no user, password or query: put the key in an environment variable"
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"\S+", url):
        return "must be a URL such as http://127.0.0.1:8000/v1"
    return None


class Price(Settings):
    input: float = Field(ge=0, allow_inf_nan=False)
    """US dollars for a million input tokens."""
    output: float = Field(ge=0, allow_inf_nan=False)
    """US dollars for a million output tokens."""
    cache_write: float | None = Field(None, ge=0, allow_inf_nan=False)
    """For a million input tokens that the server writes to its cache. Default: 1.25 x `input`."""


ImageDetail = Literal["auto", "low", "high", "original"]

_OPENAI_REASONER = re.compile(r"(?!hf:)(?:.*/)?(?:o\d|gpt-(?!5-chat)[5-9])")
_REASONS_ONLY_IF_TOLD = re.compile(r"(?:.*/)?gpt-5\.[124](?!\d|-chat)")
_USUAL_REASONING_TOKENS = 8192

# OpenAI's list prices of autumn 2026. None of these models has a fee for cache writes.
_LIST_PRICES = {
    "gpt-4o": Price(input=2.5, output=10),
    "gpt-4o-mini": Price(input=0.15, output=0.6),
    "gpt-4.1": Price(input=2, output=8),
    "gpt-4.1-mini": Price(input=0.4, output=1.6),
    "gpt-4.1-nano": Price(input=0.1, output=0.4),
    "gpt-5": Price(input=1.25, output=10),
    "gpt-5-mini": Price(input=0.25, output=2),
    "gpt-5-nano": Price(input=0.05, output=0.4),
    "text-embedding-3-small": Price(input=0.02, output=0),
    "text-embedding-3-large": Price(input=0.13, output=0),
}


class PromptFiles(Settings):
    propose: RecipePath | None = None
    """A text file that replaces the instructions for proposing distractors."""
    check: RecipePath | None = None
    """A text file that replaces the instructions for checking that none is also right."""


class LlmSettings(Settings):
    model_config = ConfigDict(hide_input_in_errors=True)

    model: _Model
    """A vision model, as the endpoint names it. `hf:ORG/NAME` or `hf:FOLDER` runs it here."""
    check_model: _Model | None = None
    """Checks that no distractor is also right. Default: `model`."""
    base_url: str | None = None
    """An OpenAI-compatible endpoint. Default: $OPENAI_BASE_URL, else OpenAI's."""
    api_key_env: str = "OPENAI_API_KEY"
    """The name of the environment variable that holds the key. A local endpoint needs none."""
    budget_usd: float | None = Field(None, ge=0, allow_inf_nan=False)
    """The most that a command's replies may cost, cached ones included. Needs a price."""
    prices: dict[str, Price] = {}
    """By model, US dollars per million `input` and `output` tokens. Some GPTs have defaults."""
    concurrency: int = Field(8, ge=1, le=512)
    """How many requests may be in flight."""
    requests_per_minute: float | None = Field(None, gt=0)
    """Spaces the requests out. Default: no limit."""
    tokens_per_minute: float | None = Field(None, gt=0)
    """Spaces the requests out by their expected input and longest output. Default: no limit."""
    timeout: float = Field(180, gt=0, allow_inf_nan=False)
    """Seconds to wait for one reply."""
    retries: int = Field(3, ge=0)
    """How often a request is sent again after a timeout, a rate limit or a server fault."""
    temperature: float | None = Field(None, ge=0, le=2)
    """Default: the server's. OpenAI's reasoning models reject 0, so it is not sent to them."""
    detail: ImageDetail | None = None
    """How closely the model looks at images, which sets their cost. Default: the server's."""
    reasoning_effort: str | None = None
    """Passed to a reasoning model, such as `low`. Default: the server's."""
    reasoning_tokens: int | None = Field(None, ge=0)
    """Output tokens to think in, beyond the reply's. Default: 8,192 for OpenAI's reasoners."""
    structured_output: bool = True
    """False for a server that lacks `response_format`. The prompt then has the reply's schema."""
    batch: bool = False
    """Whether to use OpenAI's Batch API: half the price, and up to a day for each round."""
    batch_tokens: int | None = Field(None, ge=1)
    """The most input tokens to have queued in batches at once. Default: no limit."""
    prompts: PromptFiles = PromptFiles()
    """Files that replace the bundled prompts."""
    on_failure: Literal["rule", "drop"] = "rule"
    """What becomes of an item for which the model gave too few usable distractors."""

    @property
    def checker(self) -> str:
        return self.check_model or self.model

    def price_of(self, model: str) -> Price | None:
        if is_local(model):
            return Price(input=0, output=0)
        return self.prices.get(model) or _LIST_PRICES.get(model)

    def temperature_for(self, model: str) -> float | None:
        return None if self.temperature == 0 and self._reasons(model) else self.temperature

    def reasoning_tokens_for(self, model: str) -> int:
        usual = _USUAL_REASONING_TOKENS * self._reasons(model)
        return usual if self.reasoning_tokens is None else self.reasoning_tokens

    def limit_name_for(self, model: str) -> str:
        """OpenAI's reasoning models refuse the older name, and some servers know no other."""
        is_new = _OPENAI_REASONER.match(model) or self.reasoning_tokens
        return "max_completion_tokens" if is_new else "max_tokens"

    def _reasons(self, model: str) -> bool:
        usual = "none" if _REASONS_ONLY_IF_TOLD.match(model) else "some"
        return bool(_OPENAI_REASONER.match(model)) and (self.reasoning_effort or usual) != "none"

    @model_validator(mode="before")
    @classmethod
    def _refuse_secrets(cls, given: object) -> object:
        # Checked for the section as a whole, because the error of a single field shows its value.
        if not isinstance(given, dict):
            return given
        for name in given:
            if _SECRET_SETTING.fullmatch(str(name)):
                raise ValueError(
                    f"unknown key '{name}'. A recipe holds no secrets: put it in the environment "
                    "variable OPENAI_API_KEY, or in the one that `api_key_env` names."
                )
        if "api_key_env" in given and not _VARIABLE_NAME.fullmatch(str(given["api_key_env"])):
            raise ValueError(
                "`api_key_env` must be the name of an environment variable, in capitals, "
                "such as OPENAI_API_KEY, and not the key itself."
            )
        if given.get("base_url") is not None and (fault := url_fault(str(given["base_url"]))):
            raise ValueError(f"`base_url` {fault}.")
        return given

    @model_validator(mode="after")
    def _require_prices_for_budget(self) -> Self:
        for model in (self.model, self.checker):
            if self.budget_usd is not None and self.price_of(model) is None:
                raise ValueError(
                    f"`budget_usd` needs the price of '{model}'. Add "
                    f'`prices: {{"{model}": {{input: ..., output: ...}}}}`, in dollars per '
                    "million tokens, or remove the budget."
                )
        return self


class Usage(Model):
    """A request that is made several times is sent once."""

    calls: int = 0
    """Replies that the server sent."""
    cached: int = 0
    """Replies that an earlier run had left in the cache."""
    failed: int = 0
    """Requests that got no reply or an unusable one, save those that the budget held back."""
    input_tokens: int = 0
    """Of all replies, cached ones included."""
    output_tokens: int = 0
    """Of all replies, cached ones included."""
    dollars: float | None = None
    """What those tokens cost; None if a model has no price."""
    budget_reached: bool = False
    """Whether the budget held a request back."""


class Estimate(Model):
    """What a build would ask if nothing were cached and nothing failed."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = None
    """None if a model has no price."""
