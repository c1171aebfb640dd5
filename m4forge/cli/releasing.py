"""The commands that freeze a release, and check, compare and explain one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from m4forge.cli.auditing import print_audit
from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, VersionArgument, WorkspaceOption
from m4forge.errors import InputError, encodable

if TYPE_CHECKING:
    from m4forge.exports.release import Release
    from m4forge.schemas.record import Split

app = typer.Typer()

_IDS_SHOWN = 10


@app.command()
def release(
    version: Annotated[str, typer.Argument(help="Such as 1.0.0.")],
    errata_to: Annotated[
        str | None,
        typer.Option("--from", metavar="VERSION", help="Only correct and withdraw its items."),
    ] = None,
    splits: Annotated[
        str | None,
        typer.Option(metavar="train=0.8,test=0.2", help="Split anew. Default: as built."),
    ] = None,
    without: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Leave out the items that it lists, an id a line."),
    ] = None,
    waive: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK=REASON", help="Release a `too_few` task as not shown clean."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Audit what survived review, and freeze it as a numbered release if it passes."""
    from m4forge.cli.output import print_json, progress_bars, say
    from m4forge.exports.writing import outputs_of
    from m4forge.pipeline.exclusions import read_exclusions
    from m4forge.pipeline.release import run_release
    from m4forge.pipeline.runner import ThreadRunner
    from m4forge.store.workspace import Workspace

    place, shares = Workspace.at(workspace), _shares(splits) if splits else None
    existed, waived = place.release(version).exists(), dict(map(_waiver, waive or ()))
    listed, unknown = read_exclusions(without, place) if without else ([], [])
    if unknown:
        more = f" and {len(unknown) - _IDS_SHOWN} more" * (len(unknown) > _IDS_SHOWN)
        names = ", ".join(f"'{id[:60]}'" for id in unknown[:_IDS_SHOWN])
        say(f"{without} lists what is not in the queue, which is ignored: {names}{more}.", err=True)
    with progress_bars("read the queue") as progress:
        runner = ThreadRunner(progress)
        frozen = run_release(version, place, runner, errata_to, shares, listed, waived)
    if json:
        outputs = outputs_of(frozen.folder)
        print_json(
            {**frozen.manifest.model_dump(mode="json"), "outputs": outputs, "unknown_ids": unknown}
        )
    elif existed:
        say(f"Release {version} exists with this very content. Nothing was written.")
    else:
        _print_release(frozen)
        for output in outputs_of(frozen.folder):
            say(f"Wrote {output}")
        say(f"Next, run a model with `m4forge eval {version}`, or `m4forge publish {version}`.")


@app.command()
def verify(
    version: VersionArgument,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Check every file of a release against its manifest. Exits 1 on a difference."""
    from m4forge.cli.output import print_json, say
    from m4forge.exports import verify
    from m4forge.exports.release import find_release
    from m4forge.store.workspace import Workspace

    found = verify.verify(find_release(version, Workspace.at(workspace)))
    if json:
        print_json({"ok": not found.faults, **found._asdict()})
    else:
        say("\n".join(found.faults) or f"All {found.files} files match the manifest.")
    if found.faults:
        raise typer.Exit(1)


@app.command()
def diff(
    old: VersionArgument,
    new: VersionArgument,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """List the items that were added, removed and corrected between two releases."""
    from m4forge.cli.output import print_json, print_table, say
    from m4forge.exports import changes
    from m4forge.exports.release import Release, find_release
    from m4forge.store.workspace import Workspace

    place = Workspace.at(workspace)
    found = changes.diff(*(Release.at(find_release(version, place)) for version in (old, new)))
    if json:
        print_json(found.model_dump(mode="json"))
        return
    kinds = {"added": found.added, "removed": found.removed, "corrected": found.corrected}
    if rows := [
        (kind, change.task, change.supersedes or "", change.id or "", change.reason or "")
        for kind, own in kinds.items()
        for change in own
    ]:
        print_table(("Change", "Task", f"In {old}", f"In {new}", "Reason"), rows)
    say(", ".join(f"{len(own)} {kind}" for kind, own in kinds.items()) + ".")
    say(
        f"Of the {found.kept} kept, {found.relettered} have other letters, {found.renamed} other "
        f"image names and {found.moved} another task or split."
    )
    if found.reasoned_anew:
        say(f"The reasoning paths of {len(found.reasoned_anew)} changed.")


@app.command()
def trace(
    id: Annotated[
        str, typer.Argument(help="An id, its first characters, or a neutral image name.")
    ],
    version: Annotated[
        str | None, typer.Option(help="Default: the latest release that has the item.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Show an item's source annotation, rule, prompt and verdicts."""
    import yaml

    from m4forge.cli.output import print_json, say
    from m4forge.pipeline import tracing
    from m4forge.store.workspace import Workspace

    found = tracing.trace(id, version, Workspace.at(workspace))
    if json:
        print_json(found.model_dump(mode="json"))
        return
    masks = {"mask": True, "parts": {"__all__": {"mask"}}}
    unreadable: dict[str, Any] = {
        "source": {"dropped"},
        "samples": {"__all__": {"objects": {"__all__": masks}, "change": {"mask"}}},
    }
    document = found.model_dump(mode="json", exclude=unreadable, exclude_defaults=True)
    say(yaml.safe_dump(document, sort_keys=False, allow_unicode=True, default_flow_style=None))


def _waiver(given: str) -> tuple[str, str]:
    task, _, reason = (part.strip() for part in encodable(given).partition("="))
    if not reason:
        raise InputError(f"--waive {task}: give the reason for the card, as '{task}=REASON'.")
    return task, reason


def _shares(given: str) -> dict["Split", float]:
    from pydantic import TypeAdapter, ValidationError

    from m4forge.schemas.base import Problem
    from m4forge.schemas.recipe import Shares

    pairs = (part.partition("=") for part in given.split(","))
    try:
        return TypeAdapter(Shares).validate_python({k.strip(): v.strip() for k, _, v in pairs})
    except ValidationError as error:
        problem = Problem.of(error).what
        raise InputError(
            f"--splits {given}: {problem}. Write it as train=0.8,val=0.1,test=0.1."
        ) from error


def _print_release(release: "Release") -> None:
    from collections import Counter

    from m4forge.cli.output import print_table, say
    from m4forge.pipeline.survivors import left_out_by_release
    from m4forge.rules.licenses import license_warnings, licenses_of
    from m4forge.schemas.record import SPLITS

    manifest, items = release.manifest, [row.item for row in release.rows]
    if manifest.audit:
        print_audit(manifest.audit)
    counts = Counter((item.task, item.split) for item in items)
    splits = [split for split in SPLITS if any(split == own for _, own in counts)]
    print_table(
        ("Task", *map(str.capitalize, splits), "Left out"),
        (
            (task.name, *(counts[task.name, split] for split in splits), left_out_by_release(task))
            for task in manifest.tasks
        ),
    )
    for log in manifest.changelog[:1]:
        say(
            f"Since {log.since}: {log.added} added, {log.removed} removed, "
            f"{log.corrected} corrected."
        )
        if reworded := sum(change.id == change.supersedes for change in log.errata):
            say(f"Items of which only the reasoning paths changed: {reworded}.")
    for warning in license_warnings(licenses_of(items), manifest.sources):
        say(warning)
