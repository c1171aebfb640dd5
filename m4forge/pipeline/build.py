"""A build, from a checked recipe to the queue and both draft versions."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from m4forge.audit.judging import Judgement
from m4forge.errors import InputError
from m4forge.exports.release import Release
from m4forge.pipeline.auditing import Audit
from m4forge.pipeline.filling import Filled, Filler
from m4forge.pipeline.making import Maker
from m4forge.pipeline.pulling import pull
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.pipeline.repair import repair, replace_unsound
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.stock import Stock
from m4forge.review.queue import ReviewQueue, Status
from m4forge.rules.dice import Dice
from m4forge.rules.options import deal_letters, to_item
from m4forge.rules.task import Task
from m4forge.schemas.audit import AuditReport
from m4forge.schemas.documents import to_document
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.record import Item, Record
from m4forge.schemas.report import BuildReport
from m4forge.store.builds import log_build
from m4forge.store.files import replacing_folder
from m4forge.store.workspace import Workspace

Until = Literal["records"]


def run_build(
    recipe: CheckedRecipe, workspace: Workspace, runner: Runner, until: Until | None = None
) -> BuildReport:
    recipe.require_inputs()
    with workspace.sole_build():
        queue, seed = ReviewQueue(workspace), recipe.settings.seed
        rejected = {id for id, status in queue.judged().items() if status is Status.REJECTED}
        stocks = {
            name: Stock(name, pull(name, source, seed, workspace, runner), workspace, runner)
            for name, source in recipe.sources.items()
        }
        for task in recipe.tasks:
            _require_annotations(task, stocks[task.source])

        taken: set[str] = set()
        fillers, filled = {}, {}
        for task in recipe.tasks:
            maker = Maker(task, Dice(seed, task.config), workspace.images)
            fillers[task.config] = Filler(maker, stocks[task.source], runner, rejected, taken)
            filled[task.config] = fillers[task.config].fill()

        def report(outputs: Sequence[Path] = (), audit: AuditReport | None = None) -> BuildReport:
            return BuildReport(
                name=recipe.settings.name,
                sources=tuple(stocks[name].report(s.kind) for name, s in recipe.sources.items()),
                tasks=tuple(result.report for result in filled.values()),
                audit=audit,
                outputs=tuple(map(str, outputs)),
            )

        if not any(result.records for result in filled.values()):
            return report()
        if until == "records":
            return report(
                runner.call("write records", "", partial(_write_records, filled, workspace))
            )

        filled, audit, verdicts = _audited(recipe, fillers, filled, workspace, runner)
        runner.call("queue items", "", partial(_queue_items, filled, seed, queue))
        items = _items(filled, seed)
        draft = partial(_write_draft, recipe, report(audit=verdicts), items, audit, workspace)
        finished = report(runner.call("write draft", "", draft), verdicts)
        log_build(workspace, finished)
        return finished


def _require_annotations(task: Task, stock: Stock) -> None:
    """A source that fits no part of a task is a slip in the recipe, not a shortfall."""
    unmet = [task.unmet_need(sample) for sample in stock.samples]
    if not unmet:
        dropped = stock.report(kind="").dropped
        why = "".join(f"\n  {d.count} x {d.reason}: {', '.join(d.examples)}" for d in dropped)
        raise InputError(f"Source '{task.source}' has no usable samples. Check its paths.{why}")
    if all(unmet):
        raise InputError(
            f"Task '{task.config}' needs {', '.join(task.described_needs())}, but source "
            f"'{task.source}' gives no {unmet[0]}. Map a column or folder to it, or choose a task "
            "that fits from `m4forge tasks`."
        )


def _write_records(filled: dict[str, Filled], workspace: Workspace) -> list[Path]:
    with replacing_folder(workspace.records) as folder:
        for name, result in filled.items():
            with (folder / f"{name}.jsonl").open("w", encoding="utf-8") as file:
                file.writelines(to_document(record) + "\n" for record in result.records)
    return [workspace.records / f"{name}.jsonl" for name in filled]


def _items(filled: Mapping[str, Filled], seed: int) -> dict[str, list[Item]]:
    return {name: _lettered(r.records, seed, name) for name, r in filled.items() if r.records}


def _lettered(records: Sequence[Record], seed: int, name: str) -> list[Item]:
    return deal_letters([to_item(record) for record in records], Dice(seed, name))


def _audited(
    recipe: CheckedRecipe,
    fillers: Mapping[str, Filler],
    filled: Mapping[str, Filled],
    workspace: Workspace,
    runner: Runner,
) -> tuple[dict[str, Filled], Audit, AuditReport]:
    settings, current = recipe.settings, dict(filled)

    def audit_of(tasks: Mapping[str, Filled]) -> Audit:
        items = _items(tasks, settings.seed)
        return Audit.of_items(settings.name, items, recipe.tasks, workspace.images)

    def rejudge(name: str, records: Filled, seed: int) -> Judgement:
        return audit_of(current | {name: records}).run(runner, name, seed)[name]

    audit = audit_of(current)
    judgements = audit.run(runner)
    for step in [replace_unsound, *[repair] * settings.audit.repair]:
        for name, judgement in judgements.items():
            again = partial(rejudge, name)
            current[name], judgements[name] = step(fillers[name], current[name], judgement, again)
    if any(current[name] is not filled[name] for name in filled):
        audit = audit_of(current)
    return current, audit, audit.report(judgements)


def _queue_items(filled: Mapping[str, Filled], seed: int, queue: ReviewQueue) -> None:
    queue.replace_items(
        [
            item
            for name, result in filled.items()
            for records in (result.records, result.rejected)
            for item in _lettered(records, seed, name)
        ]
    )


def _write_draft(
    recipe: CheckedRecipe,
    report: BuildReport,
    items: Mapping[str, Sequence[Item]],
    audit: Audit,
    workspace: Workspace,
) -> list[Path]:
    manifest = Manifest(
        name=report.name,
        version=DRAFT,
        tool_version=version("m4forge"),
        seed=recipe.settings.seed,
        recipe=recipe.written,
        sources=report.sources,
        tasks=report.tasks,
        audit=report.audit,
    )
    statuses = ReviewQueue(workspace).judged()
    accepted = frozenset(id for id, status in statuses.items() if status is Status.ACCEPTED)
    release = Release(manifest, recipe.settings, items, accepted, audit.benchmark)
    return release.write(workspace.images, workspace.release(DRAFT))
