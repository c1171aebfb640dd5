"""A build: hands out the five stages' jobs, from a checked recipe to the queue and the draft."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from m4forge.audit.benchmark import Question
from m4forge.audit.items import as_question
from m4forge.audit.judging import FEWEST_ITEMS, Judgement, Terms
from m4forge.audit.model_probes import HOW
from m4forge.audit.verdicts import widened
from m4forge.errors import InputError
from m4forge.exports.writing import outputs_of
from m4forge.llm.client import Client
from m4forge.llm.prompts import load_prompts
from m4forge.perception.encoders import fetch_encoders
from m4forge.pipeline.auditing import audit_report, with_model
from m4forge.pipeline.departures import departures
from m4forge.pipeline.entry import Entry, Selected, select_authored
from m4forge.pipeline.models import client_for, editor_for
from m4forge.pipeline.quotas import Context, Quotas
from m4forge.pipeline.reasoning import reason_about
from m4forge.pipeline.recipe import CheckedRecipe
from m4forge.pipeline.repair import harden, repair, replace_invalid, with_remark_if_easy
from m4forge.pipeline.retouch import retouch
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_table import open_tables
from m4forge.pipeline.select_and_audit import Probing, items_in
from m4forge.pipeline.summary import summary_markdown
from m4forge.pipeline.write import Draft, WriteShard
from m4forge.review.log import Status
from m4forge.review.paths import replace_paths
from m4forge.review.queue import ReviewQueue
from m4forge.review.requeue import Queued, requeue
from m4forge.rules import reasoning
from m4forge.rules.licenses import license_warnings
from m4forge.rules.pools import grouped
from m4forge.rules.task import Generator
from m4forge.rules.tasks.m4bench.detailed_difference import DetailedDifference
from m4forge.schemas.audit import TOO_FEW, AuditReport, TaskAudit
from m4forge.schemas.documents import to_document
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.reasoning import Paths
from m4forge.schemas.recipe import About
from m4forge.schemas.report import BuildReport, TaskReport
from m4forge.store.builds import log_build
from m4forge.store.files import (
    explaining_a_full_disk,
    remove_partials,
    replacing_folder,
    write_file,
)
from m4forge.store.leaks import forget_leaks
from m4forge.store.parts import read_part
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
        client.require_access()
    with explaining_a_full_disk(), workspace.sole_build():
        workspace.cache.mkdir(exist_ok=True)
        (began := workspace.cache / "began").touch()
        remove_partials(workspace.release(DRAFT).parent)
        build = _Build(recipe, workspace, runner, client)
        report = build.records() if until == "records" else build.draft()
        if report.outputs and not until:
            began.replace(workspace.last_build)
        write_file(workspace.build_report, f"{summary_markdown(report)}\n".encode(errors="replace"))
        return report


class _Build:
    def __init__(
        self, recipe: CheckedRecipe, workspace: Workspace, runner: Runner, client: Client | None
    ) -> None:
        self._recipe, self._settings = recipe, recipe.settings
        self._workspace, self._runner, self._client = workspace, runner, client
        self._context = Context(recipe.settings, workspace, runner)
        self._queue = ReviewQueue(workspace)
        self._review = self._queue.state(recipe.settings.review)
        self._authored = grouped(self._review.edits.authored, lambda item: item.task)
        for task in recipe.tasks:
            if task.config.casefold() in map(str.casefold, self._authored):
                raise InputError(
                    f"Reviewers have written a task '{task.config}'. Rename the recipe's entry."
                )
        self._editor = editor_for(recipe.settings, workspace, client)
        if self._editor:
            self._editor.require_access()
        self._tables = open_tables(recipe.sources, recipe.settings, workspace, runner)
        for task in recipe.tasks:
            if self._editor and isinstance(task, DetailedDifference):
                retouch(task, self._tables[task.source], self._editor, self._context)

    def records(self) -> BuildReport:
        entries = self._started([(task, task.count) for task in self._recipe.tasks], self._context)
        drawn = {entry: entry.quotas.fill() for entry in entries}
        tasks = [entry.report(len(own)) for entry, own in drawn.items()]
        if not any(drawn.values()):
            return self._report(tasks)
        names = [f"{entry.task.config}.jsonl" for entry in entries]
        with replacing_folder(self._workspace.records) as folder:
            for name, (entry, own) in zip(names, drawn.items(), strict=True):
                with (folder / name).open("w", encoding="utf-8") as file:
                    file.writelines(to_document(record) + "\n" for record in entry.records(own))
        return self._report(tasks, outputs=[self._workspace.records / name for name in names])

    def draft(self) -> BuildReport:
        draft, rejected = Draft(self._workspace, self._runner), self._review.rejected
        counts = [(task, task.record_count) for task in self._recipe.tasks]
        entries = {entry.task.config: entry for entry in self._started(counts, self._context)}
        self._harden(entries)
        waiting = {name: entry.select(self._probing(name)) for name, entry in entries.items()}
        for name, items in self._authored.items():
            kept = [item for item in items if item.root not in rejected]
            waiting[name] = select_authored(name, kept, self._probing(name), self._context)

        selected: dict[str, Selected] = {}
        for done, (name, wait) in enumerate(waiting.items(), start=1):
            preceding = sum(one.notes.built for one in selected.values())
            selected[name] = self._vetted(entries[name], wait()) if name in entries else wait()
            self._runner.progress("select_and_audit", "", done, len(waiting))
            if not self._settings.paths_for(name):
                draft.start(selected[name], preceding, self._review.reviewed, {})
        tasks = [one.report for one in selected.values()]
        if not any(selected[name].notes.built for name in entries):
            return self._report(tasks[: len(entries)])

        judgements = self._judgements(selected)
        # Last of all, so that only items that stay are paid for, and from what budget is left.
        reasoned = {
            name: reason_about(
                list(items_in(one.part)), count, self._client, self._workspace.images, self._runner
            )
            for name, one in selected.items()
            if self._client and one.notes.built and (count := self._settings.paths_for(name))
        }
        # Before the items, so that nobody is handed one whose paths are yet to come.
        if paths := {id: own for one in reasoned.values() for id, own in one.paths.items()}:
            self._runner.call("keep paths", "", partial(replace_paths, self._workspace, paths))
        guessable = {id for judgement in judgements.values() for id in judgement.guessable}
        queued = partial(_queued, [selected[name] for name in entries])
        gone = self._runner.call(
            "queue items",
            "",
            lambda: requeue(self._workspace, queued(), self._settings.review, guessable),
        )
        # The last draft says what they were made from.
        departed = departures(gone, self._recipe, self._workspace)

        audit = audit_report(self._settings.name, judgements, self._recipe.terms, self._encoders[1])
        report = self._report(tasks, audit, outputs_of(self._workspace.release(DRAFT)))
        self._runner.call("write draft", "", partial(self._write, draft, report, selected, paths))
        terms = Counter[tuple[str, str]]()
        for source, license, count in (
            row for one in selected.values() for row in one.notes.licenses
        ):
            terms[source, license] += count
        report = report.model_copy(
            update={
                "license_warnings": tuple(license_warnings(terms, report.sources)),
                "departures": departed,
                "reasoning": {name: one.report for name, one in reasoned.items()},
            }
        )
        forget_leaks(self._workspace)
        log_build(self._workspace, report)
        return report

    def _started(self, counts: Sequence[tuple[Generator, int]], context: Context) -> list[Entry]:
        """Every entry has its plan before any image is made, as a plan may find a slip."""
        entries, review = [], self._review
        for task, count in counts:
            table, in_review = self._tables[task.source], review.draws.get(task.config, {})
            quotas = Quotas(task, count, table, context, in_review)
            if not table.is_checked:
                quotas.await_plan()  # It holds all of a large source, so one at a time.
            reviewed = review.rejected, review.edits, review.twinned.get(task.config, {})
            entries.append(Entry(task, quotas, context, self._client, *reviewed))
        for entry in entries:
            entry.quotas.await_plan()
        for entry in entries:
            # Otherwise the order of the entries decides which of two copies is checked first.
            if self._tables[entry.task.source].is_checked:
                entry.quotas.start()
        return entries

    def _probing(self, name: str) -> Probing:
        asks_a_model = bool(self._settings.llm and self._settings.audit.model_items)
        tasks = len(self._recipe.tasks) + len(self._authored)
        terms = self._recipe.terms.get(name, Terms())
        return Probing(terms, tasks, len(HOW) * asks_a_model, self._encoders[0])

    @cached_property
    def _encoders(self) -> tuple[bool, list[str]]:
        return fetch_encoders()

    def _vetted(self, entry: Entry, selected: Selected) -> Selected:
        probing = self._probing(entry.task.config)
        selected = replace_invalid(entry, selected, probing)
        selected = repair(entry, selected, probing) if self._settings.audit.repair else selected
        is_hard = entry.task.difficulty == "hard" and selected.notes.built
        return with_remark_if_easy(selected) if is_hard else selected

    def _harden(self, entries: Mapping[str, Entry]) -> None:
        """Blind to review, so that one rejection does not have other items chosen."""
        for name, entry in entries.items():
            if entry.task.difficulty == "hard":
                blind = Entry(entry.task, entry.quotas, self._context, self._client)
                harden(blind, self._probing(name))

    def _judgements(self, selected: Mapping[str, Selected]) -> dict[str, Judgement]:
        def questions(name: str) -> Iterator[Question]:
            store = self._workspace.images
            return (as_question(item, store) for item in items_in(selected[name].part))

        judgements = {name: one.judgement for name, one in selected.items() if one.notes.built}
        for name, wait in self._with_further_items(selected).items():
            if (further := wait()).notes.built:
                audit = widened(judgements[name].audit, further.judgement.audit)
                judgements[name] = judgements[name]._replace(audit=audit)
        most, terms = self._settings.audit.model_items, self._recipe.terms
        return with_model(judgements, questions, terms, self._client, most, self._runner)

    def _with_further_items(
        self, selected: Mapping[str, Selected]
    ) -> dict[str, Callable[[], Selected]]:
        """Judges each task that is too small again, among items that are made for that alone."""
        count, entries = self._settings.audit.further_items, {}
        for task in (task for task in self._recipe.tasks if count and task.distractors != "llm"):
            if selected[task.config].notes.built and _is_open(
                selected[task.config].judgement.audit
            ):
                # Nobody is tested on them, so they may use an image more often.
                more = {"count": count, "max_draws": task.max_draws * _MORE_DRAWS}
                larger, table = task.model_copy(update=more), self._tables[task.source]
                context = replace(self._context, taken=set(self._context.taken))
                in_review = self._review.draws.get(task.config, {})
                quotas = Quotas(larger, larger.record_count, table, context, in_review)
                entries[task.config] = Entry(larger, quotas, context)
        for entry in entries.values():
            if self._tables[entry.task.source].is_checked:
                entry.quotas.start()
        self._harden(entries)
        return {
            name: entry.select(replace(self._probing(name), beside=selected[name].part))
            for name, entry in entries.items()
        }

    def _report(
        self,
        tasks: Sequence[TaskReport],
        audit: AuditReport | None = None,
        outputs: Sequence[Path] = (),
    ) -> BuildReport:
        return BuildReport(
            name=self._settings.name,
            sources=tuple(table.report() for table in self._tables.values()),
            tasks=tuple(tasks),
            audit=audit,
            llm=self._client.usage if self._client else None,
            editor=self._editor.usage if self._editor else None,
            unnamed_demo=self._recipe.unnamed_demo,
            outputs=tuple(map(str, outputs)),
        )

    def _write(
        self,
        draft: Draft,
        report: BuildReport,
        selected: Mapping[str, Selected],
        paths: Mapping[str, Paths],
    ) -> None:
        # Reviewers may have gone on during the build.
        settings, review = self._settings, self._queue.state(self._settings.review)
        unseen = {id for id, own in review.statuses.items() if own is Status.ACCEPTED}
        unseen -= review.reviewed
        shards: dict[str, WriteShard] = {}
        preceding = by_command = 0
        for one in selected.values():
            shards |= draft.start(one, preceding, review.reviewed, paths)
            preceding += one.notes.built
            by_command += sum(id in unseen for (id,) in read_part(one.part, "id")) if unseen else 0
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
            accepted_by_command=by_command,
        )
        draft.write(manifest, shards, self._tables)


def _is_open(audit: TaskAudit) -> bool:
    """A waived leak settles the verdict of a small task, but says nothing of the other probes."""
    return audit.verdict == TOO_FEW or (audit.standing == "waived" and audit.n < FEWEST_ITEMS)


def _queued(entries: Sequence[Selected]) -> Iterator[Queued]:
    for one in entries:
        yield from map(Queued._make, read_part(one.part, *Queued._fields))
        yield from one.notes.rejected
