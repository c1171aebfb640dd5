"""Writes a release's shards in both namings, in the background and ahead of need."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from typing import Self

import pyarrow as pa

from m4forge.exports import dataset
from m4forge.exports.columns import arrow_schema, cells_of, columns_of
from m4forge.rules.pools import grouped
from m4forge.schemas.base import digest
from m4forge.schemas.row import NAMINGS, Naming, Row
from m4forge.store.files import HashingFile
from m4forge.store.images import ImageStore

_SHARDS_AT_ONCE = 2


class ShardWriter:
    """A build starts each task's shards once it has the items, while their images are still in
    the system's cache. Shards whose rows then change are simply written again."""

    def __init__(self, store: ImageStore, folder: Path, edition: str = "") -> None:
        """Shards that are in `folder` from a writer of the same `edition` are used again."""
        self._store, self._folder, self._edition = store, folder, edition
        self._delivered: set[Path] = set()
        # Arrow and the hashes work outside Python's lock.
        self._pool = ThreadPoolExecutor(_SHARDS_AT_ONCE)
        self._jobs: dict[str, Future[dict[Naming, Path]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def start(self, rows: Sequence[Row]) -> dict[str, str]:
        """`rows` are whole tasks. Returns each shard's key, by its path in a dataset."""
        keys = {}
        for task, own in grouped(rows, lambda row: row.item.task).items():
            schema = arrow_schema(columns_of(own))
            for split, members in grouped(own, lambda row: row.item.split).items():
                shards = list(dataset.shards_of(members, self._weight))
                for number, shard in enumerate(shards):
                    lines = [digest(row.model_dump_json()) for row in shard]
                    key = digest(self._edition, schema.names, lines)[:32]
                    keys[f"{task}/{dataset.shard_name(split, number, len(shards))}"] = key
                    if key not in self._jobs:
                        self._jobs[key] = self._pool.submit(self._written, shard, schema, key)
        return keys

    def deliver(self, rows: Sequence[Row], folder: Path) -> dict[str, str]:
        """Fills a subfolder for each naming. Returns the shards' SHA-256, by their paths."""
        keys, hashes = self.start(rows), {}
        for outdated in self._jobs.keys() - set(keys.values()):
            self._jobs[outdated].cancel()
        for name, key in keys.items():
            for naming, file in self._jobs[key].result().items():
                (folder / naming / name).parent.mkdir(parents=True, exist_ok=True)
                try:
                    (folder / naming / name).hardlink_to(file)
                except OSError:  # Some file systems have no links.
                    shutil.move(file, folder / naming / name)
                hashes[f"{naming}/{name}"] = file.name.split(".")[2]
                self._delivered.add(file)
        return hashes

    def forget_the_rest(self) -> None:
        """Deletes the shards that were not delivered, this build's and earlier ones'."""
        self._pool.shutdown(cancel_futures=True)
        for file in set(self._folder.glob("*")) - self._delivered:
            file.unlink()

    def _weight(self, row: Row) -> int:
        return sum(self._store.path(picture.file).stat().st_size for picture in row.item.images)

    def _written(self, rows: Sequence[Row], schema: pa.Schema, key: str) -> dict[Naming, Path]:
        """A file's name has its hash and its date, which tells if it was changed through a link."""
        found = {
            naming: file
            for naming in NAMINGS
            for file in self._folder.glob(f"{key}.{naming}.*")
            if file.suffix == f".{file.stat().st_mtime_ns}"
        }
        if len(found) == len(NAMINGS):
            return found
        paths = {naming: self._folder / f"{key}.{naming}" for naming in NAMINGS}
        try:
            return {
                naming: (path := paths[naming]).rename(f"{path}.{sha256}.{path.stat().st_mtime_ns}")
                for naming, sha256 in self._write(rows, schema, paths).items()
            }
        finally:
            for unfinished in paths.values():
                unfinished.unlink(missing_ok=True)
            pa.default_memory_pool().release_unused()

    def _write(
        self, rows: Sequence[Row], schema: pa.Schema, paths: dict[Naming, Path]
    ) -> dict[Naming, str]:
        with ExitStack() as stack:
            sinks = {name: stack.enter_context(HashingFile(path)) for name, path in paths.items()}
            writers = {
                naming: stack.enter_context(dataset.shard_writer(sink, schema))
                for naming, sink in sinks.items()
            }
            for group in dataset.row_groups_of(rows, self._weight):
                for naming, table in self._tables(group, schema):
                    writers[naming].write_table(table)
        return {naming: sink.sha256 for naming, sink in sinks.items()}

    def _tables(self, rows: Sequence[Row], schema: pa.Schema) -> Iterator[tuple[Naming, pa.Table]]:
        """The namings share one copy of the images."""
        texts = pa.Table.from_pylist(list(map(cells_of, rows)), schema)
        pictures = (picture for row in rows for picture in row.item.images)
        data = pa.array([self._store.path(picture.file).read_bytes() for picture in pictures])
        ends = [0, *accumulate(len(row.item.images) for row in rows)]
        for naming in NAMINGS:
            paths = pa.array([name for row in rows for name in row.names[naming]])
            files = pa.StructArray.from_arrays([data, paths], ["bytes", "path"])
            images = pa.ListArray.from_arrays(ends, files)
            yield naming, texts.set_column(schema.get_field_index("images"), "images", images)
