"""Chooses a packet's items, sets them aside and writes the file; and keeps track of it."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError
from m4forge.review import leases, log
from m4forge.review.blind import note_sights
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


class Sent(NamedTuple):
    packet: str
    reviewer: str
    items: int
    held: int
    """How many of them are still kept from others."""
    until: datetime | None
    """In UTC."""


def write_packet(
    workspace: Workspace, reviewer: str, out: Path, filters: Filters, count: int, days: int
) -> Packed:
    reviewer, packet = log.person(reviewer), secrets.token_hex(12)
    _require_new_page(out)
    with transaction(workspace) as database:
        tasks_in(database, filters.task)
        items = _next_items(database, reviewer, filters, count)
        # The queue's order would tell which items are flagged.
        items.sort(key=lambda item: (item.task, digest(packet, item.id)))
        receipt = Receipt(packet=packet, reviewer=reviewer, items=tuple(item.id for item in items))
        leases.hold(database, receipt.holder, receipt.items, timedelta(days=days))
    try:
        return _written(workspace, receipt, items, out)
    except BaseException:
        _release(workspace, receipt)
        raise


def reissue_packet(workspace: Workspace, start: str, out: Path, days: int) -> Packed:
    """The same packet, less what has left the queue. A browser keeps its progress in it."""
    receipt = _named(workspace, start)
    _require_new_page(out)
    with transaction(workspace) as database:
        rows = database.execute(
            """SELECT id, content,
                id NOT IN (SELECT item_id FROM verdicts WHERE reviewer = $2
                    UNION ALL SELECT item_id FROM answers WHERE reviewer = $2)
            FROM items WHERE position IS NOT NULL AND id IN (SELECT unnest($1::VARCHAR[]))""",
            [list(receipt.items), receipt.reviewer],
        ).fetchall()
        if not rows:
            raise InputError(f"No item of packet {receipt.packet} is in the queue any more.")
        unanswered = [id for id, _, is_open in rows if is_open]
        leases.hold(database, receipt.holder, unanswered, timedelta(days=days))
    rows.sort(key=lambda row: receipt.items.index(row[0]))
    return _written(workspace, receipt, [Item.model_validate_json(row[1]) for row in rows], out)


def cancel_packet(workspace: Workspace, start: str) -> str:
    """Hands its items to others at once. Answers that still come back can be imported."""
    _release(workspace, receipt := _named(workspace, start))
    return receipt.packet


def packets_sent(workspace: Workspace) -> list[Sent]:
    with transaction(workspace) as database:
        rows = database.execute(
            """SELECT reviewer, count(*), max(expires_at) FROM leases WHERE expires_at > ?
            GROUP BY reviewer""",
            [now()],
        ).fetchall()
    held = {holder: own for holder, *own in rows}
    return [
        Sent(one.packet, one.reviewer, len(one.items), *held.get(one.holder, (0, None)))
        for one in Receipt.all_in(workspace)
    ]


def _require_new_page(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A packet is a web page, so end its name in .html: {out}")
    if out.exists():
        raise InputError(f"{out} exists. Name another file; `m4forge review packets` lists them.")


def _named(workspace: Workspace, start: str) -> Receipt:
    found = [one for one in Receipt.all_in(workspace) if start and one.packet.startswith(start)]
    if len(found) != 1:
        raise InputError(f"'{start}' names no single packet. `m4forge review packets` lists them.")
    return found[0]


def _release(workspace: Workspace, receipt: Receipt) -> None:
    with transaction(workspace) as database:
        leases.hold(database, receipt.holder, [])


def _written(workspace: Workspace, receipt: Receipt, items: Sequence[Item], out: Path) -> Packed:
    with transaction(workspace) as database:
        guidelines = log.settings_in(database).guidelines or ""
        note_sights(database, receipt.reviewer, items, with_key=False)
    # Outside the transaction: reading the images is slow, and reviewers must not wait for it.
    page = document(receipt, list(map(Card.of, items)), guidelines, workspace.images).encode()
    receipt.save(workspace)
    write_file(out, page)
    return Packed(out, receipt.packet, receipt.reviewer, len(items), len(page))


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
