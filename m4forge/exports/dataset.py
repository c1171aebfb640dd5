"""Rows as a Hugging Face dataset: Parquet shards with the images embedded."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from m4forge.exports.columns import arrow_schema, cells_of, columns_of
from m4forge.rules.pools import grouped
from m4forge.schemas.row import NAMINGS, Naming, Row
from m4forge.store.files import HashingFile
from m4forge.store.images import ImageStore

T = TypeVar("T")

# The Hub's viewer reads whole row groups, and gives up on large ones.
_ROW_GROUP_ROWS = 100
_ROW_GROUP_BYTES = 16 << 20
_SHARD_BYTES = 500 << 20
_SHARDS_AT_ONCE = 3


def shard_pattern(task: str, split: str) -> str:
    return f"{task}/{split}-*.parquet"


def write_datasets(rows: Sequence[Row], store: ImageStore, folder: Path) -> dict[str, str]:
    """One in a subfolder for each naming. Returns the shards' SHA-256, by their paths."""
    weights = {
        row.item.id: sum(store.path(picture.file).stat().st_size for picture in row.item.images)
        for row in rows
    }

    def weight(row: Row) -> int:
        return weights[row.item.id]

    def write(shard: list[Row], schema: pa.Schema, name: str) -> dict[str, str]:
        with ExitStack() as stack:
            sinks = {n: stack.enter_context(HashingFile(folder / n / name)) for n in NAMINGS}
            writers = {n: stack.enter_context(shard_writer(sinks[n], schema)) for n in NAMINGS}
            for group in _runs(shard, weight, _ROW_GROUP_BYTES, _ROW_GROUP_ROWS):
                for naming, table in _tables(group, schema, store):
                    writers[naming].write_table(table)
        return {f"{naming}/{name}": sink.sha256 for naming, sink in sinks.items()}

    jobs = []
    for task, own in grouped(rows, lambda row: row.item.task).items():
        schema = arrow_schema(columns_of([row.item for row in own]))
        for split, members in grouped(own, lambda row: row.item.split).items():
            shards = list(_runs(members, weight, _SHARD_BYTES, len(members)))
            jobs += [
                (shard, schema, f"{task}/{split}-{number:05}-of-{len(shards):05}.parquet")
                for number, shard in enumerate(shards)
            ]
    # Arrow and the hashes work outside Python's lock.
    with ThreadPoolExecutor(_SHARDS_AT_ONCE) as pool:
        return dict(ChainMap(*pool.map(lambda job: write(*job), jobs)))


def _tables(
    rows: Sequence[Row], schema: pa.Schema, store: ImageStore
) -> Iterator[tuple[Naming, pa.Table]]:
    """The namings share one copy of the images."""
    texts = pa.Table.from_pylist(list(map(cells_of, rows)), schema)
    files = [store.path(picture.file).read_bytes() for row in rows for picture in row.item.images]
    data, ends = pa.array(files), [0, *accumulate(len(row.item.images) for row in rows)]
    for naming in NAMINGS:
        paths = pa.array([name for row in rows for name in row.names[naming]])
        images = pa.ListArray.from_arrays(
            ends, pa.StructArray.from_arrays([data, paths], ["bytes", "path"])
        )
        yield naming, texts.set_column(schema.get_field_index("images"), "images", images)


def write_shards(
    rows: Iterator[dict[str, Any]], schema: pa.Schema, folder: Path, split: str
) -> list[Path]:
    """For rows whose sizes are known only as they come. A shard ends with the row that fills it."""

    def shardful(first: dict[str, Any]) -> Iterator[dict[str, Any]]:
        filled = 0
        for row in chain([first], rows):
            yield row
            if (filled := filled + _image_bytes(row)) >= _SHARD_BYTES:
                return

    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number, first in enumerate(rows):
        paths.append(folder / f"{split}-{number:05}")
        write_shard(shardful(first), schema, paths[-1])
    return [path.rename(f"{path}-of-{len(paths):05}.parquet") for path in paths]


def write_shard(rows: Iterator[dict[str, Any]], schema: pa.Schema, path: Path) -> None:
    """Holds one row group at a time. The rows' `images` are lists of `{bytes, path}`."""
    with shard_writer(path, schema) as writer:
        for group in _runs(rows, _image_bytes, _ROW_GROUP_BYTES, _ROW_GROUP_ROWS):
            writer.write_table(pa.Table.from_pylist(group, schema))


def shard_writer(path: Path | HashingFile, schema: pa.Schema) -> pq.ParquetWriter:
    # Images are compressed already, and never repeat enough for a dictionary.
    return pq.ParquetWriter(
        path,
        schema,
        compression="none",
        use_dictionary=False,
        write_statistics=False,
        write_page_index=True,
    )


def _image_bytes(row: dict[str, Any]) -> int:
    return sum(len(image["bytes"]) for image in row["images"])


def _runs(
    things: Sequence[T] | Iterator[T], weight: Callable[[T], int], most_bytes: int, most_rows: int
) -> Iterator[list[T]]:
    run: list[T] = []
    filled = 0
    for thing in things:
        size = weight(thing)
        if run and (filled + size > most_bytes or len(run) == most_rows):
            yield run
            run, filled = [], 0
        run.append(thing)
        filled += size
    if run:
        yield run
