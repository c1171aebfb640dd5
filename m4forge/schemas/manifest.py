"""The manifest: what a release holds and what it was made from."""

from typing import Literal

from pydantic import Field, JsonValue

from m4forge.schemas.audit import AuditReport
from m4forge.schemas.base import Model
from m4forge.schemas.report import SourceReport, TaskReport

DRAFT = "draft"


class Manifest(Model):
    format_version: Literal[1] = 1
    name: str
    version: str
    tool_version: str
    seed: int
    recipe: dict[str, JsonValue]
    """As it was written."""
    sources: tuple[SourceReport, ...]
    tasks: tuple[TaskReport, ...]
    audit: AuditReport | None = None
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of every other file, by its path in the release."""
