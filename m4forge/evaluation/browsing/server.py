"""Serves a catalogue on loopback. Only the page's own code is served without the token."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from m4forge.errors import InputError, M4ForgeError
from m4forge.evaluation.browsing import views
from m4forge.evaluation.browsing.catalogue import Catalogue, Query
from m4forge.review.web.guards import Guarded
from m4forge.review.web.server import listening
from m4forge.review.web.tokens import owner_of

_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


class BrowsingServer:
    """Its link works as soon as it is made; requests wait for `run`."""

    def __init__(self, catalogue: Catalogue, port: int = 0) -> None:
        token = secrets.token_urlsafe(32)
        app = _application(catalogue, token)
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=5
        )
        self._server, self._socket = uvicorn.Server(config), listening(port)
        self.url = "http://{}:{}".format(*self._socket.getsockname())
        self.link = f"{self.url}/#token={token}"

    def run(self) -> None:
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        """From another thread."""
        self._server.should_exit = True


def _application(catalogue: Catalogue, token: str) -> ASGIApp:
    folders = (files(package) / "static" for package in ("m4forge.review.web", __package__))
    assets = {file.name: file for folder in folders for file in folder.iterdir()}

    def asset(request: Request) -> Response:
        name = request.path_params.get("name", "browse.html")
        if name not in assets:
            raise HTTPException(404)
        return Response(assets[name].read_bytes(), media_type=_TYPES.get(name.rpartition(".")[2]))

    def private(path: str, answer: Callable[..., object]) -> Route:
        """`answer` takes the filters, and the path's parameters."""

        def endpoint(request: Request) -> Response:
            offered = request.headers.get("authorization", "").removeprefix("Bearer ")
            if owner_of(offered, {"reader": token}) is None:
                raise HTTPException(401, "Open the link that `m4forge browse` printed.")
            if request.path_params.get("number", -1) >= len(catalogue.entries):
                raise HTTPException(404)
            query = Query(
                **{name: request.query_params.get(name, "") for name in Query.model_fields}
            )
            found = answer(query, **request.path_params)
            return Response(found) if isinstance(found, bytes) else JSONResponse(found)

        return Route(path, endpoint)

    def about(_: Query) -> object:
        catalogue.read_statuses()
        return views.about_view(catalogue)

    def image(_: Query, number: int, index: int) -> bytes:
        if index >= len(images := catalogue.images(number)):
            raise HTTPException(404)
        return images[index]

    routes = [
        Route("/", asset),
        Route("/static/{name}", asset),
        private("/api/about", about),
        private("/api/sheets/{page:int}", lambda q, page: views.sheet_view(catalogue, q, page)),
        private("/api/items/{id}", lambda q, id: views.item_view(catalogue, q, id)),
        private("/tiles/{number:int}", lambda _, number: views.tile_picture(catalogue, number)),
        private("/images/{number:int}/{index:int}", image),
    ]
    handlers = {HTTPException: _explain, M4ForgeError: _explain}
    return Guarded(Starlette(routes=routes, exception_handlers=handlers))


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError) else 503)
