"""Tests a model before and after its training."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from m4forge.audit.targets import Reading
from m4forge.evaluation.comparing import Comparison, compared
from m4forge.evaluation.leaderboard.board import Board
from m4forge.evaluation.protocol import Filters, Protocol
from m4forge.evaluation.run import Answer, Run
from m4forge.evaluation.run_files import read_runs
from m4forge.evaluation.scores import Marked, Score, marked
from m4forge.llm.request import CUT_SHORT, EMPTY
from m4forge.pipeline.evaluating import Evaluated, Helpers, greedy_client, run_evaluation
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.training import Adapter, Course, splits_of
from m4forge.schemas.base import Model
from m4forge.schemas.llm import LOCAL
from m4forge.store.files import write_file
from m4forge.training.analysis import Analysis, analysed
from m4forge.training.settings import Training

REPORT, MAP = "report.json", "task-map.html"


class Outcome(Model):
    """Of one task, or of all together."""

    gain: Comparison
    """`first` is the accuracy after training, and `second` that before."""
    over_control: Comparison | None
    """`second` is the accuracy after training on shuffled keys."""
    chance: float


class TrainingReport(Model):
    benchmark: str
    model: str
    training: Training
    adapters: tuple[Path, ...]
    outcomes: tuple[Outcome, ...]
    runs: dict[str, Score]
    """`before`, `after` and any `control`."""
    analysis: Analysis | None


def report_on(
    course: Course, limit: int | None, max_tokens: int | None, runner: Runner
) -> TrainingReport:
    training, place = course.training, course.workspace

    def run(model: object, tasks: Sequence[str], aside: Path | None) -> Evaluated:
        section = {"model": f"{LOCAL}{model}", "detail": "low" if training.low_detail else None}
        tested = [task for task in tasks if "test" in splits_of(course.release, [task])]
        return run_evaluation(
            str(course.release.folder),
            greedy_client(section, place, "--model"),
            Protocol(dialect=training.dialect, max_tokens=max_tokens),
            Filters(tasks=tuple(tested), split="test", limit=limit),
            Helpers(),
            Reading(),
            place,
            runner,
            aside,
        )

    def of_all(adapters: Sequence[Adapter]) -> Marked:
        return _together([run(a.folder, a.tasks, course.folder / "runs").run for a in adapters])

    model = course.model
    base = run(model.local or f"{model.name}@{model.revision}", course.tasks, None)
    before, after = _together([base.run]), of_all(course.adapters)
    control = {"control": of_all(course.controls)} if course.control else {}
    over = {gap.task: gap for one in control.values() for gap in compared(after, one)}
    report = TrainingReport(
        benchmark=str(base.run.benchmark),
        model=base.run.model,
        training=training,
        adapters=tuple(one.folder for one in course.adapters),
        outcomes=tuple(
            Outcome(gain=gain, over_control=over.get(gain.task), chance=_chance(after, gain.task))
            for gain in compared(after, before)
        ),
        runs={
            name: one.overall
            for name, one in ({"before": before, "after": after} | control).items()
        },
        analysis=_analysis(course, before, after, base.file.parent) if course.per_task else None,
    )
    write_file(course.folder / REPORT, report.model_dump_json(indent=1).encode())
    if report.analysis:
        page = report.analysis.page(report.benchmark, report.model)
        write_file(course.folder / MAP, page.encode())
    return report


def _together(runs: Sequence[Run]) -> Marked:
    """To ramble past the limit is wrong here. Leaving it out would hide what training mended."""

    def counted(answer: Answer) -> Answer:
        chose_nothing = answer.failure in (CUT_SHORT, EMPTY)
        return answer.model_copy(update={"reply": "", "refused": True} if chose_nothing else {})

    return marked([runs[0].with_answers(counted(one) for run in runs for one in run.answers)])[0]


def _chance(run: Marked, task: str | None) -> float:
    return fmean(1 / len(m.answer.options) for m in run.marks if task in (None, m.answer.task))


def _analysis(course: Course, before: Marked, after: Marked, evaluations: Path) -> Analysis:
    """Beside the model itself stand all others that have answered the same items."""
    ours = {f"{LOCAL}{folder.name}" for folder in course.workspace.adapters.iterdir()}
    others = [
        run.with_answers(one for one in run.answers if one.item in after.credits)
        for run in read_runs([str(evaluations)], course.workspace)
        if run.benchmark == before.run.benchmark
        and run.model != before.run.model
        and run.model.partition("@")[0] not in ours
    ]
    tuned = {
        task: (one.folder, after.by_task[task])
        for one in course.adapters
        for task in one.tasks
        if after.by_task[task].n
    }
    return analysed(tuned, [one.marked for one in Board([before, *marked(others)]).full_contenders])
