"""Reads a source into samples, in shards that are cached in the workspace."""

import gc
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from m4forge.errors import InputError
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.pipeline.fingerprints import Fingerprints, code_of, file_state
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_files import read_rows, write_rows
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import is_url
from m4forge.sources.base import Reading, Source
from m4forge.sources.io.image_files import files_under, is_file
from m4forge.store.workspace import Workspace


@dataclass(frozen=True)
class Pulled:
    samples: list[Sample]
    drops: list[Drop]
    revision: str | None


@dataclass(frozen=True)
class _Shard:
    source: Source
    reading: Reading
    path: Path


def pull(name: str, source: Source, seed: int, workspace: Workspace, runner: Runner) -> Pulled:
    try:
        revision = runner.call("resolve", name, source.revision)
        # Samples name their images by absolute path, so a moved workspace reads afresh.
        identity = (name, source.model_dump(mode="json"), seed, revision, str(workspace.root))
        # With the code in the key, a mended reader reads again what an earlier one cached.
        key = Fingerprints("samples", code_of(type(source))).of_text(digest(*identity))
        folder = workspace.samples / key[:16]
        shards = [
            _Shard(
                source, Reading(name, workspace, seed, index, revision), folder / f"{index}.jsonl"
            )
            for index in range(source.shards())
        ]
        state, stamp = _state_of(source.inputs(revision), workspace), folder / "inputs"
        is_current = state == "" or (stamp.exists() and stamp.read_text() == state)
        if not is_current:
            stamp.unlink(missing_ok=True)
        rows = _rows_of(name, shards, is_current, runner)
        if shards:
            if state:
                stamp.write_text(state)
            os.utime(folder)  # `gc` goes by when it was last read.
    except InputError as error:
        raise InputError(f"Source '{name}': {error}") from error
    return _gathered(source.reconciled(rows), revision)


def _rows_of(
    name: str, shards: Sequence[_Shard], is_current: bool, runner: Runner
) -> Iterable[Sample | Drop]:
    stale = [shard for shard in shards if not (is_current and _is_whole(shard))]
    runner.progress("pull", name, done := len(shards) - len(stale), len(shards))
    if len(stale) == len(shards) == 1:
        # No worker could help, and reading the file back would take a sixth as long again.
        rows = runner.call("pull", name, partial(_read_and_keep, shards[0]))
        runner.progress("pull", name, 1, 1)
        return rows
    for count in runner.map("pull", name, _write_shards, runner.batches(stale, fewest=1, most=4)):
        runner.progress("pull", name, done := done + count, len(shards))
    return (row for shard in shards for row in read_rows(shard.path))


def _state_of(inputs: Sequence[Path] | None, workspace: Workspace) -> str | None:
    """Empty if there are none, and None if they are unknown."""
    if not inputs:
        return None if inputs is None else ""
    kinds, made = {*IMAGE_SUFFIXES, ".txt", ".xml"}, f"{workspace.images.root}{os.sep}"
    files: list[str] = []
    for path in dict.fromkeys(inputs):
        try:
            names = files_under(path, kinds) if path.is_dir() else None
        except InputError:  # The reader may have no need of the subfolder that cannot be listed.
            return None
        files += [str(path)] if names is None else [f"{path}/{name}" for name in names]
    states = [(file, file_state(file)) for file in files if not file.startswith(made)]
    return Fingerprints("inputs").of_text(repr(states))


@contextmanager
def _without_collector() -> Iterator[None]:
    """Samples hold no cycles, so searching millions of objects for some is time lost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collector()
def _gathered(rows: Iterable[Sample | Drop], revision: str | None) -> Pulled:
    samples: dict[str, Sample] = {}
    drops = []
    for row in rows:
        if isinstance(row, Drop):
            drops.append(row)
        elif absent := _absent_images(row):
            drops.append(Drop("missing image", absent[0]))
        elif samples.setdefault(row.id, row) is not row:
            drops.append(Drop("listed twice", row.id))
            samples[row.id] = _with_answers_of(row, samples[row.id])
    drops += _only_crowds(samples.values())
    return Pulled(list(samples.values()), drops, revision)


def _only_crowds(samples: Collection[Sample]) -> list[Drop]:
    """Tasks pass over crowds, and their own reasons for making nothing would not say so."""
    if not all(thing.crowd for sample in samples for thing in sample.objects):
        return []
    reason = "every object is marked as a crowd; set `iscrowd` or <difficult> to 0 for single ones"
    return [Drop(reason, f"{one.id}: {thing.category}") for one in samples for thing in one.objects]


def _write_shards(shards: Sequence[_Shard]) -> int:
    for shard in shards:
        write_rows(shard.source.read(shard.reading), shard.path)
    return len(shards)


def _read_and_keep(shard: _Shard) -> list[Sample | Drop]:
    rows = list(shard.source.read(shard.reading))
    write_rows(rows, shard.path)
    return rows


def _is_whole(shard: _Shard) -> bool:
    """Whether it is cached, with all the images that the reader put in the workspace."""
    if not shard.path.exists():
        return False
    root = str(shard.reading.workspace.root)
    return all(
        Path(image.location).exists()
        for row in read_rows(shard.path)
        if isinstance(row, Sample)
        for image in row.images
        if image.location.startswith(root)
    )


def _with_answers_of(repeat: Sample, kept: Sample) -> Sample:
    """What a repeat of a question gives as its answer must not become a distractor."""
    ours, theirs = kept.question, repeat.question
    if not ours or not theirs or (ours.text, kept.images) != (theirs.text, repeat.images):
        return kept
    given = dict.fromkeys((*ours.accepted, theirs.answer, *theirs.accepted))
    accepted = tuple(answer for answer in given if answer and answer != ours.answer)
    return kept.model_copy(update={"question": ours.model_copy(update={"accepted": accepted})})


def _absent_images(sample: Sample) -> list[str]:
    return [
        image.name
        for image in sample.images
        if not is_url(image.location) and not is_file(image.location)
    ]
