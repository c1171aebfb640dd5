"""The command that writes a paper's tables and figures."""

from pathlib import Path
from typing import Annotated

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, VersionArgument, WorkspaceOption
from m4forge.errors import InputError

app = typer.Typer()


@app.command()
def paper(
    version: VersionArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: in the workspace.")
    ] = None,
    runs: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="FILE", help="Only this run or folder; repeatable."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Write the tables, figures, datasheet and BibTeX of a paper about a release."""
    from m4forge.cli.output import print_json, say
    from m4forge.evaluation.run_files import read_runs
    from m4forge.exports.release import Release, find_release
    from m4forge.paper import BLANK, paper_files, write_paper
    from m4forge.pipeline.evaluating import runs_folder
    from m4forge.store.workspace import Workspace

    place = Workspace.at(workspace)
    release = Release.at(find_release(version, place))
    manifest, usual = release.manifest, runs_folder(release, place)
    found = read_runs(runs or [str(usual)] * any(usual.glob("*.json")), place)
    own = [run for run in found if run.benchmark.content == manifest.content]
    if others := [run for run in found if run not in own]:
        if runs:
            raise InputError(
                f"{others[0].title} ran on {others[0].benchmark}, which has other items."
            )
        say(f"Left out, as they ran on earlier items: {', '.join(r.title for r in others)}.", True)
    folder = (out or place.papers / manifest.version).expanduser().resolve()
    if folder.is_relative_to(release.folder):
        raise InputError(f"{folder} is in the release, which never changes. Give another --out.")
    if not out:
        place.create()
    beside = write_paper(files := paper_files(release, own), folder)
    if json:
        print_json({"folder": folder, "files": list(files), "beside_changed_files": beside})
        return
    say(f"Wrote {len(files)} files to {folder}. `material.tex` shows all tables and figures.")
    for path in beside:
        say(f"You have changed {path.stem}, so its new version is {path}.")
    if not own:
        say(f"No model has run on it. For their rows, run `m4forge eval {version} --model MODEL`.")
    if not any(score.accuracy is not None for score in manifest.human.values()):
        say("No reviewer answered an item before seeing its key, so the row for people is empty.")
    say(f"Next, search datasheet.md and references.bib for {BLANK}.")
