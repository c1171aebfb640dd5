"""The commands that record verdicts, for scripts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from m4forge.cli.options import (
    DEFAULT_WORKSPACE,
    BaseUrlOption,
    DetailOption,
    JsonOption,
    WorkspaceOption,
    llm_section,
)
from m4forge.cli.review.common import (
    Ids,
    Reason,
    Reviewer,
    TaskOption,
    name_of,
    queue_at,
)
from m4forge.errors import InputError, M4ForgeError

if TYPE_CHECKING:
    from m4forge.review.log import Decision

app = typer.Typer()


@app.command()
def accept(
    ids: Ids,
    reviewer: Reviewer = None,
    reason: Reason = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Accept items."""
    _decide(ids, "accept", reviewer, reason, workspace, json)


@app.command()
def reject(
    ids: Ids,
    reviewer: Reviewer = None,
    reason: Reason = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Reject items. The next build leaves them out and draws others."""
    _decide(ids, "reject", reviewer, reason, workspace, json)


@app.command()
def adjudicate(
    ids: Ids,
    accept: Annotated[bool | None, typer.Option("--accept/--reject", help="The ruling.")] = None,
    reviewer: Reviewer = None,
    reason: Reason = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Settle disputed items. The ruling outranks all votes so far."""
    if accept is None:
        raise InputError("Give the ruling: --accept or --reject.")
    _decide(ids, "accept" if accept else "reject", reviewer, reason, workspace, json, final=True)


@app.command()
def undo(
    reviewer: Reviewer = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Withdraw your last verdict. The log keeps both."""
    from m4forge.cli.output import print_json, say

    if (id := queue_at(workspace).undo(name_of(reviewer))) is None:
        raise InputError(f"{name_of(reviewer)} has no verdict to undo.")
    if json:
        print_json({"id": id})
    else:
        say(f"Withdrew the verdict on {id}.")


@app.command()
def prescreen(
    model: Annotated[str | None, typer.Option(help="Default: the recipe's `llm`.")] = None,
    base_url: BaseUrlOption = None,
    detail: DetailOption = None,
    task: TaskOption = None,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many items.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Have a model answer pending items, and put those that it misses first."""
    from functools import partial

    from m4forge.cli.output import print_json, progress_bars, say
    from m4forge.exports.release import read_manifest
    from m4forge.pipeline.models import model_for
    from m4forge.review.prescreen import prescreen
    from m4forge.schemas.manifest import DRAFT

    queue = queue_at(workspace)
    queue.require_task(task)
    draft = None if model else read_manifest(queue.workspace.release(DRAFT))
    client, _ = model_for(
        llm_section(model, base_url=base_url, detail=detail), draft, queue.workspace
    )
    if client is None:
        raise InputError("The recipe names no `llm`. Give a model with --model.")
    with progress_bars("read the queue") as progress:
        done, failures = prescreen(queue, client, task, limit, partial(progress, "pre-screen", ""))
    if json:
        print_json({**done._asdict(), "llm": client.usage.model_dump()})
    else:
        say(f"The model answered {done.answered} of {done.asked} items and missed {done.missed}.")
    if failures:
        raise M4ForgeError(
            f"{len(failures)} requests failed ({failures[0]}). Run again to repeat only those."
        )


def _decide(
    ids: list[str],
    decision: "Decision",
    reviewer: str | None,
    reason: str | None,
    workspace: Path,
    json: bool,
    final: bool = False,
) -> None:
    from m4forge.cli.output import print_json, say

    reviewer = name_of(reviewer)
    decided = queue_at(workspace).decide(ids, reviewer, decision, reason, final)
    if json:
        print_json([{"id": id, "reviewer": reviewer, "decision": decision} for id in decided])
    else:
        say(f"{reviewer} {decision}ed {len(decided)} item{'s' * (len(decided) != 1)}.")
