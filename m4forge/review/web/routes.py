"""The server's addresses. Only the page's own code is served without a token."""

import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from m4forge.errors import InputError, M4ForgeError
from m4forge.review.web.actions import ACTIONS
from m4forge.review.web.guards import Guarded
from m4forge.review.web.shared_session import SharedSession, StaleTurn
from m4forge.review.web.tokens import owner_of
from m4forge.schemas.base import Problem
from m4forge.store.images import ImageStore

_STATIC = Path(__file__).with_name("static")
# Not left to `mimetypes`, which on some systems calls a script plain text.
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
_STORED_IMAGE = re.compile(r"[0-9a-f]{64}\.[a-z0-9]{1,8}")
_MOST_BYTES = 1 << 20


def application(
    sessions: Mapping[str, SharedSession], tokens: Mapping[str, str], images: ImageStore
) -> ASGIApp:
    assets = {file.name: file for file in _STATIC.iterdir() if file.suffix in _TYPES}

    def session_of(request: Request) -> SharedSession:
        # A header, not a cookie: cookies go to every other port of localhost too.
        offered = request.headers.get("authorization", "").removeprefix("Bearer ")
        if (name := owner_of(offered, tokens)) is None:
            raise HTTPException(401, "Open the link that `m4forge review web` printed for you.")
        return sessions[name]

    def asset(request: Request) -> Response:
        if (file := assets.get(request.path_params.get("name", "index.html"))) is None:
            raise HTTPException(404)
        return FileResponse(file, media_type=_TYPES[file.suffix])

    def image(request: Request) -> Response:
        session_of(request)
        file = request.path_params["file"]
        if not _STORED_IMAGE.fullmatch(file) or not images.path(file).is_file():
            raise HTTPException(404, "The workspace has no such image.")
        # Bytes alone: a file's time would tell which of a pair was made later.
        return Response(images.path(file).read_bytes(), media_type="application/octet-stream")

    def state(request: Request) -> Response:
        return JSONResponse(session_of(request).state())

    def progress(request: Request) -> Response:
        return JSONResponse(session_of(request).progress())

    async def act(request: Request) -> Response:
        shared = session_of(request)
        if (kind := ACTIONS.get(request.path_params["action"])) is None:
            raise HTTPException(404)
        try:
            action = kind.model_validate_json(await _body_of(request))
        except ValidationError as error:
            raise InputError(f"The request is not valid: {Problem.of(error).what}.") from error
        try:
            return JSONResponse(await run_in_threadpool(shared.act, action))
        except StaleTurn as stale:
            current = await run_in_threadpool(shared.state)
            return JSONResponse({"error": str(stale), "state": current}, 409)

    routes = [
        Route("/", asset),
        Route("/static/{name}", asset),
        Route("/images/{file}", image),
        Route("/api/state", state),
        Route("/api/progress", progress),
        Route("/api/{action}", act, methods=["POST"]),
    ]
    handlers = {HTTPException: _explain, M4ForgeError: _explain}
    return Guarded(Starlette(routes=routes, exception_handlers=handlers))


async def _body_of(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MOST_BYTES:
            raise HTTPException(413, "That is too much text.")
    return body


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError) else 503)
