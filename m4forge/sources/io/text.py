"""Opens text and JSON files. They are UTF-8, with or without a BOM, unless an encoding is named.

An `encoding` of None stands for a file that belongs to no source, and so has no such setting.
"""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from m4forge.errors import InputError
from m4forge.schemas.limits import DEEPEST_NESTING, TOO_DEEP

UTF8 = "utf-8"


class WrongEncoding(InputError):
    """A file's bytes are not text in the encoding that it must have."""


def wrong_encoding(name: str, encoding: str | None) -> WrongEncoding:
    setting = ", or give the source its `encoding`, such as cp1252 or utf-16" if encoding else ""
    return WrongEncoding(
        f"{name} is not {(encoding or UTF8).upper()} text. Save it as UTF-8{setting}."
    )


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    with file:
        yield file


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    with open_bytes(path) as file, decoding(file, path.name, encoding) as text:
        yield text


def load_json(file: IO[bytes], name: str, encoding: str | None = None) -> Any:
    with decoding(file, name, encoding) as text:
        return parse_json(text.read(), name)


def parse_json(text: str, name: str, first_line: int = 1) -> Any:
    try:
        return bounded_json(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg}). Correct it there, or export the file again."
        ) from error
    except ValueError as error:
        raise InputError(f"{name} cannot be read as JSON ({error}). Export it again.") from error


def bounded_json(text: str | bytes) -> Any:
    """Raises ValueError, also if it is nested too deeply."""
    try:
        content = json.loads(text)
    except RecursionError as error:
        raise ValueError(TOO_DEEP) from error
    values = [content]
    for _ in range(DEEPEST_NESTING + 1):
        if not (nested := [one for one in values if type(one) in (list, dict)]):
            return content
        values = [inner for one in nested for inner in (one if type(one) is list else one.values())]
    raise ValueError(TOO_DEEP)


@contextmanager
def decoding(file: IO[bytes], name: str, encoding: str | None) -> Iterator[IO[str]]:
    try:
        with io.TextIOWrapper(file, "utf-8-sig" if encoding in (None, UTF8) else encoding) as text:
            if "\0" in text.read(2):  # UTF-16 without a BOM is often valid UTF-8.
                raise UnicodeError
            text.seek(0)
            yield text
    except UnicodeError as error:
        raise wrong_encoding(name, encoding) from error
