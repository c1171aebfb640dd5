"""What a reader is."""

import codecs
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import field_validator

from m4forge.registry import Registry
from m4forge.schemas.drops import Drop
from m4forge.schemas.recipe import SourceEntry
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import is_url
from m4forge.sources.io.text import UTF8
from m4forge.store.workspace import Workspace

# Every shard lists its source's files, so there must not be one for each of thousands.
MOST_SHARDS = 32


@dataclass(frozen=True)
class Reading:
    """One call to a reader."""

    name: str
    """The source's name in the recipe."""
    workspace: Workspace
    seed: int = 0
    shard: int = 0
    revision: str | None = None
    """What `Source.revision` returned."""


class Source(SourceEntry):
    """A reader. Its fields are its settings in the recipe."""

    encoding: str = UTF8
    """Of its text files, such as cp1250 or utf-16. An XML file's own declaration goes first."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("should name an encoding, such as cp1252, gbk or utf-16") from None
        return codecs.lookup(encoding).name

    @abstractmethod
    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        """Yields one shard's samples, and a Drop for everything that it skips.

        Raises InputError if the source as a whole cannot be read, and PullError if another try
        may help. Images are only named here; they are fetched and checked when they are needed.
        """

    def reconciled(self, rows: Iterable[Sample | Drop]) -> Iterable[Sample | Drop]:
        """For what must agree across shards. It is given the rows of them all."""
        return rows

    def missing(self) -> list[str]:
        """What must be put in place before reading can start. Quick, and offline."""
        return []

    def shards(self) -> int:
        """Into how many parts, read in parallel, the work divides."""
        return 1

    def revision(self) -> str | None:
        """Names the content, for the manifest, if it cannot change under that name."""
        return None

    def inputs(self, revision: str | None) -> list[Path] | None:
        """The files and folders that it reads and that can change while the revision stays.

        Its samples are cached until one of them, the revision or a setting changes. None stands
        for "unknown", and every build then reads afresh.
        """
        return None if revision is None else []

    def sample(self, reading: Reading, license: str | None = None, **fields: Any) -> Sample:
        return Sample(source=reading.name, license=license or self.license, **fields)


def missing_paths(**settings: Path | str | None) -> list[str]:
    """For `Source.missing`: a line for each of these settings that names an absent path."""
    return [
        f"{key}: {location} does not exist"
        for key, location in settings.items()
        if location is not None and not is_url(str(location)) and not Path(location).exists()
    ]


SOURCES: Registry[type[Source]] = Registry(
    "source kind", "m4forge.sources", "m4forge.sources.readers", "m4forge.synthetic"
)
