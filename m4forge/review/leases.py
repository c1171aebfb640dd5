"""Hands out items, the most urgent first, and to one reviewer at a time."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from duckdb import DuckDBPyConnection

from m4forge.review import log
from m4forge.review.log import Status
from m4forge.review.queue import IN_DOUBT
from m4forge.review.sampling import samples_in
from m4forge.store.database import now


@dataclass(frozen=True)
class Filters:
    task: str | None = None
    flagged: bool = False
    status: Status = Status.PENDING
    """`disputed` is for adjudicating; `accepted` and `rejected` are for a second look."""


def waiting(
    database: DuckDBPyConnection,
    reviewer: str,
    filters: Filters,
    passed: Collection[str],
    most: int,
    promised: str | None = None,
) -> list[str]:
    """The ids of the next items for this reviewer, other than those `passed`.

    `promised` is already on their screen, and so stays first.
    """
    settings = log.settings_in(database)
    # An answer that missed the key, a person's or a model's, comes next to a flag.
    order = f"""NOT {IN_DOUBT}, if(NOT {IN_DOUBT} AND id IN (
        SELECT item_id FROM answers WHERE NOT is_right
        UNION ALL SELECT item_id FROM opinions WHERE NOT is_right
    ), 0.5, urgency)"""
    finished = []
    if settings.policy == "sample":
        order = f"NOT {IN_DOUBT}"
        if filters == Filters():
            finished = [task for task, sample in samples_in(database).items() if not sample.needed]
    rows = database.execute(
        f"""SELECT id FROM items LEFT JOIN {log.statuses(settings)} ON item_id = id
        WHERE position IS NOT NULL AND coalesce(status, 'pending') = $status
            AND ($task IS NULL OR task = $task)
            AND ({IN_DOUBT} OR NOT ($flagged OR task IN $finished::VARCHAR[]))
            AND id NOT IN (SELECT unnest($passed::VARCHAR[]))
            AND id NOT IN (SELECT item_id FROM leases WHERE reviewer != $me AND expires_at > $now)
            AND ($status != 'pending' OR status IS NULL
                OR id NOT IN (SELECT item_id FROM {log.COUNTING} WHERE reviewer = $me))
        ORDER BY id IS DISTINCT FROM $promised, {order}, coalesce(root, id) LIMIT $most""",
        {
            "status": filters.status.value,
            "task": filters.task,
            "flagged": filters.flagged,
            "finished": finished,
            "passed": list(passed),
            "me": reviewer,
            "now": now(),
            "most": most,
            "promised": promised,
        },
    ).fetchall()
    return [id for (id,) in rows]


def hold(
    database: DuckDBPyConnection, reviewer: str, ids: Collection[str], span: timedelta | None = None
) -> None:
    """Makes these the reviewer's leases. One that is never renewed runs out by itself."""
    usual = timedelta(minutes=log.settings_in(database).lease_minutes)
    until = now() + (usual if span is None else span)
    database.execute("DELETE FROM leases WHERE reviewer = ? OR expires_at <= ?", [reviewer, now()])
    database.execute(
        "INSERT INTO leases SELECT unnest(?::VARCHAR[]), ?, ?", [list(ids), reviewer, until]
    )
