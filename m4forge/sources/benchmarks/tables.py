"""Opens a table file, with what `datasets` adds: Arrow files, and class labels kept as numbers."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from m4forge.errors import InputError
from m4forge.sources.benchmarks.layouts import unnested
from m4forge.sources.benchmarks.placeholders import with_boxes
from m4forge.sources.benchmarks.reading import Part
from m4forge.sources.io.text import bounded_json
from m4forge.sources.tables.tabular import Row, Table, read_table


def open_table(part: Part, expected: Collection[str], encoding: str | None = None) -> Table:
    match part.file.suffix.lower():
        case ".arrow":
            table = _arrow_table(part.file)
        case ".parquet" | ".pq":
            import pyarrow.parquet as pq

            table = read_table(part.file)
            table = table._replace(rows=_with_label_names(table.rows, pq.read_schema(part.file)))
        case _:
            table = read_table(part.file, expected, encoding=encoding)
    return with_boxes(unnested(table._replace(name=part.name)))


def _arrow_table(path: Path) -> Table:
    import pyarrow as pa

    try:
        # Mapped, so only the row in hand takes memory.
        arrow = pa.ipc.open_stream(pa.memory_map(str(path))).read_all()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not a readable Arrow stream. Save it again.") from error
    rows = (Row(at + 1, arrow.slice(at, 1).to_pylist()[0]) for at in range(len(arrow)))
    return Table(path.name, tuple(arrow.column_names), _with_label_names(rows, arrow.schema))


def _with_label_names(rows: Iterator[Row], schema: Any) -> Iterator[Row]:
    labels = _class_labels(schema)
    for number, cells in rows:
        # Unlabelled rows hold -1, which has no name.
        named = {column: names.get(cells.get(column)) for column, names in labels.items()}
        yield Row(number, cells | named)


def _class_labels(schema: Any) -> dict[str, dict[Any, str]]:
    try:
        features = bounded_json(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column: dict(enumerate(feature["names"]))
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (AttributeError, KeyError, TypeError, ValueError):  # Not written by `datasets`.
        return {}
