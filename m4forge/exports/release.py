"""A Release is a set of items with a manifest. Every export is a view of one."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from m4forge.exports.card import render_card
from m4forge.exports.dataset import write_tasks
from m4forge.exports.naming import NAMINGS, image_names
from m4forge.schemas.documents import to_document
from m4forge.schemas.manifest import Manifest
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.record import Item
from m4forge.store.files import replacing_folder
from m4forge.store.images import ImageStore


@dataclass(frozen=True)
class Release:
    manifest: Manifest
    recipe: Recipe
    tasks: Mapping[str, Sequence[Item]]
    """The items of each task entry that has any, in the order of their rows."""
    reviewed: frozenset[str]
    """The ids of the items that people have accepted."""

    def write(self, store: ImageStore, folder: Path) -> list[Path]:
        """Writes both versions and the manifest, and returns the versions' folders."""
        with replacing_folder(folder) as partial:
            for naming in NAMINGS:
                names = image_names(self.tasks, naming)
                write_tasks(self.tasks, names, self.reviewed, store, partial / naming)
                card = render_card(self.manifest, self.recipe, self.tasks, self.reviewed, naming)
                (partial / naming / "README.md").write_bytes(card.encode())
            manifest = self.manifest.model_copy(update={"files": _hashes(partial)})
            (partial / "manifest.json").write_bytes(to_document(manifest, indent=2).encode())
        return [folder / naming for naming in NAMINGS]


def _hashes(folder: Path) -> dict[str, str]:
    hashes = {}
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        with path.open("rb") as file:
            name = path.relative_to(folder).as_posix()
            hashes[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes
