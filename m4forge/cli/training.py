"""The command that trains a model."""

import json as json_text
import shlex
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from m4forge.cli.options import (
    DEFAULT_WORKSPACE,
    DialectOption,
    JsonOption,
    VersionArgument,
    WorkspaceOption,
    settings_in,
)
from m4forge.errors import InputError

if TYPE_CHECKING:
    from m4forge.evaluation.comparing import Comparison
    from m4forge.pipeline.training_report import TrainingReport

app = typer.Typer()


@app.command()
def train(
    version: VersionArgument,
    model: Annotated[str, typer.Option(help="hf:ORG/NAME on the Hub, or hf:FOLDER.")],
    method: Annotated[
        Literal["sft", "grpo"], typer.Option(help="From the right replies, or from a reward.")
    ] = "sft",
    task: Annotated[list[str] | None, typer.Option(help="Only this one; repeatable.")] = None,
    control: Annotated[
        bool, typer.Option("--control", help="Also train on shuffled keys, to compare with.")
    ] = False,
    per_task: Annotated[
        bool, typer.Option("--per-task", help="Train on each task alone, and draw a task map.")
    ] = False,
    epochs: Annotated[float | None, typer.Option(help="Default: 3, or 20 with --per-task.")] = None,
    rank: Annotated[int, typer.Option(min=1, help="Of the LoRA weights.")] = 16,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="One of TRL's, as learning_rate=1e-4."),
    ] = None,
    detail: Annotated[
        Literal["low"] | None, typer.Option(help="Shows each image as one tile of 512 pixels.")
    ] = None,
    dialect: DialectOption = "pixels",
    limit: Annotated[int | None, typer.Option(min=1, help="The most test items a task.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="Of a reply in the test.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the settings.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Train LoRA weights on the train split, and test before and after. A rerun continues."""
    import yaml

    from m4forge.cli.output import print_json, progress_bars, say
    from m4forge.pipeline.runner import Runner
    from m4forge.pipeline.training import Course
    from m4forge.pipeline.training_report import MAP, REPORT, report_on
    from m4forge.store.workspace import Workspace
    from m4forge.training.settings import EPOCHS, EPOCHS_PER_TASK, Training

    if epochs is not None and not 0 < epochs < float("inf"):
        raise InputError("--epochs must be a number above 0.")
    training = Training(
        method=method,
        epochs=epochs or (EPOCHS_PER_TASK if per_task else EPOCHS),
        rank=rank,
        seed=seed,
        low_detail=detail == "low",
        dialect=dialect,
        changes={key: _typed(value) for key, value in settings_in(changes).items()},
    )
    place = Workspace.at(workspace)
    course = Course.of(version, model, training, task or (), per_task, control, place)
    if dry_run:
        plan = course.plan()
        print_json(plan) if json else say(yaml.safe_dump(plan, sort_keys=False).rstrip())
        return
    course.train(lambda line: say(line, err=True))
    with progress_bars("read the benchmark") as progress:
        report = report_on(course, limit, max_tokens, Runner(progress))
    if json:
        print_json(report.model_dump(mode="json"))
        return
    _print_report(report)
    say("\n".join(f"Wrote {course.folder / name}" for name in [REPORT, *[MAP] * per_task]))
    if not per_task:
        words = ["m4forge", "eval", version, "--model", f"hf:{report.adapters[0]}"]
        words += ["--detail", "low"] * training.low_detail
        words += ["--dialect", dialect] * (dialect != "pixels")
        words += ["--max-tokens", str(max_tokens)] * bool(max_tokens)
        words += ["--workspace", str(workspace)] * (workspace != DEFAULT_WORKSPACE)
        say(f"To put the adapter on the leaderboard: {shlex.join(words)}")


def _typed(value: Any) -> Any:
    """TRL takes its settings as they come, so a number must not stay text."""
    try:
        return json_text.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except (ValueError, TypeError):
        return value


def _print_report(report: "TrainingReport") -> None:
    from m4forge.cli.output import print_table, say
    from m4forge.evaluation.percentages import interval, percent

    def gap(one: "Comparison") -> tuple[str, str]:
        return percent(one.difference), interval(one.low, one.high)

    say(f"{report.model} on the test split of {report.benchmark}")
    header = ["Task", "Items", "Chance", "Before", "After", "Gain", "95% interval"]
    header += ["Control", "Over control", "95% interval"] * ("control" in report.runs)
    rows = []
    for one in report.outcomes[: 1 if len(report.outcomes) == 2 else None]:
        gain, over = one.gain, one.over_control
        row = [
            gain.task or "All items",
            gain.n,
            *map(percent, (one.chance, gain.second, gain.first)),
        ]
        rows.append([*row, *gap(gain), *((percent(over.second), *gap(over)) if over else ())])
    print_table(header, rows)
    for name, score in report.runs.items():
        if wrong := score.unreadable + score.refused:
            say(f"{name.capitalize()}: {wrong} replies named no option, and count as wrong.")
        if score.missing:
            say(f"{name.capitalize()}: {score.missing} items could not be asked, and are left out.")
    if "control" not in report.runs:
        say("A gain may come from learning the reply's format alone. --control tells.")
    if report.analysis and (rho := report.analysis.spearman) is not None:
        say(
            f"Over the tasks, models' and fine-tuned accuracy have a rank correlation of {rho:.2f}."
        )
