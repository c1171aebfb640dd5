"""The command that writes a release in another tool's format."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, VersionArgument, WorkspaceOption

app = typer.Typer()


@app.command()
def export(
    version: VersionArgument,
    format: Annotated[
        str,
        typer.Option(
            help="files, m4bench, vlmevalkit, lmms-eval, inspect, mmiu, muirbench, subtlebench, "
            "sft or grpo."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="New, empty or an earlier export.")],
    naming: Annotated[
        Literal["neutral", "path-named"], typer.Option(help="How the images are named.")
    ] = "neutral",
    dialect: Annotated[
        Literal["pixels", "qwen2vl", "internvl2", "deepseek-vl2"],
        typer.Option(help="How boxes are spelt."),
    ] = "pixels",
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
    for one in report.left_out:
        say(f"Left out {one}")
    say(f"Wrote {out}. Its README.md says how to run it.")
