"""A pool of worker processes, which end with their parent even if it is killed."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from m4forge.errors import M4ForgeError
from m4forge.pipeline.runner import Job, Pending, Progress, Result, Runner, retried


class PoolRunner(Runner):
    """For a build that no Prefect server hears of."""

    def __init__(self, pool: Executor | None, workers: int, progress: Progress | None) -> None:
        super().__init__(progress)
        self.pool, self.workers = pool, workers

    def submit(self, job: Job) -> Pending:
        return self.pool.submit(retried, job).result if self.pool else super().submit(job)

    def call(self, stage: str, subject: str, function: Callable[[], Result]) -> Result:
        return retried(function)


@contextmanager
def process_pool(workers: int) -> Iterator[Executor | None]:
    """None for a single worker, which is then the driver itself."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        yield pool if workers > 1 else None
    except BrokenProcessPool:
        raise M4ForgeError(
            "A worker process died, as one does when memory runs out. Finished work is kept: "
            "build again, with fewer --workers if memory is short."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def collect_garbage_rarely() -> None:
    """A build makes millions of small objects without cycles, which each collection walks."""
    gc.set_threshold(100_000, 20, 20)


def use_one_thread() -> None:
    """There is already a worker for each core."""
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)
    os.environ["OMP_NUM_THREADS"] = "1"  # For PyTorch, which is imported later if at all.


def _prepare_worker() -> None:
    def exit_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports it, once.
    threading.Thread(target=exit_with_the_parent, daemon=True).start()
    use_one_thread()
    collect_garbage_rarely()
