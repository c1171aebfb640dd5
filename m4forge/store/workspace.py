"""Where things lie in a workspace."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from m4forge.errors import InputError, M4ForgeError
from m4forge.store.files import replacing_file
from m4forge.store.images import ImageStore
from m4forge.store.migrations import newest_format, require_known


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: Path | str) -> "Workspace":
        """Refuses one from a newer version, before any lock is taken or database opened."""
        workspace = cls(Path(folder).expanduser().resolve())
        workspace._known_format()
        return workspace

    def create(self) -> None:
        """Comes before any write, and marks the folder as this version's."""
        if self._known_format() == newest_format():
            return
        if not (self.marker.exists() or self.database.exists()):
            self._require_nothing_in_the_way()
        try:
            with replacing_file(self.marker) as partial, partial.open("w") as file:
                print(json.dumps({"format_version": newest_format()}), file=file, flush=True)
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(
                f"Cannot use {self.root} as a workspace ({error.strerror}). Name a folder that "
                "you can write to with --workspace."
            ) from error

    def _require_nothing_in_the_way(self) -> None:
        for folder in (self.scratch, self.publishing, self.records):
            if os.path.lexists(folder):
                raise InputError(
                    f"{self.root} is no workspace yet, and m4forge would empty its "
                    f"'{folder.name}'. Name another folder with --workspace."
                )

    def _known_format(self) -> int:
        """0 if the folder has none yet."""
        try:
            version = int(json.loads(self.marker.read_bytes())["format_version"])
        except (FileNotFoundError, NotADirectoryError):
            return 0
        except (OSError, ValueError, LookupError, TypeError, OverflowError) as error:
            raise InputError(
                f"Cannot read the workspace's format from {self.marker}. Restore that file, or "
                "delete it if no newer m4forge has used the workspace."
            ) from error
        require_known(version, self.root)
        return version

    @contextmanager
    def sole_build(self) -> Iterator[None]:
        """Refuses to start while another process is building here."""
        self.create()
        self.images.mark_if_shared()
        lock = FileLock(self.root / "build.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise M4ForgeError(f"Another build is running in {self.root}. Wait for it.") from error
        try:
            shutil.rmtree(self.scratch, ignore_errors=True)  # A killed build leaves it.
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()

    @property
    def marker(self) -> Path:
        return self.root / "m4forge.workspace.json"

    @property
    def database(self) -> Path:
        return self.root / "m4forge.duckdb"

    @property
    def images(self) -> ImageStore:
        return ImageStore.at(self.root / "images")

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def scratch(self) -> Path:
        """Emptied when a build ends."""
        return self.root / "scratch"

    @property
    def publishing(self) -> Path:
        """Emptied when an upload ends."""
        return self.root / "publishing"

    @property
    def cache(self) -> Path:
        """Finished work, which may be deleted at any time between builds."""
        return self.root / "cache"

    @property
    def model_answers(self) -> Path:
        """What pretrained models said of each image. It is costly and small: `gc` spares it."""
        return self.cache / "models"

    def parts(self, stage: str) -> Path:
        return self.cache / stage

    @property
    def last_build(self) -> Path:
        """Has the date on which the last whole build began."""
        return self.cache / "last-build"

    @property
    def records(self) -> Path:
        return self.root / "records"

    @property
    def replies(self) -> Path:
        return self.root / "replies"

    @property
    def audits(self) -> Path:
        return self.root / "audits"

    @property
    def evaluations(self) -> Path:
        return self.root / "evaluations"

    @property
    def leaderboards(self) -> Path:
        return self.root / "leaderboards"

    @property
    def build_report(self) -> Path:
        return self.root / "reports" / "build.md"

    @property
    def preview(self) -> Path:
        return self.root / "reports" / "preview.html"

    @property
    def papers(self) -> Path:
        return self.root / "papers"

    @property
    def adapters(self) -> Path:
        """They hold no keys, so that they can be shared."""
        return self.root / "adapters"

    @property
    def training(self) -> Path:
        return self.root / "training"

    def release(self, version: str) -> Path:
        return self.root / "releases" / version
