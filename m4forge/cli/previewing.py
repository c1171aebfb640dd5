"""The command that shows a few items before a build."""

import shlex
import sys
from typing import Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, RecipeArgument, WorkspaceOption
from m4forge.errors import M4ForgeError

app = typer.Typer()


@app.command()
def preview(
    recipe: RecipeArgument = None,
    count: Annotated[int, typer.Option(min=1, max=100, help="Items of each entry.")] = 12,
    opens: Annotated[
        bool | None,
        typer.Option("--open/--no-open", help="In a browser. Default: if run in a terminal."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Make a dozen items of each entry, with no audit and at no cost, and open them."""
    import webbrowser

    from m4forge.cli.output import print_table, progress_bars, say
    from m4forge.pipeline.preview import preview as make
    from m4forge.pipeline.recipe import load_recipe
    from m4forge.pipeline.recipe_files import find_recipe
    from m4forge.pipeline.runner import ThreadRunner
    from m4forge.store.workspace import Workspace

    checked = load_recipe(find_recipe(recipe))
    with progress_bars("read the sources") as progress:
        shown, page = make(checked, count, Workspace.at(workspace), ThreadRunner(progress))
    firsts = (one.exhibits[0].question.text if one.exhibits else "" for one in shown)
    print_table(
        ("Task", "Items", "Asks, for example"),
        (
            (one.task, len(one.exhibits), text.rpartition("\n")[2])
            for one, text in zip(shown, firsts, strict=True)
        ),
    )
    for one in shown:
        for remark in one.remarks:
            say(f"{one.task}: {remark}")
    if not any(one.exhibits for one in shown):
        raise M4ForgeError("No items could be made from these sources.")
    say(f"Wrote {page}")
    if sys.stdout.isatty() if opens is None else opens:
        webbrowser.open(page.as_uri())
    words = ["m4forge", "build", *filter(None, [recipe])]
    words += ["--workspace", str(workspace)] * (workspace != DEFAULT_WORKSPACE)
    say(f"Next, change an entry's `wording` or `nouns`, or run `{shlex.join(words)}`.")
