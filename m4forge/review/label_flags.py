"""Sends back to review the items whose keys models have called into question.

A doubt is model-labelled and never a verdict. It sets the verdicts before it aside, so that people
decide again, and it holds for the item's later versions too.
"""

from collections.abc import Mapping
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import encodable
from m4forge.review import log
from m4forge.review.log import Status
from m4forge.schemas.record import Item
from m4forge.store.database import now, transaction
from m4forge.store.workspace import Workspace

DOUBTED = "coalesce(root, id) IN (SELECT item_root FROM doubts)"
"""A condition on `items`."""


class Raised(NamedTuple):
    """Ids, in the order given."""

    reopened: list[str]
    known: list[str]
    """Doubted before."""
    absent: list[str]
    """Not in the queue: never built here, no longer built, or edited since."""
    rejected: list[str]


def flag_labels(workspace: Workspace, reasons: Mapping[str, str]) -> Raised:
    """`reasons` are by whole ids."""
    if not workspace.database.exists():
        return Raised([], [], list(reasons), [])
    raised = Raised([], [], [], [])
    with transaction(workspace) as database:
        known = {id for (id,) in database.execute("SELECT item_id FROM doubts").fetchall()}
        queued = database.execute(
            "SELECT id, coalesce(root, id) FROM items WHERE position IS NOT NULL"
        )
        roots = dict(queued.fetchall())
        judged = database.execute(f"SELECT * FROM {log.statuses(log.settings_in(database))}")
        opposed = {
            id: status
            for id, objects, status in judged.fetchall()
            if objects and status != Status.ACCEPTED
        }
        [(last,)] = database.execute("SELECT coalesce(max(number), 0) FROM verdicts").fetchall()
        for id in reasons:
            if id in known:
                raised.known.append(id)
            elif opposed.get(id) == Status.REJECTED:
                raised.rejected.append(id)
            else:
                (raised.reopened if id in roots else raised.absent).append(id)
        # Where a person's objection is still open, the votes stand: a model must not erase it.
        rows = [
            (id, roots[id], encodable(reasons[id]), 0 if id in opposed else last)
            for id in raised.reopened
        ]
        if rows:
            database.execute(
                "INSERT INTO doubts SELECT unnest(?), unnest(?), unnest(?), unnest(?), ?",
                [*map(list, zip(*rows, strict=True)), now()],
            )
    return raised


def label_flags_on(database: DuckDBPyConnection, item: Item) -> tuple[str, ...]:
    """Worded as flags."""
    rows = database.execute(
        "SELECT item_id, reason FROM doubts WHERE item_root = ? ORDER BY raised_at", [item.root]
    )
    return tuple(
        f"{'it' if id == item.id else 'another version'} was doubted (model-labelled): {reason}"
        for id, reason in rows.fetchall()
    )


def flagged_roots(database: DuckDBPyConnection) -> set[str]:
    return {root for (root,) in database.execute("SELECT item_root FROM doubts").fetchall()}
