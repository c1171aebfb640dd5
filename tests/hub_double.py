"""Enough of the Hugging Face Hub, on loopback, for the real clients to read and write datasets."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

WRITER, READER = "hf_writer", "hf_reader"
"""Tokens of the user `me`, who is a member of `org`."""

_OWNERS = ("me", "org")
_LARGE = (".parquet", ".jpg", ".png", ".zip")
_REPO, _AT = r"(?P<name>[^/]+/[^/]+)", r"(?P<revision>[^/]+)"
_API = rf"/api/datasets/{_REPO}"
_READS = {
    "whoami": "GET /api/whoami-v2",
    "validate": "POST /api/validate-yaml",
    "info": rf"GET {_API}(?:/revision/{_AT})?",
    "refs": rf"GET {_API}/refs",
    "commits": rf"GET {_API}/commits/{_AT}",
    "tree": rf"GET {_API}/tree/{_AT}/?(?P<path>.*)",
    "paths": rf"POST {_API}/paths-info/{_AT}",
    "file": rf"(?:GET|HEAD) /datasets/{_REPO}/resolve/{_AT}/(?P<path>.+)",
    "may_write": rf"GET {_API}/auth-check/write",
}
WRITES = {
    "create": "POST /api/repos/create",
    "preupload": rf"POST {_API}/preupload/{_AT}",
    "batch": rf"POST /datasets/{_REPO}\.git/info/lfs/objects/batch",
    "blob": rf"PUT /lfs/{_REPO}/(?P<path>\w+)",
    "commit": rf"POST {_API}/commit/{_AT}",
    "tag": rf"POST {_API}/tag/{_AT}",
    "settings": rf"PUT {_API}/settings",
}


@dataclass
class Repo:
    private: bool = False
    commits: dict = field(default_factory=dict)
    """The files of each, from the first to the head of the main branch."""
    tags: dict = field(default_factory=dict)
    blobs: dict = field(default_factory=dict)

    def commit(self, files):
        hashes = sorted((path, _git_id(data)) for path, data in files.items())
        sha = hashlib.sha1(repr((list(self.commits), hashes)).encode()).hexdigest()
        self.commits[sha] = files
        return sha

    def resolve(self, revision):
        return list(self.commits)[-1] if revision == "main" else self.tags.get(revision, revision)

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]


class HubDouble:
    """Serve `handler` and point HF_ENDPOINT at it."""

    def __init__(self):
        self.repos = {}
        self.broken = set()
        """Repositories for which the server answers 503."""
        self.lacks = set()
        """Routes that it does not offer."""
        self.served = []
        """The route, the repository and the path of each request that was not cut."""
        self.cuts = lambda route, repo: False
        """Called before each request. If it says so, the connection is dropped instead."""
        self.lock = threading.Lock()
        self.handler = type("Handler", (_Handler,), {"hub": self})

    def commit(self, repo, files):
        """Makes these files, a dict of path to bytes, the repository's main branch."""
        return self.repos.setdefault(repo, Repo()).commit(files)

    def writes(self):
        return [request for request in self.served if request[0] in WRITES]


def _git_id(data):
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()


def _entry(path, data):
    entry = {"type": "file", "path": path, "size": len(data), "oid": _git_id(data)}
    if not path.endswith(_LARGE):
        return entry
    lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 130}
    return entry | {"oid": _git_id(repr(lfs).encode()), "lfs": lfs}


def _entries(files):
    folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
    return [{"type": "directory", "path": path, "oid": "0"} for path in sorted(folders)] + [
        _entry(path, data) for path, data in files.items()
    ]


class _Refusal(Exception):
    def __init__(self, status, message, code=None):
        self.status = status
        self.headers = {"X-Error-Message": message} | ({"X-Error-Code": code} if code else {})


class _Handler(BaseHTTPRequestHandler):
    hub: HubDouble

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        request = f"{self.command} {unquote(urlsplit(self.path).path)}"
        try:
            for route, pattern in (_READS | WRITES).items():
                if route not in self.hub.lacks and (match := re.fullmatch(pattern, request)):
                    with self.hub.lock:
                        return self._answer(route, **match.groupdict())
            raise _Refusal(404, "No such route", "EntryNotFound")
        except _Refusal as refusal:
            return self._send(refusal.status, headers=refusal.headers)

    do_HEAD = do_POST = do_PUT = do_GET

    def _answer(self, route, name=None, revision=None, path=""):
        if self.hub.cuts(route, name):
            return None
        self.hub.served.append((route, name, path))
        if name in self.hub.broken:
            return self._send(503)
        if self.token not in ("", READER, WRITER):
            raise _Refusal(401, "Invalid credentials in Authorization header")
        self.name, self.subject = name, path
        if name:
            self._open(name, revision or "main", signed=route == "blob")
        if route in ("may_write", *WRITES) and route != "blob":
            self._require_writer(name or self._sent()["organization"])
        answer = getattr(self, f"_{route}")()
        if answer is None:
            return None
        return self._send(200, json.dumps(answer).encode(), {"Content-Type": "application/json"})

    def _open(self, name, revision, signed):
        self.repo = self.hub.repos.get(name)
        member = signed or (self.token and name.partition("/")[0] in _OWNERS)
        if not self.repo or (self.repo.private and not member):
            raise _Refusal(404 if self.token else 401, "Repository not found", "RepoNotFound")
        self.sha = self.repo.resolve(revision)
        if self.sha not in self.repo.commits:
            raise _Refusal(404, "Invalid rev id", "RevisionNotFound")
        self.files = self.repo.commits[self.sha]

    def _require_writer(self, name):
        if self.token != WRITER or name.partition("/")[0] not in _OWNERS:
            raise _Refusal(403 if self.token else 401, "You have no write access here")

    def _sent(self):
        return json.loads(self.body)

    def _url(self, path):
        return f"http://{self.headers['Host']}/{path}"

    def _whoami(self):
        if not self.token:
            raise _Refusal(401, "Invalid username or password.")
        auth = {"accessToken": {"role": "write" if self.token == WRITER else "read"}}
        return {"name": "me", "orgs": [{"name": "org", "roleInOrg": "write"}], "auth": auth}

    def _validate(self):
        try:
            yaml.safe_load(self._sent()["content"].split("---\n")[1])
        except yaml.YAMLError as error:
            return self._send(400, json.dumps({"errors": [{"message": str(error)}]}).encode())
        return {}

    def _may_write(self):
        return {}

    def _info(self):
        siblings = [{"rfilename": path} for path in self.files]
        info = {"id": self.name, "sha": self.sha, "private": self.repo.private}
        return info | {"siblings": siblings}

    def _refs(self):
        def listed(kind, refs):
            return [{"name": n, "ref": f"refs/{kind}/{n}", "targetCommit": refs[n]} for n in refs]

        branches = listed("heads", {"main": self.sha})
        return {"branches": branches, "tags": listed("tags", self.repo.tags), "converts": []}

    def _commits(self):
        blank = {"authors": [], "date": "2026-01-01T00:00:00.000Z", "title": "", "message": ""}
        return [{"id": sha, **blank} for sha in reversed(self.repo.commits)]

    def _tree(self):
        prefix = f"{self.subject}/" if self.subject else ""
        below = [entry for entry in _entries(self.files) if entry["path"].startswith(prefix)]
        if "recursive=true" not in self.path.lower():
            below = [entry for entry in below if "/" not in entry["path"].removeprefix(prefix)]
        if prefix and not below:
            raise _Refusal(404, "No such folder", "EntryNotFound")
        return below

    def _paths(self):
        asked = parse_qs(self.body.decode())["paths"]
        return [entry for entry in _entries(self.files) if entry["path"] in asked]

    def _file(self):
        if self.subject not in self.files:
            raise _Refusal(404, "No such file", "EntryNotFound")
        data = self.files[self.subject]
        headers = {"ETag": f'"{_git_id(data)}"', "X-Repo-Commit": self.sha}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return self._send(206, data[int(span[1]) : int(span[2] or len(data)) + 1], headers)
        return self._send(200, data, headers)

    def _create(self):
        sent = self._sent()
        name = f"{sent['organization']}/{sent['name']}"
        if sent.get("type") != "dataset":
            raise _Refusal(400, "The double has only datasets")
        if name in self.hub.repos:
            raise _Refusal(409, "You already created this dataset repo")
        self.hub.repos[name] = Repo(private=sent.get("visibility") == "private")
        self.hub.commit(name, {".gitattributes": b"*.parquet filter=lfs\n"})
        return {"url": self._url(f"datasets/{name}")}

    def _preupload(self):
        def described(path):
            entry = _entry(path, self.files[path]) if path in self.files else {}
            mode = "lfs" if path.endswith(_LARGE) else "regular"
            oid = entry.get("lfs", entry).get("oid")
            return {"path": path, "uploadMode": mode, "shouldIgnore": False, "oid": oid}

        return {"files": [described(file["path"]) for file in self._sent()["files"]]}

    def _batch(self):
        def asked_for(blob):
            upload = {"upload": {"href": self._url(f"lfs/{self.name}/{blob['oid']}")}}
            return blob if blob["oid"] in self.repo.blobs else blob | {"actions": upload}

        return {"objects": list(map(asked_for, self._sent()["objects"]))}

    def _blob(self):
        if hashlib.sha256(self.body).hexdigest() != self.subject:
            raise _Refusal(400, "The content does not match its oid")
        self.repo.blobs[self.subject] = self.body
        return {}

    def _commit(self):
        header, *changes = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", self.sha) != self.sha:
            raise _Refusal(412, "A commit has happened since")
        if len(changes) > 100:
            raise _Refusal(413, "More files than the Hub advises for a commit")
        files = dict(self.files)
        for kind, change in ((one["key"], one["value"]) for one in changes):
            path = change["path"]
            if kind == "file" and not path.endswith(_LARGE):
                files[path] = base64.b64decode(change["content"])
            elif kind == "lfsFile" and change["oid"] in self.repo.blobs:
                files[path] = self.repo.blobs[change["oid"]]
            elif kind == "deletedFile" and path in files:
                del files[path]
            else:
                raise _Refusal(400, f"Cannot apply {kind} to {path}")
        sha = self.repo.commit(files)
        return {"commitOid": sha, "commitUrl": self._url(f"datasets/{self.name}/commit/{sha}")}

    def _tag(self):
        if (tag := self._sent()["tag"]) in self.repo.tags:
            raise _Refusal(409, "Tag reference exists already")
        self.repo.tags[tag] = self.sha
        return {}

    def _settings(self):
        self.repo.private = self._sent()["visibility"] == "private"
        return {}

    def _send(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
