"""Any Hugging Face dataset, from the Hub or from a local folder."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pydantic import ConfigDict, Field, TypeAdapter, ValidationInfo, field_validator

from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import SOURCES, Reading, missing_paths
from m4forge.sources.io.hub_client import HubSplit, resolve_commit
from m4forge.sources.tables.rows import RowSource
from m4forge.sources.tables.tabular import Table

_REPO_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
COMMIT = re.compile(r"[0-9a-f]{40}")


@SOURCES.register("hub")
class Hub(RowSource):
    """Annotated images, sequences, change pairs or questions, read through `datasets`."""

    model_config = ConfigDict(serialize_by_alias=True)

    dataset: str
    """A Hub id such as osunlp/MagicBrush, or a local folder."""
    config: str | None = None
    """Which of the dataset's configs to read, if it has several."""
    split: str | None = None
    """Default: the only split, or else train."""
    # Not called `revision` here, which is the method that resolves it.
    wanted_revision: str = Field("main", alias="revision")
    """A branch, a tag or a commit. With a full commit hash, a rebuild needs no network."""
    streaming: bool = True
    """Downloads only the rows that are read. False downloads every split first."""
    limit: int | None = Field(None, ge=1)
    """Reads only this many rows, from the start."""

    @field_validator("dataset")
    @classmethod
    def _folder_or_id(cls, dataset: str, info: ValidationInfo) -> str:
        dataset = dataset.removeprefix("https://huggingface.co/datasets/")
        folder: Path = TypeAdapter(RecipePath).validate_python(dataset, context=info.context)
        return dataset if _REPO_ID.fullmatch(dataset) and not folder.is_dir() else str(folder)

    @property
    def folder(self) -> Path | None:
        return Path(self.dataset) if Path(self.dataset).is_absolute() else None

    def missing(self) -> list[str]:
        return [*missing_paths(dataset=self.folder), *super().missing()]

    def revision(self) -> str | None:
        if self.folder:
            return None
        if COMMIT.fullmatch(self.wanted_revision):
            return self.wanted_revision
        return resolve_commit(self.dataset, self.wanted_revision)

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        commit = reading.revision or self.revision()
        # When the Hub fails, `datasets` falls back on whichever revision it finds in its cache.
        cache = reading.workspace.downloads / "hub" / digest(self.dataset, commit)[:16]
        streaming = self.streaming or self.folder is not None
        split = HubSplit.open(
            self.dataset, self.config, self.split, commit, streaming, cache, self.encoding
        )

        header = Table(split.name, split.columns, iter(()))
        used = self.used_columns(header)
        table = header._replace(rows=islice(split.rows(used), self.limit))
        yield from self.samples_from(table, self.folder, reading)
