"""Loads a JSON file that is named by a path or a URL, and may lie in a zip."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

from m4forge.errors import InputError, suggest
from m4forge.schemas.settings import is_url
from m4forge.sources.download import download, verify_checksum
from m4forge.sources.image_files import is_hidden
from m4forge.sources.text import load_json, open_bytes
from m4forge.store.workspace import Workspace


def load_json_file(
    location: str, member: str | None, sha256: str | None, workspace: Workspace, member_setting: str
) -> tuple[str, Any]:
    """What messages call the file, and its content. `member_setting` is the recipe's key."""
    remote = is_url(location)
    path = download(location, workspace, sha256) if remote else Path(location)
    name = location if remote else path.name
    with open_bytes(path) as file:
        if not remote:
            verify_checksum(path, sha256, name)
        zipped = file.read(2) == b"PK"
        file.seek(0)
        content = (
            _load_member(path, member, name, member_setting) if zipped else load_json(file, name)
        )
    return name, content


def _load_member(path: Path, member: str | None, name: str, setting: str) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            chosen = _choose_member(archive.namelist(), member, name, setting)
            with archive.open(chosen) as file:
                return load_json(file, f"{chosen} in {name}")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"Cannot unpack {name} ({error}). Get a fresh copy.") from error


def _choose_member(entries: list[str], member: str | None, name: str, setting: str) -> str:
    files = sorted(
        entry
        for entry in entries
        if entry.lower().endswith(".json") and not any(map(is_hidden, PurePosixPath(entry).parts))
    )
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
