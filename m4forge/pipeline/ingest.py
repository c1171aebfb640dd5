"""The stage `ingest`: reads a source's shards into samples, and checks their images."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import pyarrow as pa

from m4forge.errors import InputError, encodable
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.pipeline.fingerprints import code_of, file_state, fingerprint
from m4forge.pipeline.runner import Job, Runner
from m4forge.schemas.documents import to_document
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Object, Sample
from m4forge.schemas.settings import is_url
from m4forge.sources.base import Reading, Source
from m4forge.sources.image_checks import LASTING_FAULTS, check_images
from m4forge.sources.io.image_files import files_under, is_file
from m4forge.store.parts import BYTES, FILES, TEXT, TEXTS, is_whole, part_in, read_part, write_part
from m4forge.store.workspace import Workspace

SAMPLES = pa.schema({"key": TEXT, "fields": BYTES, "objects": BYTES})
_READ = pa.schema({"fields": BYTES, "objects": BYTES, "drop": TEXT, FILES: TEXTS})
_CHECKED = pa.schema([*SAMPLES, ("drops", TEXT), ("thumbnail", BYTES), (FILES, TEXTS)])

# pydantic has checked every sample. Checking all against the JSON Schema too would take longer
# than reading them.
_SCHEMA_CHECKS = 10
_OBJECTS = msgspec.json.Decoder(tuple[Object, ...])


class Stored(NamedTuple):
    """A Sample as JSON. Its objects are most of it, and the driver has no need of them."""

    fields: bytes
    objects: bytes

    @classmethod
    def of(cls, sample: Sample) -> "Stored":
        fields = sample.model_dump_json(exclude_defaults=True, exclude={"objects"})
        return cls(fields.encode(), msgspec.json.encode(sample.objects))

    def bare(self) -> Sample:
        """Without its objects."""
        return Sample.model_validate_json(self.fields)

    def sample(self) -> Sample:
        objects = _OBJECTS.decode(self.objects)
        return self.bare().model_copy(update={"objects": objects}) if objects else self.bare()

    def changed(self, **changes: object) -> "Stored":
        return self._replace(fields=Stored.of(self.bare().model_copy(update=changes)).fields)

    def digest(self) -> str:
        return hashlib.sha256(self.fields + self.objects).hexdigest()[:32]


@dataclass(frozen=True)
class ReadShard(Job):
    stage = "ingest"

    source: Source
    reading: Reading

    def run(self) -> None:
        has_singles = False
        root = str(self.reading.workspace.root)

        def rows() -> Iterator[tuple[object, ...]]:
            nonlocal has_singles
            for number, row in enumerate(self.source.read(self.reading)):
                if isinstance(row, Drop):
                    yield None, None, json.dumps(list(map(encodable, row))), []
                    continue
                if number < _SCHEMA_CHECKS:
                    to_document(row)
                has_singles = has_singles or not all(thing.crowd for thing in row.objects)
                yield *Stored.of(row), None, [f for f in _files_of(row) if f.startswith(root)]

        write_part(self.output, _READ, rows(), lambda: {"has_singles": has_singles})


@dataclass(frozen=True)
class CheckImages(Job):
    stage = "ingest"

    samples: Path
    workspace: Workspace

    def run(self) -> None:
        given = list(read_part(self.samples, *SAMPLES.names))
        found = check_images(self.workspace, [Stored(*row[1:]).sample() for row in given])
        rows = []
        for (key, *_), (sample, drops, thumbnail) in zip(given, found, strict=True):
            # A download or a read that failed may work next time.
            is_final = sample or drops[0].reason in LASTING_FAULTS
            files = (_files_of(sample) if sample else []) if is_final else None
            stored = Stored.of(sample) if sample else (None, None)
            rows.append((key, *stored, json.dumps(drops), thumbnail, files))
        write_part(self.output, _CHECKED, rows)


class Shards(NamedTuple):
    parts: Sequence[Path]
    revision: str | None


def read_source(
    name: str, source: Source, seed: int, workspace: Workspace, runner: Runner
) -> Callable[[], Shards]:
    """Starts on the shards that are not there. The function waits for them."""
    with _naming(name):
        revision = runner.call("resolve", name, source.revision)
        state = _state_of(source.inputs(revision), workspace)
        # Samples name their images by absolute path, so a moved workspace reads afresh.
        inputs = (
            name,
            source.model_dump(mode="json", exclude={"annotate"}),
            seed,
            revision,
            str(workspace.root),
        )
        code = code_of(ReadShard, type(source))
        jobs = [
            ReadShard(
                name,
                part_in(workspace.parts("ingest"), code, inputs, state, shard),
                source,
                Reading(name, workspace, seed, shard, revision),
            )
            for shard in range(source.shards())
        ]
        stale = [job for job in jobs if state is None or not _is_done(job.output)]
        # Every build repeats such a read, and should not wait for a worker to start.
        is_routine = state is None and len(stale) == 1 and is_whole(stale[0].output)
        pending = [] if is_routine else [runner.submit(job) for job in stale]

    def finished() -> Shards:
        with _naming(name):
            if is_routine:
                runner.call("ingest", name, stale[0])
            for done, wait in enumerate(pending, start=1):
                wait()
                runner.progress("read", name, done, len(pending))
        return Shards([job.output for job in jobs], revision)

    return finished


def gathered(source: Source, parts: Sequence[Path]) -> Iterator[Stored | Drop]:
    """The shards' rows, once they agree with each other."""
    rows: Iterator[Stored | Drop] = (
        Drop(*json.loads(drop)) if drop else Stored(fields, objects)
        for part in parts
        for fields, objects, drop in read_part(part, "fields", "objects", "drop")
    )
    if type(source).reconciled is Source.reconciled:
        return rows
    whole = source.reconciled(row if isinstance(row, Drop) else row.sample() for row in rows)
    return (row if isinstance(row, Drop) else Stored.of(row) for row in whole)


def write_input(workspace: Workspace, schema: pa.Schema, rows: Iterable[Sequence[object]]) -> Path:
    """A part that one job reads, and that goes when the build ends."""
    write_part(path := workspace.scratch / f"{uuid.uuid4().hex}.parquet", schema, rows)
    return path


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Source '{source}': {error}") from error


def _state_of(inputs: Sequence[Path] | None, workspace: Workspace) -> str | None:
    """None if they are unknown."""
    if inputs is None:
        return None
    kinds, made = {*IMAGE_SUFFIXES, ".txt", ".xml"}, f"{workspace.images.root}{os.sep}"
    files: list[str] = []
    for path in dict.fromkeys(inputs):
        try:
            names = files_under(path, kinds) if path.is_dir() else None
        except InputError:  # The reader may have no need of the subfolder that cannot be listed.
            return None
        files += [str(path)] if names is None else [f"{path}/{name}" for name in names]
    states = [(file, file_state(file)) for file in files if not file.startswith(made)]
    return fingerprint(ascii(states))


def _is_done(part: Path) -> bool:
    """With all the files that the reader put in the workspace."""
    return is_whole(part) and all(is_file(f) for (own,) in read_part(part, FILES) for f in own)


def _files_of(sample: Sample) -> list[str]:
    named = [one.location for one in sample.images] + [d.location for d in sample.depths if d]
    return [location for location in named if not is_url(location)]
