"""The recipe. Each source kind and task extends its entry here with settings of its own."""

from typing import Literal

from pydantic import (
    Field,
    SerializeAsAny,
)

from m4forge.schemas.llm import LlmSettings
from m4forge.schemas.settings import Name, Reason, Settings


class SourceEntry(Settings):
    kind: str
    license: str = "unknown"
    """For images whose licence the source does not state."""
    credit: str | None = None
    """Who made the images and labels; shown on the card."""
    how_to_get: str | None = None
    """Shown when the source's files are missing."""
    stands_in_for: str | None = None
    """The dataset that this one replaces; the card then calls the release a reconstruction."""


class TaskEntry(Settings):
    task: str
    source: str
    count: int = Field(ge=1)
    name: Name | None = None
    """The dataset config. Default: the task."""
    distractors: Literal["rule", "llm"] = "rule"
    unanswerable: float = Field(0, ge=0, lt=1)
    """The share of the items that are unanswerable twins."""
    waive: dict[str, Reason] = {}
    """Leaks to accept: for each probe of the audit, the reason, which the card gives."""

    @property
    def config(self) -> str:
        return self.name or self.task


class ReviewSettings(Settings):
    policy: Literal["all", "sample", "none"] = "all"
    """What a release needs: every item accepted, a random sample of each task, or nothing."""
    votes: int = Field(1, ge=1)
    """How many people must agree on an item."""
    max_error_rate: float = Field(0.05, gt=0, lt=1)
    """For `sample`: what the 95% upper bound on a task's error rate must be under."""
    guidelines: str | None = None
    """Shown to reviewers."""
    lease_minutes: float = Field(10, gt=0, le=7 * 24 * 60)
    """How long an item stays with a reviewer who has gone quiet."""


class AuditSettings(Settings):
    repair: bool = True
    """Whether to replace the most guessable items of a task that leaks."""
    model_items: int = Field(200, ge=0)
    """If there is an `llm`: how many items of each task it tries blind, and with one image."""


class Recipe(Settings):
    name: str = Field("benchmark", min_length=1)
    description: str | None = None
    """Opens the card."""
    seed: int = 0
    sources: dict[str, SerializeAsAny[SourceEntry]] = Field(min_length=1)
    tasks: tuple[SerializeAsAny[TaskEntry], ...] = Field(min_length=1)
    llm: LlmSettings | None = None
    audit: AuditSettings = AuditSettings()
    review: ReviewSettings = ReviewSettings()
