"""Writes items as a Hugging Face dataset: Parquet shards with the images embedded."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from m4forge.exports.columns import arrow_schema, columns_of, to_row
from m4forge.schemas.record import Item
from m4forge.store.images import ImageStore

SPLIT = "test"

# The Hub's viewer reads whole row groups, and gives up on large ones.
_ROW_GROUP_ROWS = 100
_ROW_GROUP_BYTES = 64 << 20
_SHARD_BYTES = 500 << 20


def write_tasks(
    tasks: Mapping[str, Sequence[Item]],
    names: Mapping[str, Sequence[str]],
    reviewed: frozenset[str],
    store: ImageStore,
    folder: Path,
) -> None:
    folder.mkdir()
    for task, items in tasks.items():
        (folder / task).mkdir()
        columns = columns_of(items)
        features: dict[str, Any] = {name: column.feature for name, column in columns.items()}
        schema = arrow_schema(columns).with_metadata(
            {"huggingface": json.dumps({"info": {"features": features}})}
        )
        shards = list(_runs(items, store, _SHARD_BYTES, len(items)))
        for number, shard in enumerate(shards):
            path = folder / task / f"{SPLIT}-{number:05}-of-{len(shards):05}.parquet"
            # Images are compressed already, and never repeat enough for a dictionary.
            with pq.ParquetWriter(
                path,
                schema,
                compression="none",
                use_dictionary=False,
                write_statistics=False,
                write_page_index=True,
            ) as writer:
                for group in _runs(shard, store, _ROW_GROUP_BYTES, _ROW_GROUP_ROWS):
                    rows = [
                        to_row(item, names[item.id], item.id in reviewed, store) for item in group
                    ]
                    writer.write_table(pa.Table.from_pylist(rows, schema))


def _runs(
    items: Sequence[Item], store: ImageStore, most_bytes: int, most_rows: int
) -> Iterator[list[Item]]:
    run: list[Item] = []
    filled = 0
    for item in items:
        size = sum(store.path(picture.file).stat().st_size for picture in item.images)
        if run and (filled + size > most_bytes or len(run) == most_rows):
            yield run
            run, filled = [], 0
        run.append(item)
        filled += size
    if run:
        yield run
