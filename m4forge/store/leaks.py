"""Leaks that were found in the draft's items after its build. They stand until the next one."""

from m4forge.schemas.audit import AuditReport, Finding
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace


def note_leaks(workspace: Workspace, report: AuditReport) -> None:
    with transaction(workspace, create=True) as database:
        for task in report.tasks:
            for leak in task.leaks:
                row = [task.task, leak.probe, leak.model_dump_json()]
                database.execute("INSERT OR IGNORE INTO leaks VALUES (?, ?, ?)", row)


def noted_leaks(workspace: Workspace) -> dict[str, list[Finding]]:
    """By task."""
    with transaction(workspace, create=True) as database:
        rows = database.execute(
            "SELECT task, list(finding ORDER BY probe) FROM leaks GROUP BY task"
        ).fetchall()
    return {task: list(map(Finding.model_validate_json, found)) for task, found in rows}


def forget_leaks(workspace: Workspace) -> None:
    with transaction(workspace) as database:
        database.execute("DELETE FROM leaks")
