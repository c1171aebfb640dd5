"""The commands that write a release in another format, and complete one that has no pixels."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from m4forge.cli.options import (
    DEFAULT_WORKSPACE,
    DialectOption,
    JsonOption,
    VersionArgument,
    WorkspaceOption,
)

app = typer.Typer()


@app.command()
def export(
    version: VersionArgument,
    format: Annotated[
        str,
        typer.Option(
            help="files, metadata, m4bench, vlmevalkit, lmms-eval, inspect, mmiu, muirbench, "
            "subtlebench, mmrb, sft or grpo."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="New, empty or an earlier export.")],
    naming: Annotated[
        Literal["neutral", "path-named"], typer.Option(help="How the images are named.")
    ] = "neutral",
    dialect: DialectOption = "pixels",
    split: Annotated[
        Literal["train", "val", "test"] | None, typer.Option(help="Default: the format's own.")
    ] = None,
    task: Annotated[list[str] | None, typer.Option(help="Only this one; repeatable.")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Write a release for a harness or a trainer."""
    from m4forge.cli.output import print_json, print_table, say
    from m4forge.exports import exporting
    from m4forge.exports.release import Release, find_release
    from m4forge.store.workspace import Workspace

    release = Release.at(find_release(version, Workspace.at(workspace)))
    report = exporting.export(release, format, out, naming, dialect, split, task or ())
    if json:
        print_json({**report.model_dump(mode="json"), "out": out})
        return
    print_table(("Task", "Items"), report.tasks.items())
    for one in report.omissions:
        say(f"Left out {one}")
    say(f"Wrote {out}. Its README.md says how to run it.")


@app.command()
def rebuild(
    folder: Annotated[Path, typer.Argument(help="An export in the format `metadata`.")],
    images: Annotated[Path, typer.Option(metavar="DIR", help="Holds the source's photos.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Draw the images of a metadata-only export from your copy of the photos."""
    from functools import partial

    from m4forge.cli.output import print_json, progress_bars, say
    from m4forge.exports import rebuilding

    with progress_bars("find the photos") as progress:
        done = rebuilding.rebuild(folder, images, partial(progress, "draw from photos", ""))
    if json:
        print_json(done._asdict())
    else:
        say(f"Drew {done.images} images with the released pixels in {folder / 'images'}.")
        faults = {
            "photos are missing, or were resized or saved anew": done.missing,
            "images differ from the release, as another version of Pillow or OpenCV can make "
            "them": done.different,
        }
        for fault, names in faults.items():
            if names:
                say(f"{len(names)} {fault}, such as {', '.join(names[:3])}.")
    if done.missing or done.different:
        raise typer.Exit(1)
