"""Writes a release's folder, whole or not at all."""

import hashlib
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.items import as_question
from m4forge.audit.page import render_page
from m4forge.audit.page.selection import Shortlist
from m4forge.errors import M4ForgeError
from m4forge.exports.card import CARD, render_card
from m4forge.exports.contents import Contents
from m4forge.exports.release import MANIFEST, ROWS, SAMPLES
from m4forge.exports.sheets import draw_sheet
from m4forge.exports.verify import file_hashes
from m4forge.schemas.audit import TOO_FEW, AuditReport
from m4forge.schemas.base import Model, digest
from m4forge.schemas.documents import to_document
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.record import Item
from m4forge.schemas.row import NAMINGS, Row
from m4forge.schemas.sample import Sample
from m4forge.store.files import flush_folder, replacing_folder
from m4forge.store.images import ImageStore

_AUDIT_PAGE = "audit.html"


def write_release(
    folder: Path,
    manifest: Manifest,
    rows: Iterable[Row],
    samples: Callable[[Sequence[tuple[str, str]]], Iterable[Sample]],
    store: ImageStore,
    shards: Callable[[Path], Mapping[str, str]],
) -> Manifest:
    """Goes through the rows once. Returns the manifest with its hashes.

    `samples` finds them by their sources and ids. `shards` fills a folder with both namings, and
    gives the files' SHA-256 by their paths in it.
    """
    if manifest.audit is None:
        raise ValueError("a release needs an audit")
    if manifest.version != DRAFT:
        _require_a_pass(manifest.version, manifest.audit)
    contents, content, shown = Contents(), ContentHash(manifest), set[tuple[str, str]]()
    audits = {audit.task: audit for audit in manifest.audit.tasks}
    exhibits = {task: Shortlist[Row](audit) for task, audit in audits.items()}
    with replacing_folder(folder) as partial:
        with (partial / ROWS).open("wb") as file:
            for row in rows:
                file.write(_line(row))
                contents.add(row)
                content.add(row)
                exhibits[row.item.task].add(row.item.id, row)
                shown.update((row.item.source, picture.sample) for picture in row.item.images)
        with (partial / SAMPLES).open("wb") as file:
            file.writelines(_line(_placeless(sample)) for sample in samples(sorted(shown)))
        pictures = {path: _sheet(item, store) for path, item in contents.examples.items()}
        for naming in NAMINGS:
            card = render_card(manifest, contents, naming).encode()
            for name, data in {CARD: card, **pictures}.items():
                (partial / naming / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / naming / name).write_bytes(data)
        questions = {
            task: [as_question(row.item, store, row.names["neutral"]) for row in own]
            for task, own in exhibits.items()
        }
        audited = Benchmark(f"{manifest.name} {manifest.version}", questions)
        page = render_page(manifest.audit, audited, manifest.sources, manifest.tasks)
        (partial / _AUDIT_PAGE).write_bytes(page.encode())
        hashes = {"files": file_hashes(partial, shards(partial)), "content": content.hexdigest()}
        manifest = manifest.model_copy(update=hashes)
        (partial / MANIFEST).write_bytes(to_document(manifest, indent=2).encode())
        if manifest.version != DRAFT:
            flush_folder(partial)
    return manifest


def outputs_of(folder: Path) -> list[Path]:
    """What a person opens."""
    return [folder / name for name in (*NAMINGS, _AUDIT_PAGE)]


class ContentHash:
    """Of the recipe and the rows. Blind to verdicts' dates, the audit and the tool's version."""

    def __init__(self, manifest: Manifest) -> None:
        # Piece by piece, this is `digest(recipe, [the digest of each row])`.
        recipe = json.dumps(manifest.recipe, sort_keys=True, separators=(",", ":"))
        self._hash, self._comma = hashlib.sha256(f"[{recipe},[".encode()), ""

    def add(self, row: Row) -> None:
        # Rows without paths hash as they did before rows could have any.
        unhashed = {"events", "difficulty", *["reasoning"] * (not row.reasoning)}
        text = row.model_dump_json(exclude=unhashed)
        self._hash.update(f'{self._comma}"{digest(text)}"'.encode())
        self._comma = ","

    def hexdigest(self) -> str:
        (closed := self._hash.copy()).update(b"]]")
        return closed.hexdigest()


def _sheet(item: Item, store: ImageStore) -> bytes:
    files, buffer = [store.path(picture.file).read_bytes() for picture in item.images], io.BytesIO()
    draw_sheet(item, files).save(buffer, "JPEG", quality=85)
    return buffer.getvalue()


def _placeless(sample: Sample) -> Sample:
    """Without its places on this machine."""
    images = (one.model_copy(update={"location": one.name}) for one in sample.images)
    depths = (d and d.model_copy(update={"location": Path(d.location).name}) for d in sample.depths)
    return sample.model_copy(update={"images": tuple(images), "depths": tuple(depths)})


def _line(model: Model) -> bytes:
    return model.model_dump_json(exclude_defaults=True).encode() + b"\n"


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
