"""Runs the stages' jobs on a Dask cluster, which hands a dead worker's to another."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker
from prefect.client.schemas.objects import State
from prefect.settings import PREFECT_API_URL
from prefect_dask.task_runners import DaskTaskRunner

from m4forge.errors import InputError, M4ForgeError
from m4forge.flows.cluster.checks import Findings, check_cluster
from m4forge.flows.cluster.remote_jobs import RemoteGenerate
from m4forge.flows.cluster.software import require_software
from m4forge.flows.processes import use_one_thread
from m4forge.flows.tasks import task_for
from m4forge.pipeline.generate import Generate
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.pipeline.runner import Job, Pending, Result, Runner, retried
from m4forge.store.workspace import Workspace

_SECONDS_FOR_A_WORKER = 300
_SECONDS_BETWEEN_LOOKS = 5
_KEPT = "Finished work is kept"


class ClusterRunner(Runner):
    def __init__(self, dask: DaskTaskRunner, findings: Findings, local: Runner) -> None:
        super().__init__(local.progress)
        self._dask, self._findings, self._local = dask, findings, local
        self.workers = max(1, sum(dask.client.nthreads().values()))

    def submit(self, job: Job) -> Pending:
        if not self._findings.unseen:
            return cache(partial(self._result, job.stage, self._submit(job, job)))
        # The other stages read the sources, or all of an entry's images.
        if not (isinstance(job, Generate) and job.store.remote):
            return self._local.submit(job)
        remote = RemoteGenerate.uploaded(job, job.store.remote)
        future = self._submit(job, remote)
        return cache(lambda: remote.downloaded(self._result(job.stage, future)))

    def call(self, stage: str, subject: str, function: Callable[[], Result]) -> Result:
        return self._local.call(stage, subject, function)

    def _submit(self, job: Job, function: Callable[[], Path]) -> Future[Any]:
        # As bytes, or the scheduler would run a user's task file.
        work = partial(_on_a_worker, pickle.dumps(function), self._findings)
        with self._explaining_faults(job.stage):
            if self._findings.reach_prefect:
                task = task_for(job.stage, job.subject)
                return self._dask.submit(task, {"work": work}).wrapped_future
            future: Future[Any] = self._dask.client.submit(retried, work, pure=False)
            return future

    def _result(self, stage: str, future: Future[Any]) -> Path:
        with self._explaining_faults(stage):
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(_SECONDS_BETWEEN_LOOKS)
                if not future.done():
                    _await_a_worker(self._dask.client)
            outcome = future.result()
        part: Path = outcome.result() if isinstance(outcome, State) else outcome
        return part

    @contextmanager
    def _explaining_faults(self, stage: str) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            raise M4ForgeError(
                f"A job of '{stage}' was running on several workers when they died, as they do "
                f"when memory runs out. {_KEPT}: give them more, and build again."
            ) from None
        except Exception as error:
            if not isinstance(error, CancelledError) and self._dask.client.status == "running":
                raise
            raise M4ForgeError(
                f"The Dask scheduler at {self._dask.address} was lost or restarted. {_KEPT}: "
                "build again."
            ) from None


@contextmanager
def cluster_runner(
    address: str,
    recipe: CheckedRecipe,
    workspace: Workspace,
    local: Runner,
    log: Callable[[str], None] | None = None,
) -> Iterator[Runner]:
    """`local` runs what only the driver's machine can. `log` is the flow run's, if this is one."""
    with DaskTaskRunner(address=address) as runner:
        try:
            client = runner.client
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Give the address that `dask "
                "scheduler` prints, such as tcp://HOST:8786."
            ) from error
        local.progress("check the cluster", "", 0, 1)
        _await_a_worker(client)
        findings = check_cluster(client, recipe, workspace, PREFECT_API_URL.value() if log else "")
        local.progress("check the cluster", "", 1, 1)
        if log and findings.unseen:
            log(f"{findings.unseen}, so workers only generate, with their files at the URL.")
        if log and not findings.reach_prefect:
            log("Workers cannot reach this server, so their jobs are not shown here.")
        yield ClusterRunner(runner, findings, local)


def _await_a_worker(client: Client) -> None:
    """Dask itself would wait for ever."""
    try:
        client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise M4ForgeError(
            f"The Dask cluster has had no worker for {_SECONDS_FOR_A_WORKER} seconds. {_KEPT}: "
            "start one with `dask worker ADDRESS`, and build again."
        ) from None


def _on_a_worker(pickled: bytes, findings: Findings) -> Path:
    try:
        # With each job, as a worker may have joined since the checks.
        require_software(findings.software)
        # A job would count a file that only this machine lacks as a fault of the data.
        if absent := next((path for path in findings.shared if not path.exists()), None):
            raise InputError(f"It cannot see {absent}. Mount that at the same path on all workers.")
    except InputError as error:
        raise M4ForgeError(f"Worker {get_worker().address} cannot take part. {error}") from error
    use_one_thread()
    part: Path = pickle.loads(pickled)()
    return part
