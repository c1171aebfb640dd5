"""Places tasks by how models do on them: those that rank the models alike lie together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist

from m4forge.evaluation.leaderboard.board import Board

_FEWEST = 3
_LEAST_CORRELATION = 0.7
_LABEL_WIDTH = 0.14


class Spot(NamedTuple):
    task: str
    cluster: int
    """From 1, in the order of the tasks."""
    x: float
    y: float
    """Both from -1 to 1."""
    label: list[float]
    """The nearest place where its number covers no other."""


class TaskMap(NamedTuple):
    spots: list[Spot]
    models: int
    explained: float
    """The share of the tasks' variation that two dimensions show."""


def task_map(board: Board) -> TaskMap | None:
    """None without three models with full runs, and three tasks that tell them apart."""
    complete = [one for one in board.full_contenders if one.tasks_done == len(board.tasks)]
    if len(complete) < _FEWEST:
        return None
    table = np.array([[score and score.accuracy for score in one.scores] for one in complete]).T
    telling = np.ptp(table, axis=1) > 0
    if telling.sum() < _FEWEST:
        return None
    profiles = table[telling] - table[telling].mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    tree = linkage(pdist(profiles, "cosine").clip(min=0), "average")
    clusters = fcluster(tree, 1 - _LEAST_CORRELATION, "distance").tolist()
    left, spread, _ = np.linalg.svd(profiles - profiles.mean(axis=0), full_matrices=False)
    places = left[:, :2] * spread[:2]
    # Tasks that all rank the models alike differ by rounding alone, which must not be magnified.
    places /= max(np.abs(places).max(), 0.1)
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters), 1)}
    tasks = [task for task, tells in zip(board.tasks, telling, strict=True) if tells]
    spots = [
        Spot(task, numbers[cluster], x, y, label)
        for task, cluster, (x, y), label in zip(
            tasks, clusters, places.round(3).tolist(), _apart(places), strict=True
        )
    ]
    variances = np.square(spread) + 1e-12
    return TaskMap(spots, len(complete), float(variances[:2].sum() / variances.sum()))


def _apart(places: NDArray[np.float64]) -> list[list[float]]:
    """Only if the whole map is taken do labels overlap."""
    steps = np.linspace(-1, 1, 101)
    free, labels = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2), []
    for place in places:
        label = free[np.linalg.norm(free - place, axis=1).argmin()] if len(free) else place
        free = free[np.linalg.norm(free - label, axis=1) >= _LABEL_WIDTH]
        labels.append(label.round(3).tolist())
    return labels
