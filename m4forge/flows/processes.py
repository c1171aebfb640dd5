"""Sets up a build's processes. Children end with their parent, even if it is killed."""

import ctypes
import gc
import multiprocessing
import os
import platform
import signal
import threading
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def exit_after(wait: Callable[[], object]) -> None:
    """Also leaves Ctrl-C to the parent, which reports it once."""

    def watch() -> None:
        wait()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def collect_garbage_rarely() -> None:
    """A build holds millions of small objects without cycles, which each collection walks."""
    gc.set_threshold(100_000, 20, 20)


def reuse_freed_memory() -> None:
    """glibc would hand each freed image back to the system, and fault the next in page by page."""
    if glibc := _glibc():
        glibc.mallopt(_M_MMAP_THRESHOLD, 8 << 20)
        glibc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def run_and_tidy(work: Callable[[], _Result]) -> _Result:
    """Or a worker would keep the memory of its largest job to the end."""
    try:
        return work()
    finally:
        if glibc := _glibc():
            glibc.malloc_trim(0)


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def use_one_thread() -> None:
    """There is already a worker for each core."""
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)


def prepare_worker() -> None:
    use_one_thread()
    collect_garbage_rarely()
    reuse_freed_memory()
    if parent := multiprocessing.parent_process():
        exit_after(parent.join)
