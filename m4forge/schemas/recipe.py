"""The recipe. Each source kind and task extends its entry here with settings of its own."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    StringConstraints,
    ValidationInfo,
)

from m4forge.schemas.base import Model


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _from_recipe_folder(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    written = Path(str(path).replace("\\", "/")).expanduser()
    return (folder / written).resolve()


def _url_or_path(location: str, info: ValidationInfo) -> str:
    return location if is_url(location) else str(_from_recipe_folder(Path(location), info))


RecipePath = Annotated[Path, AfterValidator(_from_recipe_folder)]
"""A path that is written relative to the recipe."""

Location = Annotated[str, AfterValidator(_url_or_path)]
"""A URL, or a path that is written relative to the recipe."""

# Names become folders and dataset configs.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)]

Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Settings(Model):
    # YAML reads `name: 2024` as a number, and the writer meant text.
    model_config = ConfigDict(coerce_numbers_to_str=True)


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


class LlmSettings(Settings):
    model: str
    base_url: str | None = None
    budget_usd: float | None = Field(None, ge=0)


class ReviewSettings(Settings):
    policy: Literal["all", "sample", "none"] = "all"


class AuditSettings(Settings):
    repair: bool = True
    """Whether to replace the most guessable items of a task that leaks."""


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
