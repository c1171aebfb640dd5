"""Text files of numbers: matrices, and lists with a comment or two."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from m4forge.errors import InputError
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import is_file
from m4forge.sources.io.text import open_text

_SEPARATORS = re.compile(r"[\s,;\[\]\"]+")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


def data_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Each with its number, and without those that are comments."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(map(str.strip, file), 1):
            if line and not line.startswith("#"):
                yield number, line


def fields_of(line: str) -> list[str]:
    """Where something else parts the fields and no point occurs, a comma is a decimal one."""
    if "." not in line and re.search(r"\d[\s;]+[-+]?\d", line):
        line = _DECIMAL_COMMA.sub(".", line)
    return [field for field in _SEPARATORS.split(line.replace("\N{MINUS SIGN}", "-")) if field]


def read_numbers(path: Path, noun: str, encoding: str) -> NDArray[np.float64]:
    """All of a file's, row by row. A heading, such as "CONTOUR", may come before them."""
    if not is_file(path):
        raise Unusable(f"missing {noun}")
    numbers: list[float] = []
    try:
        for number, line in data_lines(path, encoding):
            try:
                numbers += list(map(float, fields_of(line)))
            except ValueError:
                if numbers or not line.lstrip('"')[:1].isalpha():
                    where = f"{path.name}, line {number}, is not all numbers"
                    raise Unusable(f"unreadable {noun}", where) from None
    except InputError as error:
        raise Unusable(f"unreadable {noun}", str(error)) from error
    return np.array(numbers)
