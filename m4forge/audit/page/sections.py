"""What the page says and shows of each task."""

from dataclasses import dataclass
from typing import Literal

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.page.exhibits import Exhibit, exhibit_of
from m4forge.audit.page.selection import choose_items, thumbnail_side
from m4forge.schemas.audit import AuditReport, TaskAudit, Verdict

Standing = Verdict | Literal["waived"]


@dataclass(frozen=True)
class Section:
    anchor: str
    """Numbered, as a task's name may be anything."""
    audit: TaskAudit
    standing: Standing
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
            standing=_standing(audit),
            guessable=[exhibit_of(question, side) for question in choice.guessable],
            gallery=[exhibit_of(question, side) for question in choice.gallery],
        )
        for number, (audit, choice) in enumerate(zip(report.tasks, choices, strict=True), 1)
    ]


def _standing(audit: TaskAudit) -> Standing:
    has_leak = any(finding.role == "gate" and finding.beats_chance for finding in audit.findings)
    if audit.verdict == "leaky" and has_leak and not audit.blocking:
        return "waived"
    return audit.verdict
