"""A run's scores, by task or by what else is known of its items."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Literal, get_args

import numpy as np

from m4forge.evaluation.marking import Mark, marks_of
from m4forge.evaluation.run import Run
from m4forge.evaluation.statistics import share
from m4forge.rules.pools import grouped
from m4forge.schemas.audit import Difficulty
from m4forge.schemas.base import Model

By = Literal["task", "relationship", "domain", "difficulty", "split", "model"]

UNLABELLED = "(none)"


class Score(Model):
    """Shares run from 0 to 1, and are None where nothing was measured."""

    name: str
    n: int
    """Items with a reply. Those that are `missing` are not among them."""
    accuracy: float | None
    low: float | None
    high: float | None
    chance: float | None
    blind: float | None
    unreadable: int
    refused: int
    missing: int
    judged: int
    answerable: float | None
    unanswerable: float | None
    both_twins: float | None
    similarity: float | None
    process: float | None
    efficacy: float | None
    difficulty_auc: float | None
    """How well `difficulty` told the wrong answers from the right ones of one task."""


@dataclass(frozen=True)
class Marked:
    run: Run
    marks: Sequence[Mark]
    direct: Mapping[tuple[str, str], float]
    """Of a run that reasons: how the same model did on each item without."""

    @cached_property
    def credits(self) -> dict[tuple[str, str], float]:
        return {mark.answer.item: mark.credit for mark in self.marks if mark.credit is not None}

    @cached_property
    def by_task(self) -> dict[str, Score]:
        return {score.name: score for score in self.scores("task")}

    @cached_property
    def overall(self) -> Score:
        """Each task counts alike."""
        return self._score(self.run.model, self.marks, by_tasks=True)

    @property
    def on_difficulty(self) -> str | None:
        if (auc := self.overall.difficulty_auc) is None:
            return None
        by_level = {score.name: score.accuracy for score in self.scores("difficulty")}
        scores = ((level, by_level.get(level)) for level in get_args(Difficulty))
        listed = ", ".join(f"{level} {own:.0%}" for level, own in scores if own is not None)
        return (
            f"By difficulty: {listed}. Within a task, difficulty tells its wrong answers from its "
            f"right ones with an AUC of {auc:.2f}, where 0.5 is chance."
        )

    def scores(self, by: By) -> list[Score]:
        if by == "model":
            return [self.overall]

        def name(mark: Mark) -> str:
            return mark.answer.task if by == "task" else mark.answer.labels.get(by, UNLABELLED)

        return [self._score(own, marks) for own, marks in grouped(self.marks, name).items()]

    def _score(self, name: str, marks: Sequence[Mark], by_tasks: bool = False) -> Score:
        answered = [mark for mark in marks if mark.outcome != "missing"]
        graded = [mark.answer for mark in answered if mark.credit is not None]
        credits, offered = self.credits, self.run.protocol.ask == "choice"

        def mean(values: Iterable[tuple[str, float | None]]) -> float | None:
            known = [(task * by_tasks, value) for task, value in values if value is not None]
            parts = grouped(known, lambda pair: pair[0]).values()
            return fmean(fmean(value for _, value in own) for own in parts) if known else None

        accuracy = low = high = None
        if graded:
            strata = [answer.task for answer in graded if by_tasks]
            values, groups = [credits[a.item] for a in graded], [a.group for a in graded]
            accuracy, low, high = share(values, groups, strata)
        answers, blind = [mark.answer for mark in answered], self.run.benchmark.blind
        twins = [answer for answer in graded if not answer.answerable]
        outcomes = Counter(mark.outcome for mark in marks)
        return Score(
            name=name,
            n=len(answered),
            accuracy=accuracy,
            low=low,
            high=high,
            chance=mean((a.task, 1 / len(a.options)) for a in graded if offered),
            blind=mean((a.task, blind.get(a.task)) for a in graded if offered),
            unreadable=outcomes["unreadable"],
            refused=outcomes["refused"],
            missing=outcomes["missing"],
            judged=sum(mark.judged for mark in marks),
            answerable=mean((a.task, credits[a.item]) for a in graded if a.answerable and twins),
            unanswerable=mean((a.task, credits[a.item]) for a in twins),
            both_twins=mean(
                (a.task, credits[a.item] * credits[a.task, a.twin])
                for a in twins
                if a.twin and (a.task, a.twin) in credits
            ),
            similarity=mean((a.task, a.verdict.similarity) for a in answers),
            process=mean((a.task, a.verdict.process) for a in answers),
            efficacy=mean(
                (a.task, credits[a.item] - self.direct[a.item])
                for a in graded
                if a.item in self.direct
            ),
            difficulty_auc=_predicted(marks),
        )


def _predicted(marks: Iterable[Mark]) -> float | None:
    """Of a right and a wrong item of one task, how often the wrong one is harder. A tie is half."""
    ranks, won, pairs = get_args(Difficulty), 0.0, 0.0
    for own in grouped(marks, lambda mark: mark.answer.task).values():
        right, wrong = np.zeros((2, len(ranks)))
        for mark in own:
            if mark.credit is not None and (level := mark.answer.labels.get("difficulty")) in ranks:
                right[ranks.index(level)] += mark.credit
                wrong[ranks.index(level)] += 1 - mark.credit
        # A task whose items are all of one difficulty has predicted nothing.
        if np.count_nonzero(right + wrong) > 1:
            won += wrong @ (right.cumsum() - right / 2)
            pairs += wrong.sum() * right.sum()
    return float(won / pairs) if pairs else None


def marked(runs: Sequence[Run], as_recorded: bool = False) -> list[Marked]:
    alone = [Marked(run, marks_of(run, as_recorded), {}) for run in runs]
    return [Marked(one.run, one.marks, next(_direct(one.run, alone), {})) for one in alone]


def _direct(run: Run, others: Sequence[Marked]) -> Iterator[Mapping[tuple[str, str], float]]:
    def setting(own: Run) -> object:
        protocol = own.protocol.model_dump(exclude={"prompt", "max_tokens"})
        return own.model, own.benchmark, own.sampling, protocol

    for other in others if run.protocol.prompt == "mmrb" else ():
        if other.run.protocol.prompt == "plain" and setting(other.run) == setting(run):
            yield other.credits
