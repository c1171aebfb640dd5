"""Copies a shard without what gives its keys away."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from m4forge.exports.columns import KEYLESS
from m4forge.exports.dataset import shard_writer


def write_keyless(shard: Path, path: Path) -> None:
    """Holds one row group at a time. The schema stays, so all of a task's splits load alike."""
    with pq.ParquetFile(shard) as source, shard_writer(path, source.schema_arrow) as writer:
        for index in range(source.num_row_groups):
            writer.write_table(_keyless(source.read_row_group(index, use_threads=False)))


def _keyless(group: pa.Table) -> pa.Table:
    columns = {
        field.name: group[field.name] if field.name in KEYLESS else pa.nulls(len(group), field.type)
        for field in group.schema
    }
    # No question shows the boxes around whole objects, from which some keys can be computed.
    columns["regions"] = [
        [region for region in regions if region["role"] != "object"]
        for regions in group["regions"].to_pylist()
    ]
    return pa.table(columns, group.schema)
