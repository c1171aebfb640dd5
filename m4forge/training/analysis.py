"""MMIU's two analyses: how well each task is learnt, and which tasks teach the same."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from scipy.stats import spearmanr

from m4forge.evaluation.leaderboard.task_map import FEWEST, TaskMap, map_of_cosines
from m4forge.evaluation.leaderboard.writing import page_of
from m4forge.evaluation.scores import Marked, Score
from m4forge.rules.pools import grouped
from m4forge.schemas.base import Model
from m4forge.training.task_vectors import cosines


class Learnt(Model):
    task: str
    cluster: int | None
    chance: float
    models: float
    """The mean accuracy of the models that were not trained on it."""
    tuned: Score
    """Of the adapter that was trained on it alone."""


class Cluster(Model):
    number: int
    chance: float
    models: float


class Analysis(Model):
    models: tuple[str, ...]
    tasks: tuple[Learnt, ...]
    spearman: float | None
    """Between the tasks' `models` and `tuned` accuracies."""
    clusters: tuple[Cluster, ...]
    """From that in which models are furthest above chance."""
    cosines: list[list[float]]
    """Between the task vectors, in the order of `tasks`."""
    map: TaskMap | None

    def page(self, benchmark: str, model: str) -> str:
        return page_of(__package__, analysis=self, map=self.map, benchmark=benchmark, model=model)


def analysed(tuned: Mapping[str, tuple[Path, Score]], models: Sequence[Marked]) -> Analysis:
    """From each task's adapter and its score, and from runs that have scores for all of them."""
    similar = cosines([adapter for adapter, _ in tuned.values()])
    drawn = map_of_cosines(list(tuned), similar) if len(tuned) >= FEWEST else None
    numbers = {spot.task: spot.cluster for spot in drawn.spots} if drawn else {}
    tasks = [
        Learnt(
            task=task,
            cluster=numbers.get(task),
            chance=score.chance or 0,
            models=fmean(one.by_task[task].accuracy or 0 for one in models),
            tuned=score,
        )
        for task, (_, score) in tuned.items()
    ]
    clusters = [
        Cluster(
            number=number,
            chance=fmean(one.chance for one in own),
            models=fmean(one.models for one in own),
        )
        for number, own in grouped(tasks, lambda one: one.cluster).items()
        if number
    ]
    columns = [one.models for one in tasks], [one.tuned.accuracy for one in tasks]
    is_defined = drawn and all(len(set(column)) > 1 for column in columns)
    return Analysis(
        models=tuple(one.run.model for one in models),
        tasks=tuple(tasks),
        spearman=spearmanr(*columns).statistic if is_defined else None,
        clusters=tuple(sorted(clusters, key=lambda one: one.chance - one.models)),
        cosines=similar.round(4).tolist(),
        map=drawn,
    )
