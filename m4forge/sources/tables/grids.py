"""The lines of cells in a delimited text file or a spreadsheet, before any is taken as a header."""

import csv
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from m4forge.errors import InputError, suggest
from m4forge.schemas.limits import MOST_CELLS
from m4forge.sources.io.archives import BadArchive, open_archive
from m4forge.sources.io.text import open_bytes, open_text

DELIMITERS = (",", ";", "\t", "|")

_EXCEL_DELIMITER_HINT = re.compile(r'"?sep=.?"?\s*', re.IGNORECASE)
_LONGEST_CELL = 2**31 - 1  # A cell may hold whole images, in base64.
_RANGE = re.compile(rb'(?:mergeCell|hyperlink) [^<>]{0,200}?ref="([A-Z]+\d+:[A-Z]+\d+)"')
_WORKBOOK_FAULTS = (
    BadArchive,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


class Line(NamedTuple):
    """Never entirely blank."""

    number: int
    cells: list[Any]
    """Text is stripped, and a blank cell is None."""


def delimited_lines(path: Path, delimiter: str, encoding: str | None) -> Iterator[Line]:
    csv.field_size_limit(_LONGEST_CELL)
    with open_text(path, encoding) as file:
        lines = ("" if _EXCEL_DELIMITER_HINT.fullmatch(line) else line for line in file)
        # Strict, or one unclosed quote would silently swallow the rows after it.
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        number = 1
        try:
            for cells in reader:
                yield from _unless_blank(number, cells)
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path.name}, row {number} has a stray quote ({error}). "
                "Put the cell in quotes, and double the quotes within it."
            ) from error


def sheet_lines(path: Path, sheet: str | None) -> list[Iterator[Line]]:
    """The lines of the named sheet, or of every visible one."""
    import openpyxl

    try:
        with open_bytes(path) as file, warnings.catch_warnings():
            _check_workbook(path)
            warnings.simplefilter("ignore")  # About styles and extensions, which hold no cells.
            sheets = openpyxl.load_workbook(file, data_only=True).worksheets
    except _WORKBOOK_FAULTS as error:
        raise InputError(
            f"{path.name} is not a readable xlsx file ({error}). Save it again."
        ) from error
    if sheet is None:
        return [_lines_of(one, path) for one in sheets if one.sheet_state == "visible"]
    titles = [one.title for one in sheets]
    if sheet not in titles:
        raise InputError(f"{path.name} has no sheet '{sheet}'. {suggest(sheet, titles)}")
    return [_lines_of(sheets[titles.index(sheet)], path)]


def _check_workbook(path: Path) -> None:
    """openpyxl unpacks everything, and makes an object of each merged or linked cell."""
    from openpyxl.worksheet.cell_range import CellRange

    with open_archive(path) as archive:
        for name in archive.names:
            if "worksheets/" in name:
                found = _RANGE.findall(archive.read(name))
                sizes = (CellRange(written.decode()).size for written in found)
                _check_cells(sum(size["rows"] * size["columns"] for size in sizes), path)


def _check_cells(count: int, path: Path) -> None:
    if count > MOST_CELLS:
        raise InputError(
            f"{path.name} has a sheet that spans {count:,} cells, and the limit is {MOST_CELLS:,}. "
            "Delete its stray rows and columns, or save it as CSV."
        )


def _lines_of(sheet: Any, path: Path) -> Iterator[Line]:
    _check_cells(sheet.max_row * sheet.max_column, path)
    # A label merged down over several rows is stored in the first only.
    merged = {
        (row, area.min_col): sheet.cell(area.min_row, area.min_col)
        for area in sheet.merged_cells.ranges
        for row in range(area.min_row, area.max_row + 1)
    }
    for number, cells in enumerate(sheet.iter_rows(), 1):
        shown = [_shown(merged.get((number, cell.column), cell)) for cell in cells]
        yield from _unless_blank(number, shown)


def _shown(cell: Any) -> Any:
    """Excel keeps 007 as the number 7 with the format 000."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _unless_blank(number: int, cells: list[Any]) -> Iterator[Line]:
    cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in cells]
    if any(cell is not None for cell in cells):
        yield Line(number, cells)
