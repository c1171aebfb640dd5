"""Listens on loopback until it is stopped."""

import errno
import os
import socket
from collections.abc import Sequence
from contextlib import suppress

import uvicorn

from m4forge.errors import InputError
from m4forge.review import log
from m4forge.review.leases import Filters
from m4forge.review.queue import ReviewQueue
from m4forge.review.session import ReviewSession
from m4forge.review.web.routes import application
from m4forge.review.web.shared_session import SharedSession
from m4forge.review.web.tokens import tokens_for
from m4forge.store.workspace import Workspace

_LOOPBACK = "127.0.0.1"


class ReviewServer:
    """Its links work as soon as it is made; requests wait for `run`."""

    def __init__(
        self,
        workspace: Workspace,
        reviewers: Sequence[str],
        port: int = 0,
        task: str | None = None,
        answer_first: bool = True,
    ) -> None:
        ReviewQueue(workspace).require_task(task)
        tokens = tokens_for(workspace, [log.person(name) for name in reviewers])
        self._sessions = {
            name: SharedSession(ReviewSession(workspace, name, Filters(task), answer_first))
            for name in tokens
        }
        config = uvicorn.Config(
            application(self._sessions, tokens, workspace.images),
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server, self._socket = uvicorn.Server(config), listening(port)
        self.url = f"http://{_LOOPBACK}:{self._socket.getsockname()[1]}"
        # Browsers never send what follows the '#', so no log can hold it.
        self.links = {name: f"{self.url}/#token={token}" for name, token in tokens.items()}

    def run(self) -> None:
        try:
            with self._socket, suppress(KeyboardInterrupt):
                self._server.run([self._socket])
        finally:
            for shared in self._sessions.values():
                shared.close()

    def stop(self) -> None:
        """From another thread."""
        self._server.should_exit = True


def listening(port: int) -> socket.socket:
    # asyncio turns off Nagle's delay, 40 ms a reply, only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((_LOOPBACK, port))
        listener.listen()
    except OSError as error:
        listener.close()
        why = "is in use" if error.errno == errno.EADDRINUSE else f"is closed ({error.strerror})"
        raise InputError(f"Port {port} {why}. Name another with --port.") from error
    return listener
