"""Freezes what survived review as a numbered release, if it passes the audit again."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path, PurePosixPath

from m4forge.audit.judging import Terms
from m4forge.errors import InputError, M4ForgeError, suggest
from m4forge.exports.changes import diff_rows
from m4forge.exports.columns import Carried
from m4forge.exports.dataset import shard_spans
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.release import (
    VERSION,
    Release,
    find_release,
    precedence,
    read_manifest,
    versions_in,
)
from m4forge.exports.shards import weight_of, write_shard
from m4forge.exports.verify import require_intact
from m4forge.exports.writing import ContentHash, write_release
from m4forge.pipeline.auditing import Audit
from m4forge.pipeline.entry import written_report
from m4forge.pipeline.models import client_for
from m4forge.pipeline.recorded import recorded_recipe, recorded_terms
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.survivors import arranged
from m4forge.review.authoring import AUTHORED
from m4forge.review.errata import amended
from m4forge.review.history import History
from m4forge.review.log import Status
from m4forge.review.paths import with_corrections, with_paths
from m4forge.review.pins import pin
from m4forge.review.policy import admit
from m4forge.review.queue import ReviewQueue
from m4forge.review.stats import human_scores
from m4forge.rules.pools import grouped
from m4forge.schemas.audit import TOO_FEW
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.manifest import DRAFT, RELEASE_FORMAT, Manifest
from m4forge.schemas.recipe import Recipe
from m4forge.schemas.record import Item, Split
from m4forge.schemas.report import TaskReport
from m4forge.schemas.row import NAMINGS, Row
from m4forge.store.builds import latest_build
from m4forge.store.files import remove_partials
from m4forge.store.leaks import note_leaks, noted_leaks
from m4forge.store.workspace import Workspace

_MOST_UNAUDITED = 0.1


def run_release(
    version: str,
    workspace: Workspace,
    runner: Runner,
    errata_to: str | None = None,
    splits: Mapping[Split, float] | None = None,
    without: Collection[str] = (),
    waived: Mapping[str, str] = {},
) -> Release:
    """A version that exists is returned as it is if its content is the same, and else refused.

    `without` are the ids of items to leave out. `waived` says, by task, why one that is `too_few`
    may be released.
    """
    require_version(version)
    if errata_to and splits:
        raise InputError("An errata release keeps its items' splits. Remove --splits.")
    if errata_to and without:
        raise InputError(
            "An errata release withdraws only what reviewers reject. Remove --without or --from."
        )
    if not errata_to and not workspace.release(DRAFT).is_dir():
        raise InputError(f"Nothing has been built in {workspace.root} yet. Run `m4forge build`.")
    if errata_to:
        read_manifest(find_release(errata_to, workspace))  # A newer one stops it before any write.
    for other in versions_in(workspace):
        if other != version and precedence(other) == precedence(version):
            raise InputError(f"{version} is another spelling of release {other}. Use that one.")
    with workspace.sole_build():
        remove_partials(workspace.release(version).parent)
        freezer = _Freezer(version, workspace, runner, waived)
        frozen = freezer.errata(errata_to) if errata_to else freezer.from_queue(splits, without)
        # Only now: corrections name a release's letters, so one that fails must not change them.
        pin(workspace, [row.item for row in frozen.rows])
        return frozen


def require_version(version: str) -> None:
    if not VERSION.fullmatch(version):
        raise InputError(f"'{version}' is no version number. Give one such as 1.0.0.")


class _Freezer:
    def __init__(
        self, version: str, workspace: Workspace, runner: Runner, waived: Mapping[str, str]
    ) -> None:
        self._version, self._workspace, self._runner = version, workspace, runner
        self._waived = waived

    def from_queue(self, splits: Mapping[Split, float] | None, without: Collection[str]) -> Release:
        draft, history = Release.at(self._workspace.release(DRAFT)), History(self._workspace)
        admission = admit(ReviewQueue(self._workspace))
        recipe = self._recipe_of(draft.manifest)
        rows, left_out = arranged(admission, recipe, splits, without, self._workspace.images)
        rows = with_paths(self._workspace, rows, recipe.paths_for)
        levels = {row.item.root: row.difficulty for row in draft.rows}
        rows = [row.model_copy(update={"difficulty": levels.get(row.item.root)}) for row in rows]
        build = latest_build(self._workspace)
        built = [task for task in draft.manifest.tasks if task.task != AUTHORED]
        manifest = draft.manifest.model_copy(
            update={
                "tasks": _reports(built, rows, left_out),
                "unnamed_demo": bool(build and build.unnamed_demo),
            }
        )
        if previous := self._previous(manifest.name):
            reasons = _reasons(previous.rows, rows, history)
            manifest = self._following(previous, manifest, rows, reasons, errata_only=False)
        terms = recorded_terms(draft.manifest, noted_leaks(self._workspace))
        for task in _changed_since(draft, rows) & terms.keys():
            terms[task] = replace(terms[task], wider=None)
        return self._freeze(replace(draft, manifest=manifest, rows=rows), terms, history)

    def errata(self, base_version: str) -> Release:
        base = Release.at(find_release(base_version, self._workspace))
        if (since := base.manifest.version) == DRAFT or (
            precedence(since) >= precedence(self._version)
        ):
            raise InputError(f"--from must name a release before {self._version}, not {since}.")
        require_intact(base.folder)
        # A copy from elsewhere is new to this workspace, whose reviewers are to amend it.
        self._restore_images(base)
        pin(self._workspace, [row.item for row in base.rows])
        history = History(self._workspace)
        reworded = with_corrections(self._workspace, base.rows)
        rows, reasons = amended(reworded, history)
        if base.manifest.format_version == 1:
            rows = [
                row.model_copy(update={"reviewed": row.item.id in history.reviewed}) for row in rows
            ]
        # A corrected item has paths only if a build has since written new ones.
        fresh = [row for row in rows if row.item.root in reasons]
        fresh = with_paths(self._workspace, fresh, self._recipe_of(base.manifest).paths_for)
        by_id = {row.item.id: row for row in fresh}
        rows = [by_id.get(row.item.id, row) for row in rows]
        if not reasons and reworded == list(base.rows):
            raise M4ForgeError(
                f"No item of {since} was corrected or withdrawn. Use `m4forge review edit ID "
                "--reason WHY` or `m4forge review reject ID --reason WHY` first."
            )
        if not rows:
            raise M4ForgeError(f"Every item of {since} was withdrawn, so nothing is left.")
        left = {row.item.root for row in rows}
        gone = [
            (r.item, f"withdrawn in {self._version}") for r in base.rows if r.item.root not in left
        ]
        tasks = _reports(base.manifest.tasks, rows, gone)
        manifest = base.manifest.model_copy(update={"tasks": tasks})
        manifest = self._following(base, manifest, rows, reasons, errata_only=True)
        terms = recorded_terms(base.manifest)
        for task, own in terms.items():
            # Refusing would keep the faulty items in use.
            if own.wider and own.wider.standing == TOO_FEW:
                reason = f"It corrects {since}, in which it was not shown clean either."
                terms[task] = replace(own, waivers={**own.waivers, TOO_FEW: reason})
        return self._freeze(replace(base, manifest=manifest, rows=rows), terms, history)

    def _freeze(self, source: Release, terms: Mapping[str, Terms], history: History) -> Release:
        """`source` has the new rows, and the folder of the release that they come from."""
        folder, store = self._workspace.release(self._version), self._workspace.images
        hashed = ContentHash(source.manifest)
        for row in source.rows:
            hashed.add(row)
        content = hashed.hexdigest()
        if folder.exists():
            return self._existing(content)
        items = [row.item for row in source.rows]
        rows = [row.model_copy(update={"events": history.events(row.item)}) for row in source.rows]
        recipe = self._recipe_of(source.manifest)
        audit = Audit.of_rows(recipe.name, self._with_waivers(terms, source), rows, store)
        client = client_for(recipe, self._workspace)
        cache = self._workspace.parts("select_and_audit")
        report = audit.run(self._runner, cache, client, recipe.audit.model_items)
        earlier = source.manifest.audit.tasks if source.manifest.audit else ()
        repaired = {task.task: task.repaired for task in earlier}
        tasks = (t.model_copy(update={"repaired": repaired.get(t.task, 0)}) for t in report.tasks)
        report = report.model_copy(update={"tasks": tuple(tasks)})
        if source.manifest.version == DRAFT:
            note_leaks(self._workspace, report)
        accepted = {item.id for item in items if history.status(item) is Status.ACCEPTED}
        canary = (
            f"BENCHMARK DATA, NOT FOR TRAINING. canary GUID {uuid.UUID(content[:32], version=4)}"
        )
        manifest = source.manifest.model_copy(
            update={
                "format_version": RELEASE_FORMAT,
                "version": self._version,
                "tool_version": metadata.version("m4forge"),
                "audit": report,
                "accepted_by_command": sum(r.item.id in accepted and not r.reviewed for r in rows),
                "human": human_scores(self._workspace, items),
                "canary": source.manifest.canary or canary,
            }
        )
        samples = {(sample.source, sample.id): sample for sample in source.samples()}
        manifest = write_release(
            folder,
            manifest,
            rows,
            lambda names: (samples[name] for name in names if name in samples),
            store,
            partial(self._write_shards, rows),
        )
        return Release(folder, manifest, rows)

    def _write_shards(self, rows: Sequence[Row], folder: Path) -> dict[str, str]:
        store, shards = self._workspace.images, []
        for task, own in grouped(rows, lambda row: row.item.task).items():
            carried, weights = Carried.by(own), [(r.item.split, weight_of(r, store)) for r in own]
            for name, span in shard_spans(weights).items():
                shards.append((f"{task}/{name}", own[span.start : span.stop], carried))

        def write(shard: tuple[str, list[Row], Carried]) -> dict[str, str]:
            name, members, carried = shard
            files = {naming: folder / naming / name for naming in NAMINGS}
            hashes = write_shard(members, carried, store, files)
            return {f"{naming}/{name}": sha256 for naming, sha256 in hashes.items()}

        return {path: one for own in self._runner.map(write, shards) for path, one in own.items()}

    def _existing(self, content: str) -> Release:
        folder = self._workspace.release(self._version)
        if read_manifest(folder).content != content:
            raise M4ForgeError(
                f"Release {self._version} exists with other content, and never changes. Give a "
                "new number."
            )
        require_intact(folder)
        return Release.at(folder)

    def _previous(self, name: str) -> Release | None:
        for version in reversed(versions_in(self._workspace)):
            folder = self._workspace.release(version)
            if (
                precedence(version) < precedence(self._version)
                and read_manifest(folder).name == name
            ):
                return Release.at(folder)
        return None

    def _following(
        self,
        previous: Release,
        manifest: Manifest,
        rows: Sequence[Row],
        reasons: Mapping[str, str],
        errata_only: bool,
    ) -> Manifest:
        earlier = previous.manifest
        changes = diff_rows(previous.rows, rows, reasons)
        log = changes.changelog(earlier.version, self._version, errata_only)
        return manifest.model_copy(
            update={"changelog": (log, *earlier.changelog), "canary": earlier.canary}
        )

    def _recipe_of(self, manifest: Manifest) -> Recipe:
        return recorded_recipe(manifest, self._workspace.root)

    def _with_waivers(self, terms: Mapping[str, Terms], source: Release) -> dict[str, Terms]:
        """An old recipe is frozen, so a waiver that errata need has to come from the draft."""
        for task in self._waived.keys() - source.tasks.keys():
            raise InputError(f"--waive: there is no task '{task}'. {suggest(task, source.tasks)}")
        draft = self._workspace.release(DRAFT)
        latest = self._recipe_of(read_manifest(draft)).tasks if draft.is_dir() else ()
        later = {task.config: task.waive for task in latest}
        written = {task.config: task.waive for task in self._recipe_of(source.manifest).tasks}
        waived = {}
        for task in source.tasks:
            own, given = terms.get(task, Terms()), self._waived.get(task)
            waivers = {**later.get(task, {}), **own.waivers, **written.get(task, {})}
            waived[task] = replace(own, waivers=waivers | ({TOO_FEW: given} if given else {}))
        return waived

    def _restore_images(self, release: Release) -> None:
        store, embedded = self._workspace.images, EmbeddedImages(release)
        for row in release.rows:
            if not all(store.path(picture.file).exists() for picture in row.item.images):
                for picture, file in zip(row.item.images, embedded.of(row), strict=True):
                    store.put(file, PurePosixPath(picture.file).suffix[1:])


def _changed_since(draft: Release, rows: Sequence[Row]) -> set[str]:
    """The tasks with so many items that the build's audit never saw that it cannot clear them."""
    audited = {row.item.id for row in draft.rows}
    return {
        task
        for task, own in grouped((row.item for row in rows), lambda item: item.task).items()
        if sum(item.id not in audited for item in own) > _MOST_UNAUDITED * len(own)
    }


def _reasons(old: Sequence[Row], new: Sequence[Row], history: History) -> dict[str, str]:
    """For the changes that reviewers asked for, by the id of the item's first version."""
    current, reasons = {row.item.root: row.item for row in new}, {}
    for before in (row.item for row in old):
        if (after := current.get(before.root)) is None:
            reasons[before.root] = history.why_withdrawn(before)
        elif after.id != before.id:
            reasons[before.root] = history.why_corrected(before, after)
    return {root: reason for root, reason in reasons.items() if reason}


def _reports(
    tasks: Sequence[TaskReport], rows: Sequence[Row], left_out: Sequence[tuple[Item, str]]
) -> tuple[TaskReport, ...]:
    """With a report for each task that people wrote, which `tasks` may lack."""
    items = grouped((row.item for row in rows), lambda item: item.task)
    known = {task.name for task in tasks}
    written = [written_report(name, own) for name, own in items.items() if name not in known]

    def recounted(task: TaskReport) -> TaskReport:
        drops = count_drops(Drop(why, item.id) for item, why in left_out if item.task == task.name)
        # The queue also holds those that the build found rejected, so its count includes them.
        others = (drop for drop in task.dropped if drop.reason not in {d.reason for d in drops})
        return task.counting(items.get(task.name, []), dropped=(*others, *drops))

    return tuple(map(recounted, [*tasks, *written]))
