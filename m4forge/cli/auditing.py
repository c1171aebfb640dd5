"""The command that audits a benchmark."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from m4forge.cli.options import (
    DEFAULT_WORKSPACE,
    BaseUrlOption,
    ColumnOption,
    ConfigOption,
    DetailOption,
    JsonOption,
    RevisionOption,
    WorkspaceOption,
    llm_section,
    reading_of,
)

if TYPE_CHECKING:
    from m4forge.schemas.audit import AuditReport

app = typer.Typer()


@app.command()
def audit(
    target: Annotated[
        str | None,
        typer.Argument(help="A version, dataset folder, table file or Hub id. Default: the draft."),
    ] = None,
    column: ColumnOption = None,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="What image paths are relative to.")
    ] = None,
    config: ConfigOption = None,
    split: Annotated[str | None, typer.Option(help="Audit only this split.")] = None,
    revision: RevisionOption = None,
    waive: Annotated[
        list[str] | None, typer.Option(metavar="PROBE", help="Report this leak, but don't fail.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A model to ask blind and with one image.")
    ] = None,
    base_url: BaseUrlOption = None,
    detail: DetailOption = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on invalid items too.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The HTML page. Default: in the workspace.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Try to answer a benchmark without comparing its images. Exits 1 on a leak."""
    from m4forge.cli.output import print_json, progress_bars, say
    from m4forge.pipeline.audit_target import audit_target
    from m4forge.pipeline.auditing import MODEL_FAILED
    from m4forge.pipeline.runner import ThreadRunner
    from m4forge.store.workspace import Workspace

    reading = reading_of(column, images, config, split, revision)
    llm = llm_section(model, base_url=base_url, detail=detail)
    with progress_bars("read the benchmark") as progress:
        found, page = audit_target(
            target,
            reading,
            waive or [],
            llm,
            report,
            Workspace.at(workspace),
            ThreadRunner(progress),
        )
    if json:
        print_json({**found.model_dump(mode="json"), "page": page})
    else:
        print_audit(found)
        say(f"Wrote {page}")
    unasked = model and any(MODEL_FAILED in note for task in found.tasks for note in task.notes)
    if unasked or any(task.blocking or (strict and task.faults) for task in found.tasks):
        raise typer.Exit(1)


def print_audit(report: "AuditReport") -> None:
    from m4forge.cli.output import print_table, say
    from m4forge.pipeline.summary import AUDIT_HEADER, audit_remarks, audit_rows

    print_table(AUDIT_HEADER, audit_rows(report))
    if remarks := list(audit_remarks(report)):
        say("\n".join([*remarks, ""]))
