"""The recipe's `llm` section, and the account of what a build asked of a model."""

from pydantic import Field

from m4forge.schemas.settings import Settings


class LlmSettings(Settings):
    model: str
    base_url: str | None = None
    budget_usd: float | None = Field(None, ge=0)
