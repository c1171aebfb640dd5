"""The commands that set a build up, run it and report on it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from m4forge.cli.options import DEFAULT_WORKSPACE, JsonOption, RecipeArgument, WorkspaceOption
from m4forge.errors import InputError, suggest

if TYPE_CHECKING:
    from m4forge.schemas.report import BuildReport

app = typer.Typer()


@app.command()
def init(
    template: Annotated[str, typer.Argument(help="A bundled recipe.")] = "demo",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write m4forge.yaml from a bundled recipe."""
    from m4forge.cli.output import say
    from m4forge.pipeline.recipe_files import DEFAULT_FILE, bundled_recipes, write_recipe

    bundled = bundled_recipes()
    if template not in bundled:
        raise InputError(f"There is no bundled recipe '{template}'. {suggest(template, bundled)}")
    if DEFAULT_FILE.exists():
        raise InputError(f"{DEFAULT_FILE} exists already. Move or delete it first.")
    write_recipe(DEFAULT_FILE, bundled[template].read_text(encoding="utf-8"))
    say(f"Wrote {DEFAULT_FILE}, and its schema for your editor. Edit it, then run `m4forge build`.")


@app.command()
def build(
    recipe: RecipeArgument = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes for image work. Default: one a core.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the recipe and its inputs; write nothing.")
    ] = False,
    until: Annotated[
        Literal["records"] | None, typer.Option(help="Stop early and write the records as JSONL.")
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Do the image work on this Dask cluster.")
    ] = None,
    images: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Keep the workspace's images there, as in s3://BUCKET/x."),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Also print what was dropped, and licence remarks.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Build a recipe into the review queue and both draft versions."""
    from m4forge.cli.output import print_json, print_table, progress_bars, say
    from m4forge.flows import launch
    from m4forge.flows.processes import collect_garbage_rarely
    from m4forge.pipeline.recipe import load_recipe
    from m4forge.pipeline.recipe_files import find_recipe

    collect_garbage_rarely()
    file = find_recipe(recipe)
    say(f"{'Checking' if dry_run else 'Building'} {file.description}", err=json)
    checked = load_recipe(file)
    checked.require_inputs()
    if dry_run:
        from m4forge.pipeline.estimate import estimate_calls, estimate_edits
        from m4forge.pipeline.summary import spending

        header = ("name", "task", "source", "requested")
        rows = [(task.config, task.task, task.source, task.count) for task in checked.tasks]
        calls = {"llm": estimate_calls(checked), "editor": estimate_edits(checked)}
        if json:
            tasks = [dict(zip(header, row, strict=True)) for row in rows]
            print_json({"tasks": tasks} | {k: own and own.model_dump() for k, own in calls.items()})
        else:
            print_table([title.capitalize() for title in header], rows)
            for who, own in zip(("model", "editor"), calls.values(), strict=True):
                if own:
                    say(f"Estimate for the {who}: {spending(own)}.")
            say("The recipe is valid and its local inputs are in place. Nothing was written.")
        return

    with progress_bars("start") as progress:
        report = launch.build(
            recipe,
            workspace=workspace,
            workers=workers,
            until=until,
            dask=dask,
            images=images,
            progress=progress,
        )
    if json:
        print_json(report.model_dump(mode="json"))
    else:
        _print_report(report, verbose, workspace)
        say(_next_step(report, checked.settings.review.policy, workspace))


@app.command()
def serve(workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Serve m4bench/build-m4bench-v2, and the Prefect deployments that publish and evaluate."""
    from m4forge.flows import launch
    from m4forge.store.workspace import Workspace

    launch.serve(Workspace.at(workspace))


@app.command()
def status(workspace: WorkspaceOption = DEFAULT_WORKSPACE, json: JsonOption = False) -> None:
    """Count what each stage holds."""
    from collections import Counter

    from m4forge.cli.output import print_json, print_table, say
    from m4forge.review.log import Status
    from m4forge.review.queue import ReviewQueue
    from m4forge.store.builds import latest_build
    from m4forge.store.workspace import Workspace

    place = Workspace.at(workspace)
    report = latest_build(place) if place.database.exists() else None
    if report is None:
        if json:
            print_json({"sources": [], "tasks": [], "outputs": []})
        else:
            say(f"Nothing has been built in {place.root} yet. Run `m4forge build`.")
        return
    counts = Counter((entry.task, entry.status) for entry in ReviewQueue(place).entries())
    if json:
        document = report.model_dump(mode="json")
        for task in document["tasks"]:
            task.update({state: counts[task["name"], state] for state in Status})
        print_json(document)
        return
    print_table(
        ("Source", "Kind", "Samples", "Dropped"),
        ((s.name, s.kind, s.samples, sum(d.count for d in s.dropped)) for s in report.sources),
    )
    verdicts = {task.task: task.standing for task in report.audit.tasks} if report.audit else {}
    print_table(
        ("Task", "Asked", "Built", "Audit", *(state.capitalize() for state in Status)),
        (
            (
                task.name,
                task.requested,
                task.built,
                verdicts.get(task.name, ""),
                *(counts[task.name, s] for s in Status),
            )
            for task in report.tasks
        ),
    )


@app.command()
def tasks(workspace: WorkspaceOption = DEFAULT_WORKSPACE, json: JsonOption = False) -> None:
    """List the tasks, what each needs, and how it stands on real images."""
    from m4forge.cli.output import print_json, print_table
    from m4forge.rules.catalogue import catalogue

    listed = [(one, one.usual().described_needs()) for one in catalogue().values()]
    if json:
        print_json(
            [
                {"name": one.name, "needs": needs, "covers": one.covers, "preset_of": one.preset_of}
                | {"standing": one.standing}
                for one, needs in listed
            ]
        )
    else:
        print_table(
            ("Task", "Preset of", "Needs", "Asks", "On real images"),
            (
                (one.name, one.preset_of or "", ", ".join(needs), one.asks, one.standing)
                for one, needs in listed
            ),
        )


def _print_report(report: "BuildReport", verbose: bool, workspace: Path) -> None:
    from m4forge.cli.output import print_table, say
    from m4forge.pipeline import summary
    from m4forge.store.workspace import Workspace

    say("")
    dropped = [
        (by, d.count, d.reason, "\n".join(d.examples)) for by, d in summary.drop_rows(report)
    ]
    if verbose and dropped:
        print_table(("Dropped by", "Count", "Why", "For example"), dropped)
    print_table(*summary.build_table(report))
    if remarks := list(summary.all_remarks(report) if verbose else summary.urgent_remarks(report)):
        say("\n".join([*remarks, ""]))
    for output in report.outputs:
        say(f"Wrote {output}")
    if not verbose:
        topics = ["what was dropped"] * bool(dropped) + ["licences"] * bool(report.license_warnings)
        about = " and ".join(topics) or "the details"
        say(f"Wrote {Workspace.at(workspace).build_report}, on {about}.")


def _next_step(report: "BuildReport", policy: str, workspace: Path) -> str:
    if report.audit is None:
        return "Next, build without --until to make items of these records."
    if faulty := [task.task for task in report.audit.tasks if task.blocking or task.faults]:
        return f"Next, mend {', '.join(faulty)} and build again: the audit would refuse a release."
    place = f" --workspace {shlex.quote(str(workspace))}" * (workspace != DEFAULT_WORKSPACE)
    review = f"review the items with `m4forge review{place}`, then " * (policy != "none")
    if unshown := [task.task for task in report.audit.tasks if not task.passes]:
        waivers = "".join(f" --waive '{task}=REASON'" for task in unshown)
        return (
            f"Not shown clean: {', '.join(unshown)}. Next, give the audit more to go on and build "
            f"again. Or {review}state why that will do: `m4forge release VERSION{place}{waivers}`."
        )
    return f"Next, {review}freeze a release with `m4forge release VERSION{place}`."
