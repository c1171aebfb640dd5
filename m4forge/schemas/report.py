"""What a build made, and what it left out and why."""

from m4forge.schemas.audit import AuditReport
from m4forge.schemas.base import Model
from m4forge.schemas.drops import DropCount


class SourceReport(Model):
    name: str
    kind: str
    revision: str | None = None
    samples: int
    dropped: tuple[DropCount, ...]


class TaskReport(Model):
    name: str
    task: str
    source: str
    requested: int
    built: int
    dropped: tuple[DropCount, ...]

    @property
    def shortfall(self) -> int:
        return self.requested - self.built


class BuildReport(Model):
    name: str
    sources: tuple[SourceReport, ...]
    tasks: tuple[TaskReport, ...]
    audit: AuditReport | None = None
    outputs: tuple[str, ...]
    """The folders or files that were written."""
