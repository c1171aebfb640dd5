"""Reads the lists and dicts that text formats hold as JSON or Python literals."""

import ast
import re
import warnings
from typing import Any

from m4forge.sources.io.text import bounded_json

_QUOTED = re.compile(r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*["]""")
_ONLY_SPACES = re.compile(r"\[\s+]")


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
