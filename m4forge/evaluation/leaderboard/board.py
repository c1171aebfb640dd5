"""Models by task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from m4forge.errors import InputError
from m4forge.evaluation.scores import Marked, Score
from m4forge.rules.pools import grouped

_FULL = 0.95
"""The share of each task's items that a run needs for a rank. It allows for a failed request."""
PARTIAL = (
    f"A partial run has no rank: in some task it has under {_FULL:.0%} of the items that these "
    "runs answered."
)


@dataclass(frozen=True)
class Standing:
    marked: Marked
    scores: Sequence[Score | None]
    """In the order of the board's tasks; None where nothing was scored."""
    is_partial: bool

    @property
    def title(self) -> str:
        return self.marked.run.title

    @property
    def mean(self) -> float:
        """An absent task counts 0, or a model could rise by skipping the hard ones."""
        return fmean((score and score.accuracy) or 0 for score in self.scores)

    @property
    def items(self) -> int:
        return self.marked.overall.n

    @property
    def tasks_done(self) -> int:
        return sum(score is not None for score in self.scores)

    @property
    def interval(self) -> tuple[float, float] | None:
        overall, part = self.marked.overall, self.tasks_done / len(self.scores)
        if overall.low is None or overall.high is None:
            return None
        return overall.low * part, overall.high * part


@dataclass(frozen=True)
class Board:
    runs: Sequence[Marked]

    def __post_init__(self) -> None:
        benchmarks = {(str(one.run.benchmark), one.run.benchmark.content) for one in self.runs}
        if len(benchmarks) > 1:
            names = ", ".join(sorted(name for name, _ in benchmarks))
            raise InputError(
                f"These runs are on different items: {names}. "
                "Rank one benchmark's runs, or bring them to one release with --against VERSION."
            )
        if not self.tasks:
            raise InputError("None of these runs has a scored reply.")

    @property
    def name(self) -> str:
        return str(self.runs[0].run.benchmark)

    @cached_property
    def tasks(self) -> list[str]:
        scores = (score for one in self.runs for score in one.by_task.values())
        return list(dict.fromkeys(score.name for score in scores if score.accuracy is not None))

    @cached_property
    def standings(self) -> list[Standing]:
        def scored(one: Marked, task: str) -> Score | None:
            score = one.by_task.get(task)
            return score if score and score.accuracy is not None else None

        def is_partial(one: Marked) -> bool:
            done = one.credits.keys()
            return any(len(done & own) < _FULL * len(own) for own in self._items_by_task)

        every = (
            Standing(one, [scored(one, task) for task in self.tasks], is_partial(one))
            for one in self.runs
        )
        return sorted(every, key=lambda one: (one.is_partial, -one.mean, one.title))

    def rank(self, one: Standing) -> int | None:
        """Equal means share one."""
        ahead = (not other.is_partial and other.mean > one.mean + 1e-9 for other in self.standings)
        return None if one.is_partial else 1 + sum(ahead)

    @cached_property
    def _items_by_task(self) -> list[set[tuple[str, str]]]:
        """What any run answered. As in `eval`, `train` counts only where there is nothing else."""
        answers = [m.answer for one in self.runs for m in one.marks if m.credit is not None]
        tested = [a for a in answers if not a.labels.get("split", "").startswith("train")]
        by_task = grouped(tested or answers, lambda answer: answer.task)
        return [{answer.item for answer in own} for own in by_task.values()]

    @cached_property
    def floors(self) -> dict[str, list[float | None]]:
        """What can be had without looking, by task."""
        columns = zip(*(standing.scores for standing in self.standings), strict=True)
        fullest = [
            max((s for s in own if s and s.chance), key=lambda score: score.n, default=None)
            for own in columns
        ]
        floors = {
            "Chance": [score and score.chance for score in fullest],
            "Best blind program": [score and score.blind for score in fullest],
        }
        return {name: row for name, row in floors.items() if any(row)}

    @cached_property
    def remarks(self) -> list[str]:
        ranked = [one for one in self.standings if not one.is_partial]
        remarks = [PARTIAL] * (len(ranked) < len(self.standings))
        for at, task in enumerate(self.tasks):
            sizes = {score.n for one in ranked if (score := one.scores[at])}
            if len(sizes) > 1:
                remarks.append(f"{task}: runs have from {min(sizes)} to {max(sizes)} items.")
        answers = (answer for one in self.runs for answer in one.run.answers)
        if len(splits := {answer.labels.get("split", "") for answer in answers} - {""}) > 1:
            remarks.append(f"Items are from the splits {', '.join(sorted(splits))}.")
        for one in self.standings:
            overall, judge = one.marked.overall, one.marked.run.judge
            counts = {
                "unreadable": overall.unreadable,
                "refused": overall.refused,
                "missing": overall.missing,
                f"read by the model {judge}": overall.judged,
            }
            if said := ", ".join(f"{count} {what}" for what, count in counts.items() if count):
                remarks.append(f"{one.title}: {said}.")
            if one.marked.on_difficulty:
                remarks.append(f"{one.title}. {one.marked.on_difficulty}")
        return remarks

    @cached_property
    def contenders(self) -> list[Standing]:
        """Each model's best run that saw all images and chose among options."""
        best: dict[str, Standing] = {}
        for one in self.standings:
            protocol = one.marked.run.protocol
            if protocol.sees_everything and protocol.ask == "choice":
                best.setdefault(one.marked.run.model, one)
        return list(best.values())

    @property
    def full_contenders(self) -> list[Standing]:
        return [one for one in self.contenders if not one.is_partial]


def mean_of(shares: Sequence[float | None]) -> float | None:
    return None if None in shares else fmean(share or 0 for share in shares)
