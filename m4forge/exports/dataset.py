"""The Parquet shards of a Hugging Face dataset with embedded images: names, sizes and settings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from m4forge.store.files import HashingFile

T = TypeVar("T")

# The Hub's viewer reads whole row groups, and gives up on large ones.
_ROW_GROUP_ROWS = 100
_ROW_GROUP_BYTES = 16 << 20
_SHARD_BYTES = 500 << 20


def shard_pattern(task: str, split: str) -> str:
    return f"{task}/{split}-*.parquet"


def shard_name(split: str, number: int, count: int) -> str:
    return f"{split}-{number:05}-of-{count:05}.parquet"


def shard_spans(rows: Sequence[tuple[str, int]]) -> dict[str, range]:
    """From a task's rows, as their splits and their images' bytes: each shard's, by its name."""
    spans = {}
    for split, own in groupby(range(len(rows)), lambda at: rows[at][0]):
        runs = list(_runs(own, lambda at: rows[at][1], _SHARD_BYTES, len(rows)))
        for number, run in enumerate(runs):
            spans[shard_name(split, number, len(runs))] = range(run[0], run[-1] + 1)
    return spans


def row_groups_of(rows: Iterable[T], weight: Callable[[T], int]) -> Iterator[list[T]]:
    return _runs(rows, weight, _ROW_GROUP_BYTES, _ROW_GROUP_ROWS)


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
    return [
        path.rename(folder / shard_name(split, number, len(paths)))
        for number, path in enumerate(paths)
    ]


def write_shard(rows: Iterator[dict[str, Any]], schema: pa.Schema, path: Path) -> None:
    """Holds one row group at a time. The rows' `images` are lists of `{bytes, path}`."""
    with shard_writer(path, schema) as writer:
        for group in row_groups_of(rows, _image_bytes):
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
    things: Iterable[T], weight: Callable[[T], int], most_bytes: int, most_rows: int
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
