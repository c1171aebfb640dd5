"""Published benchmarks and m4forge's own releases, one or several, as questions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from m4forge.errors import InputError, suggest
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import Texts
from m4forge.sources.base import SOURCES, Reading, Source, missing_paths
from m4forge.sources.benchmarks.copies import Copy
from m4forge.sources.benchmarks.merging import merged
from m4forge.sources.benchmarks.published import Published
from m4forge.sources.tables.questions import question_id
from m4forge.sources.tables.tabular import cell_text


@SOURCES.register("benchmark")
class Benchmarks(Source):
    """MMIU, MuirBench, BLINK, VLM-SubtleBench, MMRB or a release of m4forge, or several merged."""

    paths: tuple[Copy, ...] = Field(min_length=1)
    """Each a file, a folder or a Hub id, alone or with settings. `path` names a single one."""
    tasks: Texts = ()
    """Reads only these tasks, by the benchmarks' own names."""

    @model_validator(mode="before")
    @classmethod
    def _one_path(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "path" not in given:
            return given
        if "paths" in given:
            raise ValueError("keep only one of `path` and `paths`")
        own = Copy.model_fields.keys() - cls.model_fields.keys()
        single = {key: value for key, value in given.items() if key in own}
        return {key: value for key, value in given.items() if key not in own} | {"paths": [single]}

    @field_validator("paths", mode="before")
    @classmethod
    def _bare_paths(cls, given: Any) -> Any:
        listed = given if isinstance(given, list | tuple) else [given]
        return [{"path": str(one)} if isinstance(one, str | Path) else one for one in listed]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [copy.called for copy in self.paths]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two of `paths` are called '{twice[0]}'; give each a `name`")
        return self

    def missing(self) -> list[str]:
        return [
            line
            for copy in self.paths
            for line in missing_paths(path=copy.local, images=copy.images)
        ]

    def revision(self) -> str | None:
        commits = [copy.commit() or "local" for copy in self.paths]
        return ", ".join(commits) if any(not copy.local for copy in self.paths) else None

    def inputs(self, revision: str | None) -> list[Path] | None:
        is_local = any(copy.local or copy.images for copy in self.paths)
        return None if is_local else super().inputs(revision)

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        commits = (reading.revision or self.revision() or "").split(", ") * len(self.paths)
        rows, tasks = list[Published](), set[str]()
        for copy, commit in zip(self.paths, commits, strict=False):
            read = copy.read(commit, self.tasks, self.encoding, reading.workspace)
            rows += read.rows
            tasks |= read.tasks
            yield from read.drops
        for task in sorted(set(self.tasks) - tasks):
            raise InputError(f"No benchmark has the task '{task}'. {suggest(task, tasks)}")
        kept, drops = merged(rows, reading.workspace)
        yield from drops
        yield from self._samples(kept, reading)

    def _samples(self, rows: Sequence[Published], reading: Reading) -> Iterator[Sample]:
        copies = {copy.called: copy for copy in self.paths}
        ids = {row: f"{row.benchmark}/{question_id(row.question, row.images)}" for row in rows}
        for row in rows:
            copy, stated = copies[row.benchmark], cell_text(row.entry.cells.get("license"))
            twinned = {} if row.answerable else {"answerable": "false"}
            if row.twin in ids:
                twinned["counterpart_id"] = ids[row.twin]
            yield self.sample(
                reading,
                id=ids[row],
                license=(stated != "unknown" and stated) or copy.license,
                credit=copy.credit,
                images=row.images,
                question=row.question,
                group=_group(row if row.answerable else row.twin or row),
                metadata=row.metadata | twinned,
            )


def _group(row: Published) -> str:
    return digest(row.benchmark, row.entry.group or row.images[0].name)[:16]
