"""Runs the app from the first card to the return of the leases."""

import gc
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from m4forge.errors import M4ForgeError
from m4forge.review.session import ReviewSession
from m4forge.review.terminal.app import Reviewer


@contextmanager
def reviewer_app(session: ReviewSession) -> Iterator[Reviewer]:
    """Starts the session first, so that a wrong workspace or task is an ordinary error."""
    session.start()
    # A picture is thousands of objects, which at the usual rate bring on a 300 ms pause.
    thresholds = gc.get_threshold()
    gc.set_threshold(20_000, 10, 1000)
    try:
        with (
            TemporaryDirectory(prefix="m4forge-review-", ignore_cleanup_errors=True) as scratch,
            ThreadPoolExecutor(max_workers=1) as session_thread,
        ):
            yield Reviewer(session, session_thread, Path(scratch))
    finally:
        gc.set_threshold(*thresholds)
        # Every verdict is already on disk, and leases run out by themselves.
        with suppress(M4ForgeError):
            session.close()
