"""The log of finished builds."""

from m4forge.schemas.report import BuildReport
from m4forge.store.database import now, transaction
from m4forge.store.workspace import Workspace


def log_build(workspace: Workspace, report: BuildReport) -> None:
    with transaction(workspace, create=True) as database:
        database.execute("INSERT INTO builds VALUES (?, ?)", [now(), report.model_dump_json()])


def latest_build(workspace: Workspace) -> BuildReport | None:
    with transaction(workspace) as database:
        row = database.execute("SELECT report FROM builds ORDER BY finished_at DESC").fetchone()
    return BuildReport.model_validate_json(row[0]) if row else None
