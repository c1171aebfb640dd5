"""Writes records one at a time, as JSON lines or as one JSON list."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

Records = Iterable[Mapping[str, object]]


def write_json_lines(path: Path, records: Records, ascii_only: bool = False) -> None:
    """`ascii_only` is for readers that open files in the system's encoding."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(record, ensure_ascii=ascii_only) + "\n" for record in records)


def write_json_list(path: Path, records: Records) -> None:
    """In ASCII, with a record a line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="ascii", newline="") as file:
        file.write("[")
        for number, record in enumerate(records):
            file.write((",\n" if number else "\n") + json.dumps(record))
        file.write("\n]\n")
