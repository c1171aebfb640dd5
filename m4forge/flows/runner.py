"""Runs the pipeline's stages as Prefect tasks, with batches in a process pool."""

import multiprocessing
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from m4forge.errors import M4ForgeError, PullError
from m4forge.flows.processes import prepare_worker, run_and_tidy
from m4forge.pipeline.runner import Job, Progress, Result, Runner

RETRY_DELAYS: list[float] = [1, 3, 10]

progress_listener: ContextVar[Progress | None] = ContextVar("progress_listener", default=None)
"""Not a parameter of the flow, as parameters are sent to the server."""


def _pull_failed(task: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, PullError)


@task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_DELAYS),
    retry_delay_seconds=RETRY_DELAYS,
    retry_condition_fn=_pull_failed,
)
def _stage(work: Callable[[], Any]) -> Any:
    return work()


class PrefectRunner(Runner):
    """A batch's task runs in a thread here, and waits for a worker process to do the work.

    With Prefect's own process pool, each worker would spend seconds and 100 MB on importing it.
    """

    def __init__(
        self,
        tasks: ThreadPoolTaskRunner[Any],
        pool: Executor,
        workers: int,
        progress: Progress | None,
    ) -> None:
        super().__init__(progress)
        self._tasks, self._pool = tasks, pool
        self.workers = workers

    def map(
        self, stage: str, subject: str, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[Result]:
        if self.workers == 1 or len(jobs) == 1:
            return (self.call(stage, subject, partial(function, job)) for job in jobs)

        def in_a_worker(job: Job) -> Result:
            return self._pool.submit(run_and_tidy, partial(function, job)).result()

        batch = stage_task(stage, subject)
        futures = deque(
            self._tasks.submit(batch, {"work": quote(partial(in_a_worker, job))}) for job in jobs
        )
        # A result is freed with its future.
        return (futures.popleft().result() for _ in range(len(jobs)))

    def call(self, stage: str, subject: str, function: Callable[[], Result]) -> Result:
        return run_stage(stage, subject, function)


def run_stage(stage: str, subject: str, function: Callable[[], Result]) -> Result:
    """As a task in this process, which is tried again after a PullError."""
    # quote() stops Prefect from searching the work for futures.
    result: Result = stage_task(stage, subject)(quote(function))
    return result


@contextmanager
def prefect_runner(workers: int) -> Iterator[Runner]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), prepare_worker)
    try:
        # With a thread to spare, the next batch is ready when a worker is.
        with pool, ThreadPoolTaskRunner[Any](max_workers=workers + 1) as tasks:
            yield PrefectRunner(tasks, pool, workers, progress_listener.get())
    except BrokenProcessPool:
        raise M4ForgeError(
            "A worker process died, as one does when memory runs out. Finished work is kept: "
            "build again, with fewer --workers if memory is short."
        ) from None


def stage_task(stage: str, subject: str) -> Task[..., Any]:
    # Prefect formats a run's name, and a source may be called anything.
    run_name = f"{stage} {subject}".strip().replace("{", "{{").replace("}", "}}")
    return _stage.with_options(name=stage, task_run_name=run_name)
