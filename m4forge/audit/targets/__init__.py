"""Reads anyone's benchmark, from a file, a dataset folder or the Hub, into the audit's model."""

import re
from pathlib import Path

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.targets.assembly import assemble
from m4forge.audit.targets.layout import TABLE_SUFFIXES
from m4forge.audit.targets.local import file_part, folder_parts
from m4forge.audit.targets.reading import Reading
from m4forge.audit.targets.roles import ROLES, check_roles
from m4forge.errors import InputError
from m4forge.store.images import ImageStore

__all__ = ["ROLES", "Reading", "read_benchmark"]

_HUB_PAGES = "https://huggingface.co/datasets/"
_HUB_ID = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}")


def read_benchmark(target: str, reading: Reading, scratch: Path) -> Benchmark:
    """Embedded and downloaded images go into `scratch`, which must outlive the result."""
    check_roles(reading.columns)
    if reading.images and not reading.images.is_dir():
        raise InputError(f"{reading.images}: no such folder. Check --images.")
    store = ImageStore(scratch / "images")

    if dataset := _hub_id(target):
        from m4forge.audit.targets.hub import HubDataset

        remote = HubDataset.open(dataset, reading, scratch / "hub")
        benchmark = assemble(dataset, remote.parts(), reading, store)
        remote.download_named_images()
        return benchmark

    path = Path(target)
    if not target or not _exists(path):
        raise InputError(
            f"{target}: no such file or folder. Check the path; "
            f"a dataset on the Hub is ORG/NAME or {_HUB_PAGES}ORG/NAME."
        )
    if reading.revision:
        raise InputError(f"{target} is not on the Hub, so it has no revisions. Omit --revision.")
    if path.is_dir():
        name = path.resolve().name
        return assemble(name, folder_parts(path, name, reading), reading, store)
    return assemble(path.stem, [file_part(path, reading)], reading, store)


def _hub_id(target: str) -> str | None:
    """None for whatever may be a path, so that a mistyped one never goes to the network."""
    name = target.removeprefix(_HUB_PAGES).rstrip("/")
    if not _HUB_ID.fullmatch(name):
        return None
    if target.startswith(_HUB_PAGES):
        return name
    path = Path(name)
    return None if path.suffix.lower() in TABLE_SUFFIXES or path.parent.is_dir() else name


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # Too long a name, or within a folder that may not be entered.
        return False
