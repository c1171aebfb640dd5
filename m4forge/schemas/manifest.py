"""The manifest: what a release holds and what it was made from."""

from typing import Final, Literal

from pydantic import Field, JsonValue

from m4forge.schemas.audit import AuditReport
from m4forge.schemas.base import Model
from m4forge.schemas.recipe import About
from m4forge.schemas.report import SourceReport, TaskReport

RELEASE_FORMAT: Final = 2
"""Raise it with any change to a release's files that an earlier version could not read."""
DRAFT = "draft"
LISTED = "listed to be left out"
"""The reason under which a task counts the items of `release --without`."""


class Change(Model):
    """What became of an item."""

    task: str
    id: str | None = None
    """None if it was removed."""
    supersedes: str | None = None
    """Its id in the earlier release; None if it was added."""
    reason: str | None = None


class Changelog(Model):
    version: str
    since: str
    errata_only: bool
    added: int
    removed: int
    corrected: int
    errata: tuple[Change, ...]
    """The corrections, and the removals that reviewers asked for."""


class HumanScore(Model):
    """How people did on one task's released items."""

    answers: int
    accuracy: float | None
    """Of first answers that were given blind."""
    low: float | None = None
    high: float | None = None
    """With `low`, a 95% interval."""
    aided: int | None = None
    """How many were given with flicker or the difference view; None if that is not known of all."""
    alpha: float | None
    """Krippendorff's, of accept and reject, on all of the task's items that had two votes."""


class Manifest(Model):
    format_version: Literal[1, 2] = RELEASE_FORMAT
    """In format 1, a row that a command accepted is `reviewed` too."""
    name: str
    version: str
    tool_version: str
    seed: int
    recipe: dict[str, JsonValue]
    """As it was written."""
    about: About = About()
    rules: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """Each task entry's settings, with the defaults filled in."""
    prompts: dict[str, dict[str, str]] = Field(default_factory=dict)
    """The instructions for model-made options and reasoning paths, by their version."""
    sources: tuple[SourceReport, ...]
    tasks: tuple[TaskReport, ...]
    audit: AuditReport | None = None
    accepted_by_command: int = 0
    """How many items were accepted without being shown to enough people."""
    human: dict[str, HumanScore] = Field(default_factory=dict)
    changelog: tuple[Changelog, ...] = ()
    """The latest first."""
    canary: str | None = None
    unnamed_demo: bool = False
    """Whether it is the demo, built only because no recipe was given."""
    content: str = ""
    """A hash of the rows and the recipe. One version never has two."""
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of every other file, by its path in the release."""
