"""Frees what nothing in a workspace refers to."""

import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import get_args

from m4forge.errors import InputError
from m4forge.exports.release import ROWS
from m4forge.pipeline.fingerprints import file_state
from m4forge.pipeline.runner import Stage
from m4forge.review.authoring import authoring_lock
from m4forge.schemas.base import Model
from m4forge.store.database import transaction
from m4forge.store.parts import files_named_in
from m4forge.store.workspace import Workspace

_IMAGE = re.compile(r"[0-9a-f]{64}\.[a-z0-9]+")


class Freed(Model):
    images: int
    kept_images: int
    bytes: int
    left_at: str | None
    """The images' URL, or their folder if it is shared. Nothing is deleted there."""


def collect_garbage(workspace: Workspace, dry_run: bool = False) -> Freed:
    """Keeps what the queue, any release, or a build since the last whole one has used."""
    if not (workspace.database.exists() or workspace.marker.exists()):
        raise InputError(f"{workspace.root} is no workspace. Name one with --workspace.")
    store = workspace.images
    with workspace.sole_build(), authoring_lock(workspace):
        stale = _stale_files(workspace)
        parts = (one for one in _cached(workspace) - stale if one.suffix == ".parquet")
        texts = [
            *workspace.records.glob("*.jsonl"),
            *workspace.release("*").parent.glob(f"*/{ROWS}"),
        ]
        wanted = _named_in(chain(_queued(workspace), _lines(texts), *map(files_named_in, parts)))
        stored = [path for path in store.root.glob("*/*") if _IMAGE.fullmatch(path.name)]
        # Nothing in a shared folder says which workspace needs which image.
        unwanted = [] if store.is_shared else [path for path in stored if path.name not in wanted]
        litter = {*unwanted, *stale, *_leftovers(workspace)}
        size = sum(map(_size, litter))
        if not dry_run:
            for path in litter:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    shared = str(store.root) if store.is_shared else None
    return Freed(
        images=len(unwanted),
        kept_images=len(stored) - len(unwanted),
        bytes=size,
        left_at=store.remote.url if store.remote else shared,
    )


def _cached(workspace: Workspace) -> set[Path]:
    return {file for stage in get_args(Stage) for file in workspace.parts(stage).rglob("*.*")}


def _stale_files(workspace: Workspace) -> set[Path]:
    """A build touches the parts that it uses. A shard goes by the part beside it."""
    if not workspace.last_build.exists():
        return set()
    since = workspace.last_build.stat().st_mtime_ns
    dated = ((file, file_state(file.with_suffix(".parquet"))) for file in _cached(workspace))
    return {file for file, state in dated if state is None or state[1] < since}


def _leftovers(workspace: Workspace) -> Iterator[Path]:
    """Of killed builds."""
    yield from workspace.downloads.glob("*/.*.partial")
    if not workspace.images.is_shared:
        yield from workspace.images.root.glob("*/.*.partial")
    for folder in (workspace.root, workspace.release("*").parent):
        yield from folder.glob(".*.partial")


def _queued(workspace: Workspace) -> list[str]:
    if not workspace.database.exists():
        return []
    with transaction(workspace) as database:
        rows = database.execute(
            f"""SELECT DISTINCT unnest(regexp_extract_all(content, '{_IMAGE.pattern}')) FROM (
                SELECT content FROM items UNION ALL SELECT before FROM edits
                UNION ALL SELECT after FROM edits
            )"""
        )
        return [name for (name,) in rows.fetchall()]


def _lines(files: Iterable[Path]) -> Iterator[str]:
    for file in files:
        with file.open(encoding="utf-8", errors="replace") as lines:
            yield from lines


def _named_in(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in _IMAGE.findall(text)}


def _size(path: Path) -> int:
    return sum(one.stat().st_size for one in (path, *path.rglob("*")) if one.is_file())
