"""One benchmark that a recipe names, on this computer or on the Hub."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import filterfalse
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator

from m4forge.errors import InputError, suggest
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.row import NAMINGS
from m4forge.schemas.settings import RecipePath, Settings
from m4forge.sources.benchmarks.files import archives_of, source_images, unpack
from m4forge.sources.benchmarks.hub import HubDataset, hub_id
from m4forge.sources.benchmarks.layouts import LAYOUTS, layout_with, open_table
from m4forge.sources.benchmarks.local import local_parts
from m4forge.sources.benchmarks.published import (
    Listed,
    Published,
    link_twins,
    listed_rows,
    published,
)
from m4forge.sources.benchmarks.reading import Part, Reading
from m4forge.sources.benchmarks.roles import expected_columns
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.hub_client import resolve_commit
from m4forge.sources.readers.hub import COMMIT
from m4forge.store.images import ImageStore
from m4forge.store.workspace import Workspace


@dataclass
class Read:
    rows: list[Published] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    tasks: set[str] = field(default_factory=set)
    """Also those that were not asked for."""


class Copy(Settings):
    path: str
    """A table, a dataset's folder, a release's folder, or a Hub id such as MUIRBENCH/MUIRBENCH."""
    name: str | None = None
    """For the `benchmark` column. Default: the last part of the path."""
    images: RecipePath | None = None
    """The folder that image paths start from. Default: the table's, then the dataset's."""
    config: str | None = None
    """Default: all of them."""
    split: str | None = None
    """Default: all but train."""
    revision: str = "main"
    """On the Hub: a branch, a tag or a commit."""
    limit: int | None = Field(None, ge=1)
    """Reads only this many rows, from the start, and downloads no table after theirs."""
    license: str | None = None
    """For rows that state none."""
    credit: str | None = None
    """Who made the benchmark."""

    @field_validator("path")
    @classmethod
    def _path_or_id(cls, written: str, info: ValidationInfo) -> str:
        path: Path = TypeAdapter(RecipePath).validate_python(written, context=info.context)
        return hub_id(written, (info.context or {}).get("folder", Path())) or str(path)

    @property
    def local(self) -> Path | None:
        return Path(self.path) if Path(self.path).is_absolute() else None

    @property
    def called(self) -> str:
        path = Path(self.path)
        return self.name or (path.parent if path.name in NAMINGS else path).name

    def commit(self) -> str | None:
        if self.local or COMMIT.fullmatch(self.revision):
            return None if self.local else self.revision
        return resolve_commit(self.path, self.revision)

    def read(
        self, commit: str, tasks: Collection[str], encoding: str, workspace: Workspace
    ) -> Read:
        reading = Reading(
            images=self.images,
            config=self.config,
            split=self.split,
            revision=commit,
            setting="`{}`",
        )
        remote, read, store = None, Read(), workspace.images
        if self.local:
            parts: Iterable[Part] = local_parts(self.local, reading)
        else:
            folder = workspace.downloads / "benchmarks" / digest(self.path, commit)[:16]
            remote = HubDataset.open(self.path, reading, folder)
            parts = remote.parts()
        listed = self._of_split(self._listed(parts, tasks, encoding, store, read), read)[
            : self.limit
        ]
        archives = archives_of((row.entry, row.part) for row in listed)
        if remote:
            remote.download_named_images()
        unpacked = unpack(archives, store)
        has_files = bool(self.local) and any(one.file for row in listed for one in row.entry.images)
        for row in listed:
            try:
                images = source_images(row.entry.images, unpacked, store, has_files)
                read.rows.append(published(self.called, row, images))
            except Unusable as problem:
                read.drops.append(problem.drop(f"{self.called}: {row.entry.where}"))
        link_twins(read.rows)
        return read

    def _listed(
        self,
        parts: Iterable[Part],
        tasks: Collection[str],
        encoding: str,
        store: ImageStore,
        read: Read,
    ) -> list[Listed]:
        listed, known = [], False
        for part in parts:
            table = open_table(part, expected_columns({}), encoding)
            if layout := layout_with(table.columns):
                rows, seen = listed_rows(table, layout, part, tasks, store)
                listed += rows
                read.tasks |= seen
                known = True
                if self.limit and sum(map(self._is_of_split, listed)) >= self.limit:
                    break
            else:
                read.drops.append(Drop("table in no known layout", f"{self.called}: {part.name}"))
        if not known:
            names = ", ".join(layout.name for layout in LAYOUTS)
            raise InputError(
                f"{self.called} is in none of the known layouts ({names}). "
                "Read it with `kind: table` or `kind: hub`, and name its `columns`."
            )
        return listed

    def _is_of_split(self, row: Listed) -> bool:
        if self.split:
            return self.split in (row.part.split, row.entry.split)
        return not (row.entry.split or "").casefold().startswith("train")

    def _of_split(self, listed: list[Listed], read: Read) -> list[Listed]:
        kept = list(filter(self._is_of_split, listed))
        if not self.split:
            for row in filterfalse(self._is_of_split, listed):
                where = f"{self.called}: {row.entry.where} (set `split` to read it)"
                read.drops.append(Drop("in a training split", where))
        elif listed and not kept:
            hint = suggest(self.split, {row.entry.split or "" for row in listed} - {""})
            raise InputError(f"{self.called} has no split '{self.split}'. {hint}")
        return kept
