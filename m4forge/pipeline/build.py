"""A build, from a checked recipe to the queue and both draft versions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from m4forge.audit.judging import FEWEST_ITEMS, Judgement
from m4forge.audit.verdicts import widened
from m4forge.errors import InputError
from m4forge.exports.naming import named_rows
from m4forge.exports.release import Release
from m4forge.exports.shards import ShardWriter
from m4forge.exports.writing import (
    accepted_by_command,
    content_of,
    outputs_of,
    shown_in,
    write_release,
)
from m4forge.llm.client import Client
from m4forge.llm.prompts import load_prompts
from m4forge.pipeline.auditing import Audit
from m4forge.pipeline.filling import Filler
from m4forge.pipeline.fingerprints import Fingerprints, file_state
from m4forge.pipeline.making import Maker
from m4forge.pipeline.model_options import ModelOptions
from m4forge.pipeline.models import client_for
from m4forge.pipeline.reasoning import Reasoned, reason_about
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.pipeline.repair import repair, replace_invalid
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.stock import Stock
from m4forge.pipeline.supply import Supplied, Supply, written_report
from m4forge.pipeline.trial import open_stock
from m4forge.review.log import Status
from m4forge.review.paths import replace_paths
from m4forge.review.queue import ReviewQueue
from m4forge.rules import reasoning
from m4forge.rules.licenses import license_warnings
from m4forge.rules.options import assign_letters
from m4forge.rules.pools import grouped
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Task
from m4forge.rules.twins.families import make_items
from m4forge.schemas.audit import TOO_FEW, AuditReport, TaskAudit
from m4forge.schemas.documents import to_document
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.reasoning import Paths
from m4forge.schemas.recipe import About
from m4forge.schemas.record import Item, Record
from m4forge.schemas.report import BuildReport, TaskReport
from m4forge.store.builds import log_build
from m4forge.store.cache import Cache, Entry, open_cache
from m4forge.store.files import remove_partials, replacing_folder
from m4forge.store.full_disk import explaining_a_full_disk
from m4forge.store.leaks import forget_leaks
from m4forge.store.workspace import Workspace

Until = Literal["records"]

_MORE_DRAWS = 8


def run_build(
    recipe: CheckedRecipe, workspace: Workspace, runner: Runner, until: Until | None = None
) -> BuildReport:
    recipe.require_inputs()
    client = client_for(recipe.settings, workspace)
    asks = recipe.settings.reasoning or any(task.distractors == "llm" for task in recipe.tasks)
    if client and not until and asks:
        client.require_key()
    with (
        explaining_a_full_disk(),
        workspace.sole_build(),
        open_cache(workspace.finished_work) as cache,
    ):
        (began := workspace.cache / "began").touch()
        remove_partials(workspace.release(DRAFT).parent)
        build = _Build(recipe, workspace, runner, client, cache)
        if until == "records":
            return build.records()
        edition = Fingerprints("shards").of()
        with ShardWriter(workspace.images, workspace.kept_shards, edition) as shards:
            report = build.draft(shards)
        if report.outputs:
            cache.want_only_what_was_used()
            began.replace(workspace.last_build)
        return report


class _Build:
    def __init__(
        self,
        recipe: CheckedRecipe,
        workspace: Workspace,
        runner: Runner,
        client: Client | None,
        cache: Cache,
    ) -> None:
        self._recipe, self._workspace, self._runner = recipe, workspace, runner
        self._client, self._cache = client, cache
        self._queue = ReviewQueue(workspace)
        self._edits, statuses = self._queue.edits(), self._queue.judged(recipe.settings.review)
        self._rejected = self._edits.roots_among(_having(Status.REJECTED, statuses))
        self._reviewed = self._queue.reviewed(recipe.settings.review)
        self._in_review = self._queue.draws_in_review()
        self._stocks = {
            name: open_stock(name, source, recipe.settings, workspace, runner, cache)
            for name, source in recipe.sources.items()
        }
        for task in recipe.tasks:
            _require_annotations(task, self._stocks[task.source])
        self._taken: set[str] = set()

    def records(self) -> BuildReport:
        fillers = {t.config: self._filler(t, t.count, self._taken) for t in self._recipe.tasks}
        records = {name: filler.fill() for name, filler in fillers.items()}
        tasks = [fillers[name].report(len(made)) for name, made in records.items()]
        if not any(records.values()):
            return self._report(tasks)
        write = partial(_write_records, records, self._workspace)
        return self._report(tasks, outputs=self._runner.call("write records", "", write))

    def draft(self, shards: ShardWriter) -> BuildReport:
        written = self._written()
        supplies = {task.config: self._supply(task) for task in self._recipe.tasks}
        supplied: dict[str, Supplied] = {}
        for name, supply in supplies.items():
            preceding = sum(map(len, _items(supplied)))
            supplied[name] = supply.fill()
            if not self._recipe.settings.paths_for(name):
                shards.start(named_rows([supplied[name].items], self._reviewed, preceding))
        if not any(one.items for one in supplied.values()):
            return self._report([one.report for one in supplied.values()])

        supplied, audit, judgements = self._vetted(supplies, supplied | written)
        settings = self._recipe.settings.audit
        judgements = self._with_further_items(supplied, judgements)
        judgements = audit.with_model(judgements, self._client, settings.model_items, self._runner)
        tasks, verdicts = [one.report for one in supplied.values()], audit.report(judgements)

        reasoned = self._reasoned(supplied)
        # Before the items, so that nobody is handed one whose paths are yet to come.
        if paths := {id: own for one in reasoned.values() for id, own in one.paths.items()}:
            self._runner.call("keep paths", "", partial(replace_paths, self._workspace, paths))

        queued = [
            item for name in supplies for item in supplied[name].items + supplied[name].rejected
        ]
        guessable = {id for judgement in judgements.values() for id in judgement.guessable}
        enqueue = partial(
            self._queue.replace_items, queued, self._recipe.settings.review, guessable
        )
        self._runner.call("queue items", "", enqueue)
        write = partial(
            self._write_draft, self._report(tasks, verdicts), supplied, paths, audit, shards
        )
        report = self._report(tasks, verdicts, self._runner.call("write draft", "", write))
        items = [item for one in supplied.values() for item in one.items]
        warnings = tuple(license_warnings(items, report.sources))
        counts = {name: one.report for name, one in reasoned.items()}
        report = report.model_copy(update={"license_warnings": warnings, "reasoning": counts})
        forget_leaks(self._workspace)
        log_build(self._workspace, report)
        return report

    def _written(self) -> dict[str, Supplied]:
        """The items that people wrote, by task."""
        tasks = grouped(self._edits.authored, lambda item: item.task)
        for task in self._recipe.tasks:
            if task.config.casefold() in map(str.casefold, tasks):
                raise InputError(
                    f"Reviewers have written a task '{task.config}'. Rename the recipe's entry."
                )
        written = {}
        for name, own in tasks.items():
            kept = [item for item in own if item.root not in self._rejected]
            items = assign_letters(kept, KeyedRng(self._recipe.settings.seed, name))
            written[name] = Supplied(items, [], written_report(name, items))
        return written

    def _rng(self, task: Task) -> KeyedRng:
        return KeyedRng(self._recipe.settings.seed, task.config)

    def _filler(self, task: Task, count: int, taken: set[str]) -> Filler:
        is_shared = sum(other.source == task.source for other in self._recipe.tasks) > 1
        scratch = self._workspace.scratch if is_shared else None
        maker = Maker(task, self._rng(task), self._workspace.images, scratch)
        stock, in_review = self._stocks[task.source], self._in_review.get(task.config, {})
        return Filler(maker, stock, self._runner, count, taken, self._cache, in_review)

    def _supply(self, task: Task) -> Supply:
        return Supply(
            task,
            self._rng(task),
            self._filler(task, task.record_count, self._taken),
            ModelOptions(self._client, self._workspace.images, self._runner),
            self._rejected,
            self._edits,
        )

    def _audit_of(self, supplied: Mapping[str, Supplied]) -> Audit:
        rows = named_rows(_items(supplied))
        audit = Audit.of_rows(
            self._recipe.settings, self._recipe.terms, rows, self._workspace.images
        )
        return replace(audit, cache=self._cache)

    def _vetted(
        self, supplies: Mapping[str, Supply], supplied: Mapping[str, Supplied]
    ) -> tuple[dict[str, Supplied], Audit, dict[str, Judgement]]:
        current = dict(supplied)

        def rejudge(name: str, instead: Supplied, seed: int) -> Judgement:
            return self._audit_of(current | {name: instead}).run(self._runner, [name], seed)[name]

        audit = self._audit_of(current)
        judgements = audit.run(self._runner)
        for step in [replace_invalid, *[repair] * self._recipe.settings.audit.repair]:
            for name in filter(judgements.__contains__, supplies):
                again = partial(rejudge, name)
                current[name], judgements[name] = step(
                    supplies[name], current[name], judgements[name], again
                )
        unchanged = all(current[name] is first for name, first in supplied.items())
        return current, audit if unchanged else self._audit_of(current), judgements

    def _with_further_items(
        self, supplied: Mapping[str, Supplied], judgements: Mapping[str, Judgement]
    ) -> dict[str, Judgement]:
        """Judges each task that is too small again, among items that are made for that alone."""
        count, larger = self._recipe.settings.audit.further_items, {}
        free = (task for task in self._recipe.tasks if count and task.distractors != "llm")
        for task in (task for task in free if task.config in judgements):
            own, audit = supplied[task.config], judgements[task.config].audit
            if _is_open(audit) and (further := self._further_items(task, count)):
                larger[task.config] = replace(own, items=own.items + further)
        if not larger:
            return dict(judgements)
        wider = self._audit_of({**supplied, **larger}).run(self._runner, larger.keys())
        return dict(judgements) | {
            name: judgements[name]._replace(audit=widened(judgements[name].audit, one.audit))
            for name, one in wider.items()
        }

    def _further_items(self, task: Task, count: int) -> list[Item]:
        """Nobody is tested on them, so they may use an image more often."""
        more = task.model_copy(update={"count": count, "max_draws": task.max_draws * _MORE_DRAWS})
        records = self._filler(more, more.record_count, set(self._taken)).fill()
        families = make_items(records, more, self._rng(task), rejected=())
        return assign_letters([made.item for made in families.made], self._rng(task))

    def _reasoned(self, supplied: Mapping[str, Supplied]) -> dict[str, Reasoned]:
        """Last of all, so that only items that stay are paid for, and from what budget is left."""
        return {
            name: reason_about(one.items, count, self._client, self._workspace.images, self._runner)
            for name, one in supplied.items()
            if self._client and one.items and (count := self._recipe.settings.paths_for(name))
        }

    def _report(
        self,
        tasks: Sequence[TaskReport],
        audit: AuditReport | None = None,
        outputs: Sequence[Path] = (),
    ) -> BuildReport:
        return BuildReport(
            name=self._recipe.settings.name,
            sources=tuple(stock.report() for stock in self._stocks.values()),
            tasks=tuple(tasks),
            audit=audit,
            llm=self._client.usage if self._client else None,
            unnamed_demo=self._recipe.unnamed_demo,
            outputs=tuple(map(str, outputs)),
        )

    def _write_draft(
        self,
        report: BuildReport,
        supplied: Mapping[str, Supplied],
        paths: Mapping[str, Paths],
        audit: Audit,
        shards: ShardWriter,
    ) -> list[Path]:
        settings = self._recipe.settings
        loaded = [load_prompts(settings.llm)] if settings.llm else []
        prompts = {one.version: asdict(one) for one in loaded}
        if settings.reasoning:
            prompts[reasoning.prompt_version()] = {"reason": reasoning.instructions()}
        manifest = Manifest(
            name=report.name,
            version=DRAFT,
            tool_version=version("m4forge"),
            seed=settings.seed,
            recipe=self._recipe.written,
            about=About(**{key: getattr(settings, key) for key in About.model_fields}),
            rules={task.config: task.model_dump(mode="json") for task in self._recipe.tasks},
            prompts=prompts,
            sources=report.sources,
            tasks=report.tasks,
            audit=report.audit,
        )
        # Reviewers may have gone on during the build.
        rows = named_rows(_items(supplied), self._queue.reviewed())
        # Without corrections, so that they follow from the recipe and the replies.
        rows = [
            row.model_copy(update={"reasoning": own}) if (own := paths.get(row.item.id)) else row
            for row in rows
        ]
        by_command = accepted_by_command(rows, _having(Status.ACCEPTED, self._queue.judged()))
        manifest = manifest.model_copy(
            update={"content": content_of(manifest, rows), "accepted_by_command": by_command}
        )
        draft = Release(self._workspace.release(DRAFT), manifest, rows)
        samples = (sample for stock in self._stocks.values() for sample in stock.samples)
        shown, prints = shown_in(rows, samples), Fingerprints("draft", manifest.model_dump_json())
        key = prints.of([prints.of_text(sample.model_dump_json()) for sample in shown])
        if (entry := self._cache.get(key)) is None or entry.value != _states(draft.folder):
            write_release(draft, shown, audit.benchmark, self._workspace.images, shards)
            shards.forget_the_rest()
            self._cache.put([Entry(key, _states(draft.folder))])
        return outputs_of(draft.folder)


def _is_open(audit: TaskAudit) -> bool:
    """A waived leak settles the verdict of a small task, but says nothing of the other probes."""
    return audit.verdict == TOO_FEW or (audit.standing == "waived" and audit.n < FEWEST_ITEMS)


def _states(folder: Path) -> dict[str, object]:
    return {str(path): file_state(path) for path in folder.rglob("*") if path.is_file()}


def _having(status: Status, statuses: Mapping[str, Status]) -> set[str]:
    return {id for id, own in statuses.items() if own is status}


def _items(supplied: Mapping[str, Supplied]) -> list[list[Item]]:
    return [one.items for one in supplied.values()]


def _require_annotations(task: Task, stock: Stock) -> None:
    """A source that fits no part of a task is a slip in the recipe, not a shortfall."""
    unmet = [task.unmet_need(sample) for sample in stock.samples]
    if not unmet:
        dropped = stock.report().dropped
        why = "".join(f"\n  {d.count} x {d.reason}: {', '.join(d.examples)}" for d in dropped)
        raise InputError(f"Source '{task.source}' has no usable samples. Check its settings.{why}")
    if all(unmet):
        raise InputError(
            f"Task '{task.config}' needs {', '.join(task.described_needs())}, but source "
            f"'{task.source}' gives no {unmet[0]}. Map a column or folder to it, or choose a task "
            "that fits from `m4forge tasks`."
        )


def _write_records(records: Mapping[str, Sequence[Record]], workspace: Workspace) -> list[Path]:
    with replacing_folder(workspace.records) as folder:
        for name, made in records.items():
            with (folder / f"{name}.jsonl").open("w", encoding="utf-8") as file:
                file.writelines(to_document(record) + "\n" for record in made)
    return [workspace.records / f"{name}.jsonl" for name in records]
