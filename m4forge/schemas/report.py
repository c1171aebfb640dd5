"""What a build made, and what it left out and why."""

from collections.abc import Sequence
from typing import Literal, Self

from m4forge.schemas.audit import AuditReport
from m4forge.schemas.base import Model
from m4forge.schemas.drops import DropCount
from m4forge.schemas.llm import Usage
from m4forge.schemas.record import Item


class SourceReport(Model):
    name: str
    kind: str
    revision: str | None = None
    credit: str | None = None
    stands_in_for: str | None = None
    redistributable: bool = True
    samples: int
    dropped: tuple[DropCount, ...]


class ModelOptionsReport(Model):
    made: int
    """How many records have a model's distractors."""
    fallbacks: tuple[DropCount, ...]
    """Those that have a rule's instead, by why the model gave none."""
    proposed: int
    usable: int
    """Of the `proposed` distractors, how many passed the filters and the check."""


class ReasoningReport(Model):
    """Counts paths, as the build wrote them."""

    asked: int
    dropped: tuple[DropCount, ...]

    @property
    def kept(self) -> int:
        return self.asked - sum(drop.count for drop in self.dropped)


class TaskReport(Model):
    name: str
    task: str
    source: str
    questions_by: Literal["rule", "source", "person"] = "rule"
    requested: int
    built: int
    twins: int = 0
    """Of those built, how many are unanswerable."""
    flagged: int = 0
    model_options: ModelOptionsReport | None = None
    dropped: tuple[DropCount, ...]

    @property
    def shortfall(self) -> int:
        return self.requested - self.built

    def counting(self, items: Sequence[Item], **changes: object) -> Self:
        """With the counts of these items."""
        counts = {
            "built": len(items),
            "twins": sum(not item.answerable for item in items),
            "flagged": sum(bool(item.flags) for item in items),
        }
        return self.model_copy(update=counts | changes)


class Departure(Model):
    """Items that reviewers had accepted or were working on, and that a build did not make again."""

    task: str
    count: int
    reason: str


class BuildReport(Model):
    name: str
    sources: tuple[SourceReport, ...]
    tasks: tuple[TaskReport, ...]
    audit: AuditReport | None = None
    reasoning: dict[str, ReasoningReport] = {}
    """By task entry."""
    llm: Usage | None = None
    editor: Usage | None = None
    departures: tuple[Departure, ...] = ()
    license_warnings: tuple[str, ...] = ()
    unnamed_demo: bool = False
    """Whether the demo was built only because no recipe was given."""
    outputs: tuple[str, ...]
    """The folders or files that were written."""
