"""A Release is a set of items with a manifest. Every export is a view of one."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.page import render_page
from m4forge.errors import InputError, M4ForgeError
from m4forge.exports.card import render_card
from m4forge.exports.dataset import write_tasks
from m4forge.exports.naming import NAMINGS, image_names
from m4forge.schemas.audit import AuditReport
from m4forge.schemas.documents import to_document
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.record import Item
from m4forge.store.files import replacing_folder
from m4forge.store.images import ImageStore

_MANIFEST = "manifest.json"
_AUDIT_PAGE = "audit.html"


@dataclass(frozen=True)
class Release:
    manifest: Manifest
    recipe: Recipe
    tasks: Mapping[str, Sequence[Item]]
    """The items of each task entry that has any, in the order of their rows."""
    reviewed: frozenset[str]
    """The ids of the items that people have accepted."""
    audited: Benchmark
    """The items as the manifest's audit saw them."""

    def write(self, store: ImageStore, folder: Path) -> list[Path]:
        """Writes both versions, the audit's page and the manifest. Returns the first three."""
        audit = self.manifest.audit
        if audit is None:
            raise ValueError("a release needs an audit")
        if self.manifest.version != DRAFT:
            _require_a_pass(self.manifest.version, audit)
        with replacing_folder(folder) as partial:
            for naming in NAMINGS:
                names = image_names(self.tasks, naming)
                write_tasks(self.tasks, names, self.reviewed, store, partial / naming)
                card = render_card(self.manifest, self.recipe, self.tasks, self.reviewed, naming)
                (partial / naming / "README.md").write_bytes(card.encode())
            page = render_page(audit, self.audited, self.manifest.sources, self.manifest.tasks)
            (partial / _AUDIT_PAGE).write_bytes(page.encode())
            manifest = self.manifest.model_copy(update={"files": _hashes(partial)})
            (partial / _MANIFEST).write_bytes(to_document(manifest, indent=2).encode())
        return [folder / name for name in (*NAMINGS, _AUDIT_PAGE)]


def is_release(folder: Path) -> bool:
    return (folder / _MANIFEST).is_file() and all((folder / name).is_dir() for name in NAMINGS)


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(
            f"{folder / _MANIFEST} is missing, damaged or from a newer m4forge. Restore it, build "
            "again, or upgrade."
        ) from error


def _require_a_pass(version: str, audit: AuditReport) -> None:
    lines = []
    for task in audit.tasks:
        lines += [f"  {task.task} leaks ({f.probe}): {f.cue}." for f in task.blocking]
        lines += [
            f"  {task.task}: {fault.count} x {fault.reason} (such as {fault.examples[0]})."
            for fault in task.faults
        ]
    if lines:
        cure = (
            "Mend the source or the task, or accept a leak in the task's entry with "
            "`waive: {PROBE: REASON}`. Then build again."
        )
        raise M4ForgeError("\n".join([f"Release {version} is refused by the audit.", *lines, cure]))


def _hashes(folder: Path) -> dict[str, str]:
    hashes = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            name = path.relative_to(folder).as_posix()
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes
