"""Reads table files, as people save them, into numbered rows.

No type is guessed: text cells stay text, and JSON and Parquet cells keep their lists and bytes.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from m4forge.errors import InputError, suggest
from m4forge.sources.io.text import open_bytes, open_text, parse_json
from m4forge.sources.tables.grids import DELIMITERS, Line, delimited_lines, sheet_lines

_LINES_SEARCHED_FOR_HEADER = 20
_WHOLE_OBJECT = re.compile(r"\{.*\}")
# Not three zeros, which may be a thousand.
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))[.,](?:00?|0{4,})")
_PARQUET_BATCH_ROWS = 64  # A row may hold whole images.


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


def read_table(
    path: Path,
    expected: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """`expected` column names help to tell the header from titles and notes above it."""
    match path.suffix.lower():
        case ".parquet" | ".pq":
            return _parquet_table(path)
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


def _parquet_table(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    problem = f"{path.name} is not a readable Parquet file. Export it again."

    def rows() -> Iterator[dict[str, Any]]:
        try:
            with pq.ParquetFile(path) as file:
                for batch in file.iter_batches(_PARQUET_BATCH_ROWS):
                    yield from batch.to_pylist()
        except (pa.ArrowException, OSError, ValueError) as error:
            raise InputError(problem) from error

    try:
        with open_bytes(path) as file:
            columns = tuple(pq.read_schema(file).names)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(problem) from error
    return Table(path.name, columns, (Row(*numbered) for numbered in enumerate(rows(), 1)))
