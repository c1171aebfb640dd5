"""Reads images back out of a release's shards, so that a release needs no workspace."""

import hashlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from m4forge.errors import M4ForgeError
from m4forge.exports.dataset import shard_pattern
from m4forge.exports.release import Release
from m4forge.schemas.row import Row

_RowGroup = tuple[Path, int]


class EmbeddedImages:
    """Holds one row group at a time, so ask in the order of the rows."""

    def __init__(self, release: Release) -> None:
        self._folder, self._version = release.folder, release.manifest.version
        self._places: dict[str, tuple[_RowGroup, int]] = {}
        self._held: tuple[_RowGroup, pa.ChunkedArray] | None = None

    def of(self, row: Row) -> list[bytes]:
        """The files of its images, in order."""
        try:
            if row.item.id not in self._places:
                self._index(shard_pattern(row.item.task, row.item.split))
            group, offset = self._places[row.item.id]
            files: list[bytes] = [image["bytes"] for image in self._images(group)[offset].as_py()]
        except (OSError, KeyError, pa.ArrowException) as error:
            raise self._damaged(row) from error
        expected = [picture.file.partition(".")[0] for picture in row.item.images]
        if [hashlib.sha256(file).hexdigest() for file in files] != expected:
            raise self._damaged(row)
        return files

    def _index(self, pattern: str) -> None:
        for path in (self._folder / "neutral").glob(pattern):
            with pq.ParquetFile(path) as shard:
                for number in range(shard.num_row_groups):
                    ids = shard.read_row_group(number, ["id"])["id"].to_pylist()
                    self._places |= {id: ((path, number), at) for at, id in enumerate(ids)}

    def _images(self, group: _RowGroup) -> pa.ChunkedArray:
        if self._held is None or self._held[0] != group:
            self._held = None
            with pq.ParquetFile(group[0]) as shard:
                self._held = group, shard.read_row_group(group[1], ["images"])["images"]
        return self._held[1]

    def _damaged(self, row: Row) -> M4ForgeError:
        return M4ForgeError(
            f"The images of item {row.item.id} are missing or damaged in {self._folder}. "
            f"`m4forge verify {self._version}` names the file to restore."
        )
