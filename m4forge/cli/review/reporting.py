"""The commands that show the queue and its verdicts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption
from m4forge.cli.review.common import (
    FlaggedOption,
    Id,
    StatusName,
    TaskOption,
    name_of,
    path_json,
    queue_at,
)

if TYPE_CHECKING:
    from m4forge.review.paths import Correction
    from m4forge.review.stats import Accuracy, Stats
    from m4forge.schemas.reasoning import Paths

app = typer.Typer()


@app.command("list")
def list_items(
    task: TaskOption = None,
    status: Annotated[
        StatusName | None,
        typer.Option(help="Only items with this status."),
    ] = None,
    flagged: FlaggedOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """List every queued item with its status."""
    from m4forge.cli.output import print_json, say

    queue = queue_at(workspace)
    queue.require_task(task)
    entries = [
        e for e in queue.entries(flagged) if task in (None, e.task) and status in (None, e.status)
    ]
    if json:
        print_json([entry._asdict() for entry in entries])
    elif entries:
        say("\n".join(f"{entry.id}  {entry.status:<8}  {entry.task}" for entry in entries))


@app.command()
def show(
    id: Id,
    reviewer: Annotated[
        str | None,
        typer.Option(envvar="M4FORGE_REVIEWER", help="Who sees the key. Default: your login name."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Show an item with its key, evidence, image files, reasoning paths and verdicts."""
    from m4forge.cli.output import print_json, say
    from m4forge.exports.columns import shown_fields
    from m4forge.schemas.record import LETTERS

    queue = queue_at(workspace)
    item, status, verdicts, edits, doubts, paths, corrections = queue.dossier(id)
    queue.note_key_seen(item, name_of(reviewer))
    flags = item.flags + doubts
    files = [queue.workspace.images.path(picture.file) for picture in item.images]
    fields = shown_fields(item)
    if json:
        extra = {"images": files, "evidence": item.evidence, "flags": flags, "status": status}
        history = [
            {
                **edit._asdict(),
                "before": edit.before and shown_fields(edit.before),
                "after": shown_fields(edit.after),
            }
            for edit in edits
        ]
        extra |= {
            "reasoning": list(map(path_json, paths)),
            "corrections": [correction._asdict() for correction in corrections],
        }
        print_json(
            {**fields, **extra, "verdicts": [v._asdict() for v in verdicts], "edits": history}
        )
        return
    say(f"{item.id}  {status}  {item.task}\n")
    say("\n".join(filter(None, [fields["context"], fields["question"]])))
    for letter, option in zip(LETTERS, fields["options"], strict=False):
        say(f"  {letter}. {option}")
    say(f"\nKey: {item.letter}\nEvidence: {item.evidence}")
    for flag in flags:
        say(f"Flagged: {flag}")
    for number, (file, picture) in enumerate(zip(files, item.images, strict=True), start=1):
        say(f"Image {number}: {file} (from {picture.sample})")
    _print_paths(paths, corrections)
    for editor, note, time, before, after in edits:
        change = f"edited {before.id} into {after.id}" if before else f"wrote {after.id}"
        say(f"{time:%Y-%m-%d %H:%M} UTC  {editor}: {change}  {note or ''}".rstrip())
    for reviewer, decision, reason, time, final, _, via in verdicts:
        ruling = decision + " (final)" * final + " by command" * (via == "command")
        say(f"{time:%Y-%m-%d %H:%M} UTC  {reviewer}: {ruling}  {reason or ''}".rstrip())


@app.command()
def stats(workspace: WorkspaceOption = DEFAULT_WORKSPACE, json: JsonOption = False) -> None:
    """Show progress, reasons, pace, human accuracy and agreement."""
    from m4forge.cli.output import print_json
    from m4forge.review.stats import review_stats

    found = review_stats(queue_at(workspace).workspace)
    if json:
        print_json(found.model_dump(mode="json"))
    else:
        _print_stats(found)


@app.command()
def export(
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: stdout.")] = None,
    format: Annotated[
        Literal["csv", "jsonl"] | None, typer.Option(help="Default: by FILE's suffix, else jsonl.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write the whole log of verdicts."""
    from m4forge.cli.output import say
    from m4forge.review.verdict_files import verdicts_text
    from m4forge.store.files import write_file

    format = format or ("csv" if out and out.suffix.lower() == ".csv" else "jsonl")
    text = verdicts_text(queue_at(workspace).workspace, format)
    if out is None:
        typer.echo(text, nl=False)
    else:
        # Excel reads a CSV file as UTF-8 only if it begins with a byte order mark.
        write_file(out, text.encode("utf-8-sig" if format == "csv" else "utf-8"))
        say(f"Wrote {out}")


def _print_paths(paths: "Paths", corrections: "list[Correction]") -> None:
    from m4forge.cli.output import say

    for number, path in enumerate(paths, start=1):
        say(f"Path {number}: {path.label} ({path.model})")
        for place, step in enumerate(path.steps, start=1):
            say(f"  {place}. {step.type}: {step.text}")
            if step.correction:
                say(f"     The model wrote: {step.original}")
    names = {path.id: f"path {number}" for number, path in enumerate(paths, start=1)}
    for _, path_id, place, text, reviewer, time in corrections:
        where = f"{names.get(path_id, 'a former path')}, step {place}"
        change = f"corrected {where}  {text}" if text else f"restored {where}"
        say(f"{time:%Y-%m-%d %H:%M} UTC  {reviewer}: {change}")


def _print_stats(found: "Stats") -> None:
    from m4forge.cli.output import print_table, say

    def share(of: "Accuracy") -> str:
        interval = "" if of.low is None else f" ({of.low:.0%} to {of.high:.0%})"
        aided = f", {of.aided} with flicker or difference" if of.aided else ""
        return f"{of.accuracy:.0%} of {of.answers}{interval}{aided}" if of.answers else ""

    def alpha(value: float | None) -> str:
        return "" if value is None else f"{value:.2f}"

    print_table(
        ("Task", "Pending", "Accepted", "Rejected", "Disputed", "Human", "Model", "Alpha"),
        (
            (
                t.task,
                t.pending,
                t.accepted,
                t.rejected,
                t.disputed,
                share(t.human),
                share(t.model_labelled),
                alpha(t.alpha),
            )
            for t in found.tasks
        ),
    )
    if found.reviewers:
        print_table(
            ("Reviewer", "Verdicts", "Items an hour", "Accuracy"),
            (
                (r.reviewer, r.verdicts, round(r.items_an_hour or 0) or "", share(r.human))
                for r in found.reviewers
            ),
        )
    if found.reasons:
        print_table(("Rejected for", "Count"), found.reasons.items())
    if found.alpha is not None:
        say(f"Agreement (Krippendorff's alpha): {alpha(found.alpha)}")
    for task in found.tasks:
        if sample := task.sample:
            outlook = f"It needs {sample.needed} more." if sample.needed else "It passes."
            say(
                f"{task.task}: {sample.errors} of a sample of {sample.size} were wrong, so up to "
                f"{sample.upper_bound:.1%} may be. {outlook}"
            )
