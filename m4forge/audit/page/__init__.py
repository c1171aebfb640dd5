"""The audit as one HTML page that needs no network and runs no script."""

from collections.abc import Sequence

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.page.sections import sections_of
from m4forge.audit.page.templating import render
from m4forge.schemas.audit import AuditReport
from m4forge.schemas.report import SourceReport, TaskReport

__all__ = ["render_page"]


def render_page(
    report: AuditReport,
    benchmark: Benchmark,
    sources: Sequence[SourceReport] = (),
    tasks: Sequence[TaskReport] = (),
) -> str:
    """The same text for the same inputs; write it as UTF-8.

    `sources` and `tasks` are a build's, and add the account of what it dropped.
    """
    return render(
        name=benchmark.name,
        report=report,
        sections=sections_of(report, benchmark),
        sources=sources,
        builds=tasks,
    )
