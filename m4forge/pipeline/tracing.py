"""Follows a released item back to its source annotation, rule, prompt and verdicts."""

from pydantic import JsonValue

from m4forge.errors import InputError
from m4forge.exports.columns import shown_fields
from m4forge.exports.release import Release, find_release, releases_in
from m4forge.review.history import History
from m4forge.schemas.base import Model
from m4forge.schemas.manifest import DRAFT, Change
from m4forge.schemas.record import Picture
from m4forge.schemas.report import SourceReport
from m4forge.schemas.row import Event, Naming, Row
from m4forge.schemas.sample import Sample
from m4forge.store.workspace import Workspace


class Trace(Model):
    version: str
    item: dict[str, JsonValue]
    """Its columns."""
    split: str
    names: dict[Naming, tuple[str, ...]]
    source: SourceReport | None
    """None for files that a reviewer brought."""
    images: tuple[Picture, ...]
    samples: tuple[Sample, ...]
    """The source's annotations."""
    rule: dict[str, JsonValue] | None
    """The task's settings; None if a person wrote the item."""
    seed: int
    evidence: dict[str, JsonValue]
    prompts: dict[str, str] | None
    """If a model made the options."""
    verdicts: tuple[Event, ...]
    """Up to the release, with edits, and for all of the item's versions."""
    later_verdicts: tuple[Event, ...]
    errata: tuple[Change, ...]


def trace(key: str, version: str | None, workspace: Workspace) -> Trace:
    """`key` is an id, its start, or a neutral image name. Default: the latest version with it."""
    candidates = [version] if version else releases_in(workspace) or [DRAFT]
    for candidate in candidates:
        release = Release.at(find_release(candidate, workspace))
        found = [
            row
            for row in release.rows
            if key and (row.item.id.startswith(key) or key in row.names["neutral"])
        ]
        if len(found) > 1:
            raise InputError(f"Several items' ids begin with '{key}'. Give more of it.")
        if found:
            return _trace(found[0], release, workspace)
    raise InputError(f"No item has the id '{key}' in {', '.join(candidates)}.")


def _trace(row: Row, release: Release, workspace: Workspace) -> Trace:
    item, manifest = row.item, release.manifest
    shown = {picture.sample for picture in item.images}
    events = History(workspace).events(item) if workspace.database.exists() else ()
    ids = {item.id, *(event.item_id for event in row.events)}
    return Trace(
        version=manifest.version,
        item=shown_fields(item),
        split=item.split,
        names=row.names,
        source=next((source for source in manifest.sources if source.name == item.source), None),
        images=item.images,
        samples=tuple(s for s in release.samples() if s.source == item.source and s.id in shown),
        rule=manifest.rules.get(item.task),
        seed=manifest.seed,
        evidence=item.evidence,
        prompts=manifest.prompts.get(item.options_prompt or ""),
        verdicts=row.events,
        later_verdicts=tuple(event for event in events if event not in row.events),
        errata=tuple(c for log in manifest.changelog for c in log.errata if c.id in ids),
    )
