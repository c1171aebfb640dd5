"""Says quickly whether a path holds a published benchmark."""

import re
from pathlib import Path

from m4forge.errors import InputError
from m4forge.sources.benchmarks.layouts import layout_with, open_table
from m4forge.sources.benchmarks.local import local_parts
from m4forge.sources.benchmarks.reading import Part, Reading
from m4forge.sources.io.text import open_text

_MOST_TABLES = 8
_CHARACTERS_READ = 1 << 18
_JSON_KEY = re.compile(r'"(\w+)"\s*:')


def layout_of(path: Path, encoding: str | None = None) -> str | None:
    """mmiu, muirbench, blink, subtlebench, mmrb or m4forge, for a file or a folder; else None.

    Looks only at the start of a few tables, and at no image.
    """
    try:
        parts = local_parts(path, Reading())[:_MOST_TABLES]
        layouts = (layout_with(_keys(part, encoding)) for part in parts)
        return next((layout.name for layout in layouts if layout), None)
    except (InputError, OSError):
        return None


def _keys(part: Part, encoding: str | None) -> list[str]:
    if part.file.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        return list(open_table(part, (), encoding).columns)
    with open_text(part.file, encoding) as file:
        return _JSON_KEY.findall(file.read(_CHARACTERS_READ))
