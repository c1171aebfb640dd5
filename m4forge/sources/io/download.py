"""Downloads files once, into the workspace."""

import os
import re
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import httpx

from m4forge.errors import InputError, PullError
from m4forge.schemas.base import digest
from m4forge.store.files import replacing_file, sha256_of
from m4forge.store.workspace import Workspace

WORTH_RETRYING = (408, 425, 429)

_SUFFIX = re.compile(r"\.[a-z0-9]{1,10}")


class NotFound(InputError):
    """The server will not give this file, however often it is asked."""


def download(url: str, workspace: Workspace, sha256: str | None = None) -> Path:
    """The cached copy of `url`, which keeps its suffix. A file with a wrong hash is not kept."""
    try:
        suffix = PurePosixPath(urlsplit(url).path).suffix.lower()
        key = digest(url, sha256)
        path = workspace.downloads / key[:2] / (key + (suffix if _SUFFIX.fullmatch(suffix) else ""))
        if not path.exists():
            with replacing_file(path) as partial:
                _fetch(url, partial)
                verify_checksum(partial, sha256, url)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError) as error:
        raise NotFound(f"{url} is not a valid URL ({error}).") from error
    except httpx.HTTPError as error:
        raise PullError(f"Could not download {url}: {error}") from error
    return path


def verify_checksum(path: Path, sha256: str | None, name: str) -> None:
    if sha256 is None:
        return
    actual = sha256_of(path)
    if actual != sha256.lower():
        raise InputError(
            f"{name} has the SHA-256 checksum {actual}, but the recipe expects {sha256}. "
            "If the file was meant to change, update `sha256`."
        )


def _fetch(url: str, target: Path) -> None:
    with _client(os.getpid()).stream("GET", url) as response:
        if response.is_client_error and response.status_code not in WORTH_RETRYING:
            raise NotFound(f"{url} answered {response.status_code}. Check the address.")
        if not response.is_success:
            raise PullError(f"Could not download {url}: it answered {response.status_code}.")
        with target.open("wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)


@cache
def _client(process_id: int) -> httpx.Client:
    """One a process, so that connections are reused but never shared across a fork."""
    return httpx.Client(follow_redirects=True, timeout=60)
