"""Meets one entry's count: has its draws generated, in waves, until each outcome has its share.

The waves' sizes depend only on results, so the records are the same with any number of workers.
The driver knows a record by its id and its part, and holds nothing else of it.
"""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from m4forge.errors import InputError
from m4forge.pipeline.fingerprints import code_of, fingerprint
from m4forge.pipeline.generate import KEYED_DRAWS, Generate
from m4forge.pipeline.ingest import SAMPLES, write_input
from m4forge.pipeline.partition import Partition, Planned, PlanNotes, read_draws
from m4forge.pipeline.runner import Pending, Runner
from m4forge.pipeline.sample_table import SampleTable
from m4forge.rules.rng import KeyedRng
from m4forge.rules.task import Generator
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop, DropCount, count_drops
from m4forge.schemas.recipe import Recipe
from m4forge.store.parts import KeyedParts, is_whole, notes_of, part_in
from m4forge.store.workspace import Workspace

_LOWEST_EXPECTED_YIELD = 0.1
_RECORDS_A_JOB = 500
_FEWEST_PLANNED = 512


class Drawn(NamedTuple):
    """A record that lies in a part."""

    id: str
    key: str
    """Of its draw's row."""
    sample: str
    wants_model: bool


@dataclass
class _Share:
    """The part of the count that goes to one outcome."""

    quota: int
    waiting: Iterator[Planned]
    records: list[Drawn] = field(default_factory=list)
    """The first `quota` are used. The rest move up when one is discarded."""


@dataclass(frozen=True)
class Context:
    """What a build's entries have in common."""

    recipe: Recipe
    workspace: Workspace
    runner: Runner
    taken: set[str] = field(default_factory=set)
    """The ids of the records so far."""


class Quotas:
    def __init__(
        self,
        task: Generator,
        count: int,
        table: SampleTable,
        context: Context,
        in_review: Mapping[str, int] = {},
        measures: bool = True,
    ) -> None:
        """Starts on the plan. `measures` is whether an audit will want image features."""
        if not len(table):
            dropped = table.report().dropped
            why = "".join(f"\n  {d.count} x {d.reason}: {', '.join(d.examples)}" for d in dropped)
            raise InputError(
                f"Source '{task.source}' has no usable samples. Check its settings.{why}"
            )
        self._task, self._count, self._table, self._context = task, count, table, context
        self._workspace, self._runner = context.workspace, context.runner
        self._rng, self._in_review = KeyedRng(context.recipe.seed, task.config), in_review
        self._measures = measures
        # Our own tasks make a draw alike for any count; someone else's may not.
        ignored = {"count", "waive"} if type(task).__module__.startswith("m4forge.") else set()
        values = {name: value for name, value in task if name not in ignored}
        # A default may depend on the source, so giving its usual value is a change too.
        self._settings = values, task.model_fields_set - ignored
        self._drops: list[Drop] = []
        self._unbalancing: list[Drop] = []
        self._unusable: set[str] = set()
        self._tried = self._made = 0
        self._first_size = max(_FEWEST_PLANNED, 1 << (2 * count).bit_length())
        self._first_plan = self._partition(self._first_size)
        self._started: Callable[[], None] | None = None

    @cached_property
    def plan(self) -> PlanNotes:
        return PlanNotes.model_validate(notes_of(self._first_plan()))

    @cached_property
    def parts(self) -> KeyedParts:
        code = code_of(Generate, type(self._task))
        name = fingerprint(code, self._settings, self._rng, self._measures)
        return KeyedParts(self._workspace.parts("generate") / name, self._workspace.images.has)

    @property
    def dropped(self) -> tuple[DropCount, ...]:
        return count_drops([*self._drops, *self._unbalancing], self.plan.dropped)

    def await_plan(self) -> None:
        self._first_plan()

    def start(self) -> None:
        """Hands the first wave out, so that no worker waits between two entries."""
        self._started = self._start_wave()

    def fill(self) -> list[Drawn]:
        self._show_progress(0)
        finish, self._started = self._started or self._start_wave(), None
        while finish:
            finish()
            finish = self._start_wave()
        records = self._balanced()
        self._show_progress(len(records))
        return records

    def discard(self, drops: Mapping[str, Drop]) -> None:
        """Takes out the records with these ids. The next `fill` draws others."""
        self._drops += drops.values()
        for share in self._shares if drops else ():
            share.records = [record for record in share.records if record.id not in drops]

    @cached_property
    def _shares(self) -> list[_Share]:
        outcomes, lucky = self.plan.outcomes, self._rng.roll("remainder")
        return [
            _Share((self._count + (outcome + lucky) % outcomes) // outcomes, self._draws(outcome))
            for outcome in range(outcomes)
        ]

    def _partition(self, records: int) -> Pending:
        splits, samples = self._context.recipe.splits, self._table.part
        code = code_of(Partition, type(self._task))
        inputs = self._settings, self._rng, samples.name, splits, sorted(self._in_review.items())
        part = part_in(self._workspace.parts("partition"), code, fingerprint(inputs), records)
        if is_whole(part):
            return lambda: part
        task = self._task
        return self._runner.submit(
            Partition(task.config, part, task, self._rng, samples, splits, self._in_review, records)
        )

    def _draws(self, outcome: int) -> Iterator[Planned]:
        part, size, given = self._first_plan(), self._first_size, 0
        while True:
            listed = read_draws(part)
            for draw in islice((one for one in listed if one.outcome == outcome), given, None):
                given += 1
                yield draw
            if outcome not in notes_of(part)["cut_short"]:
                return
            part = self._partition(size := 4 * size)()

    def _start_wave(self) -> Callable[[], None] | None:
        """The function waits for its draws and keeps their records. None if none are wanted."""
        if not (wave := self._next_wave()):
            return None
        self._table.check(id for draw in wave for id in draw.samples)()
        wave = list(map(self._without_dropped_partners, wave))
        keys = [
            sys.intern(digest(draw.digest, self._table.digest(draw.samples))[:32])
            if all(id in self._table for id in draw.samples)
            else None
            for draw in wave
        ]
        # Draws on the same images go to the same job, which decodes them once.
        new = sorted(
            ((k, draw) for k, draw in zip(keys, wave, strict=True) if k and k not in self.parts),
            key=lambda pair: (pair[1].group_id, pair[1].name),
        )
        per_draw = self.plan.records_per_draw
        batches = self._runner.batches(new, fewest=4, most=_RECORDS_A_JOB // per_draw + 1)
        pending = [(self._generate(batch), len(batch) * per_draw) for batch in batches]

        def finish() -> None:
            done = sum(len(share.records) for share in self._shares)
            for wait, count in pending:
                wait()
                self._show_progress(min(done := done + count, self._count - 1))
            made: dict[str | None, Any] = dict.fromkeys(keys, (None, False))
            columns = "skipped", "unusable", "ids", "first_samples", "wants_model"
            for key, skipped, unusable, *own in self.parts.rows(filter(None, keys), *columns):
                key = sys.intern(key)
                records = (Drawn(id, key, sys.intern(s), w) for id, s, w in zip(*own, strict=True))
                made[key] = skipped, unusable, *records
            for draw, key in zip(wave, keys, strict=True):
                self._keep(draw, *made[key])

        return finish

    def _next_wave(self) -> list[Planned]:
        per_draw = self.plan.records_per_draw
        # A tenth extra in later waves mostly saves one more.
        expected = self._made / self._tried / 1.1 if self._tried else per_draw
        expected = max(expected, _LOWEST_EXPECTED_YIELD * per_draw)
        wave: list[Planned] = []
        for share in self._shares:
            wanted = math.ceil((share.quota - len(share.records)) / expected)
            wave += islice(filter(self._is_open, share.waiting), max(0, wanted))
        return wave

    def _is_open(self, draw: Planned) -> bool:
        """A draw with a dropped sample is void; the source's report accounts for the sample."""
        is_usable = draw.samples[0] not in self._unusable
        needed = self._without_dropped_partners(draw).samples
        return is_usable and all(id in self._table for id in needed)

    def _without_dropped_partners(self, draw: Planned) -> Planned:
        if not self._task.picks_partners:
            return draw
        first, *partners = draw.samples
        return draw._replace(samples=[first, *filter(self._table.__contains__, partners)])

    def _generate(self, batch: Sequence[tuple[str, Planned]]) -> Pending:
        task, workspace = self._task, self._workspace
        ids = dict.fromkeys(id for _, draw in batch for id in draw.samples)
        is_shared = sum(other.source == task.source for other in self._context.recipe.tasks) > 1
        job = Generate(
            task.config,
            self.parts.promise([key for key, _ in batch]),
            task,
            self._rng,
            write_input(workspace, KEYED_DRAWS, ((key, *draw) for key, draw in batch)),
            write_input(workspace, SAMPLES, ((id, *self._table.stored(id)) for id in ids)),
            workspace.images,
            workspace.scratch if is_shared else None,
            self._measures,
        )
        return self._runner.submit(job)

    def _keep(self, draw: Planned, skipped: str | None, unusable: bool, *made: Drawn) -> None:
        first, share, taken = draw.samples[0], self._shares[draw.outcome], self._context.taken
        if unusable and first in self._unusable:
            return
        self._tried += 1
        if skipped is not None and unusable:
            self._unusable.add(first)
            self._drops.append(Drop(skipped, first))
        elif skipped is not None and len(share.records) < share.quota:
            self._drops.append(Drop(skipped, draw.name))
        for record in made:
            if record.id in taken:
                self._drops.append(Drop("the same as another item", draw.name))
            else:
                self._made += 1
                taken.add(record.id)
                share.records.append(record)

    def _balanced(self) -> list[Drawn]:
        """If one outcome ran short, the others are cut to match, or it would be a poor guess."""
        short = [len(share.records) for share in self._shares if len(share.records) < share.quota]
        most = min(short, default=self._count) + 1
        self._unbalancing = [
            Drop("left out to keep the answers balanced", record.sample)
            for share in self._shares
            for record in share.records[most : share.quota]
        ]
        return [r for share in self._shares for r in share.records[: min(most, share.quota)]]

    def _show_progress(self, done: int) -> None:
        self._runner.progress("generate", self._task.config, min(done, self._count), self._count)
