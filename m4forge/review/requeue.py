"""Puts a build's items in the queue, a batch at a time."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

import pyarrow as pa

from m4forge.review.edits import Edits
from m4forge.review.log import Status
from m4forge.review.pins import in_order, released_orders
from m4forge.review.queue import Urgency, queued
from m4forge.schemas.documents import to_document
from m4forge.schemas.recipe import ReviewSettings
from m4forge.schemas.record import Item
from m4forge.store.database import transaction
from m4forge.store.parts import NUMBER, TEXT
from m4forge.store.workspace import Workspace

_ITEMS_AT_ONCE = 200
_HAS_A_VERDICT = "id IN (SELECT item_id FROM verdicts)"
_COLUMNS = pa.schema(
    {"id": TEXT, "task": TEXT, "position": NUMBER, "content": TEXT, "urgency": NUMBER, "root": TEXT}
)


class Queued(NamedTuple):
    id: str
    task: str
    content: str
    flagged: bool
    root: str | None
    counterpart: str | None

    @classmethod
    def of(cls, item: Item) -> "Queued":
        flagged, content = bool(item.flags), to_document(item)
        return cls(item.id, item.task, content, flagged, item.edited_from, item.counterpart_id)


def requeue(
    workspace: Workspace,
    items: Iterable[Queued],
    settings: ReviewSettings,
    guessable: Collection[str] = (),
) -> dict[str, int]:
    """Makes these, and those that people wrote, the queue.

    Judged and released items that leave it are kept. Returns how many leave each task that had a
    verdict and were not rejected.
    """
    with transaction(workspace, create=True) as database:
        # Edits may have been made while the build ran.
        edits = Edits.read(database)
        built = chain(items, map(Queued.of, edits.authored))
        current = _current(built, edits, released_orders(database))
        judged = [
            (id, task)
            for id, task, status in queued(database, "id, task", _HAS_A_VERDICT)
            if status != Status.REJECTED
        ]
        database.execute(
            """
            SET threads = 1;
            SET memory_limit = '128MB';  -- Or it would hold all the new rows until the commit.
            DELETE FROM items WHERE id NOT IN (
                SELECT item_id FROM verdicts UNION ALL SELECT item_id FROM answers
                UNION ALL SELECT item_id FROM pinned
            );
            UPDATE items SET position = NULL;
            DELETE FROM settings;
            """
        )
        database.execute("INSERT INTO settings VALUES (?)", [settings.model_dump_json()])
        batches = pa.RecordBatchReader.from_batches(_COLUMNS, _batches(current, guessable))
        database.register("incoming", batches)
        database.execute("INSERT INTO items BY NAME SELECT * FROM incoming")
        database.execute(
            """DELETE FROM items
            WHERE position IS NULL AND id IN (SELECT id FROM items WHERE position IS NOT NULL)"""
        )
        # An edit that was made meanwhile has an id of its own, under the same root.
        left = database.execute(
            """SELECT id FROM items WHERE position IS NULL AND coalesce(root, id) NOT IN (
                SELECT coalesce(root, id) FROM items WHERE position IS NOT NULL
            )"""
        ).fetchall()
    gone = {id for (id,) in left}
    return Counter(task for id, task in judged if id in gone)


def _current(
    items: Iterable[Queued], edits: Edits, orders: Mapping[str, Sequence[str] | None]
) -> Iterator[Queued]:
    """Each once, in its latest version, and with the letters that it was released with."""
    seen = set()
    for built in items:
        versions = [built]
        if built.id in orders or any(map(edits.touches, (built.id, built.root, built.counterpart))):
            latest = edits.apply([Item.model_validate_json(built.content)])
            versions = [Queued.of(in_order(item, orders.get(item.id))) for item in latest]
        for one in (one for one in versions if one.id not in seen):
            seen.add(one.id)
            yield one


def _batches(items: Iterator[Queued], guessable: Collection[str]) -> Iterator[pa.RecordBatch]:
    def urgency(item: Queued) -> int:
        usual = Urgency.GUESSABLE if item.id in guessable else Urgency.USUAL
        return Urgency.FLAGGED if item.flagged else usual

    rows = ((i.id, i.task, at, i.content, urgency(i), i.root) for at, i in enumerate(items))
    while some := list(islice(rows, _ITEMS_AT_ONCE)):
        yield pa.record_batch(list(zip(*some, strict=True)), _COLUMNS)
