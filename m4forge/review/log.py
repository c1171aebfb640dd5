"""The append-only log of verdicts and answers, and the statuses that follow from it."""

from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError, encodable
from m4forge.schemas.recipe import ReviewSettings
from m4forge.schemas.record import Item
from m4forge.store.database import now

Decision = Literal["accept", "reject"]
Via = Literal["screen", "command"]
"""A screen, in the terminal, a browser or a packet, shows the item. A command shows nothing."""

STANDING = """(
    SELECT * FROM verdicts WHERE decision != 'undo'
    AND number NOT IN (SELECT undoes FROM verdicts WHERE undoes IS NOT NULL)
)"""
"""The verdicts that were not undone."""

COUNTING = f"""(
    SELECT * FROM {STANDING} WHERE number NOT IN (
        SELECT number FROM verdicts JOIN doubts USING (item_id) WHERE number <= sets_aside
    )
)"""
"""Those of them that no doubt has set aside."""

_LATEST = """(
    SELECT item_id, reviewer, final, max(number) AS number,
        arg_max(decision = 'accept', number) AS accepts
    FROM {} GROUP BY item_id, reviewer, final
)"""
VOTES = _LATEST.format(COUNTING)
"""Each reviewer's latest."""
VOTES_DESPITE_DOUBTS = _LATEST.format(STANDING)
"""For statistics, which describe what reviewers found."""
SCREEN_VOTES = _LATEST.format(f"(FROM {STANDING} WHERE via = 'screen')")
"""All that a release may put down to people."""


class Status(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    DISPUTED = "disputed"


class Verdict(NamedTuple):
    reviewer: str
    decision: Decision | Literal["undo"]
    reason: str | None
    decided_at: datetime
    final: bool = False
    """Whether it is an adjudication, which outranks all votes before it."""
    seconds: float | None = None
    """How long the item was on the screen."""
    via: Via | None = "command"


def statuses(settings: ReviewSettings, votes: str = VOTES) -> str:
    """A subquery: `item_id`, `status` and whether anyone `objects`, of items with a verdict."""
    return f"""(
        SELECT item_id, NOT bool_and(accepts) AS objects, CASE
            -- A vote against a ruling reopens the item, or it would be saved and count for nothing.
            WHEN least(
                coalesce(max(number) FILTER (accepts), 0),
                coalesce(max(number) FILTER (NOT accepts), 0)
            ) >= max(number) FILTER (final) THEN 'disputed'
            WHEN bool_or(final) THEN if(arg_max(accepts, number), 'accepted', 'rejected')
            WHEN bool_or(accepts) != bool_and(accepts) THEN 'disputed'
            WHEN count(*) < {settings.votes:d} THEN 'pending'
            ELSE if(bool_and(accepts), 'accepted', 'rejected') END AS status
        FROM {votes} GROUP BY item_id
    )"""


def reviewed(database: DuckDBPyConnection, settings: ReviewSettings) -> frozenset[str]:
    """The accepted items that would be so without any command."""
    rows = database.execute(
        f"""SELECT item_id FROM {statuses(settings)} WHERE status = 'accepted' INTERSECT
        SELECT item_id FROM {statuses(settings, SCREEN_VOTES)} WHERE status = 'accepted'"""
    )
    return frozenset(id for (id,) in rows.fetchall())


def settings_in(database: DuckDBPyConnection) -> ReviewSettings:
    """Those of the last build's recipe."""
    row = database.execute("SELECT review FROM settings").fetchone()
    return ReviewSettings.model_validate_json(row[0]) if row else ReviewSettings()


def person(name: str) -> str:
    if not (name := " ".join(encodable(name).split())):
        raise InputError("The reviewer's name is blank. Give one with --reviewer.")
    return name


def add_verdict(database: DuckDBPyConnection, id: str, verdict: Verdict) -> None:
    reviewer, decision, reason, *rest = verdict
    database.execute(
        f"""INSERT INTO verdicts (item_id, {", ".join(Verdict._fields)})
        VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [id, person(reviewer), decision, encodable(reason or "").strip() or None, *rest],
    )


class Standing(NamedTuple):
    number: int
    item_id: str
    decision: Decision
    decided_at: datetime


def last_verdict(
    database: DuckDBPyConnection, reviewer: str, id: str | None = None
) -> Standing | None:
    """Of those that stand: on this item, or on any in the queue."""
    row = database.execute(
        f"""SELECT {", ".join(Standing._fields)} FROM {STANDING} WHERE reviewer = $1 AND if(
            $2 IS NULL, item_id IN (SELECT id FROM items WHERE position IS NOT NULL), item_id = $2
        )
        ORDER BY number DESC LIMIT 1""",
        [reviewer, id],
    ).fetchone()
    return Standing(*row) if row else None


def withdraw(
    database: DuckDBPyConnection, reviewer: str, verdict: Standing, at: datetime | None = None
) -> None:
    ruler = database.execute(
        f"SELECT reviewer FROM {COUNTING} WHERE final AND item_id = ? AND number > ?",
        [verdict.item_id, verdict.number],
    ).fetchone()
    # The ruling would be left without the dispute that it settled, and without enough people.
    if ruler:
        raise InputError(f"{ruler[0]} has since ruled on {verdict.item_id}, so your vote stands.")
    database.execute(
        """INSERT INTO verdicts (undoes, item_id, reviewer, decision, decided_at)
        VALUES (?, ?, ?, 'undo', ?)""",
        [verdict.number, verdict.item_id, reviewer, at or now()],
    )


def add_answer(
    database: DuckDBPyConnection,
    item: Item,
    reviewer: str,
    option: str,
    at: datetime,
    aided: bool | None = None,
) -> None:
    """Only someone's first answer can have been given without the key, so only that is kept."""
    if first_answer(database, item.id, reviewer) is None:
        database.execute(
            "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)",
            [item.id, reviewer, item.render(option), option == item.answer, at, aided, now()],
        )


def first_answer(database: DuckDBPyConnection, id: str, reviewer: str) -> str | None:
    """As text, since a rebuild may assign the letters anew."""
    row = database.execute(
        "SELECT choice FROM answers WHERE item_id = ? AND reviewer = ?", [id, reviewer]
    ).fetchone()
    return str(row[0]) if row else None


def verdicts_on(database: DuckDBPyConnection, id: str) -> list[Verdict]:
    rows = database.execute(
        f"SELECT {', '.join(Verdict._fields)} FROM verdicts WHERE item_id = ? ORDER BY number", [id]
    )
    return [Verdict(*row) for row in rows.fetchall()]
