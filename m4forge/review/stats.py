"""How far review has come, how well people do, and how well they agree."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from duckdb import DuckDBPyConnection

from m4forge.review import log
from m4forge.review.blind import BlindAnswer, blind_answers
from m4forge.review.log import Status
from m4forge.review.queue import queued
from m4forge.review.sampling import Sample, samples_in
from m4forge.rules.pools import grouped
from m4forge.schemas.base import Model
from m4forge.schemas.manifest import HumanScore
from m4forge.schemas.record import Item
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace


class Accuracy(Model):
    answers: int = 0
    accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    """With `low`, a 95% interval."""
    aided: int | None = None
    """How many were given with flicker or the difference view; None if that is not known of all."""


class TaskStats(Model):
    task: str
    items: int
    pending: int
    accepted: int
    rejected: int
    disputed: int
    human: Accuracy
    """Of people's first answers that were given blind."""
    model_labelled: Accuracy
    """Of the pre-screening model's, which are no verdicts."""
    alpha: float | None
    sample: Sample | None


class ReviewerStats(Model):
    reviewer: str
    verdicts: int
    items_an_hour: float | None
    """From the time that items were on the screen; scripts give none."""
    human: Accuracy


class Stats(Model):
    policy: str
    tasks: tuple[TaskStats, ...]
    reviewers: tuple[ReviewerStats, ...]
    reasons: dict[str, int]
    """Why items were rejected."""
    alpha: float | None
    """Krippendorff's, of accept and reject. None without two votes on an item, or any variation."""


def review_stats(workspace: Workspace) -> Stats:
    with transaction(workspace) as database:
        policy = log.settings_in(database).policy
        counts = Counter(queued(database, "task"))
        answers, model = list(blind_answers(database)), _models_accuracies(database)
        samples: dict[str, Sample] = samples_in(database) if policy == "sample" else {}
        votes = _votes(database, log.VOTES_DESPITE_DOUBTS)
        reviewers = database.execute(
            f"""SELECT reviewer, count(*), round(3600 * count(seconds) / nullif(sum(seconds), 0))
            FROM {log.STANDING} GROUP BY reviewer ORDER BY reviewer"""
        ).fetchall()
        reasons = database.execute(
            f"""SELECT coalesce(reason, 'none given'), count(*) FROM verdicts
            WHERE number IN (SELECT number FROM {log.VOTES} WHERE NOT accepts)
            GROUP BY ALL ORDER BY 2 DESC, 1"""
        ).fetchall()
    by_task, by_reviewer = (grouped(answers, attrgetter(name)) for name in ("task", "reviewer"))
    tasks = [
        TaskStats(
            task=task,
            items=sum(counts[task, status] for status in Status),
            **{status.value: counts[task, status] for status in Status},
            human=_accuracy(by_task.get(task, ())),
            model_labelled=model.get(task, Accuracy()),
            alpha=krippendorff_alpha(row[1:] for row in votes if row[0] == task),
            sample=samples.get(task),
        )
        for task in dict.fromkeys(task for task, _ in counts)
    ]
    return Stats(
        policy=policy,
        tasks=tuple(tasks),
        reviewers=tuple(
            ReviewerStats(
                reviewer=name,
                verdicts=count,
                items_an_hour=pace,
                human=_accuracy(by_reviewer.get(name, ())),
            )
            for name, count, pace in reviewers
        ),
        reasons=dict(reasons),
        alpha=krippendorff_alpha(row[1:] for row in votes),
    )


def human_scores(workspace: Workspace, items: Sequence[Item]) -> dict[str, HumanScore]:
    """For the tasks of these items that have a figure. Only answers to these items count."""
    with transaction(workspace, create=True) as database:
        answers = list(blind_answers(database))
        votes = _votes(database, log.SCREEN_VOTES)
    tasks = {item.root: item.task for item in items}
    scores, by_task = {}, grouped(answers, lambda answer: tasks.get(answer.root))
    for task in dict.fromkeys(tasks.values()):
        human = _accuracy(by_task.get(task, ()))
        alpha = krippendorff_alpha(row[1:] for row in votes if row[0] == task)
        if human.answers or alpha is not None:
            scores[task] = HumanScore(**dict(human), alpha=alpha)
    return scores


def krippendorff_alpha(units: Iterable[Sequence[int]]) -> float | None:
    """Nominal. Each unit says how many of its votes went to each value."""
    paired = [unit for unit in units if sum(unit) > 1]

    def unlike_pairs(counts: Sequence[int]) -> float:
        return (sum(counts) ** 2 - sum(count**2 for count in counts)) / (sum(counts) - 1)

    expected = unlike_pairs([sum(column) for column in zip(*paired, strict=True)]) if paired else 0
    return round(1 - sum(map(unlike_pairs, paired)) / expected, 4) if expected else None


def _votes(database: DuckDBPyConnection, votes: str) -> list[tuple[Any, ...]]:
    """For each item with votes: its task, and how many accept and reject it."""
    return database.execute(
        f"""SELECT any_value(task), count(*) FILTER (accepts), count(*) FILTER (NOT accepts)
        FROM {votes} JOIN items ON id = item_id WHERE NOT final GROUP BY id"""
    ).fetchall()


def _accuracy(answers: Sequence[BlindAnswer]) -> Accuracy:
    """Answers to one item may stand or fall together, so the interval counts items."""
    from m4forge.audit.statistics import clopper_pearson

    if not answers:
        return Accuracy()
    share = sum(answer.is_right for answer in answers) / len(answers)
    low, high = clopper_pearson(share, len({answer.root for answer in answers}))
    aids = [answer.aided for answer in answers]
    return Accuracy(
        answers=len(answers),
        accuracy=round(share, 4),
        low=round(low, 4),
        high=round(high, 4),
        aided=None if None in aids else aids.count(True),
    )


def _models_accuracies(database: DuckDBPyConnection) -> dict[str, Accuracy]:
    rows = database.execute(
        """SELECT task, count(*), round(avg(is_right::INTEGER), 4)
        FROM opinions JOIN items ON id = item_id GROUP BY task"""
    ).fetchall()
    return {name: Accuracy(answers=count, accuracy=share) for name, count, share in rows}
