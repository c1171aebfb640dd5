"""The addresses that a reviewer's token opens."""

import re
from collections.abc import Mapping

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from m4forge.errors import InputError
from m4forge.review.web.actions import ACTIONS
from m4forge.review.web.shared_session import SharedSession, StaleTurn
from m4forge.review.web.tokens import owner_of
from m4forge.schemas.base import Problem
from m4forge.store.images import ImageStore

_STORED_IMAGE = re.compile(r"[0-9a-f]{64}\.[a-z0-9]{1,8}")
_MOST_BYTES = 1 << 20


def routes(
    sessions: Mapping[str, SharedSession], tokens: Mapping[str, str], images: ImageStore
) -> list[Route]:
    def session_of(request: Request) -> SharedSession:
        if (name := owner_of(request, tokens)) is None:
            raise HTTPException(401, "Open the link that `m4forge review web` printed for you.")
        return sessions[name]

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

    return [
        Route("/images/{file}", image),
        Route("/api/state", state),
        Route("/api/progress", progress),
        Route("/api/{action}", act, methods=["POST"]),
    ]


async def _body_of(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MOST_BYTES:
            raise HTTPException(413, "That is too much text.")
    return body
