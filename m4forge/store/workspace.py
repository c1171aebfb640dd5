"""Where things lie in a workspace."""

from dataclasses import dataclass
from pathlib import Path

from m4forge.store.images import ImageStore


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def database(self) -> Path:
        return self.root / "m4forge.duckdb"

    @property
    def images(self) -> ImageStore:
        return ImageStore(self.root / "images")

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def samples(self) -> Path:
        return self.root / "samples"

    @property
    def records(self) -> Path:
        return self.root / "records"

    def release(self, version: str) -> Path:
        return self.root / "releases" / version
