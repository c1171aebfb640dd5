"""A Release is a set of rows with a manifest. Every export is a view of one."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from m4forge.errors import InputError, NewerFormatError, suggest
from m4forge.rules.pools import grouped
from m4forge.schemas.base import Model
from m4forge.schemas.manifest import DRAFT, RELEASE_FORMAT, Manifest
from m4forge.schemas.row import NAMINGS, Row
from m4forge.schemas.sample import Sample
from m4forge.store.workspace import Workspace

MANIFEST = "manifest.json"
ROWS = "items.jsonl"
SAMPLES = "samples.jsonl"

# Each becomes a Git tag, which may hold no ".." and not end in ".lock".
VERSION = re.compile(r"(?!.*(\.\.|\.lock$))v?[0-9]([A-Za-z0-9.+-]{0,38}[A-Za-z0-9])?")

_Line = TypeVar("_Line", bound=Model)


@dataclass(frozen=True)
class Release:
    folder: Path
    manifest: Manifest
    rows: Sequence[Row]
    """Task by task, and within a task split by split."""

    @classmethod
    def at(cls, folder: Path) -> "Release":
        return cls(folder, read_manifest(folder), list(_lines(folder / ROWS, Row)))

    @cached_property
    def tasks(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.item.task)

    def samples(self) -> Iterator[Sample]:
        """What the sources said of the images that the rows show."""
        return _lines(self.folder / SAMPLES, Sample)


def is_version(name: str) -> bool:
    """Whether a release in a workspace could have this name."""
    return name == DRAFT or bool(VERSION.fullmatch(name))


def find_release(version: str, workspace: Workspace) -> Path:
    """The folder of a version in the workspace, of `draft`, or of a release kept elsewhere."""
    if is_version(version) and workspace.release(version).is_dir():
        return workspace.release(version)
    if version and (Path(version) / MANIFEST).is_file():
        return Path(version).resolve()
    known = releases_in(workspace)
    cure = suggest(version, known) if known else "Run `m4forge build`, then `m4forge release`."
    if known == [DRAFT] and VERSION.fullmatch(version):
        cure = f"Make it with `m4forge release {version}`, or use `draft`."
    raise InputError(f"There is no release '{version}' in {workspace.root}. {cure}")


def releases_in(workspace: Workspace) -> list[str]:
    """The versions from the latest to the earliest, and then any draft."""
    return [*reversed(versions_in(workspace)), *[DRAFT] * workspace.release(DRAFT).is_dir()]


def versions_in(workspace: Workspace) -> list[str]:
    """From the earliest to the latest."""
    folders = workspace.release(DRAFT).parent.glob(f"*/{MANIFEST}")
    return sorted(filter(VERSION.fullmatch, (path.parent.name for path in folders)), key=precedence)


def precedence(version: str) -> tuple[object, ...]:
    """Numbers compare as numbers, and 1.0.0-rc1 comes before 1.0.0."""
    number, _, candidate = version.removeprefix("v").partition("+")[0].partition("-")

    def parts(text: str) -> list[tuple[int, str]]:
        return [(int(p), "") if p.isdigit() else (-1, p) for p in re.findall(r"\d+|[^\d.]+", text)]

    return parts(number), not candidate, parts(candidate)


def is_release(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and all((folder / name).is_dir() for name in NAMINGS)


def read_manifest(folder: Path) -> Manifest:
    try:
        text = (folder / MANIFEST).read_bytes()
        if (found := json.loads(text).get("format_version", 1)) > RELEASE_FORMAT:
            raise NewerFormatError(f"The release {folder}", found, RELEASE_FORMAT)
        return Manifest.model_validate_json(text)
    except (OSError, ValueError, AttributeError, TypeError, RecursionError) as error:
        raise _unreadable(folder / MANIFEST) from error


def _lines(path: Path, model: type[_Line]) -> Iterator[_Line]:
    try:
        with path.open("rb") as file:
            yield from map(model.model_validate_json, file)
    except (OSError, ValidationError) as error:
        raise _unreadable(path) from error


def _unreadable(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. Restore it, or build again.")
