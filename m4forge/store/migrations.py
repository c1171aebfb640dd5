"""The database's schema, as the steps that lead to it. Add steps; never change a released one."""

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError

MIGRATIONS = (
    """
    CREATE TABLE items (
        id VARCHAR NOT NULL,
        task VARCHAR NOT NULL,
        position INTEGER,  -- NULL once the recipe no longer makes the item
        content VARCHAR NOT NULL
    );
    CREATE SEQUENCE verdict_numbers;
    CREATE TABLE verdicts (
        number BIGINT NOT NULL DEFAULT nextval('verdict_numbers'),
        item_id VARCHAR NOT NULL,
        reviewer VARCHAR NOT NULL,
        decision VARCHAR NOT NULL,
        reason VARCHAR,
        decided_at TIMESTAMP NOT NULL  -- UTC
    );
    CREATE TABLE builds (
        finished_at TIMESTAMP NOT NULL,  -- UTC
        report VARCHAR NOT NULL
    );
    """,
)


def migrate(connection: DuckDBPyConnection) -> None:
    """Brings the database up to date, within the caller's transaction."""
    version = _version(connection)
    if version > len(MIGRATIONS):
        raise InputError(
            f"This workspace has format {version}, from a newer m4forge; this one reads up to "
            f"format {len(MIGRATIONS)}. Upgrade m4forge. The workspace was not changed."
        )
    if version == 0:
        connection.execute("CREATE TABLE schema_version (version INTEGER NOT NULL)")
    for number, step in enumerate(MIGRATIONS[version:], start=version + 1):
        connection.execute(step)
        connection.execute("INSERT INTO schema_version VALUES (?)", [number])


def _version(connection: DuckDBPyConnection) -> int:
    tables = connection.execute("SELECT table_name FROM duckdb_tables()").fetchall()
    if ("schema_version",) not in tables:
        return 0
    [(version,)] = connection.execute("SELECT max(version) FROM schema_version").fetchall()
    return int(version)
