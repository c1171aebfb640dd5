"""Each reviewer's secret. It is kept in the workspace, so that links survive a restart."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from filelock import FileLock
from pydantic import Field, TypeAdapter, ValidationError
from starlette.requests import Request

from m4forge.errors import InputError
from m4forge.store.files import replacing_file
from m4forge.store.workspace import Workspace

_TOKENS = TypeAdapter(dict[str, Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{32,}$")]])


def tokens_for(workspace: Workspace, names: Sequence[str]) -> dict[str, str]:
    """By name. Only these names' tokens, though the file remembers everyone's."""
    file = workspace.root / "review-tokens.json"
    try:
        with FileLock(file.with_suffix(".lock")):
            tokens = {name: secrets.token_urlsafe(32) for name in names} | _read(file)
            with replacing_file(file) as partial:
                partial.touch(mode=0o600)
                partial.write_bytes(_TOKENS.dump_json(tokens, indent=2))
    except OSError as error:
        raise InputError(
            f"Cannot keep the reviewers' links in {file}: {error.strerror}."
        ) from error
    return {name: tokens[name] for name in names}


def owner_of(request: Request, tokens: Mapping[str, str]) -> str | None:
    """Compares with every token in full, so that the time taken tells nothing."""
    # A header, not a cookie: cookies go to every other port of localhost too.
    offered = request.headers.get("authorization", "").removeprefix("Bearer ")
    owners = [
        name
        for name, token in tokens.items()
        if secrets.compare_digest(offered.encode(), token.encode())
    ]
    return owners[0] if owners else None


def _read(file: Path) -> dict[str, str]:
    try:
        return _TOKENS.validate_json(file.read_bytes()) if file.exists() else {}
    except ValidationError as error:
        raise InputError(f"{file} is damaged. Delete it, and everyone gets a new link.") from error
