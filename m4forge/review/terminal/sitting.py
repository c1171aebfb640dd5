"""Runs the app from the first card to the return of the leases."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from m4forge.errors import M4ForgeError
from m4forge.review.desk import Desk
from m4forge.review.terminal.app import Reviewer


@contextmanager
def sitting(desk: Desk) -> Iterator[Reviewer]:
    """Starts the desk first, so that a wrong workspace or task is an ordinary error."""
    desk.start()
    try:
        with (
            TemporaryDirectory(prefix="m4forge-review-", ignore_cleanup_errors=True) as scratch,
            ThreadPoolExecutor(max_workers=1) as desk_thread,
        ):
            yield Reviewer(desk, desk_thread, Path(scratch))
    finally:
        # Every verdict is already on disk, and leases run out by themselves.
        with suppress(M4ForgeError):
            desk.close()
