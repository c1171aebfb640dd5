"""Parquet parts: what one stage hands to the next, named by the hash of what it was made from.

No part is needed. One that is absent or damaged is made again.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from m4forge.errors import M4ForgeError
from m4forge.schemas.base import digest
from m4forge.store.files import replacing_file

TEXT, BYTES, FLAG, NUMBER = pa.string(), pa.binary(), pa.bool_(), pa.int64()
TEXTS, BLOBS = pa.list_(TEXT), pa.list_(BYTES)
FILES = "files"
"""The column that names the files which a row is of no use without. `gc` keeps those."""

_NO_COLUMNS = pa.schema({FILES: TEXTS})
_ROWS_AT_ONCE = 500
_NOTES = b"m4forge"


class DamagedPart(M4ForgeError):
    pass


def part_in(folder: Path, *inputs: object) -> Path:
    return folder / f"{digest(*inputs)[:32]}.parquet"


def write_part(
    path: Path,
    schema: pa.Schema = _NO_COLUMNS,
    rows: Iterable[Sequence[object]] = (),
    notes: Callable[[], object] = dict,
) -> None:
    """Whole or not at all. `notes` is called after the last row, for what holds of them all."""
    remaining = iter(rows)
    with (
        replacing_file(path) as partial,
        partial.open("wb") as file,
        pq.ParquetWriter(
            file, schema, use_dictionary=False, write_statistics=False, write_page_checksum=True
        ) as writer,
    ):
        while some := list(islice(remaining, _ROWS_AT_ONCE)):
            writer.write_batch(pa.record_batch(list(zip(*some, strict=True)), schema))
        writer.add_key_value_metadata({_NOTES: json.dumps(notes())})


def read_part(path: Path, *columns: str) -> Iterator[Any]:
    """Tuples of these columns. One row group is in memory at a time."""
    with _opened(path) as part:
        for group in range(part.num_row_groups):
            table = part.read_row_group(group, columns, use_threads=False)
            yield from zip(*(table[name].to_pylist() for name in columns), strict=True)


def notes_of(path: Path) -> Any:
    with _opened(path) as part:
        return json.loads(part.metadata.metadata[_NOTES])


def files_named_in(path: Path) -> Iterator[str]:
    with suppress(DamagedPart):
        with _opened(path) as part:
            names = FILES in part.schema_arrow.names
        yield from (
            (file for (own,) in read_part(path, FILES) if own for file in own) if names else ()
        )


def is_whole(path: Path) -> bool:
    """Asking counts as a use, which keeps it from `gc`."""
    try:
        os.utime(path)
        notes_of(path)
    except (FileNotFoundError, DamagedPart):
        return False
    return True


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    with path.open("rb") as file:
        try:
            yield pq.ParquetFile(file, page_checksum_verification=True)
        except (OSError, KeyError, ValueError, pa.ArrowException) as error:
            path.unlink(missing_ok=True)
            raise DamagedPart(f"{path} was damaged, and has been removed. Run again.") from error


class KeyedParts:
    """A folder of parts whose rows each have the hash of their own inputs as their `key`.

    Finished rows are then found again however the work was cut into parts.
    """

    def __init__(self, folder: Path, is_at_hand: Callable[[str], bool]) -> None:
        self.folder = folder
        self._part_of: dict[str, Path] = {}
        for part in sorted(folder.glob("*.parquet")):
            with suppress(DamagedPart):
                self._part_of |= {
                    key: part
                    for key, files in read_part(part, "key", FILES)
                    if files is not None and all(map(is_at_hand, files))
                }

    def __contains__(self, key: str) -> bool:
        return key in self._part_of

    def part_of(self, key: str) -> Path:
        return self._part_of[key]

    def promise(self, keys: Sequence[str]) -> Path:
        """Where these rows are to be written."""
        part = part_in(self.folder, keys)
        self._part_of |= dict.fromkeys(keys, part)
        return part

    def rows(self, keys: Iterable[str], *columns: str) -> Iterator[Any]:
        """Tuples of the key and these columns, part by part."""
        wanted: dict[Path, set[str]] = defaultdict(set)
        for key in keys:
            wanted[self._part_of[key]].add(key)
        for part, own in wanted.items():
            yield from rows_with(own, part, *columns)


def rows_with(keys: Collection[str], part: Path, *columns: str) -> Iterator[Any]:
    os.utime(part)
    return (row for row in read_part(part, "key", *columns) if row[0] in keys)
