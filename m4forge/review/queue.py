"""The review queue, for builds and scripts. People work at it through a ReviewSession."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError, encodable, suggest
from m4forge.review import log
from m4forge.review.authoring import written_on
from m4forge.review.blind import note_sights
from m4forge.review.drafts import Draft, corrected
from m4forge.review.edits import Edit, Edits, add_edit, has_other_key
from m4forge.review.label_flags import DOUBTED, label_flags_on
from m4forge.review.log import Decision, Status, Verdict
from m4forge.review.paths import Correction, Rewording, correct, corrections_to, paths_of
from m4forge.schemas.documents import to_document
from m4forge.schemas.reasoning import Paths
from m4forge.schemas.recipe import ReviewSettings
from m4forge.schemas.record import Item
from m4forge.store.database import now, transaction
from m4forge.store.workspace import Workspace


class Urgency(IntEnum):
    FLAGGED = 0
    GUESSABLE = 1
    USUAL = 2


IN_DOUBT = f"(urgency = {Urgency.FLAGGED} OR {DOUBTED})"
"""A condition on `items`: flagged by the build, or doubted since."""


class Entry(NamedTuple):
    id: str
    task: str
    status: Status


class Dossier(NamedTuple):
    item: Item
    status: Status
    verdicts: list[Verdict]
    edits: list[Edit]
    doubts: tuple[str, ...]
    paths: Paths
    corrections: list[Correction]


class ReviewState(NamedTuple):
    """What a build must know of the review so far."""

    edits: Edits
    statuses: dict[str, Status]
    rejected: frozenset[str]
    """By the ids that the build gives, before any edit."""
    reviewed: frozenset[str]
    draws: dict[str, dict[str, int]]
    """By task, once it has a verdict or an edit: how many items each `evidence.draw` has."""
    twinned: dict[str, dict[str, bool]]
    """By such a task, if it has twins: whether each item has a counterpart, by its first id."""


@dataclass(frozen=True)
class ReviewQueue:
    workspace: Workspace

    def state(self, settings: ReviewSettings) -> ReviewState:
        with transaction(self.workspace, create=True) as database:
            edits, statuses = Edits.read(database), _statuses(database, settings)
            rejected = (id for id, status in statuses.items() if status is Status.REJECTED)
            return ReviewState(
                edits,
                statuses,
                frozenset(edits.roots_among(rejected)),
                log.reviewed(database, settings),
                _draws_in_review(database),
                _twinned_in_review(database),
            )

    def judged(self) -> dict[str, Status]:
        with transaction(self.workspace, create=True) as database:
            return _statuses(database, log.settings_in(database))

    def edits(self) -> Edits:
        with transaction(self.workspace, create=True) as database:
            return Edits.read(database)

    def entries(self, flagged: bool = False) -> list[Entry]:
        with transaction(self.workspace) as database:
            rows = queued(database, "id, task", IN_DOUBT if flagged else "true")
        return [Entry(id, task, Status(status)) for id, task, status in rows]

    def items(self) -> list[tuple[Item, Status]]:
        with transaction(self.workspace) as database:
            rows, edits = queued(database, "id, content"), Edits.read(database)
        statuses = {id: Status(status) for id, _, status in rows}
        items = edits.apply(Item.model_validate_json(content) for _, content, _ in rows)
        return [(item, statuses[item.id]) for item in items]

    def require_task(self, task: str | None) -> None:
        with transaction(self.workspace) as database:
            tasks_in(database, task)

    def dossier(self, id: str) -> Dossier:
        with transaction(self.workspace) as database:
            item = item_with(database, complete_id(database, id))
            history = Edits.read(database).history(item)
            status, verdicts = status_of(database, item.id), log.verdicts_on(database, item.id)
            return Dossier(
                item,
                status,
                verdicts,
                history,
                label_flags_on(database, item),
                paths_of(database, [item.id]).get(item.id, ()),
                corrections_to(database, [item.id]),
            )

    def decide(
        self,
        ids: Sequence[str],
        reviewer: str,
        decision: Decision,
        reason: str | None = None,
        final: bool = False,
    ) -> list[str]:
        """Records a verdict on all of the items or, if an id is wrong, on none. Returns the ids."""
        verdict = Verdict(log.person(reviewer), decision, reason, now(), final)
        with transaction(self.workspace) as database:
            whole = list(dict.fromkeys(complete_id(database, id) for id in ids))
            edits = Edits.read(database)
            for id in whole:
                _require_current(edits, id)
                log.add_verdict(database, id, verdict)
        return whole

    def undo(self, reviewer: str) -> str | None:
        with transaction(self.workspace) as database:
            if last := log.last_verdict(database, reviewer := log.person(reviewer)):
                log.withdraw(database, reviewer, last)
        return last and last.item_id

    def note_key_seen(self, item: Item, reviewer: str) -> None:
        with transaction(self.workspace) as database:
            note_sights(database, log.person(reviewer), [item], with_key=True)

    def edit(self, id: str, draft: Draft, editor: str, note: str | None = None) -> Item:
        """The new version takes the old one's place, under a new id, and is reviewed anew."""
        before = self.dossier(id).item
        first = self.edits().first_version(before)
        after = corrected(before, first, draft, self.workspace.images)
        with transaction(self.workspace) as database:
            edits = Edits.read(database)
            _require_current(edits, before.id)
            position, urgency, pinned = database.execute(
                """SELECT position, urgency, id IN (SELECT item_id FROM pinned)
                FROM items WHERE id = ?""",
                [before.id],
            ).fetchone() or (None, None, False)
            if position is None and not pinned:
                raise InputError(f"Item {before.id} left the queue.")
            if pinned:
                database.execute("INSERT INTO pinned VALUES (?, NULL)", [after.id])
            database.execute("UPDATE items SET position = NULL WHERE id = ?", [before.id])
            _insert(database, after, position, urgency)
            was_off, is_off = has_other_key(first, before), has_other_key(first, after)
            if first.answerable and first.counterpart_id and was_off != is_off:
                # A twin leaves while its original has another key, and comes back with the old one.
                database.execute(
                    """UPDATE items
                    SET position = if(?, NULL, (SELECT max(position) + 1 FROM items))
                    WHERE id = ?""",
                    [is_off or position is None, edits.current_id(first.counterpart_id)],
                )
            add_edit(database, editor, note, before, after)
        return after

    def correct(self, id: str, rewording: Rewording, reviewer: str) -> Paths:
        """Rewrites a step of one of its reasoning paths. The item and its verdicts stay."""
        with transaction(self.workspace) as database:
            item = item_with(database, complete_id(database, id))
            _require_current(Edits.read(database), item.id)
            paths = paths_of(database, [item.id]).get(item.id, ())
            return correct(database, item, paths, [rewording], reviewer)

    def author(self, base: Item, draft: Draft, author: str, task: str) -> Item:
        """Adds a new item on the images of `base`."""
        item = written_on(base, draft, task, self.workspace.images)
        with transaction(self.workspace) as database:
            own = {written.task for written in Edits.read(database).authored}
            [(clashes, last)] = database.execute(
                """SELECT count(*) FILTER (lower(task) = lower(?)), coalesce(max(position), 0)
                FROM items""",
                [task],
            ).fetchall()
            if clashes and task not in own:
                raise InputError(
                    f"The task '{task}' is taken. Give written items one of their own."
                )
            _insert(database, item, last + 1, Urgency.USUAL)
            add_edit(database, author, None, None, item)
        return item


def queued(
    database: DuckDBPyConnection, columns: str, condition: str = "true"
) -> list[tuple[str, ...]]:
    """These columns and the status."""
    return database.execute(
        f"""SELECT {columns}, coalesce(status, 'pending')
        FROM items LEFT JOIN {log.statuses(log.settings_in(database))} ON item_id = id
        WHERE position IS NOT NULL AND {condition} ORDER BY position"""
    ).fetchall()


def tasks_in(database: DuckDBPyConnection, required: str | None = None) -> list[str]:
    rows = database.execute(
        "SELECT task FROM items WHERE position IS NOT NULL GROUP BY task ORDER BY min(position)"
    )
    tasks = [task for (task,) in rows.fetchall()]
    if required and required not in tasks:
        raise InputError(f"The queue has no task '{required}'. {suggest(required, tasks)}")
    return tasks


def item_with(database: DuckDBPyConnection, id: str) -> Item:
    row = database.execute("SELECT content FROM items WHERE id = ?", [id]).fetchone()
    if row is None:
        raise InputError(f"Item {id} is not in this workspace; a build may have replaced it.")
    return Item.model_validate_json(row[0])


def status_of(database: DuckDBPyConnection, id: str) -> Status:
    source = log.statuses(log.settings_in(database), f"(FROM {log.VOTES} WHERE item_id = ?)")
    row = database.execute(f"SELECT status FROM {source}", [id]).fetchone()
    return Status(row[0]) if row else Status.PENDING


def complete_id(database: DuckDBPyConnection, start: str) -> str:
    matches = database.execute(
        "SELECT id FROM items WHERE starts_with(id, ?) LIMIT 2", [encodable(start)]
    ).fetchall()
    if not start or not matches:
        raise InputError(f"No item has the id '{start}'. `m4forge review list` shows the ids.")
    if len(matches) > 1:
        raise InputError(f"Several items' ids begin with '{start}'. Give more of it.")
    return str(matches[0][0])


def _require_current(edits: Edits, id: str) -> None:
    if (current := edits.current_id(id)) != id:
        raise InputError(f"Item {id} was edited, and is now {current}.")


def _insert(database: DuckDBPyConnection, item: Item, position: int | None, urgency: int) -> None:
    if database.execute(
        "SELECT 1 FROM items WHERE id = ? AND position IS NOT NULL", [item.id]
    ).fetchone():
        raise InputError(f"That is the same as item {item.id}.")
    database.execute("DELETE FROM items WHERE id = ?", [item.id])
    database.execute(
        "INSERT INTO items (id, task, position, content, urgency, root) VALUES (?, ?, ?, ?, ?, ?)",
        [item.id, item.task, position, to_document(item), int(urgency), item.edited_from],
    )


def _statuses(database: DuckDBPyConnection, settings: ReviewSettings) -> dict[str, Status]:
    """Of every item that has a verdict, whether or not it is still queued."""
    rows = database.execute(f"SELECT item_id, status FROM {log.statuses(settings)}").fetchall()
    return {id: Status(status) for id, status in rows}


_IN_REVIEW = f"""position IS NOT NULL AND task IN (
    SELECT task FROM items WHERE root IS NOT NULL OR id IN (SELECT item_id FROM {log.STANDING})
)"""


def _draws_in_review(database: DuckDBPyConnection) -> dict[str, dict[str, int]]:
    rows = database.execute(
        f"""SELECT task, histogram(draw) FROM (
            SELECT task, content ->> '$.evidence.draw' AS draw FROM items
            WHERE {_IN_REVIEW} AND (content ->> '$.answerable') = 'true'
        ) WHERE draw IS NOT NULL GROUP BY task"""
    )
    return dict(rows.fetchall())


def _twinned_in_review(database: DuckDBPyConnection) -> dict[str, dict[str, bool]]:
    rows = database.execute(
        f"""SELECT task, list((id, is_linked) ORDER BY id) FROM (
            SELECT task, coalesce(root, id) AS id,
                (content ->> '$.counterpart_id') IS NOT NULL AS is_linked
            FROM items WHERE {_IN_REVIEW}
        ) GROUP BY task HAVING bool_or(is_linked)"""
    )
    return {task: dict(own) for task, own in rows.fetchall()}
