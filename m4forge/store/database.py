"""Short, exclusive transactions on the workspace's DuckDB file."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from m4forge.errors import InputError, M4ForgeError
from m4forge.store import migrations
from m4forge.store.workspace import Workspace

_PATIENCE_SECONDS = 120


@contextmanager
def transaction(workspace: Workspace, create: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    """Commits if the block ends well.

    Readers too hold our own lock from before the file is opened until after it is closed. Waiting
    on DuckDB's lock instead can let a process see the old state and overwrite a newer commit.
    """
    if not create and not workspace.database.exists():
        raise InputError(
            f"{workspace.root} holds no items yet. Run `m4forge build`, or name another "
            "workspace with --workspace."
        )
    lock = FileLock(workspace.root / "database.lock")
    try:
        with lock.acquire(_PATIENCE_SECONDS, poll_interval=0.005), _connect(workspace) as database:
            database.begin()
            _migrate(database, workspace.root)
            workspace.create()
            yield database
            database.commit()
    except Timeout as error:
        raise M4ForgeError(
            f"Another m4forge process has held {workspace.database} for {_PATIENCE_SECONDS} s."
        ) from error
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise M4ForgeError(f"Nothing was saved in {workspace.database}. {error}") from error


def now() -> datetime:
    """In UTC, without a zone, as the database keeps times."""
    return datetime.now(UTC).replace(tzinfo=None)


def _connect(workspace: Workspace) -> duckdb.DuckDBPyConnection:
    try:
        return duckdb.connect(
            workspace.database,
            config={
                "autoinstall_known_extensions": False,
                "storage_compatibility_version": "v1.4.0",
            },
        )
    except duckdb.IOException as error:
        raise M4ForgeError(
            f"Cannot open {workspace.database}. If another program has it open, close that and "
            f"let it open a copy instead. DuckDB says: {error}"
        ) from error


def _migrate(connection: duckdb.DuckDBPyConnection, workspace: Path) -> None:
    """Brings the database up to date, within the caller's transaction."""
    migrations.require_known(version := _version(connection), workspace)
    if version == 0:
        connection.execute("CREATE TABLE schema_version (version INTEGER NOT NULL)")
    for number, step in enumerate(migrations.MIGRATIONS[version:], start=version + 1):
        connection.execute(step)
        connection.execute("INSERT INTO schema_version VALUES (?)", [number])


def _version(connection: duckdb.DuckDBPyConnection) -> int:
    tables = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
    if ("schema_version",) not in tables:
        return 0
    [(version,)] = connection.execute("SELECT max(version) FROM schema_version").fetchall()
    return int(version)
