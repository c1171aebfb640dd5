"""Clusters tasks and lays them out on a plane, by models' scores or by adapters' weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from m4forge.evaluation.leaderboard.board import Board

FEWEST = 3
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
    explained: float
    """The share of the tasks' variation that two dimensions show."""


def task_map(board: Board) -> TaskMap | None:
    """Tasks that rank the models alike lie together. It takes three of each."""
    if len(complete := board.full_contenders) < FEWEST:
        return None
    table = np.array([[score and score.accuracy for score in one.scores] for one in complete]).T
    telling = np.ptp(table, axis=1) > 0
    if telling.sum() < FEWEST:
        return None
    profiles = table[telling] - table[telling].mean(axis=1, keepdims=True)
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    tree = linkage(pdist(profiles, "cosine").clip(min=0), "average")
    tasks = [task for task, tells in zip(board.tasks, telling, strict=True) if tells]
    return _laid_out(tasks, profiles, fcluster(tree, 1 - _LEAST_CORRELATION, "distance"))


def map_of_cosines(tasks: Sequence[str], cosines: NDArray[np.float64]) -> TaskMap:
    """Of three or more. Their scale depends on the training, so the tree is cut by silhouette."""
    from sklearn.metrics import silhouette_score

    distances = squareform(1 - cosines, checks=False).clip(min=0)
    tree = linkage(distances, "average")
    cuts = [fcluster(tree, count, "maxclust") for count in range(2, len(tasks))]
    clusters = max(
        (cut for cut in cuts if cut.max() > 1),
        key=lambda cut: silhouette_score(squareform(distances), cut, metric="precomputed"),
        default=cuts[0],
    )
    sizes, axes = np.linalg.eigh(cosines)
    return _laid_out(tasks, axes * np.sqrt(sizes.clip(min=0)), clusters)


def _laid_out(
    tasks: Sequence[str], vectors: NDArray[np.float64], clusters: NDArray[np.int32]
) -> TaskMap:
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    places = left[:, :2] * spread[:2]
    # Tasks that are all alike differ by rounding alone, which must not be magnified.
    places /= max(np.abs(places).max(), 0.1)
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(clusters), 1)}
    spots = [
        Spot(task, numbers[cluster], x, y, label)
        for task, cluster, (x, y), label in zip(
            tasks, clusters, places.round(3).tolist(), _apart(places), strict=True
        )
    ]
    variances = np.square(spread) + 1e-12
    return TaskMap(spots, float(variances[:2].sum() / variances.sum()))


def _apart(places: NDArray[np.float64]) -> list[list[float]]:
    """Only if the whole map is taken do labels overlap."""
    steps = np.linspace(-1, 1, 101)
    free, labels = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2), []
    for place in places:
        label = free[np.linalg.norm(free - place, axis=1).argmin()] if len(free) else place
        free = free[np.linalg.norm(free - label, axis=1) >= _LABEL_WIDTH]
        labels.append(label.round(3).tolist())
    return labels
