"""Writes a release's folder, whole or not at all."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.page import render_page
from m4forge.errors import M4ForgeError
from m4forge.exports.card import CARD, render_card
from m4forge.exports.card_pictures import card_pictures
from m4forge.exports.release import MANIFEST, ROWS, SAMPLES, Release
from m4forge.exports.shards import ShardWriter
from m4forge.exports.verify import file_hashes
from m4forge.schemas.audit import TOO_FEW, AuditReport
from m4forge.schemas.base import Model, digest
from m4forge.schemas.documents import to_document
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.row import NAMINGS, Row
from m4forge.schemas.sample import Sample
from m4forge.store.files import flush_folder, replacing_folder
from m4forge.store.images import ImageStore

_AUDIT_PAGE = "audit.html"


def write_release(
    release: Release,
    samples: Iterable[Sample],
    audited: Benchmark,
    store: ImageStore,
    shards: ShardWriter,
) -> Release:
    """`audited` is the rows as the manifest's audit saw them. Returns it with the files' hashes."""
    manifest, rows = release.manifest, release.rows
    if manifest.audit is None:
        raise ValueError("a release needs an audit")
    if manifest.version != DRAFT:
        _require_a_pass(manifest.version, manifest.audit)
    pictures = card_pictures(release, store)
    with replacing_folder(release.folder) as partial:
        hashes = shards.deliver(rows, partial)
        for naming in NAMINGS:
            for name, data in {CARD: render_card(release, naming).encode(), **pictures}.items():
                (partial / naming / name).parent.mkdir(exist_ok=True)
                (partial / naming / name).write_bytes(data)
        _write_lines(rows, partial / ROWS)
        _write_lines(shown_in(rows, samples), partial / SAMPLES)
        page = render_page(manifest.audit, audited, manifest.sources, manifest.tasks)
        (partial / _AUDIT_PAGE).write_bytes(page.encode())
        manifest = manifest.model_copy(update={"files": file_hashes(partial, hashes)})
        (partial / MANIFEST).write_bytes(to_document(manifest, indent=2).encode())
        if manifest.version != DRAFT:
            flush_folder(partial)
    return replace(release, manifest=manifest)


def outputs_of(folder: Path) -> list[Path]:
    """What a person opens."""
    return [folder / name for name in (*NAMINGS, _AUDIT_PAGE)]


def content_of(manifest: Manifest, rows: Sequence[Row]) -> str:
    """Blind to the verdicts' dates and to the tool's version, which change no row."""
    # Rows without paths hash as they did before rows could have any.
    lines = [
        digest(
            row.model_dump_json(exclude={"events"} if row.reasoning else {"events", "reasoning"})
        )
        for row in rows
    ]
    return digest(manifest.recipe, lines)


def accepted_by_command(rows: Sequence[Row], accepted: Collection[str]) -> int:
    return sum(row.item.id in accepted and not row.reviewed for row in rows)


def shown_in(rows: Sequence[Row], samples: Iterable[Sample]) -> list[Sample]:
    """Without their places on this machine."""
    shown = {(row.item.source, picture.sample) for row in rows for picture in row.item.images}
    found = {(s.source, s.id): s for s in samples if (s.source, s.id) in shown}
    return [_placeless(sample) for _, sample in sorted(found.items())]


def _placeless(sample: Sample) -> Sample:
    images = (one.model_copy(update={"location": one.name}) for one in sample.images)
    depths = (d and d.model_copy(update={"location": Path(d.location).name}) for d in sample.depths)
    return sample.model_copy(update={"images": tuple(images), "depths": tuple(depths)})


def _write_lines(models: Iterable[Model], path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(m.model_dump_json(exclude_defaults=True).encode() + b"\n" for m in models)


def _require_a_pass(version: str, audit: AuditReport) -> None:
    lines, cures = [], {}
    for task in audit.tasks:
        for leak in task.blocking:
            lines.append(f"  {task.task} leaks ({leak.probe}): {leak.cue}.")
            cures["leak"] = (
                "A leak stands until a build clears it. Mend the source or the task, or accept "
                "the leak in the task's entry with `waive: {PROBE: REASON}`. Then build again."
            )
        for fault in task.faults:
            example = fault.examples[0]
            lines.append(f"  {task.task}: {fault.count} x {fault.reason} (such as {example}).")
            cures["fault"] = "Correct or reject the invalid items."
        if task.standing == TOO_FEW:
            lines.append(f"  {task.task} is not shown clean. {task.doubt}")
            cures[TOO_FEW] = (
                "To have a task shown clean, build again, with a larger source or `count` if need "
                "be. To release it as not shown clean, add `--waive TASK=REASON`."
            )
    if lines:
        refusal = f"Release {version} is refused by the audit."
        raise M4ForgeError("\n".join([refusal, *lines, *cures.values()]))
