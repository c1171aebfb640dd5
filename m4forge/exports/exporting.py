"""Writes a release in one of the formats, and accounts for what that could not hold."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from m4forge.errors import InputError, M4ForgeError, suggest
from m4forge.exports.card import markdown_text
from m4forge.exports.dialects import Dialect
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.format import FORMATS, Format, Selection
from m4forge.exports.release import Release
from m4forge.exports.verify import LITTER
from m4forge.schemas.base import Model
from m4forge.schemas.record import Split
from m4forge.schemas.row import Naming, Row
from m4forge.store.files import replacing_folder

_RECEIPT = "m4forge-export.json"
_LITTER = LITTER | {"__pycache__"}


class LeftOut(Model):
    task: str
    reason: str
    count: int
    of: int

    def __str__(self) -> str:
        share = "all" if self.count == self.of else f"{self.count} of"
        return f"{self.task}: {share} {self.of} items ({self.reason})"


class ExportReport(Model):
    name: str
    version: str
    format: str
    naming: Naming
    dialect: Dialect
    splits: tuple[Split, ...]
    tasks: dict[str, int]
    """How many items of each were written."""
    left_out: tuple[LeftOut, ...]
    other_splits: dict[Split, int] = {}
    """How many items of the chosen tasks are in each split that it does not take."""
    files: tuple[str, ...] = ()
    """The entries at the top of the folder."""

    @property
    def omissions(self) -> list[str]:
        splits = (f"the {split} split: {count} items" for split, count in self.other_splits.items())
        return [*map(str, self.left_out), *splits]


class _Receipt(ExportReport):
    written: tuple[str, ...]
    """Every file's path, so that a later export can tell that it replaces nothing else."""


def export(
    release: Release,
    format_name: str,
    folder: Path,
    naming: Naming = "neutral",
    dialect: Dialect = "pixels",
    split: Split | None = None,
    tasks: Sequence[str] = (),
) -> ExportReport:
    """`folder` must be new, empty or an earlier export, which is then replaced whole."""
    format, manifest = FORMATS.get(format_name)(), release.manifest
    if dialect != "pixels" and not format.takes_dialects:
        raise InputError(f"The reader of {format_name} spells boxes itself. Remove --dialect.")
    asked, other_splits = _asked_for(
        release, format_name, (split,) if split else format.splits, tasks
    )
    rows, left_out = _held_by(format, asked, release)
    if not rows:
        lines = "".join(f"\n  {one}" for one in left_out)
        raise M4ForgeError(f"{format_name} can hold none of these items.{lines}")
    report = ExportReport(
        name=manifest.name,
        version=manifest.version,
        format=format_name,
        naming=naming,
        dialect=dialect,
        splits=tuple(dict.fromkeys(row.item.split for row in rows)),
        tasks=Counter(row.item.task for row in rows),
        left_out=left_out,
        other_splits=other_splits,
    )
    selection = Selection(
        manifest, rows, naming, dialect, EmbeddedImages(release).of, release.samples
    )
    try:
        _require_replaceable(folder := folder.expanduser().resolve(), release)
        with replacing_folder(folder) as partial:
            usage = format.write(selection, partial)
            (partial / "README.md").write_bytes(_readme(report, usage, manifest.canary).encode())
            files = sorted([_RECEIPT, *(path.name for path in partial.iterdir())])
            report = report.model_copy(update={"files": tuple(files)})
            receipt = _Receipt(**dict(report), written=tuple(sorted(_files_in(partial))))
            (partial / _RECEIPT).write_bytes(receipt.model_dump_json(indent=2).encode())
    except OSError as error:
        raise InputError(
            f"Cannot write {folder} ({error.strerror}). Give another --out."
        ) from error
    return report


def _asked_for(
    release: Release, format_name: str, splits: Sequence[Split], tasks: Sequence[str]
) -> tuple[list[Row], Counter[Split]]:
    for task in tasks:
        if task not in release.tasks:
            raise InputError(f"The release has no task '{task}'. {suggest(task, release.tasks)}")
    rows = [row for row in release.rows if not tasks or row.item.task in tasks]
    if not (asked := [row for row in rows if row.item.split in splits]):
        present = ", ".join(dict.fromkeys(row.item.split for row in rows))
        raise InputError(
            f"This {format_name} export takes the {splits[0]} split, and "
            f"{release.manifest.version} has only {present}. Give the recipe `splits: {{train: "
            "0.8, test: 0.2}`, release with --splits, or name a split with --split."
        )
    return asked, Counter(row.item.split for row in rows if row.item.split not in splits)


def _held_by(
    format: Format, rows: Sequence[Row], release: Release
) -> tuple[list[Row], tuple[LeftOut, ...]]:
    judged = [(row, format.objection(row, release.manifest)) for row in rows]
    totals = Counter(row.item.task for row in rows)
    counts = Counter((row.item.task, why) for row, why in judged if why)
    left_out = (
        LeftOut(task=task, reason=why, count=count, of=totals[task])
        for (task, why), count in counts.items()
    )
    return [row for row, why in judged if not why], tuple(left_out)


def _require_replaceable(folder: Path, release: Release) -> None:
    if folder.is_relative_to(release.folder):
        raise InputError(f"{folder} is in the release, which never changes. Give another --out.")
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder with --out.")
    if folder == Path.cwd().resolve():
        raise InputError("An export takes its folder's place. Give one other than the current.")
    try:
        ours = {_RECEIPT, *_Receipt.model_validate_json((folder / _RECEIPT).read_bytes()).written}
    except (OSError, ValueError):
        ours = set()
    if other := next((path for path in _files_in(folder) if path not in ours), None):
        raise InputError(
            f"{folder} holds '{other}', which is from no export and would be lost. Give a new "
            "or empty folder with --out."
        )


def _files_in(folder: Path) -> Iterator[str]:
    for path in folder.rglob("*"):
        inner = path.relative_to(folder)
        if (path.is_symlink() or not path.is_dir()) and _LITTER.isdisjoint(inner.parts):
            yield inner.as_posix()


def _readme(report: ExportReport, usage: str, canary: str | None) -> str:
    lines = [
        f"# {markdown_text(report.name)} {report.version}, as {report.format}\n",
        f"{sum(report.tasks.values())} items ({', '.join(report.splits)}) with {report.naming} "
        f"images, and boxes as {report.dialect}. The release's card has the licences.\n",
    ]
    if report.naming == "path-named":
        lines.append("**The image paths describe the images, and so give answers away.**\n")
    lines.append(f"{usage.strip()}\n")
    if report.omissions:
        lines += ["## Left out\n", *(f"- {markdown_text(one)}" for one in report.omissions), ""]
    if canary:
        lines.append(f"Canary: `{canary}`\n")
    return "\n".join(lines)
