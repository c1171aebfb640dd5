"""Frees what nothing in a workspace refers to."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from m4forge.errors import InputError
from m4forge.exports.release import ROWS
from m4forge.review.authoring import authoring_lock
from m4forge.schemas.base import Model
from m4forge.store.cache import open_cache
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace

_IMAGE = re.compile(r"[0-9a-f]{64}\.[a-z0-9]+")
_PULLED = "[0-9a-f]" * 16
"""The names that a pull gives its folders. A workspace may also be a user's own folder."""


class Freed(Model):
    images: int
    kept_images: int
    bytes: int
    left_at: str | None
    """The images' URL, or their folder if it is shared. Nothing is deleted there."""


def collect_garbage(workspace: Workspace, dry_run: bool = False) -> Freed:
    """Keeps what the queue, any release, or a build since the last whole one has used."""
    if not (workspace.database.exists() or workspace.finished_work.exists()):
        raise InputError(f"{workspace.root} is no workspace. Name one with --workspace.")
    store = workspace.images
    with (
        workspace.sole_build(),
        authoring_lock(workspace),
        open_cache(workspace.finished_work) as cache,
    ):
        stale = _stale_samples(workspace)
        texts = [
            *(shard for shard in workspace.samples.glob("*/*.jsonl") if shard.parent not in stale),
            *workspace.records.glob("*.jsonl"),
            *workspace.release("*").parent.glob(f"*/{ROWS}"),
        ]
        wanted = cache.wanted_images() | _named_in(_queued(workspace)) | _named_in(_lines(texts))
        stored = [path for path in store.root.glob("*/*") if _IMAGE.fullmatch(path.name)]
        # Nothing in a shared folder says which workspace needs which image.
        unwanted = [] if store.is_shared else [path for path in stored if path.name not in wanted]
        litter = [*unwanted, *stale, *_leftovers(workspace)]
        size = sum(map(_size, litter))
        if not dry_run:
            for path in litter:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            cache.prune()  # Last, as it needs some room of its own.
    shared = str(store.root) if store.is_shared else None
    return Freed(
        images=len(unwanted),
        kept_images=len(stored) - len(unwanted),
        bytes=size,
        left_at=store.remote.url if store.remote else shared,
    )


def _stale_samples(workspace: Workspace) -> list[Path]:
    """A build touches the folders that it reads."""
    if not workspace.last_build.exists():
        return []
    since = workspace.last_build.stat().st_mtime_ns
    return [one for one in workspace.samples.glob(_PULLED) if one.stat().st_mtime_ns < since]


def _leftovers(workspace: Workspace) -> Iterator[Path]:
    """Of killed builds, and the shards of a draft that was deleted."""
    yield from workspace.downloads.glob("*/.*.partial")
    if not workspace.images.is_shared:
        yield from workspace.images.root.glob("*/.*.partial")
    for folder in (workspace.root, workspace.release("*").parent):
        yield from folder.glob(".*.partial")
    shards = workspace.kept_shards.glob("*")
    yield from (shard for shard in shards if shard.stat().st_nlink == 1)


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
