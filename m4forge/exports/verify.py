"""Checks a release's files against its manifest."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from m4forge.errors import M4ForgeError
from m4forge.exports.release import MANIFEST, read_manifest
from m4forge.store.files import sha256_of

# File managers leave these in any folder that they show.
LITTER = frozenset({".DS_Store", "Thumbs.db", "desktop.ini"})


class Verification(NamedTuple):
    files: int
    missing: list[str]
    changed: list[str]
    unexpected: list[str]

    @property
    def faults(self) -> list[str]:
        kinds = ("missing", "changed", "unexpected")
        return [f"{kind}: {path}" for kind in kinds for path in getattr(self, kind)]


def verify(folder: Path) -> Verification:
    expected, found = read_manifest(folder).files, file_hashes(folder)
    found.pop(MANIFEST)
    return Verification(
        len(expected),
        sorted(expected.keys() - found.keys()),
        sorted(path for path in expected.keys() & found.keys() if expected[path] != found[path]),
        sorted(found.keys() - expected.keys()),
    )


def require_intact(folder: Path) -> None:
    if faults := verify(folder).faults:
        lines = [f"{folder} no longer matches its manifest. Restore it from a copy.", *faults[:10]]
        raise M4ForgeError("\n  ".join(lines))


def file_hashes(folder: Path, known: Mapping[str, str] = {}) -> dict[str, str]:
    """The SHA-256 of every file, by its path in the folder."""
    paths = sorted(p for p in folder.rglob("*") if p.is_file() and p.name not in LITTER)
    names = [path.relative_to(folder).as_posix() for path in paths]
    with ThreadPoolExecutor(4) as pool:
        hashes = pool.map(lambda name: known.get(name) or sha256_of(folder / name), names)
        return dict(zip(names, hashes, strict=True))
