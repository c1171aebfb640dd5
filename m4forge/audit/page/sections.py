"""What the page says and shows of each task."""

from dataclasses import dataclass

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.page.exhibits import Exhibit, exhibit_of
from m4forge.audit.page.selection import choose_items, thumbnail_side
from m4forge.schemas.audit import AuditReport, TaskAudit


@dataclass(frozen=True)
class Section:
    anchor: str
    """Numbered, as a task's name may be anything."""
    audit: TaskAudit
    guessable: list[Exhibit]
    gallery: list[Exhibit]


def sections_of(report: AuditReport, benchmark: Benchmark) -> list[Section]:
    choices = [
        choose_items(audit, benchmark.tasks.get(audit.task, ()), len(report.tasks))
        for audit in report.tasks
    ]
    side = thumbnail_side(choices)
    return [
        Section(
            anchor=f"task-{number}",
            audit=audit,
            guessable=[exhibit_of(question, side) for question in choice.guessable],
            gallery=[exhibit_of(question, side) for question in choice.gallery],
        )
        for number, (audit, choice) in enumerate(zip(report.tasks, choices, strict=True), 1)
    ]
