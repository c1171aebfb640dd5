"""Keeps released items in the database, so that they can be corrected whatever later builds do.

They take their latest release's letters, as those are the ones that a correction will name.
"""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from m4forge.schemas.record import Item
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace


def pin(workspace: Workspace, items: Sequence[Item]) -> None:
    import pyarrow as pa

    orders = [list(map(item.render, item.options)) for item in items]
    with transaction(workspace, create=True) as database:
        stored = dict(database.execute("SELECT id, content FROM items").fetchall())
        # Only the letters are taken over: splits and twins may be the one release's own.
        kept = [
            in_order(Item.model_validate_json(stored[item.id]), order)
            if item.id in stored
            else item
            for item, order in zip(items, orders, strict=True)
        ]
        columns = {
            "id": [item.id for item in items],
            "task": [item.task for item in items],
            "root": pa.array([item.edited_from for item in items], pa.string()),
            "content": pa.array([item.model_dump_json() for item in kept], pa.large_string()),
            "options": orders,
        }
        database.register("incoming", pa.table(columns))
        database.execute(
            """
            UPDATE items SET content = incoming.content FROM incoming WHERE items.id = incoming.id;
            INSERT INTO items BY NAME SELECT * EXCLUDE (options) FROM incoming
            WHERE id NOT IN (SELECT id FROM items);
            DELETE FROM pinned WHERE item_id IN (SELECT id FROM incoming);
            INSERT INTO pinned SELECT id, options FROM incoming;
            """
        )


def released_orders(database: DuckDBPyConnection) -> dict[str, list[str] | None]:
    """The options of each pinned item, as text. None for a correction that is in no release yet."""
    return dict(database.execute("SELECT item_id, options FROM pinned").fetchall())


def in_order(item: Item, texts: Sequence[str] | None) -> Item:
    if not texts:
        return item
    options = sorted(item.options, key=lambda option: texts.index(item.render(option)))
    return item.model_copy(update={"options": tuple(options)})
