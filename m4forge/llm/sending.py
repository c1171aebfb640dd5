"""Runs a round of calls on an event loop of its own, whatever the caller's thread is doing."""

import asyncio
import queue
import threading
from collections.abc import Sequence
from contextlib import suppress

from m4forge.llm.batches import BatchSender
from m4forge.llm.call import Call
from m4forge.llm.completion import Completion
from m4forge.llm.connection import Connection
from m4forge.llm.direct import DirectSender
from m4forge.llm.request import Failure
from m4forge.llm.session import Deliver, Session

_WAKE_SECONDS = 0.2


def send(session: Session, calls: Sequence[Call], deliver: Deliver) -> None:
    """Calls `deliver` on this thread. An interrupt here cancels whatever is in flight."""
    events: queue.SimpleQueue[tuple[Call, Completion | Failure] | BaseException | None]
    events = queue.SimpleQueue()

    async def send_all() -> None:
        connection = Connection(session)
        sender = BatchSender if session.settings.batch else DirectSender
        async with connection.sdk:
            await sender(connection, lambda *result: events.put(result)).send_all(calls)

    loop = asyncio.new_event_loop()
    task = loop.create_task(send_all())

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop):
            try:
                loop.run_until_complete(task)
            except BaseException as error:  # noqa: BLE001  (the caller's thread raises it)
                events.put(error)
            else:
                events.put(None)

    thread = threading.Thread(target=run, name="m4forge-llm", daemon=True)
    thread.start()
    try:
        # An interpreter that is shutting down waits for worker threads, so a worker gives up.
        while threading.main_thread().is_alive():
            try:
                event = events.get(timeout=_WAKE_SECONDS)
            except queue.Empty:
                continue
            if event is None:
                return
            if isinstance(event, BaseException):
                raise event
            deliver(*event)
        raise KeyboardInterrupt
    finally:
        with suppress(RuntimeError):  # The loop has closed already.
            loop.call_soon_threadsafe(task.cancel)
        thread.join(timeout=2)
