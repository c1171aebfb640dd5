"""Gathers the files that a repository is to hold. The same release and request give the same."""

import hashlib
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock, Timeout

from m4forge.errors import M4ForgeError
from m4forge.exports.card import CARD, Listing, render_card
from m4forge.exports.contents import Contents
from m4forge.exports.dataset import shard_pattern
from m4forge.exports.exporting import export
from m4forge.exports.hub.marker import MARKER, Marker
from m4forge.exports.hub.request import Request
from m4forge.exports.hub.withholding import write_keyless
from m4forge.exports.release import Release
from m4forge.exports.verify import file_hashes
from m4forge.schemas.row import Naming
from m4forge.store.workspace import Workspace


@dataclass(frozen=True)
class LocalFile:
    path: Path
    sha256: str


@dataclass(frozen=True)
class Staged:
    files: dict[str, LocalFile]
    """By their paths in the repository."""
    left_out: list[str]
    """What the exports could not hold."""


@contextmanager
def scratch_folder(workspace: Workspace) -> Iterator[Path]:
    """In the workspace, as the system's temporary folder may be small, or held in memory."""
    workspace.create()
    folder = workspace.publishing
    try:
        with FileLock(workspace.root / "publish.lock", blocking=False):
            shutil.rmtree(folder, ignore_errors=True)
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    except Timeout as error:
        raise M4ForgeError(f"Another publish is running in {workspace.root}.") from error
    except OSError as error:
        raise M4ForgeError(f"Cannot prepare the files in {folder}: {error}") from error


def stage(release: Release, naming: Naming, request: Request, folder: Path) -> Staged:
    """Writes to `folder` only what differs from the release's own files."""
    manifest, withheld = release.manifest, bool(request.withhold_answers)
    files = {
        path.removeprefix(f"{naming}/"): LocalFile(release.folder / path, sha256)
        for path, sha256 in manifest.files.items()
        if path.startswith(f"{naming}/")
    }
    folder.mkdir(parents=True)
    for path, file in files.items():
        if withheld and PurePosixPath(path).match(shard_pattern("*", "test")):
            (folder / path).parent.mkdir(exist_ok=True)
            write_keyless(file.path, folder / path)
    exports = {name: f"_exports/{name}" for name in sorted(request.exports)}
    left_out = [
        line
        for name, path in exports.items()
        for line in _write_export(release, name, naming, folder / path)
    ]
    listing = Listing(request.repos[naming], withheld, list(exports.values()))
    card = render_card(release.manifest, Contents.of(release.rows), naming, listing)
    (folder / CARD).write_bytes(card.encode())
    files |= {path: LocalFile(folder / path, sha) for path, sha in file_hashes(folder).items()}
    marker = Marker(
        name=manifest.name,
        version=manifest.version,
        naming=naming,
        withheld=withheld,
        files={path: files[path].sha256 for path in sorted(files)},
    )
    (folder / MARKER).write_bytes(text := marker.model_dump_json(indent=2).encode())
    files[MARKER] = LocalFile(folder / MARKER, hashlib.sha256(text).hexdigest())
    return Staged(dict(sorted(files.items())), left_out)


def _write_export(release: Release, name: str, naming: Naming, folder: Path) -> list[str]:
    """As one archive: thousands of images would fit neither one commit nor one Hub folder."""
    report = export(release, name, loose := folder / name, naming)
    _write_archive(loose, folder / f"{name}.zip")
    lead = f"Download and unpack [{name}.zip]({name}.zip) first.\n\n"
    (folder / CARD).write_bytes(lead.encode() + (loose / CARD).read_bytes())
    shutil.rmtree(loose)
    return [f"The {name} export leaves out {one}." for one in report.omissions]


def _write_archive(folder: Path, path: Path) -> None:
    """Without dates or anything else of this machine."""
    names = (p.relative_to(folder.parent).as_posix() for p in folder.rglob("*") if p.is_file())
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(names):
            file, entry = folder.parent / name, zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16  # A plain Unix file.
            entry.file_size = file.stat().st_size
            with file.open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
