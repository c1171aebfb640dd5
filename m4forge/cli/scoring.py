"""The commands that score, compare and rank runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from m4forge.cli.options import (
    DEFAULT_WORKSPACE,
    BudgetOption,
    EmbedderOption,
    EmbedderSettings,
    JsonOption,
    JudgeOption,
    JudgeSettings,
    WorkspaceOption,
    llm_section,
)
from m4forge.errors import InputError, M4ForgeError

if TYPE_CHECKING:
    from m4forge.evaluation.leaderboard.board import Board
    from m4forge.evaluation.scores import By, Marked
    from m4forge.review.label_flags import Raised

app = typer.Typer()

_Runs = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...", help="Runs, M4Bench's outputs, folders of them, or a version."
    ),
]
_AsRecorded = Annotated[
    bool, typer.Option("--as-recorded", help="Take the letters that M4Bench's files record.")
]
_Against = Annotated[
    str | None, typer.Option(metavar="VERSION", help="Use this release's keys, as after errata.")
]


@app.command()
def score(
    files: _Runs,
    by: Annotated[
        Literal["task", "relationship", "domain", "difficulty", "split", "model"],
        typer.Option(help="What a row is."),
    ] = "task",
    as_recorded: _AsRecorded = False,
    against: _Against = None,
    judge: JudgeOption = None,
    judge_settings: JudgeSettings = None,
    embedder: EmbedderOption = None,
    embedder_settings: EmbedderSettings = None,
    budget: BudgetOption = None,
    m4bench_out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write them as <model>/<task>.json.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Read models' replies, and score them."""
    from m4forge.cli.output import print_json, say
    from m4forge.evaluation.m4bench_outputs import write_outputs

    helpers = llm_section(judge, judge_settings), llm_section(embedder, embedder_settings)
    runs, shortcoming = _marked(files, workspace, as_recorded, against, budget, *helpers)
    if json:
        print_json(score_rows(runs, by))
    else:
        print_scores(runs, by)
    for one in runs if m4bench_out else ():
        for folder in {path.parent for path in write_outputs(one, m4bench_out or Path())}:
            say(f"Wrote {folder}", err=json)
    if shortcoming:
        raise M4ForgeError(shortcoming)


@app.command()
def compare(
    first: Annotated[str, typer.Argument(help="A run's file, or one model's folder of outputs.")],
    second: Annotated[str, typer.Argument(help="Another.")],
    as_recorded: _AsRecorded = False,
    against: _Against = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Test whether two runs differ, on the items that both have answered."""
    from m4forge.cli.output import print_json, print_table, say
    from m4forge.evaluation.comparing import compared
    from m4forge.evaluation.percentages import interval, percent

    runs = []
    for target in (first, second):
        found, _ = _marked([target], workspace, as_recorded, against)
        runs += found
        if len(found) > 1:
            raise InputError(f"{target} holds {len(found)} runs. Name one run's file or folder.")
    rows = compared(*runs)
    if json:
        print_json([row.model_dump() for row in rows])
        return
    say(f"First: {runs[0].run.title}\nSecond: {runs[1].run.title}\n")
    print_table(
        (
            "Task",
            "Items",
            "First",
            "Second",
            "Gap",
            "95% interval",
            "Only first",
            "Only second",
            "p",
        ),
        (
            (
                *(row.task or "All items", row.n, percent(row.first), percent(row.second)),
                *(percent(row.difference), interval(row.low, row.high)),
                *(row.only_first, row.only_second, f"{row.p_value:.2g}"),
            )
            for row in rows
        ),
    )


@app.command()
def leaderboard(
    files: _Runs,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: in the workspace.")
    ] = None,
    review: Annotated[
        bool, typer.Option("--review", help="Queue the items that strong models agree against.")
    ] = False,
    publish: Annotated[
        str | None, typer.Option(metavar="ORG/NAME", help="Put it on this repository's card.")
    ] = None,
    as_recorded: _AsRecorded = False,
    against: _Against = None,
    judge: JudgeOption = None,
    judge_settings: JudgeSettings = None,
    budget: BudgetOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    json: JsonOption = False,
) -> None:
    """Rank models, as Markdown for the card and as a page with plots."""
    from m4forge.cli.output import print_json, say
    from m4forge.evaluation.leaderboard.board import Board
    from m4forge.evaluation.leaderboard.consensus import against_the_key, solved_by_all
    from m4forge.evaluation.leaderboard.writing import markdown, write_board
    from m4forge.exports.hub.leaderboard import publish_leaderboard
    from m4forge.exports.naming import folder_name
    from m4forge.review.label_flags import flag_labels
    from m4forge.store.workspace import Workspace

    section = llm_section(judge, judge_settings)
    runs, shortcoming = _marked(files, workspace, as_recorded, against, budget, section)
    place, board = Workspace.at(workspace), Board(runs)
    written = write_board(board, out or place.leaderboards / folder_name(board.name))
    doubts = {id: reason for (_, id), reason in against_the_key(board).items()}
    solved = [id for _, id in solved_by_all(board)]
    raised = flag_labels(place, doubts) if review else None
    if json:
        models = [
            {"model": one.marked.run.model, "variant": one.marked.run.variant, "mean": one.mean}
            | {"interval": one.interval, "tasks": one.tasks_done, "items": one.items}
            | {"rank": board.rank(one), "partial": one.is_partial}
            for one in board.standings
        ]
        found = {"doubted": doubts, "solved": solved, "review": raised and raised._asdict()}
        print_json({"models": models, **found, "files": written})
    else:
        _print_board(board, len(solved), len(doubts), raised)
        say("\n".join(f"Wrote {path}" for path in written))
    if shortcoming:
        raise M4ForgeError(shortcoming)
    if publish:
        say(
            f"It is on the card at {publish_leaderboard(publish, board.name, markdown(board))}",
            json,
        )


def score_rows(runs: Sequence["Marked"], by: "By" = "task") -> list[dict[str, object]]:
    return [
        {"model": one.run.model, by: score.name, **score.model_dump(exclude={"name"})}
        | {"variant": one.run.variant, "benchmark": str(one.run.benchmark)}
        for one in runs
        for score in one.scores(by)
    ]


def print_scores(runs: Sequence["Marked"], by: "By" = "task") -> None:
    from m4forge.cli.output import print_table, say
    from m4forge.pipeline.scoring import run_remarks, score_table

    for one in runs:
        say(f"{one.run.title} on {one.run.benchmark}")
        print_table(*score_table(one, by))
        for remark in run_remarks(one):
            say(remark)


def _print_board(board: "Board", solved: int, doubted: int, raised: "Raised | None") -> None:
    from m4forge.cli.output import print_table, say
    from m4forge.evaluation.leaderboard.board import PARTIAL
    from m4forge.evaluation.leaderboard.writing import SUMMARY_HEADER, summary_row

    print_table(SUMMARY_HEADER, (summary_row(board, one) for one in board.standings))
    if any(one.is_partial for one in board.standings):
        say(PARTIAL)
    say(f"Right in every model: {solved} items, for `m4forge release --without`.")
    say(f"Strong models agree against the key: {doubted} items.")
    if raised:
        say(
            f"  Back in review: {len(raised.reopened)}. Doubted before: {len(raised.known)}. "
            f"Rejected already: {len(raised.rejected)}. Not in the queue: {len(raised.absent)}."
        )
    elif doubted:
        say("  --review sends them back to the queue.")


def _marked(
    targets: Sequence[str],
    workspace: Path,
    as_recorded: bool,
    against: str | None,
    budget: float | None = None,
    judge: dict[str, object] | None = None,
    embedder: dict[str, object] | None = None,
) -> tuple[list["Marked"], str | None]:
    """With the reason, if verdicts are missing."""
    from m4forge.cli.output import progress_bars, say
    from m4forge.llm.client import Budget
    from m4forge.pipeline.evaluating import Helpers
    from m4forge.pipeline.runner import Runner
    from m4forge.pipeline.scoring import marked_runs
    from m4forge.pipeline.summary import spending
    from m4forge.store.workspace import Workspace

    place = Workspace.at(workspace)
    helpers = Helpers.of(judge, embedder, place, Budget(budget))
    with progress_bars("read the runs") as progress:
        runs = marked_runs(targets, place, Runner(progress), helpers, as_recorded, against)
    for doubt in helpers.doubts():
        say(doubt, err=True)
    for who, used in {"Judge": helpers.judging, "Embedder": helpers.embedding}.items():
        if used:
            say(f"{who}: {spending(used)}; {used.cached} cached, {used.failed} failed.", err=True)
    return runs, helpers.shortcoming
