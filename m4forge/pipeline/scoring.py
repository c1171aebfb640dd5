"""Marks the runs that a command is given, and puts their scores into words."""

from collections.abc import Iterator, Sequence

from m4forge.evaluation.percentages import interval, percent
from m4forge.evaluation.rescoring import rescored
from m4forge.evaluation.run_files import merged, read_runs
from m4forge.evaluation.scores import By, Marked, Score, marked
from m4forge.exports.release import Release, find_release
from m4forge.pipeline.evaluating import Helpers
from m4forge.pipeline.runner import Runner
from m4forge.store.workspace import Workspace

_SHARES = (
    *("chance", "blind", "answerable", "unanswerable", "both_twins"),
    *("similarity", "process", "efficacy"),
)
_COUNTS = ("unreadable", "refused", "missing", "judged")


def marked_runs(
    targets: Sequence[str],
    workspace: Workspace,
    runner: Runner,
    helpers: Helpers,
    as_recorded: bool = False,
    against: str | None = None,
) -> list[Marked]:
    runs = read_runs(targets, workspace)
    if against:
        release = Release.at(find_release(against, workspace))
        runs = merged(rescored(run, release) for run in runs)
    return marked([helpers.read(run, runner) for run in runs], as_recorded)


def score_table(one: Marked, by: By) -> tuple[list[str], list[list[object]]]:
    """Its header and rows, without the columns that are empty."""
    mean = one.overall.model_copy(update={"name": "Mean of tasks"})
    scores = [*one.scores(by), mean] if by != "model" else [mean]
    shares = [name for name in _SHARES if any(getattr(s, name) is not None for s in scores)]
    counts = [name for name in _COUNTS if getattr(mean, name)]

    def cells(score: Score) -> list[object]:
        return [
            *(score.name, score.n, percent(score.accuracy), interval(score.low, score.high)),
            *(percent(getattr(score, name)) for name in shares),
            *(getattr(score, name) for name in counts),
        ]

    header = [by, "items", "accuracy", "95% interval", *shares, *counts]
    return [name.replace("_", " ").capitalize() for name in header], list(map(cells, scores))


def run_remarks(one: Marked) -> Iterator[str]:
    if one.on_difficulty:
        yield one.on_difficulty
    for drop in one.run.left_out:
        yield f"Left out: {drop.count} x {drop.reason}, such as {drop.examples[0]}."
    if len(splits := {answer.labels.get("split") for answer in one.run.answers} - {None}) > 1:
        yield f"It mixes {len(splits)} splits. `m4forge score --by split` parts them."
    if cut := sum(answer.cut for answer in one.run.answers):
        yield f"Replies that reached the token limit: {cut}. --max-tokens raises it."
    if any(answer.paths for answer in one.run.answers) and one.overall.process is None:
        yield "A process score needs --judge."
