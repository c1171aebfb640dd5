"""The review commands, for scripts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from m4forge.errors import InputError, suggest

if TYPE_CHECKING:
    from m4forge.review.queue import Decision, ReviewQueue

app = typer.Typer(help="Look at queued items and record verdicts.", no_args_is_help=True)

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids, or their first characters.")]
Reviewer = Annotated[
    str | None,
    typer.Option(envvar="M4FORGE_REVIEWER", help="Who decides. Default: your login name."),
]
Reason = Annotated[str | None, typer.Option(help="Why, for the record.")]


@app.command("list")
def list_items(
    task: Annotated[str | None, typer.Option(help="Only this task entry.")] = None,
    status: Annotated[
        Literal["pending", "accepted", "rejected", "disputed"] | None,
        typer.Option(help="Only items with this status."),
    ] = None,
    flagged: Annotated[bool, typer.Option("--flagged", help="Only items in doubt.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """List every queued item with its status."""
    from m4forge.cli.output import print_json, say

    queue = _queue(workspace)
    entries = queue.entries()
    if task and task not in (names := {entry.task for entry in entries}):
        raise InputError(f"The queue has no task '{task}'. {suggest(task, names)}")
    entries = [e for e in entries if task in (None, e.task) and status in (None, e.status)]
    if flagged:
        doubted = queue.flagged()
        entries = [entry for entry in entries if entry.id in doubted]
    if json:
        print_json([entry._asdict() for entry in entries])
    else:
        say("\n".join(f"{entry.id}  {entry.status:<8}  {entry.task}" for entry in entries))


@app.command()
def show(
    id: Annotated[str, typer.Argument(help="An id, or its first characters.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Show an item with its key, evidence, image files and verdicts."""
    from m4forge.cli.output import print_json, say
    from m4forge.exports.columns import shown_fields
    from m4forge.schemas.record import LETTERS

    queue = _queue(workspace)
    item, status, verdicts = queue.dossier(id)
    files = [queue.workspace.images.path(picture.file) for picture in item.images]
    fields = shown_fields(item)
    if json:
        extra = {"images": files, "evidence": item.evidence, "flags": item.flags, "status": status}
        print_json({**fields, **extra, "verdicts": [verdict._asdict() for verdict in verdicts]})
        return
    say(f"{item.id}  {status}  {item.task}\n")
    say("\n".join(filter(None, [fields["context"], fields["question"]])))
    for letter, option in zip(LETTERS, fields["options"], strict=False):
        say(f"  {letter}. {option}")
    say(f"\nKey: {item.letter}\nEvidence: {item.evidence}")
    for flag in item.flags:
        say(f"Flagged: {flag}")
    for number, (file, picture) in enumerate(zip(files, item.images, strict=True), start=1):
        say(f"Image {number}: {file} (from {picture.sample})")
    for reviewer, decision, reason, time in verdicts:
        say(f"{time:%Y-%m-%d %H:%M} UTC  {reviewer}: {decision}  {reason or ''}".rstrip())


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


def _decide(
    ids: list[str],
    decision: "Decision",
    reviewer: str | None,
    reason: str | None,
    workspace: Path,
    json: bool,
) -> None:
    from getpass import getuser

    from m4forge.cli.output import print_json, say

    reviewer = getuser() if reviewer is None else reviewer
    decided = _queue(workspace).decide(ids, reviewer, decision, reason)
    if json:
        print_json([{"id": id, "reviewer": reviewer, "decision": decision} for id in decided])
    else:
        say(f"{reviewer} {decision}ed {len(decided)} item{'s' * (len(decided) != 1)}.")


def _queue(workspace: Path) -> "ReviewQueue":
    from m4forge.review.queue import ReviewQueue
    from m4forge.store.workspace import Workspace

    return ReviewQueue(Workspace.at(workspace))
