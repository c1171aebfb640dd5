"""The review queue. Verdicts are an append-only log; an item's status is derived from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError
from m4forge.schemas.documents import to_document
from m4forge.schemas.record import Item
from m4forge.store.database import now, transaction
from m4forge.store.workspace import Workspace

Decision = Literal["accept", "reject"]

# Each reviewer's latest verdict counts.
_STATUSES = """
    WITH latest AS (
        SELECT item_id, arg_max(decision, number) AS decision
        FROM verdicts GROUP BY item_id, reviewer
    )
    SELECT item_id, CASE
        WHEN bool_and(decision = 'accept') THEN 'accepted'
        WHEN bool_and(decision = 'reject') THEN 'rejected'
        ELSE 'disputed' END AS status
    FROM latest GROUP BY item_id
"""


class Status(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    DISPUTED = "disputed"


class Entry(NamedTuple):
    id: str
    task: str
    status: Status


class Verdict(NamedTuple):
    reviewer: str
    decision: Decision
    reason: str | None
    decided_at: datetime


class Dossier(NamedTuple):
    item: Item
    status: Status
    verdicts: list[Verdict]


@dataclass(frozen=True)
class ReviewQueue:
    workspace: Workspace

    def replace_items(self, items: Sequence[Item]) -> None:
        """Makes these the queue. Other items leave it, but they and their verdicts are kept."""
        import pyarrow as pa

        incoming = pa.table(
            {
                "id": pa.array([item.id for item in items], pa.string()),
                "task": pa.array([item.task for item in items], pa.string()),
                "position": pa.array(range(len(items)), pa.int32()),
                "content": pa.array(map(to_document, items), pa.large_string()),
            }
        )
        with transaction(self.workspace, create=True) as database:
            database.register("incoming", incoming)
            database.execute(
                """
                DELETE FROM items WHERE id IN (SELECT id FROM incoming)
                    OR id NOT IN (SELECT item_id FROM verdicts);
                UPDATE items SET position = NULL;
                INSERT INTO items BY NAME SELECT * FROM incoming;
                """
            )

    def judged(self) -> dict[str, Status]:
        """The status of every item that has a verdict, whether or not it is still queued."""
        with transaction(self.workspace, create=True) as database:
            return {id: Status(status) for id, status in database.execute(_STATUSES).fetchall()}

    def entries(self) -> list[Entry]:
        return [Entry(id, task, Status(status)) for id, task, status in self._queued("id, task")]

    def items(self) -> list[tuple[Item, Status]]:
        rows = self._queued("content")
        return [(Item.model_validate_json(content), Status(status)) for content, status in rows]

    def flagged(self) -> set[str]:
        rows = self._queued("id, json_array_length(content, '$.flags')")
        return {id for id, flags, _ in rows if flags}

    def _queued(self, columns: str) -> list[tuple[str, ...]]:
        query = f"""
            SELECT {columns}, coalesce(status, 'pending')
            FROM items LEFT JOIN ({_STATUSES}) ON item_id = id
            WHERE position IS NOT NULL ORDER BY position
        """
        with transaction(self.workspace) as database:
            return database.execute(query).fetchall()

    def dossier(self, id: str) -> Dossier:
        with transaction(self.workspace) as database:
            id = _complete_id(database, id)
            [(content, status)] = database.execute(
                f"""SELECT content, coalesce(status, 'pending')
                FROM items LEFT JOIN ({_STATUSES}) ON item_id = id WHERE id = ?""",
                [id],
            ).fetchall()
            verdicts = database.execute(
                """SELECT reviewer, decision, reason, decided_at
                FROM verdicts WHERE item_id = ? ORDER BY number""",
                [id],
            ).fetchall()
        item = Item.model_validate_json(content)
        return Dossier(item, Status(status), [Verdict(*row) for row in verdicts])

    def decide(
        self, ids: Sequence[str], reviewer: str, decision: Decision, reason: str | None = None
    ) -> list[str]:
        """Records a verdict on all of the items or, if an id is wrong, on none. Returns the ids."""
        if not reviewer.strip():
            raise InputError("The reviewer's name is blank. Give one with --reviewer.")
        with transaction(self.workspace) as database:
            whole = list(dict.fromkeys(_complete_id(database, id) for id in ids))
            database.execute(
                """INSERT INTO verdicts (item_id, reviewer, decision, reason, decided_at)
                SELECT unnest(?::VARCHAR[]), ?, ?, ?, ?""",
                [whole, reviewer.strip(), decision, reason, now()],
            )
        return whole


def _complete_id(database: DuckDBPyConnection, start: str) -> str:
    matches = database.execute(
        "SELECT id FROM items WHERE starts_with(id, ?) LIMIT 2", [start]
    ).fetchall()
    if not start or not matches:
        raise InputError(f"No item has the id '{start}'. `m4forge review list` shows the ids.")
    if len(matches) > 1:
        raise InputError(f"Several items' ids begin with '{start}'. Give more of it.")
    return str(matches[0][0])
