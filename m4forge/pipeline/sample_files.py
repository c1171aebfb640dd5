"""The files that keep what a reader yielded, a line each."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from m4forge.schemas.documents import to_document
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Object, Sample
from m4forge.store.files import replacing_file

# pydantic has checked every sample. Checking all against the JSON Schema too would take longer
# than reading them.
_SCHEMA_CHECKS = 10

_BUFFER_BYTES = 1 << 20
_OBJECTS_KEY = b'{"objects":'
_OBJECTS = msgspec.json.Decoder(tuple[Object, ...])


def write_rows(rows: Iterable[Sample | Drop], path: Path) -> None:
    with replacing_file(path) as partial, partial.open("wb", _BUFFER_BYTES) as file:
        for number, row in enumerate(rows):
            if isinstance(row, Drop):
                file.write(json.dumps(row).encode())
            else:
                file.write(to_document(row).encode() if number < _SCHEMA_CHECKS else _line_of(row))
            file.write(b"\n")


def read_rows(path: Path) -> Iterator[Sample | Drop]:
    with path.open("rb", _BUFFER_BYTES) as file:
        for line in file:
            yield Drop(*json.loads(line)) if line[:1] == b"[" else _sample_in(line)


def _line_of(sample: Sample) -> bytes:
    """Its objects come first and end at a tab, for msgspec, which is quicker with them."""
    rest = sample.model_dump_json(exclude_defaults=True, exclude={"objects"}).encode()
    if not sample.objects:
        return rest
    return b"%b%b,\t%b" % (_OBJECTS_KEY, msgspec.json.encode(sample.objects), rest[1:])


def _sample_in(line: bytes) -> Sample:
    if not line.startswith(_OBJECTS_KEY):
        return Sample.model_validate_json(line)
    head, _, rest = line.partition(b",\t")
    objects = _OBJECTS.decode(head.removeprefix(_OBJECTS_KEY))
    return Sample.model_validate_json(b"{" + rest).model_copy(update={"objects": objects})
