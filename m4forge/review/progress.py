"""How far the queue has come, as one reviewer's screen shows it."""

from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.review import log
from m4forge.review.leases import Filters
from m4forge.review.log import Status
from m4forge.review.queue import IN_DOUBT
from m4forge.review.sampling import samples_in


class Progress(NamedTuple):
    counts: dict[Status, int]
    """Of the items that the filters for task and flags let through."""
    needed: int | None
    """Under the `sample` policy: how many more the samples need."""
    decided: int
    """In this session."""
    own: int
    """How many of the counted items have this reviewer's verdict."""


def progress_in(
    database: DuckDBPyConnection, reviewer: str, filters: Filters, decided: int
) -> Progress:
    settings, task = log.settings_in(database), filters.task
    rows = database.execute(
        f"""SELECT coalesce(status, 'pending'), count(*),
            count(*) FILTER (id IN (SELECT item_id FROM {log.COUNTING} WHERE reviewer = $3))
        FROM items LEFT JOIN {log.statuses(settings)} ON item_id = id
        WHERE position IS NOT NULL AND ($1 IS NULL OR task = $1) AND (NOT $2 OR {IN_DOUBT})
        GROUP BY ALL""",
        [task, filters.flagged, reviewer],
    ).fetchall()
    counts = dict.fromkeys(Status, 0) | {Status(status): count for status, count, _ in rows}
    needed = None
    if settings.policy == "sample":
        samples = samples_in(database).items()
        needed = sum(sample.needed for name, sample in samples if task in (None, name))
    return Progress(counts, needed, decided, sum(own for *_, own in rows))
