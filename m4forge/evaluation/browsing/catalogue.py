"""A release's items, to be searched. It holds their words, and reads the rest when it is shown."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from pydantic import ValidationError

from m4forge.errors import InputError, M4ForgeError
from m4forge.evaluation.browsing.replies import Key, replies_to
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.release import ROWS, Release, read_manifest
from m4forge.review.log import Status
from m4forge.review.queue import ReviewQueue
from m4forge.schemas.base import Model
from m4forge.schemas.row import Row
from m4forge.store.workspace import Workspace

EDITED = "edited"
"""The status of an item that a reviewer has since replaced with a corrected version."""


class Query(Model):
    """What is blank does not filter."""

    search: str = ""
    task: str = ""
    status: str = ""
    difficulty: str = ""
    missed: str = ""
    """The title of a run."""


class Entry(NamedTuple):
    key: Key
    offset: int
    difficulty: str
    reviewed: bool
    words: str


class Catalogue:
    def __init__(self, folder: Path, workspace: Workspace) -> None:
        self.manifest, self._file = read_manifest(folder), folder / ROWS
        self.entries = list(_entries(self._file))
        self.replies, self.notes = replies_to(self.manifest, workspace)
        is_own = folder == workspace.release(self.manifest.version) and workspace.database.exists()
        self._queue = ReviewQueue(workspace) if is_own else None
        self._statuses: dict[str, str] = {}
        self._embedded, self._lock = EmbeddedImages(Release(folder, self.manifest, ())), Lock()
        self.matching = lru_cache(8)(self._matching)
        self.images = lru_cache(4)(self._images)

    def read_statuses(self) -> None:
        """Review goes on meanwhile."""
        if self._queue:
            edits, ids = self._queue.edits(), (entry.key[1] for entry in self.entries)
            edited = {id: EDITED for id in ids if edits.current_id(id) != id}
            self._statuses = {**self._queue.judged(), **edited}
            self.matching.cache_clear()

    def status(self, entry: Entry) -> str:
        released_as = Status.ACCEPTED if entry.reviewed else Status.PENDING
        return self._statuses.get(entry.key[1], released_as)

    def row(self, number: int) -> Row:
        entry = self.entries[number]
        try:
            with self._file.open("rb") as file:
                file.seek(entry.offset)
                row = Row.model_validate_json(file.readline())
        except (OSError, ValidationError):
            row = None
        if row is None or row.item.id != entry.key[1]:
            raise M4ForgeError(f"{self._file} has changed. Start `m4forge browse` again.")
        return row

    def _images(self, number: int) -> list[bytes]:
        with self._lock:
            return self._embedded.of(self.row(number))

    def _matching(self, query: Query) -> list[int]:
        """The numbers of the entries, in the release's order."""
        entries, replies = self.entries, self.replies.get(query.missed, {})
        found = [
            number
            for number, entry in enumerate(entries)
            if query.task in ("", entry.key[0])
            and query.difficulty in ("", entry.difficulty)
            and (not query.status or self.status(entry) == query.status)
            and (not query.missed or (entry.key in replies and replies[entry.key].is_miss))
        ]
        for word in query.search.casefold().split():
            found = [number for number in found if word in entries[number].words]
        return found


def _entries(path: Path) -> Iterator[Entry]:
    offset = 0
    try:
        with path.open("rb") as file:
            for line in file:
                row = Row.model_validate_json(line)
                item = row.item
                texts = map(item.render, (item.context, item.question, *item.options))
                labels = item.id, item.task, item.group_id, item.source, item.strategy or ""
                samples = (picture.sample for picture in item.images)
                words = " ".join((*labels, *texts, *samples, *item.flags)).casefold()
                difficulty = item.metadata.get("difficulty", row.difficulty) or ""
                yield Entry((item.task, item.id), offset, difficulty, row.reviewed, words)
                offset += len(line)
    except (OSError, ValidationError) as error:
        raise InputError(f"{path} is missing or damaged. Restore it, or build again.") from error
