"""Finished work by the hash of what it was made from, so that no build does it twice.

Nothing in it is needed: whatever is absent or unreadable is worked out again.
"""

import io
import pickle
import sqlite3
import sys
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from m4forge.errors import M4ForgeError
from m4forge.schemas.base import Model

_TABLES = """
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, images TEXT, value BLOB);
    CREATE TABLE IF NOT EXISTS wanted (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_PLAIN_DATA = {
    *(("numpy", name) for name in ("dtype", "ndarray")),
    *(("numpy._core.multiarray", name) for name in ("_reconstruct", "scalar")),
    ("numpy._core.numeric", "_frombuffer"),
}
_OUR_DATA = ("m4forge.schemas.", "m4forge.audit.", "m4forge.sources.image_checks")


class Entry(NamedTuple):
    key: str
    value: Any
    images: Sequence[str] = ()
    """The stored images that it is of no use without."""


class Cache:
    """For the one process that holds the build lock. Without a file, it keeps nothing."""

    def __init__(self, database: sqlite3.Connection | None = None) -> None:
        self._database = database
        self._used: set[str] = set()

    @classmethod
    def in_memory(cls) -> "Cache":
        database = sqlite3.connect(":memory:", check_same_thread=False)
        database.executescript(_TABLES)
        cache = cls(database)
        weakref.finalize(cache, database.close)
        return cache

    def has(self, key: str) -> bool:
        """It counts as a use."""
        query = "SELECT 1 FROM entries WHERE key = ?"
        if found := bool(self._database and self._database.execute(query, [key]).fetchone()):
            self._used.add(key)
        return found

    def get(self, key: str) -> Entry | None:
        query = "SELECT images, value FROM entries WHERE key = ?"
        try:
            row = self._database and self._database.execute(query, [key]).fetchone()
            entry = row and Entry(key, _DataUnpickler(io.BytesIO(row[1])).load(), row[0].split())
        except (sqlite3.DatabaseError, pickle.UnpicklingError, EOFError, ValueError):
            return None
        if entry:
            self._used.add(key)
        return entry or None

    def put(self, entries: Iterable[Entry]) -> None:
        """All or none, and on the disk when it returns."""
        if self._database is None:
            return
        rows = [(key, " ".join(images), pickle.dumps(value)) for key, value, images in entries]
        self._used.update(key for key, _, _ in rows)
        with self._database as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            database.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", (r[:1] for r in rows))

    def want_only_what_was_used(self) -> None:
        """Call it when a build has ended well. It deletes nothing; `prune` does."""
        if self._database:
            with self._database as database:
                database.execute("DELETE FROM wanted")
                database.executemany("INSERT INTO wanted VALUES (?)", zip(sorted(self._used)))

    def wanted_images(self) -> set[str]:
        query = "SELECT images FROM entries WHERE key IN (SELECT key FROM wanted)"
        rows = self._database.execute(query) if self._database else ()
        return {image for (images,) in rows for image in images.split()}

    def prune(self) -> None:
        if self._database:
            with self._database as database:
                database.execute("DELETE FROM entries WHERE key NOT IN (SELECT key FROM wanted)")
            self._database.execute("PRAGMA incremental_vacuum").fetchall()


NO_CACHE = Cache()


@contextmanager
def open_cache(file: Path) -> Iterator[Cache]:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(_connect(file)) as database:
            yield Cache(database)
    except sqlite3.DatabaseError as error:
        if _is_damage(error):
            file.unlink()
            raise M4ForgeError(f"{file} was damaged, and has been removed. Run again.") from error
        raise


def _connect(file: Path) -> sqlite3.Connection:
    # The pragma writes, which `gc` cannot do on a full disk.
    setup = "PRAGMA auto_vacuum = INCREMENTAL;" * (not file.exists())
    database = sqlite3.connect(file, check_same_thread=False)
    try:
        database.executescript(setup + _TABLES)
    except sqlite3.DatabaseError as error:
        database.close()
        if not _is_damage(error):
            raise
        file.unlink()
        return _connect(file)
    return database


def _is_damage(error: sqlite3.Error) -> bool:
    return error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class _DataUnpickler(pickle.Unpickler):
    """A workspace may come from anyone, so an entry can name only our own data classes."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _PLAIN_DATA:
            return super().find_class(module, name)
        found = (
            getattr(sys.modules.get(module), name, None) if module.startswith(_OUR_DATA) else None
        )
        is_data = isinstance(found, type) and (
            issubclass(found, tuple | Model) or is_dataclass(found)
        )
        if not (is_data and found.__module__ == module):
            raise pickle.UnpicklingError(f"{module}.{name} is no data")
        return found
