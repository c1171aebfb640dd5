"""The command that shows a release's items in a browser."""

from typing import Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, VersionArgument, WorkspaceOption

app = typer.Typer()


@app.command()
def browse(
    version: VersionArgument = "draft",
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, help="0 takes any free one. Default: the one that pages link to."
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Look through the items in a browser, with their keys and the models' replies."""
    from m4forge.audit.page.links import BROWSING_PORT
    from m4forge.cli.output import progress_bars, say
    from m4forge.evaluation.browsing.catalogue import Catalogue
    from m4forge.evaluation.browsing.server import BrowsingServer
    from m4forge.exports.release import find_release
    from m4forge.store.workspace import Workspace

    place = Workspace.at(workspace)
    with progress_bars("read the items and the runs"):
        catalogue = Catalogue(find_release(version, place), place)
    server = BrowsingServer(catalogue, BROWSING_PORT if port is None else port)
    for note in catalogue.notes:
        say(note, err=True)
    say(server.link)
    say("It shows the keys, so it is not for blind reviewers. Ctrl+C stops the server.", err=True)
    server.run()
