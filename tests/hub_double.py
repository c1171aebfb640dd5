"""Enough of the Hugging Face Hub, on loopback, for the real clients to read datasets from."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

_ROUTES = {
    "info": r"/api/datasets/(?P<repo>[^/]+/[^/]+)(?:/revision/(?P<revision>[^/]+))?",
    "tree": r"/api/datasets/(?P<repo>[^/]+/[^/]+)/tree/(?P<revision>[^/]+)/?(?P<path>.*)",
    "paths": r"/api/datasets/(?P<repo>[^/]+/[^/]+)/paths-info/(?P<revision>[^/]+)",
    "file": r"/datasets/(?P<repo>[^/]+/[^/]+)/resolve/(?P<revision>[^/]+)/(?P<path>.+)",
}


class HubDouble:
    """Serve `handler` and point HF_ENDPOINT at it."""

    def __init__(self):
        self.repos = {}
        self.broken = set()
        """Repositories for which the server answers 503."""
        self.handler = type("Handler", (_Handler,), {"hub": self})

    def commit(self, repo, files):
        """Makes these files, a dict of path to bytes, the repository's main branch."""
        sha = hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
        self.repos.setdefault(repo, {}).update({sha: (sha, files), "main": (sha, files)})
        return sha


def _entries(files):
    folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
    return [{"type": "directory", "path": path, "oid": "0"} for path in sorted(folders)] + [
        {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
        for path, data in files.items()
    ]


class _Handler(BaseHTTPRequestHandler):
    hub: HubDouble

    def do_GET(self):
        self.form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        for route, pattern in _ROUTES.items():
            if match := re.fullmatch(pattern, unquote(urlsplit(self.path).path)):
                return self._answer(getattr(self, f"_{route}"), **match.groupdict())
        return self._not_found("EntryNotFound")

    do_HEAD = do_POST = do_GET

    def _answer(self, route, repo, revision, path=""):
        if repo in self.hub.broken:
            return self._send(503)
        if repo not in self.hub.repos:
            return self._not_found("RepoNotFound")
        if (revision or "main") not in self.hub.repos[repo]:
            return self._not_found("RevisionNotFound")
        self.sha, self.files = self.hub.repos[repo][revision or "main"]
        return route(repo, path)

    def _info(self, repo, _):
        siblings = [{"rfilename": path} for path in self.files]
        self._json({"id": repo, "sha": self.sha, "siblings": siblings})

    def _tree(self, _, folder):
        prefix = f"{folder}/" if folder else ""
        below = [entry for entry in _entries(self.files) if entry["path"].startswith(prefix)]
        if "recursive=true" not in self.path.lower():
            below = [entry for entry in below if "/" not in entry["path"].removeprefix(prefix)]
        return self._json(below) if below else self._not_found("EntryNotFound")

    def _paths(self, *_):
        self._json([one for one in _entries(self.files) if one["path"] in self.form["paths"]])

    def _file(self, _, path):
        if path not in self.files:
            return self._not_found("EntryNotFound")
        data = self.files[path]
        headers = {"ETag": f'"{hashlib.sha1(data).hexdigest()}"', "X-Repo-Commit": self.sha}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return self._send(206, data[int(span[1]) : int(span[2] or len(data)) + 1], headers)
        return self._send(200, data, headers)

    def _json(self, value):
        self._send(200, json.dumps(value).encode(), {"Content-Type": "application/json"})

    def _not_found(self, code):
        self._send(404, headers={"X-Error-Code": code})

    def _send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
