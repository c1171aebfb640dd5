"""Chooses a packet's items, sets them aside, and writes the file."""

import secrets
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError
from m4forge.review import leases, log
from m4forge.review.cards import Card
from m4forge.review.label_flags import DOUBTED
from m4forge.review.leases import Filters
from m4forge.review.packets.document import document
from m4forge.review.packets.receipts import Receipt
from m4forge.review.queue import tasks_in
from m4forge.schemas.base import digest
from m4forge.schemas.record import Item
from m4forge.store.database import now, transaction
from m4forge.store.files import write_file
from m4forge.store.workspace import Workspace


class Packed(NamedTuple):
    file: Path
    packet: str
    reviewer: str
    items: int
    bytes: int


def write_packet(
    workspace: Workspace, reviewer: str, out: Path, filters: Filters, count: int, days: int
) -> Packed:
    reviewer, packet = log.person(reviewer), secrets.token_hex(12)
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A packet is a web page, so end its name in .html: {out}")
    with transaction(workspace) as database:
        tasks_in(database, filters.task)
        guidelines = log.settings_in(database).guidelines or ""
        items = _next_items(database, reviewer, filters, count)
        # The queue's order would tell which items are flagged.
        items.sort(key=lambda item: (item.task, digest(packet, item.id)))
        receipt = Receipt(packet=packet, reviewer=reviewer, items=tuple(item.id for item in items))
        database.execute(
            "INSERT INTO leases SELECT unnest(?::VARCHAR[]), ?, ?",
            [list(receipt.items), receipt.holder, now() + timedelta(days=days)],
        )
    # Outside the transaction: reading the images is slow, and reviewers must not wait for it.
    try:
        cards = [Card.of(item) for item in items]
        page = document(receipt, cards, guidelines, workspace.images).encode()
        receipt.save(workspace)
        write_file(out, page)
    except BaseException:
        with transaction(workspace) as database:
            leases.hold(database, receipt.holder, [])
        raise
    return Packed(out, packet, reviewer, len(items), len(page))


def _next_items(
    database: DuckDBPyConnection, reviewer: str, filters: Filters, count: int
) -> list[Item]:
    """Never an item with its twin, as comparing the two can give both keys away.

    Nor a doubted one: a packet holds no keys, so it could not show the reason.
    """
    taken = database.execute(
        f"""SELECT item_id FROM leases WHERE reviewer = $1 AND expires_at > $2
        UNION SELECT item_id FROM answers WHERE reviewer = $1
        UNION SELECT id FROM items WHERE {DOUBTED}""",
        [reviewer, now()],
    ).fetchall()
    ids = leases.waiting(database, reviewer, filters, [id for (id,) in taken], 2 * count)
    if not ids:
        raise InputError(
            f"No such items wait for {reviewer}: they are decided, answered or with someone else, "
            "or doubted by models, which takes the terminal or the browser."
        )
    rows = database.execute(
        "SELECT id, content FROM items WHERE id IN (SELECT unnest(?::VARCHAR[]))", [ids]
    )
    contents = dict(rows.fetchall())
    chosen: list[Item] = []
    related: set[str] = set()
    for id in ids:
        item = Item.model_validate_json(contents[id])
        family = {item.id, item.root, item.counterpart_id or item.id}
        if related.isdisjoint(family):
            chosen.append(item)
            related |= family
        if len(chosen) == count:
            break
    return chosen
