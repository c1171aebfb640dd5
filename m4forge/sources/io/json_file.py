"""Loads a JSON file that is named by a path or a URL, and may lie in a zip."""

import io
from pathlib import Path
from typing import Any

from m4forge.errors import InputError, suggest
from m4forge.schemas.limits import LARGEST_JSON_MEMBER
from m4forge.schemas.settings import is_url
from m4forge.sources.io.archives import BadArchive, open_archive
from m4forge.sources.io.download import download, verify_checksum
from m4forge.sources.io.text import load_json, open_bytes
from m4forge.store.workspace import Workspace


def load_json_file(
    location: str,
    member: str | None,
    sha256: str | None,
    workspace: Workspace,
    member_setting: str,
    encoding: str,
) -> tuple[str, Any]:
    """What messages call the file, and its content. `member_setting` is the recipe's key."""
    name, data = read_json_file(location, member, sha256, workspace, member_setting)
    return name, load_json(io.BytesIO(data), name, encoding)


def read_json_file(
    location: str, member: str | None, sha256: str | None, workspace: Workspace, member_setting: str
) -> tuple[str, bytes]:
    """The same, not yet parsed."""
    remote = is_url(location)
    path = download(location, workspace, sha256) if remote else Path(location)
    name = location if remote else path.name
    with open_bytes(path) as file:
        if not remote:
            verify_checksum(path, sha256, name)
        if file.read(2) != b"PK":
            return name, path.read_bytes()
    try:
        with open_archive(path) as archive:
            chosen = _choose_member(archive.names, member, name, member_setting)
            return f"{chosen} in {name}", archive.read(chosen, LARGEST_JSON_MEMBER)
    except BadArchive as error:
        raise InputError(f"Cannot unpack {name} ({error}). Get a fresh copy.") from error


def _choose_member(entries: list[str], member: str | None, name: str, setting: str) -> str:
    files = sorted(entry for entry in entries if entry.lower().endswith(".json"))
    if member in files:
        return str(member)
    matches = [file for file in files if member is None or file.endswith(f"/{member}")]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{name} holds several JSON files. Set `{setting}` to one of: {', '.join(matches)}."
        )
    raise InputError(f"{name} holds no {member or 'JSON file'}. {suggest(member or '', files)}")
