"""Freezes what survived review as a numbered release, if it passes the audit again."""

import re
from collections.abc import Mapping
from pathlib import Path

from m4forge.errors import InputError, M4ForgeError
from m4forge.exports.release import Release, read_manifest
from m4forge.pipeline.auditing import Audit
from m4forge.pipeline.models import client_for
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.supply import written_report
from m4forge.review.authoring import AUTHORED
from m4forge.review.policy import admit
from m4forge.review.queue import ReviewQueue
from m4forge.rules.dice import Dice
from m4forge.rules.options import deal_letters
from m4forge.rules.pools import grouped
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.record import Item
from m4forge.schemas.report import TaskReport
from m4forge.store.workspace import Workspace

_VERSION = re.compile(r"v?\d([A-Za-z0-9.+-]{0,38}[A-Za-z0-9])?")


def run_release(version: str, workspace: Workspace, runner: Runner) -> tuple[Manifest, list[Path]]:
    if not _VERSION.fullmatch(version):
        raise InputError(f"'{version}' is no version number. Give one such as 1.0.0.")
    if not workspace.release(DRAFT).is_dir():
        raise InputError(f"Nothing has been built in {workspace.root} yet. Run `m4forge build`.")
    with workspace.sole_build():
        if workspace.release(version).exists():
            raise M4ForgeError(f"Release {version} exists, and never changes. Give a new number.")
        draft = read_manifest(workspace.release(DRAFT))
        recipe = check_recipe(draft.recipe, workspace.root, "The draft's recipe")
        admitted, accepted, left_out = admit(ReviewQueue(workspace))
        survivors = grouped(admitted, lambda item: item.task)
        if not survivors:
            raise M4ForgeError(
                "No item has passed review. Accept some with `m4forge review accept`, or build "
                "with `review: {policy: none}` to release items unreviewed."
            )
        items = {
            name: deal_letters(members, Dice(draft.seed, name))
            for name, members in survivors.items()
        }
        audit = Audit.of_items(recipe, items, workspace.images)
        client, most = client_for(recipe.settings, workspace), recipe.settings.audit.model_items
        repairs = {task.task: task.repaired for task in draft.audit.tasks} if draft.audit else {}
        judgements = {
            name: judgement.amended(repaired=repairs.get(name, 0))
            for name, judgement in audit.with_model(audit.run(runner), client, most, runner).items()
        }
        built = [task for task in draft.tasks if task.task != AUTHORED]
        written = [
            written_report(name, items[name])
            for name in items
            if name not in {t.name for t in built}
        ]
        manifest = draft.model_copy(
            update={
                "version": version,
                "tasks": tuple(_after_review(task, items, left_out) for task in built + written),
                "audit": audit.report(judgements),
            }
        )
        release = Release(manifest, recipe.settings, items, accepted, audit.benchmark)
        return manifest, release.write(workspace.images, workspace.release(version))


def _after_review(
    task: TaskReport, items: Mapping[str, list[Item]], left_out: list[tuple[Item, str]]
) -> TaskReport:
    drops = count_drops(Drop(why, item.id) for item, why in left_out if item.task == task.name)
    # The queue also holds those that the build found rejected, so its count includes the build's.
    others = (drop for drop in task.dropped if drop.reason not in {d.reason for d in drops})
    return task.counting(items.get(task.name, []), dropped=(*others, *drops))
