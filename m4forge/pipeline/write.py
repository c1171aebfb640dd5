"""The stage `write`: an entry's shards in both namings, and the draft that is made of them."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from m4forge.exports.columns import Carried
from m4forge.exports.dataset import shard_spans
from m4forge.exports.naming import neutral_names
from m4forge.exports.shards import write_shard
from m4forge.exports.writing import write_release
from m4forge.pipeline.entry import Selected
from m4forge.pipeline.fingerprints import PACKAGE, code_in, code_of, file_state, fingerprint
from m4forge.pipeline.runner import Job, Pending, Runner
from m4forge.pipeline.sample_table import SampleTable
from m4forge.schemas.audit import Difficulty
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.reasoning import Paths
from m4forge.schemas.record import Item
from m4forge.schemas.row import NAMINGS, Naming, Row
from m4forge.schemas.sample import Sample
from m4forge.store.images import ImageStore
from m4forge.store.parts import is_whole, notes_of, part_in, read_part, write_part
from m4forge.store.workspace import Workspace


@dataclass(frozen=True)
class Rows:
    """A stretch of an entry's part, as rows of the draft."""

    part: Path
    span: range
    preceding: int
    """How many rows the entries before this one have. Neutral names count on from them."""
    reviewed: frozenset[str]
    paths: Mapping[str, Paths]
    """Without corrections, so that a draft follows from the recipe and the replies."""
    difficulty: Mapping[str, Difficulty]

    def __iter__(self) -> Iterator[Row]:
        stored = islice(read_part(self.part, "content", "path_names"), self.span.start, None)
        for at, (content, path_names) in zip(self.span, stored, strict=False):
            item = Item.model_validate_json(content)
            neutral = neutral_names(item, self.preceding + at + 1)
            yield Row(
                item=item,
                names={"path-named": path_names, "neutral": neutral},
                reviewed=item.id in self.reviewed,
                reasoning=self.paths.get(item.id, ()),
                difficulty=self.difficulty.get(item.id),
            )


@dataclass(frozen=True)
class WriteShard(Job):
    """The two files lie beside its part, whose notes have their hashes."""

    stage = "write"

    rows: Rows
    carried: Carried
    store: ImageStore

    def run(self) -> None:
        hashes = write_shard(self.rows, self.carried, self.store, self.files)
        write_part(self.output, notes=lambda: {"hashes": hashes, "dates": self._dates()})

    @property
    def files(self) -> dict[Naming, Path]:
        return {naming: self.output.with_suffix(f".{naming}") for naming in NAMINGS}

    def is_done(self) -> bool:
        """Their dates tell if the files were changed through the draft's links to them."""
        return is_whole(self.output) and notes_of(self.output)["dates"] == self._dates()

    def _dates(self) -> list[int | None]:
        return [(state := file_state(file)) and state[1] for file in self.files.values()]


class Draft:
    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        self._workspace, self._runner = workspace, runner
        self._folder = workspace.parts("write")
        self._pending: dict[Path, Pending | None] = {}

    def start(
        self,
        selected: Selected,
        preceding: int,
        reviewed: Collection[str],
        paths: Mapping[str, Paths],
    ) -> dict[str, WriteShard]:
        """Starts on an entry's shards. Returns them by their paths in a dataset."""
        listed = list(read_part(selected.part, "id", "split", "weight"))
        levels = selected.judgement.difficulty if listed else {}
        has_paths = any(paths.get(row[0]) for row in listed)
        carried = replace(selected.notes.carried, paths=has_paths, difficulty=bool(levels))
        task, jobs = selected.report.name, {}
        for name, span in shard_spans([row[1:] for row in listed]).items():
            ids = [listed[at][0] for at in span]
            own = {id: paths[id] for id in ids if id in paths}
            seen = frozenset(ids).intersection(reviewed)
            graded = {id: levels[id] for id in ids if id in levels}
            rows = Rows(selected.part, span, preceding, seen, own, graded)
            inputs = selected.notes.content, span.start, span.stop, preceding, seen, own, graded
            part = part_in(self._folder, code_of(WriteShard), fingerprint(inputs, carried))
            job = WriteShard(task, part, rows, carried, self._workspace.images)
            if part not in self._pending:
                self._pending[part] = None if job.is_done() else self._runner.submit(job)
            jobs[f"{task}/{name}"] = job
        return jobs

    def write(
        self,
        manifest: Manifest,
        shards: Mapping[str, WriteShard],
        tables: Mapping[str, SampleTable],
    ) -> None:
        """Unless the draft that is there was made from the same, and is untouched."""
        folder, store = self._workspace.release(DRAFT), self._workspace.images
        parts = {name: job.output.name for name, job in shards.items()}
        samples = [table.content for table in tables.values()]
        receipt = part_in(
            self._folder, code_in(PACKAGE), manifest.model_dump_json(), parts, samples
        )

        def shown(names: Sequence[tuple[str, str]]) -> Iterator[Sample]:
            return (tables[source][id] for source, id in names if id in tables.get(source, ()))

        is_new = any(self._pending.values()) or not is_whole(receipt)
        if is_new or notes_of(receipt) != _state_of(folder):
            rows = chain.from_iterable(job.rows for job in shards.values())
            write_release(
                folder, manifest, rows, shown, store, lambda to: self._deliver(shards, to)
            )
            write_part(receipt, notes=lambda: _state_of(folder))
        self._delete_all_but([receipt, *(job.output for job in shards.values())])

    def _deliver(self, shards: Mapping[str, WriteShard], folder: Path) -> dict[str, str]:
        for done, wait in enumerate(waits := list(filter(None, self._pending.values())), start=1):
            wait()
            self._runner.progress("write", "", done, len(waits))
        hashes = {}
        for name, job in shards.items():
            for naming, sha256 in notes_of(job.output)["hashes"].items():
                (place := folder / naming / name).parent.mkdir(parents=True, exist_ok=True)
                try:
                    place.hardlink_to(job.files[naming])
                except OSError:  # Mounted cloud drives and exFAT disks have no links.
                    shutil.move(job.files[naming], place)
                hashes[f"{naming}/{name}"] = sha256
        return hashes

    def _delete_all_but(self, parts: Iterable[Path]) -> None:
        """Shards are too large to wait for `gc`."""
        kept = {part.stem for part in parts}
        for file in self._folder.iterdir():
            if file.stem not in kept:
                file.unlink()


def _state_of(folder: Path) -> str:
    return fingerprint([(path, file_state(path)) for path in sorted(folder.rglob("*"))])
