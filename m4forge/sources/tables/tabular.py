"""Reads table files, as people save them, into numbered rows.

No type is guessed: text cells stay text, and JSON and Parquet cells keep their lists and bytes.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

from m4forge.errors import InputError, suggest
from m4forge.sources.io.text import bounded_json, open_bytes, open_text, parse_json
from m4forge.sources.tables.grids import DELIMITERS, Line, delimited_lines, sheet_lines

_LINES_SEARCHED_FOR_HEADER = 20
_WHOLE_OBJECT = re.compile(r"\{.*\}")
# Not three zeros, which may be a thousand.
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,](?:00?|0{4,})")
_ROWS_AT_ONCE = 64  # A row may hold whole images.


class Row(NamedTuple):
    number: int
    """As an editor shows it: the line or spreadsheet row, else the position from 1."""
    cells: dict[str, Any]
    """By column. A blank cell is None or absent."""


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    rows: Iterator[Row]

    def find(self, wanted: str) -> str | None:
        """The column of this name, whatever its case and spacing."""
        matches = [column for column in self.columns if column == wanted] or [
            column for column in self.columns if plain_name(column) == plain_name(wanted)
        ]
        if len(matches) > 1:
            raise InputError(f"{self.name} has {len(matches)} columns '{wanted}'. Rename one.")
        return matches[0] if matches else None

    def require(self, wanted: str) -> str:
        column = self.find(wanted)
        if column is None:
            raise InputError(
                f"{self.name} has no column '{wanted}'. {suggest(wanted, self.columns)}"
            )
        return column

    def series(self, pattern: str) -> dict[int, str]:
        """The columns whose names fit, by the number or letter in them. A counts as 1."""
        places = {}
        for column in self.columns:
            if match := re.fullmatch(pattern, re.sub(r"[\W_]+", "", column).casefold()):
                place = int(match[1]) if match[1].isdecimal() else ord(match[1]) - ord("a") + 1
                places[place] = self.require(column)
        return dict(sorted(places.items()))


def read_table(
    path: Path,
    expected: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """`expected` column names help to tell the header from titles and notes above it."""
    match path.suffix.lower():
        case ".parquet" | ".pq" | ".arrow":
            return _arrow_table(path)
        case ".json" | ".jsonl" | ".ndjson":
            return _json_table(path, encoding)
        case ".xlsx" | ".xlsm":
            return _grid_table(path.name, sheet_lines(path, sheet), expected)
        case ".xls" | ".ods" | ".numbers":
            raise InputError(f"{path.name} is in a format that cannot be read. Save it as xlsx.")
        case suffix:
            delimiters = sorted(DELIMITERS, key=lambda one: suffix != ".tsv" or one != "\t")
            readings = [delimited_lines(path, delimiter, encoding) for delimiter in delimiters]
            return _grid_table(path.name, readings, expected)


def cell_text(value: object) -> str | None:
    """A cell as a label; None if it is blank."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).strip()
    # JSON can spell half a character, which no file could then be written with.
    return (text if text.isascii() else text.encode(errors="replace").decode()) or None


def cell_id(value: object) -> str | None:
    """A cell as an id or a flag. pandas writes 1 as 1.0 in a column that has blanks."""
    text = cell_text(value)
    return whole[1] if text and (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def plain_name(column: str) -> str:
    """Without the case and spacing that people vary."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", column).casefold()


def _grid_table(name: str, grids: Iterable[Iterator[Line]], expected: Collection[str]) -> Table:
    """Of several sheets, or ways to split the lines, takes the one with the likeliest header."""
    wanted = set(map(plain_name, expected))

    def likelihood(line: Line) -> tuple[int, int]:
        filled = [text for cell in line.cells if (text := cell_text(cell))]
        return len(wanted.intersection(map(plain_name, filled))), len(filled)

    candidates: list[tuple[Line, Iterator[Line]]] = []
    faults = []
    for grid in grids:
        top: list[Line] = []
        try:
            top.extend(islice(grid, _LINES_SEARCHED_FOR_HEADER))
        except InputError as fault:  # Quotes look misplaced under the wrong delimiter.
            faults.append(fault)
            grid = _failing(fault)
        if top:
            header = max(top, key=likelihood)
            candidates.append((header, chain(top[top.index(header) + 1 :], grid)))
    if not candidates:
        raise faults[0] if faults else InputError(f"{name} is empty. It needs a header and rows.")
    header, body = max(candidates, key=lambda candidate: likelihood(candidate[0]))
    columns = [cell_text(cell) or "" for cell in header.cells]
    return Table(name, tuple(filter(None, columns)), _grid_rows(name, columns, body))


def _failing(fault: InputError) -> Iterator[Line]:
    yield from ()
    raise fault


def _grid_rows(name: str, columns: Sequence[str], body: Iterable[Line]) -> Iterator[Row]:
    for number, cells in body:
        if any(cell is not None for cell in cells[len(columns) :]):
            raise InputError(
                f"{name}, row {number} has more cells than the header's {len(columns)}. "
                "Put quotes around cells that contain the delimiter."
            )
        named = {column: cell for column, cell in zip(columns, cells, strict=False) if column}
        # Files that were joined end to end repeat their header.
        if any(cell not in (None, column) for column, cell in named.items()):
            yield Row(number, named)


def _json_table(path: Path, encoding: str | None) -> Table:
    # Any row may bring a new key, and a second pass costs less than holding a large file.
    columns = dict.fromkeys(key for row in _json_rows(path, encoding) for key in row.cells)
    if not columns:
        raise InputError(f"{path.name} is empty. It needs a JSON object for each row.")
    return Table(path.name, tuple(columns), _json_rows(path, encoding))


def _json_rows(path: Path, encoding: str | None) -> Iterator[Row]:
    for number, value in _json_values(path, encoding):
        if not isinstance(value, dict):
            raise InputError(
                f"{path.name}, row {number} is not a JSON object. "
                'Write each row as {"column": value, ...}.'
            )
        if any(cell not in (None, "") for cell in value.values()):
            yield Row(number, value)


def _json_values(path: Path, encoding: str | None) -> Iterator[tuple[int, Any]]:
    with open_text(path, encoding) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        top = list(islice(lines, 2))
        # Many a .json file holds JSON lines, and some .jsonl files hold one array.
        if len(top) == 2 and _WHOLE_OBJECT.fullmatch(top[0][1].strip()):
            for number, line in chain(top, lines):
                yield number, parse_json(line.rstrip(), path.name, number)
        elif top:
            file.seek(0)
            yield from enumerate(_rows_within(parse_json(file.read(), path.name), path), 1)


def _rows_within(document: Any, path: Path) -> list[Any]:
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or path.suffix.lower() != ".json":
        return [document]
    lists = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(lists) > 1:
        raise InputError(
            f"{path.name} holds several lists of rows ({', '.join(lists)}). "
            "Save one on its own or, if this is a COCO file, use `kind: coco`."
        )
    return list(document[lists[0]]) if lists else [document]


def _arrow_table(path: Path) -> Table:
    """Parquet, or the Arrow stream that `datasets` saves."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    is_stream = path.suffix.lower() == ".arrow"
    kind = "Arrow stream" if is_stream else "Parquet file"

    @contextmanager
    def opened() -> Iterator[tuple[Any, Iterator[Any]]]:
        try:
            if is_stream:  # Mapped, so only the rows in hand take memory.
                stream = pa.ipc.open_stream(pa.memory_map(str(path))).read_all()
                yield stream.schema, stream.to_batches(_ROWS_AT_ONCE)
            else:
                with open_bytes(path) as file, pq.ParquetFile(file) as parquet:
                    yield parquet.schema_arrow, parquet.iter_batches(_ROWS_AT_ONCE)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(f"{path.name} is not a readable {kind}. Export it again.") from error

    def rows() -> Iterator[dict[str, Any]]:
        with opened() as (schema, batches):
            labels = _class_labels(schema)
            for cells in chain.from_iterable(batch.to_pylist() for batch in batches):
                # Unlabelled rows hold -1, which has no name.
                yield cells | {name: own.get(cells.get(name)) for name, own in labels.items()}

    with opened() as (schema, _):
        return Table(path.name, tuple(schema.names), starmap(Row, enumerate(rows(), 1)))


def _class_labels(schema: Any) -> dict[str, dict[Any, str]]:
    """`datasets` keeps them as numbers."""
    try:
        features = bounded_json(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column: dict(enumerate(feature["names"]))
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    except (AttributeError, KeyError, TypeError, ValueError):  # Not written by `datasets`.
        return {}
