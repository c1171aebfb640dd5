"""`m4forge review` without a subcommand: the terminal reviewer."""

import sys
from typing import Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, WorkspaceOption
from m4forge.cli.review.common import FlaggedOption, Reviewer, StatusName, TaskOption, name_of
from m4forge.errors import InputError


def review(
    context: typer.Context,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    reviewer: Reviewer = None,
    task: TaskOption = None,
    flagged: FlaggedOption = False,
    status: Annotated[
        StatusName, typer.Option(help="Adjudicate disputed items, or look again at decided ones.")
    ] = "pending",
    show_key: Annotated[
        bool, typer.Option("--show-key", help="Show the key without asking for an answer.")
    ] = False,
) -> None:
    if command := context.invoked_subcommand:
        # They would be ignored, and the subcommand would run on another workspace.
        for name in context.params:
            source = context.get_parameter_source(name)
            if source and source.name == "COMMANDLINE":
                raise InputError(f"Put options after the subcommand: m4forge review {command} ...")
        return
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError(
            "`m4forge review` needs a terminal (over SSH, use `ssh -t`). In a script, use "
            "`m4forge review list`, `show`, `accept`, `reject`, `edit` and `stats`."
        )

    from m4forge.review.leases import Filters
    from m4forge.review.log import Status
    from m4forge.review.session import ReviewSession
    from m4forge.review.terminal.launch import reviewer_app
    from m4forge.store.workspace import Workspace

    filters = Filters(task, flagged, Status(status))
    session = ReviewSession(
        Workspace.at(workspace), name_of(reviewer), filters, answer_first=not show_key
    )
    with reviewer_app(session) as app:
        app.run()
    raise typer.Exit(app.return_code or 0)
