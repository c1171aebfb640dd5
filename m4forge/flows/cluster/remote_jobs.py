"""Has a worker that shares no folder generate records, with its files at the images' URL."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from m4forge.pipeline.generate import Generate
from m4forge.pipeline.ingest import SAMPLES, Stored
from m4forge.store.files import replacing_file, sha256_of
from m4forge.store.images import ImageStore
from m4forge.store.parts import files_named_in, read_part
from m4forge.store.remote import Remote, transfer_all

_SOURCES = "sources"


@dataclass(frozen=True)
class RemoteGenerate:
    job: Generate
    remote: Remote
    names: Mapping[str, str]
    """Of its parts and source files at the URL, by their paths on the driver."""

    @classmethod
    def uploaded(cls, job: Generate, remote: Remote) -> "RemoteGenerate":
        def upload(path: str) -> None:
            names[path] = name = sha256_of(Path(path)) + Path(path).suffix
            if not remote.under(_SOURCES).has(name):
                remote.under(_SOURCES).write(name, Path(path).read_bytes())

        samples = [Stored(*row[1:]).bare() for row in read_part(job.samples, *SAMPLES.names)]
        files = {one.location for s in samples for one in (*s.images, *s.depths) if one}
        names: dict[str, str] = {}
        transfer_all(upload, {str(job.draws), str(job.samples), *files})
        return cls(job, remote, names)

    def __call__(self) -> Path:
        """On the worker. Returns the name of its part at the URL."""
        with TemporaryDirectory(prefix="m4forge-") as folder:
            inputs = ImageStore(Path(folder, _SOURCES), self.remote.under(_SOURCES))
            transfer_all(inputs.path, self.names.values())
            here = {path: str(inputs.path(name)) for path, name in self.names.items()}
            job = replace(
                self.job,
                output=Path(folder, "output"),
                draws=Path(here[str(self.job.draws)]),
                samples=Path(here[str(self.job.samples)]),
                store=ImageStore(Path(folder, "images"), self.remote),
                scratch=None,
                moved=here,
            )
            return Path(inputs.put(job().read_bytes(), "parquet"))

    def downloaded(self, name: Path) -> Path:
        """Puts the part where the job would have, and its images in the workspace."""
        with replacing_file(self.job.output) as partial:
            partial.write_bytes(self.remote.under(_SOURCES).read(name.name) or b"")
        # Now and all at once, or the audit and the shards would fetch them one by one.
        transfer_all(self.job.store.path, files_named_in(self.job.output))
        return self.job.output
