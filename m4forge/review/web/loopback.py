"""A page's server on loopback. Only the page's own code is served without a token."""

import errno
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from m4forge.errors import InputError, M4ForgeError
from m4forge.review.web.guards import Guarded

_STATIC = Path(__file__).with_name("static")
# Not left to `mimetypes`, which on some systems calls a script plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


class LoopbackServer:
    """Its links work as soon as it is made; requests wait for `run`."""

    def __init__(
        self, routes: Sequence[Route], port: int, page: Path = _STATIC / "index.html"
    ) -> None:
        app = Starlette(
            routes=[*_assets(page), *routes],
            exception_handlers={HTTPException: _explain, M4ForgeError: _explain},
        )
        config = uvicorn.Config(
            Guarded(app),
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server, self._socket = uvicorn.Server(config), _listening(port)
        self.url = "http://{}:{}".format(*self._socket.getsockname())

    def link_with(self, token: str) -> str:
        # Browsers never send what follows the '#', so no log can hold it.
        return f"{self.url}/#token={token}"

    def run(self) -> None:
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        """From another thread."""
        self._server.should_exit = True


def _assets(page: Path) -> list[Route]:
    """The page, the files beside it, and the reviewer's, on which every page builds."""
    files = (*_STATIC.iterdir(), *page.parent.iterdir())
    assets = {file.name: file for file in files if file.suffix in _TYPES}

    def asset(request: Request) -> Response:
        if (file := assets.get(request.path_params.get("name", page.name))) is None:
            raise HTTPException(404)
        return FileResponse(file, media_type=_TYPES[file.suffix])

    return [Route("/", asset), Route("/static/{name}", asset)]


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError) else 503)


def _listening(port: int) -> socket.socket:
    # asyncio turns off Nagle's delay, 40 ms a reply, only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(("127.0.0.1", port))
        listener.listen()
    except OSError as error:
        listener.close()
        why = "is in use" if error.errno == errno.EADDRINUSE else f"is closed ({error.strerror})"
        raise InputError(f"Port {port} {why}. Name another with --port.") from error
    return listener
