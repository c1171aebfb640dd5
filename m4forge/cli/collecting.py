"""The command that frees disk space."""

from typing import Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption

app = typer.Typer()


@app.command()
def gc(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Delete the images and cached work that nothing refers to."""
    from m4forge.cli.output import print_json, say
    from m4forge.pipeline.collecting import collect_garbage
    from m4forge.store.workspace import Workspace

    freed = collect_garbage(Workspace.at(workspace), dry_run)
    if json:
        print_json(freed.model_dump())
    else:
        verb = "Would free" if dry_run else "Freed"
        counts = f"{freed.images} images go, and {freed.kept_images} stay"
        say(f"{verb} {freed.bytes / 1e6:.1f} MB: {counts}.")
        if freed.left_at:
            say(
                f"Nothing is deleted at {freed.left_at}, as other workspaces may keep their "
                "images there too."
            )
