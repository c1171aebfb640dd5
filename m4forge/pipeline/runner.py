"""Where the stages run. The pipeline says what to do; a Runner decides in which process."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, Literal, TypeVar

from m4forge.errors import PullError

Thing = TypeVar("Thing")
Result = TypeVar("Result")

Stage = Literal["ingest", "annotate", "partition", "generate", "select_and_audit", "write"]
Progress = Callable[[str, str, int, int], None]
"""Hears a stage, its subject, how much of it is done and how much there is."""
Pending = Callable[[], Path]
"""Waits until a job's part is written."""

RETRY_DELAYS: list[float] = [1, 3, 10]


@dataclass(frozen=True)
class Job(ABC):
    """Makes one part, from settings and the paths of other parts. It is pickled to a worker."""

    stage: ClassVar[Stage]

    subject: str
    """The source or the task entry."""
    output: Path

    @abstractmethod
    def run(self) -> None: ...

    def __call__(self) -> Path:
        self.run()
        return self.output


class Runner:
    """Runs everything here and now."""

    workers = 1

    def __init__(self, progress: Progress | None = None) -> None:
        self.progress: Progress = progress or (lambda *_: None)

    def submit(self, job: Job) -> Pending:
        output = self.call(job.stage, job.subject, job)
        return lambda: output

    def call(self, stage: str, subject: str, function: Callable[[], Result]) -> Result:
        """Runs a step in the driver."""
        return function()

    def map(self, function: Callable[[Thing], Result], things: Sequence[Thing]) -> Iterator[Result]:
        """For work on what the driver has in memory. Results come in order."""
        return map(function, things)

    def batches(self, things: Sequence[Thing], fewest: int, most: int) -> list[Sequence[Thing]]:
        """Batches of nearly equal size, in a number that keeps all workers busy to the end."""
        turns = -(-len(things) // (most * self.workers))
        count = max(1, min(turns * self.workers, len(things) // fewest))
        ends = [len(things) * index // count for index in range(count + 1)]
        return [things[start:end] for start, end in pairwise(ends) if end > start]


class ThreadRunner(Runner):
    """Image and tree libraries work outside Python's lock."""

    def __init__(self, progress: Progress | None = None, workers: int | None = None) -> None:
        super().__init__(progress)
        self.workers = workers or usable_cores()
        self._pool = ThreadPoolExecutor(self.workers)

    def submit(self, job: Job) -> Pending:
        return self._pool.submit(job).result

    def map(self, function: Callable[[Thing], Result], things: Sequence[Thing]) -> Iterator[Result]:
        return self._pool.map(function, things)


def retried(work: Callable[[], Result]) -> Result:
    """After a network fault, as a Prefect task is."""
    for delay in RETRY_DELAYS:
        with suppress(PullError):
            return work()
        time.sleep(delay)
    return work()


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
