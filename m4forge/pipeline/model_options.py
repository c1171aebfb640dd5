"""Has a model make the distractors of the records that want them. Only the driver calls it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from m4forge.llm.client import BUDGET_REACHED, Client
from m4forge.pipeline.runner import Runner
from m4forge.rules.distractors.model import Ask, Proposal, propose
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.record import Record
from m4forge.schemas.report import ModelOptionsReport
from m4forge.store.images import ImageStore

_STAGE = "ask for distractors"


class Settled(NamedTuple):
    """By the id of the record as it was drawn."""

    finished: dict[str, Record]
    failed: dict[str, Drop]
    unpaid: list[Drop]


class ModelOptions:
    def __init__(self, client: Client | None, store: ImageStore, runner: Runner) -> None:
        self._client, self._store, self._runner = client, store, runner
        self._proposals: dict[str, Proposal] = {}
        self._names: dict[str, str] = {}

    def settle(self, records: Sequence[Record]) -> Settled:
        self._propose([r for r in records if r.wanted and r.id not in self._proposals])
        falls_back = self._client is not None and self._client.settings.on_failure == "rule"
        settled = Settled({}, {}, [])
        for record in records:
            proposal, name = self._proposals.get(record.id), record.images[0].sample
            if proposal is None:
                settled.finished[record.id] = record
            elif proposal.failure is None:
                settled.finished[record.id] = _with_options_from(proposal, record)
            elif proposal.failure == BUDGET_REACHED:
                settled.unpaid.append(Drop(proposal.failure, name))
            elif falls_back and len(record.candidates) > 1:
                settled.finished[record.id] = record.changed(flags=record.flags + proposal.doubts)
            else:
                settled.failed[record.id] = Drop(
                    f"no distractors from the model: {proposal.failure}", name
                )
        return settled

    def report(self, kept: Iterable[str]) -> ModelOptionsReport | None:
        if not self._proposals:
            return None
        used = {id: self._proposals[id] for id in kept if id in self._proposals}
        fallbacks = [Drop(p.failure, self._names[id]) for id, p in used.items() if p.failure]
        return ModelOptionsReport(
            made=len(used) - len(fallbacks),
            fallbacks=count_drops(fallbacks),
            proposed=sum(proposal.proposed for proposal in self._proposals.values()),
            usable=sum(proposal.usable for proposal in self._proposals.values()),
        )

    def _propose(self, records: Sequence[Record]) -> None:
        if not records or self._client is None:
            return
        asks, task = [self._ask(record) for record in records], records[0].task
        progress = partial(self._runner.progress, _STAGE, task)
        work = partial(propose, asks, self._client, self._client.settings, progress)
        for record, proposal in zip(records, self._runner.call(_STAGE, task, work), strict=True):
            self._proposals[record.id], self._names[record.id] = proposal, record.images[0].sample

    def _ask(self, record: Record) -> Ask:
        return Ask(
            question=record.render(record.question),
            context=record.render(record.context),
            answer=record.answer,
            accepted=record.accepted,
            images=tuple(self._store.path(picture.file) for picture in record.images),
            wanted=record.wanted,
        )


def _with_options_from(proposal: Proposal, record: Record) -> Record:
    return record.changed(
        candidates=(record.answer, *proposal.distractors),
        options_by="model",
        options_model=proposal.model,
        options_prompt=proposal.prompt_version,
        flags=proposal.doubts,
    )
