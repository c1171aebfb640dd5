"""Reads what text formats spell out in a cell: lists, dicts, paths and images in base64."""

import ast
import base64
import re
import warnings
from collections.abc import Callable
from typing import Any

from m4forge.schemas.settings import is_url
from m4forge.sources.io.text import bounded_json
from m4forge.sources.tables.tabular import cell_text

_QUOTED = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*["]""")
_ONLY_SPACES = re.compile(r"\[\s+]")
_DATA_URL = re.compile(r"data:[\w/+.-]*;base64,")
# How JPEG, PNG, GIF and WebP begin; or else more base64 than a file name can hold.
_BASE64 = re.compile(r"(?:/9j/|iVBORw|R0lGOD|UklGR)[A-Za-z0-9+/=\s]*\Z|[A-Za-z0-9+/\s]{256}")
_NOT_BASE64 = re.compile(r"[^A-Za-z0-9+/]")
_AFTER_A_PATH = re.compile(r"(\.(?:jpe?g|png|webp|gif|bmp|tiff?|avif))\s*[,;|\n]", re.IGNORECASE)
_BETWEEN_PATHS = re.compile(r"[;|\n]")
_BETWEEN_URLS = re.compile(r"[|\n]|;(?=\s|https?://|$)")  # A URL may hold a semicolon.


def is_blank(cell: Any) -> bool:
    if isinstance(cell, dict):
        return not any(cell.values())
    return not cell if isinstance(cell, bytes | list) else cell_text(cell) is None


def is_embedded(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_DATA_URL.match(cell) or _BASE64.match(cell, 0, 256))
    return isinstance(cell, bytes)


def embedded_bytes(cell: bytes | str) -> bytes:
    """A cell that a spreadsheet cut short gives a corrupt image, which is then reported."""
    if isinstance(cell, bytes):
        return cell
    text = cell.rpartition(",")[2]
    try:
        return base64.b64decode(text)
    except ValueError:
        letters = _NOT_BASE64.sub("", text)
        return base64.b64decode(letters[: len(letters) - (len(letters) % 4 == 1)] + "==")


def listed_images(cell: Any, is_one_file: Callable[[str], object]) -> list[Any]:
    """A cell for each image that this one lists."""
    cell = unpacked(cell)
    if isinstance(cell, list):
        return cell
    if not isinstance(cell, str) or is_embedded(cell):
        return [] if is_blank(cell) else [cell]
    if _BETWEEN_PATHS.search(cell) and is_one_file(cell):
        return [cell]
    between = _BETWEEN_URLS if is_url(cell.strip()) else _BETWEEN_PATHS
    return list(filter(None, map(str.strip, between.split(_AFTER_A_PATH.sub("\\1\n", cell)))))


def unpacked(cell: Any) -> Any:
    """The list or dict that the cell spells, or else the cell. Nothing in it is ever run."""
    if not isinstance(cell, str) or (text := cell.strip())[:1] not in ("[", "{", "("):
        return cell
    for parse in (bounded_json, _python_literal):
        try:
            value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, list | tuple | dict):
            return list(value) if isinstance(value, tuple) else value
    return cell


def _python_literal(text: str) -> Any:
    # pandas writes a NumPy array as ['a' 'b'], which Python would join into one string.
    if _ONLY_SPACES.fullmatch(_QUOTED.sub("", text)):
        text = f"[{','.join(_QUOTED.findall(text))}]"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About backslashes that escape nothing.
        return ast.literal_eval(text)
