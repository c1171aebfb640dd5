"""Serves a catalogue to whoever has its link."""

import secrets
from collections.abc import Callable
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from m4forge.evaluation.browsing import views
from m4forge.evaluation.browsing.catalogue import Catalogue, Query
from m4forge.review.web.loopback import LoopbackServer
from m4forge.review.web.tokens import owner_of

_PAGE = Path(__file__).with_name("static") / "browse.html"


class BrowsingServer(LoopbackServer):
    def __init__(self, catalogue: Catalogue, port: int = 0) -> None:
        token = secrets.token_urlsafe(32)
        super().__init__(_routes(catalogue, token), port, _PAGE)
        self.link = self.link_with(token)


def _routes(catalogue: Catalogue, token: str) -> list[Route]:
    def private(path: str, answer: Callable[..., object]) -> Route:
        """`answer` takes the filters, and the path's parameters."""

        def endpoint(request: Request) -> Response:
            if owner_of(request, {"reader": token}) is None:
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

    return [
        private("/api/about", about),
        private("/api/sheets/{page:int}", lambda q, page: views.sheet_view(catalogue, q, page)),
        private("/api/items/{id}", lambda q, id: views.item_view(catalogue, q, id)),
        private("/tiles/{number:int}", lambda _, number: views.tile_picture(catalogue, number)),
        private("/images/{number:int}/{index:int}", image),
    ]
