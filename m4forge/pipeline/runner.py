"""Where the stages run. The pipeline says what to do; a Runner decides in which process."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

Progress = Callable[[str, str, int, int], None]
"""Hears a stage, its subject, how much of it is done and how much there is."""


class Runner:
    """Runs everything here and now. The flow's runner makes each call a Prefect task."""

    workers = 1

    def __init__(self, progress: Progress | None = None) -> None:
        self.progress: Progress = progress or (lambda *_: None)

    def map(
        self, stage: str, subject: str, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[Result]:
        """Runs jobs in workers, so they must be picklable. Results come in the jobs' order."""
        return map(function, jobs)

    def call(self, stage: str, subject: str, function: Callable[[], Result]) -> Result:
        """Runs a step in the driver."""
        return function()

    def batches(self, things: Sequence[Job], fewest: int, most: int) -> list[Sequence[Job]]:
        """Batches of nearly equal size, in a number that keeps all workers busy to the end."""
        turns = -(-len(things) // (most * self.workers))
        count = max(1, min(turns * self.workers, len(things) // fewest))
        ends = [len(things) * index // count for index in range(count + 1)]
        return [things[start:end] for start, end in pairwise(ends) if end > start]


class ThreadRunner(Runner):
    """For commands that start no flow. Image and tree libraries work outside Python's lock."""

    def __init__(self, progress: Progress | None = None) -> None:
        super().__init__(progress)
        self.workers = usable_cores()

    def map(
        self, stage: str, subject: str, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[Result]:
        with ThreadPoolExecutor(self.workers) as pool:
            yield from pool.map(function, jobs)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
