"""Takes one task entry from its draws to its items, and draws again for those that are lost."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path

from m4forge.audit.judging import Judgement
from m4forge.audit.probe import PROBES
from m4forge.llm.client import Client
from m4forge.pipeline.fingerprints import code_of, fingerprint
from m4forge.pipeline.generate import dump_record, load_record
from m4forge.pipeline.ingest import write_input
from m4forge.pipeline.model_options import ModelOptions
from m4forge.pipeline.quotas import Context, Drawn, Quotas
from m4forge.pipeline.select_and_audit import CHOSEN, REJECTED, EntryNotes, Probing, SelectAndAudit
from m4forge.review.authoring import AUTHORED
from m4forge.review.edits import Edits
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Generator
from m4forge.rules.twins.families import forms_of
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.record import Item, Record
from m4forge.schemas.report import TaskReport
from m4forge.schemas.sample import Annotation
from m4forge.store.parts import is_whole, notes_of, part_in, read_part
from m4forge.store.spool import Spool

_Chosen = tuple[str, str, str, bytes | None]


@dataclass(frozen=True)
class Selected:
    part: Path
    notes: EntryNotes
    report: TaskReport

    @property
    def judgement(self) -> Judgement:
        assert self.notes.judgement, "Only items that were probed have one."
        return self.notes.judgement

    def amended(self, **changes: object) -> "Selected":
        """With changes to its audit."""
        judgement = self.judgement.amended(**changes)
        return replace(self, notes=self.notes.model_copy(update={"judgement": judgement}))


class Entry:
    def __init__(
        self,
        task: Generator,
        quotas: Quotas,
        context: Context,
        client: Client | None = None,
        rejected: frozenset[str] = frozenset(),
        edits: Edits | None = None,
        twinned: Mapping[str, bool] = {},
    ) -> None:
        """`rejected` names items by the ids that the build gives them, before any edit."""
        self.task, self.quotas, self._context = task, quotas, context
        self._rejected, self._edits, self._twinned = rejected, edits or Edits(), twinned
        self._options = ModelOptions(client, context.workspace.images, context.runner)
        self._rng = KeyedRng(context.recipe.seed, task.config)
        self._set_aside: list[Item] = []
        self._examined: set[str] = set()

    def select(self, probing: Probing | None) -> Callable[[], Selected]:
        """Meets the count, and starts on the items. The function waits for them."""
        chosen, finished, unpaid = self._finished_records()
        parts = self.quotas.parts

        def rows() -> Iterator[_Chosen]:
            return ((o.id, o.key, parts.part_of(o.key).name, finished.get(o.id)) for o in chosen)

        job = SelectAndAudit(
            self.task.config,
            Path(),
            self._rng,
            self._context.workspace.images,
            probing,
            self.task,
            generated=parts.folder,
            edits=self._edits,
            rejected=self._rejected,
            twinned=self._twinned,
            set_aside=tuple(self._set_aside),
        )
        by_model = self._options.report(one.id for one in chosen)
        report = self.report(0, unpaid).model_copy(update={"model_options": by_model})
        return _started(job, rows, report, self._context)

    def report(self, built: int, drops: Sequence[Drop] = ()) -> TaskReport:
        return TaskReport(
            name=self.task.config,
            task=self.task.task,
            source=self.task.source,
            questions_by="source" if (Annotation.QUESTION,) in self.task.needs else "rule",
            requested=self.task.count,
            built=built,
            dropped=count_drops(drops, self.quotas.dropped),
        )

    def discard(self, selected: Selected, reasons: Mapping[str, str]) -> None:
        """Drops the items with these ids, each for its reason. The next `select` draws others."""
        drawn_as = dict(
            row for row in read_part(selected.part, "id", "drawn_as") if row[0] in reasons
        )
        self.quotas.discard({drawn_as[id]: Drop(why, id) for id, why in reasons.items()})

    def records(self, drawn: Sequence[Drawn]) -> Iterator[Record]:
        """In their order."""
        wanted = {(one.key, one.id) for one in drawn}
        stored = Spool[str, bytes](self._context.workspace.scratch)
        for key, ids, records in self.quotas.parts.rows({k for k, _ in wanted}, "ids", "records"):
            stored.update((id, records[ids.index(id)]) for id in ids if (key, id) in wanted)
        return (load_record(stored[one.id]) for one in drawn)

    def _finished_records(self) -> tuple[list[Drawn], dict[str, bytes], list[Drop]]:
        """Draws until none is lost to the model or to review.

        With the records that the model has changed, and those that the budget left out.
        """
        while True:
            drawn = self.quotas.fill()
            asking = [one for one in drawn if one.wants_model]
            finished, failed, unpaid = self._options.settle(list(self.records(asking)))
            if self._rejected:
                unseen = [o for o in drawn if not (o.wants_model or o.id in self._examined)]
                failed |= self._rejections((record.id, record) for record in self.records(unseen))
                failed |= self._rejections(finished.items())
            self.quotas.discard(failed)
            if unpaid or not failed:
                lost = failed.keys() | ({one.id for one in asking} - finished.keys())
                changed = {id: dump_record(record) for id, record in finished.items()}
                return [one for one in drawn if one.id not in lost], changed, unpaid

    def _rejections(self, records: Iterable[tuple[str, Record]]) -> dict[str, Drop]:
        """A record that was rejected in one form must not come back in another."""
        failed = {}
        for id, record in records:
            self._examined.add(id)
            for item in forms_of(record, self.task, self._rng):
                if item.id in self._rejected:
                    failed[id] = Drop(REJECTED, item.id)
                    self._set_aside.append(item)
        return failed


def select_authored(
    name: str, items: Sequence[Item], probing: Probing, context: Context
) -> Callable[[], Selected]:
    rng, store = KeyedRng(context.recipe.seed, name), context.workspace.images
    job = SelectAndAudit(name, Path(), rng, store, probing, authored=tuple(items))
    return _started(job, tuple, written_report(name, items), context)


def written_report(name: str, items: Sequence[Item]) -> TaskReport:
    """Of a task that people wrote, and that the recipe therefore has no entry for."""
    return TaskReport(
        name=name,
        task=AUTHORED,
        source=", ".join(sorted({item.source for item in items})),
        questions_by="person",
        requested=len(items),
        built=len(items),
        dropped=(),
    )


def _started(
    job: SelectAndAudit,
    chosen: Callable[[], Iterable[_Chosen]],
    report: TaskReport,
    context: Context,
) -> Callable[[], Selected]:
    """Names the job's part, and has it made unless it is there."""
    code = code_of(SelectAndAudit, *PROBES.all().values())
    # How the draws were cut into parts is no input.
    records = hashlib.sha256()
    for id, key, _, finished in chosen():
        records.update(f"{id}{key}".encode() + (finished or b""))
    settings = [getattr(job, one.name) for one in fields(job) if one.name != "store"]
    inputs = code, fingerprint(settings), records.hexdigest()
    part, wait = part_in(context.workspace.parts("select_and_audit"), inputs), None
    if not is_whole(part):
        listed = write_input(context.workspace, CHOSEN, chosen())
        wait = context.runner.submit(replace(job, output=part, chosen=listed))

    @cache
    def selected() -> Selected:
        notes = EntryNotes.model_validate(notes_of(wait() if wait else part))
        counts = {"built": notes.built, "twins": notes.twins, "flagged": notes.flagged}
        dropped = count_drops((), [*report.dropped, *notes.dropped])
        return Selected(part, notes, report.model_copy(update=counts | {"dropped": dropped}))

    return selected
