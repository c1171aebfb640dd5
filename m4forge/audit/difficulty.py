"""Calls each item easy, medium or hard, by which baselines get it right out of fold."""

from collections.abc import Iterable, Sequence

import numpy as np

from m4forge.audit.dataset import AuditDataset
from m4forge.audit.findings import Trial
from m4forge.schemas.audit import Difficulty

_FEWEST_ITEMS, _LEVEL = 20, 0.01


def grades(dataset: AuditDataset, baselines: Iterable[Sequence[Trial]]) -> dict[str, Difficulty]:
    """From each baseline's trials. One that is no better than chance has no say."""
    best = [max(trials, key=lambda trial: trial.score.accuracy) for trials in baselines]
    if not best or len(dataset) < _FEWEST_ITEMS:
        return {}
    solved = [
        attempt.kept[dataset.right] & (attempt.kept.sum(axis=1) == 1)
        for attempt, score in best
        if score.p_value < _LEVEL
    ]
    counts = sum(solved, np.zeros(len(dataset), int)).tolist()
    return {
        question.id: "hard" if not count else "easy" if count == len(solved) else "medium"
        for question, count in zip(dataset.questions, counts, strict=True)
    }
