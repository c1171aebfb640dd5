"""The five stages as Prefect tasks. Each run makes one part, and returns its path."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, get_args

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from m4forge.errors import PullError
from m4forge.flows.processes import process_pool
from m4forge.pipeline.runner import RETRY_DELAYS, Job, Pending, Progress, Result, Runner, Stage

progress_listener: ContextVar[Progress | None] = ContextVar("progress_listener", default=None)
"""Not a parameter of the flow, as parameters are sent to the server."""


def _pull_failed(task: Task[..., Any], run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, PullError)


# Prefect keeps no results: a part that exists is the cache.
@task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_DELAYS),
    retry_delay_seconds=RETRY_DELAYS,
    retry_condition_fn=_pull_failed,
)
def _step(work: Callable[[], Any]) -> Any:
    return work()


STAGES = {stage: _step.with_options(name=stage) for stage in get_args(Stage)}


class PrefectRunner(Runner):
    """A job's task runs in a thread here, and waits for a worker process to do the work.

    With Prefect's own process pool, each worker would spend seconds and 100 MB on importing it.
    """

    def __init__(
        self, threads: ThreadPoolTaskRunner[Any], pool: Executor | None, workers: int
    ) -> None:
        super().__init__(progress_listener.get())
        self._threads, self._pool, self.workers = threads, pool, workers

    def submit(self, job: Job) -> Pending:
        if (pool := self._pool) is None:
            return super().submit(job)
        work = quote(lambda: pool.submit(job).result())
        wait: Pending = self._threads.submit(
            task_for(job.stage, job.subject), {"work": work}
        ).result
        return wait

    def call(self, stage: str, subject: str, function: Callable[[], Result]) -> Result:
        return run_stage(stage, subject, function)


def run_stage(stage: str, subject: str, function: Callable[[], Result]) -> Result:
    """As a task in this process, which is tried again after a PullError."""
    # quote() stops Prefect from searching the work for futures.
    result: Result = task_for(stage, subject)(quote(function))
    return result


@contextmanager
def prefect_runner(workers: int) -> Iterator[Runner]:
    # With a thread to spare, the next job is ready when a worker is.
    with process_pool(workers) as pool, ThreadPoolTaskRunner[Any](workers + 1) as threads:
        yield PrefectRunner(threads, pool, workers)


def task_for(stage: str, subject: str) -> Task[..., Any]:
    """A stage's task, or one for a step of the driver's own, such as asking the model."""
    # Prefect formats a run's name, and a source may be called anything.
    run_name = f"{stage} {subject}".strip().replace("{", "{{").replace("}", "}}")
    return STAGES.get(stage, _step).with_options(name=stage, task_run_name=run_name)
