from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from tests.sources.support import serving


@pytest.fixture
def site():
    """A web server. `pages` maps a path to its bytes, or to a status, headers and bytes."""
    pages, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            page = pages.get(self.path, (404, {}, b""))
            status, headers, body = (200, {}, page) if isinstance(page, bytes) else page
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with serving(Handler) as url:
        yield SimpleNamespace(url=url, pages=pages, requests=requests)
