"""Writes a release's shards, each in both namings at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

import pyarrow as pa

from m4forge.exports import dataset
from m4forge.exports.columns import Carried, arrow_schema, cells_of
from m4forge.schemas.row import NAMINGS, Naming, Row
from m4forge.store.files import HashingFile, replacing_file
from m4forge.store.images import ImageStore


def write_shard(
    rows: Iterable[Row], carried: Carried, store: ImageStore, paths: Mapping[Naming, Path]
) -> dict[Naming, str]:
    """Returns the files' SHA-256. It holds one row group at a time."""
    schema = arrow_schema(carried.columns)
    with ExitStack() as stack:
        partials = {name: stack.enter_context(replacing_file(path)) for name, path in paths.items()}
        sinks = {name: stack.enter_context(HashingFile(path)) for name, path in partials.items()}
        writers = {
            naming: stack.enter_context(dataset.shard_writer(sink, schema))
            for naming, sink in sinks.items()
        }
        for group in dataset.row_groups_of(rows, lambda row: weight_of(row, store)):
            for naming, table in _tables(group, schema, store):
                writers[naming].write_table(table)
    return {naming: sink.sha256 for naming, sink in sinks.items()}


def weight_of(row: Row, store: ImageStore) -> int:
    return sum(store.path(picture.file).stat().st_size for picture in row.item.images)


def _tables(
    rows: Sequence[Row], schema: pa.Schema, store: ImageStore
) -> Iterator[tuple[Naming, pa.Table]]:
    """The namings share one copy of the images."""
    texts = pa.Table.from_pylist(list(map(cells_of, rows)), schema)
    pictures = (picture for row in rows for picture in row.item.images)
    data = pa.array([store.path(picture.file).read_bytes() for picture in pictures])
    ends = [0, *accumulate(len(row.item.images) for row in rows)]
    for naming in NAMINGS:
        paths = pa.array([name for row in rows for name in row.names[naming]])
        files = pa.StructArray.from_arrays([data, paths], ["bytes", "path"])
        images = pa.ListArray.from_arrays(ends, files)
        yield naming, texts.set_column(schema.get_field_index("images"), "images", images)
