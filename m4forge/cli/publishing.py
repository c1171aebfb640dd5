"""The command that puts a release on the Hugging Face Hub."""

from typing import Annotated, Literal

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption

app = typer.Typer()


@app.command()
def publish(
    version: Annotated[str, typer.Argument(help="Such as 1.0.0, or a release's folder.")],
    repo: Annotated[str, typer.Option(metavar="ORG/NAME", help="Gets the neutral version.")],
    paths_repo: Annotated[
        str | None,
        typer.Option(metavar="ORG/NAME", help="Gets the path-named one. Default: REPO-paths."),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Open the repositories, and their history, to all.")
    ] = False,
    only: Annotated[
        Literal["neutral", "path-named"] | None, typer.Option(help="Push only this version.")
    ] = None,
    withhold_answers: Annotated[
        bool | None,
        typer.Option(
            "--withhold-answers/--reveal-answers",
            help="Leave out the test split's keys; or publish them where they were withheld.",
        ),
    ] = None,
    exports: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="FORMAT", help="Upload this export too; repeatable."),
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Allow the demo, built for want of a recipe.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be uploaded and deleted.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Push both versions of a release to the Hugging Face Hub, and tag them."""
    from m4forge.cli.output import print_json, print_table, progress_bars, say
    from m4forge.exports.hub import publishing
    from m4forge.exports.hub.request import Request
    from m4forge.store.workspace import Workspace

    def warn(warning: str) -> None:
        say(f"Warning: {warning}", err=True)

    request = Request(
        repo, paths_repo, public, only, withhold_answers, exports or (), demo, dry_run
    )
    with progress_bars("check the release and the Hub") as progress:
        report = publishing.publish(version, Workspace.at(workspace), request, warn, progress)
    if json:
        print_json(report.model_dump(mode="json"))
        return
    changes: list[tuple[object, ...]] = []
    for one in report.repos:
        changes += [(one.repo, "upload", path, size) for path, size in one.uploads.items()]
        changes += [(one.repo, "delete", path, "") for path in one.deletions]
    if dry_run and changes:
        print_table(("Repository", "Would", "File", "Bytes"), changes)
    for outcome in report.outcomes():
        say(outcome)
