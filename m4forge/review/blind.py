"""Which answers were given blind, as only those may go into the human accuracy."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.review.edits import Edits
from m4forge.schemas.record import Item
from m4forge.store.database import now


class BlindAnswer(NamedTuple):
    task: str
    root: str
    reviewer: str
    is_right: bool
    """By the key as it was last corrected."""
    aided: bool | None


def note_sights(
    database: DuckDBPyConnection, reviewer: str, items: Iterable[Item], with_key: bool
) -> None:
    """A sight without the key matters only to a twin."""
    if roots := [item.root for item in items if with_key or item.counterpart_id]:
        database.execute(
            "INSERT INTO sights SELECT unnest(?::VARCHAR[]), ?, ?, ?",
            [roots, reviewer, with_key, now()],
        )


def blind_answers(database: DuckDBPyConnection) -> Iterator[BlindAnswer]:
    """Not of someone who had seen an item's key, written or edited it, or been shown its twin."""
    edits = Edits.read(database)
    key_seen, shown = _first_sights(database, edits)
    rows = database.execute(
        """SELECT task, id, coalesce(root, id), content ->> '$.counterpart_id', reviewer, choice,
            is_right, aided, recorded_at
        FROM answers JOIN items ON id = item_id"""
    ).fetchall()
    for task, id, root, twin, reviewer, choice, is_right, aided, at in rows:
        earlier = key_seen.get((root, reviewer)), shown.get((edits.root_of(twin), reviewer))
        if any(sight and sight < at for sight in earlier):
            continue
        if (latest := edits.latest(id)) and latest.id != id:
            # With other words it is another question, to which no answer says anything.
            if _asked(edits.version(id)) != _asked(latest):
                continue
            is_right = choice == latest.render(latest.answer)
        yield BlindAnswer(task, root, reviewer, is_right, aided)


_Firsts = dict[tuple[str, str], datetime]


def _first_sights(database: DuckDBPyConnection, edits: Edits) -> tuple[_Firsts, _Firsts]:
    """By root and reviewer: of the key, and of the item at all."""
    logged = database.execute(
        """SELECT item_root, reviewer, with_key, seen_at FROM sights
        UNION ALL SELECT item_id, reviewer, true, recorded_at FROM answers
        -- A packet's verdict has the time of its answer, which comes before that is recorded.
        UNION ALL SELECT item_id, reviewer, decision = 'accept', decided_at FROM verdicts
            ANTI JOIN (SELECT item_id, reviewer, answered_at FROM answers) AS own
            ON own.item_id = verdicts.item_id AND own.reviewer = verdicts.reviewer
            AND answered_at <= decided_at"""
    ).fetchall()
    written = ((edit.after.root, edit.editor, True, edit.edited_at) for edit in edits.log)
    key_seen: _Firsts = {}
    shown: _Firsts = {}
    for id, reviewer, with_key, at in sorted([*logged, *written], key=lambda sight: sight[-1]):
        for firsts in (shown, key_seen)[: 1 + with_key]:
            firsts.setdefault((edits.root_of(id), reviewer), at)
    return key_seen, shown


def _asked(item: Item) -> object:
    return (
        item.render(item.context),
        item.render(item.question),
        set(map(item.render, item.options)),
    )
