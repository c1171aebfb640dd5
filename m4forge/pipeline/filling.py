"""Fills one task entry's count: takes draws from its plan, in waves, until the count is met.

Draws are taken in an order that depends only on hashes, and the waves' sizes only on results, so
the records are the same with any number of workers.
"""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from m4forge.pipeline.fingerprints import Fingerprints, code_of
from m4forge.pipeline.known_looks import KnownLooks
from m4forge.pipeline.making import Made, Maker
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.stock import Stock
from m4forge.rules.licenses import NO_DERIVATIVES
from m4forge.rules.own_tasks import is_own
from m4forge.rules.splits import interleaved, plan_by_split
from m4forge.rules.task import Draw
from m4forge.schemas.drops import Drop, count_drops
from m4forge.schemas.licenses import forbids_edits
from m4forge.schemas.record import Record
from m4forge.schemas.report import TaskReport
from m4forge.schemas.sample import Annotation
from m4forge.store.cache import NO_CACHE, Cache, Entry

_LOWEST_EXPECTED_YIELD = 0.1
_RECORDS_A_BATCH = 500


@dataclass
class _Share:
    """The part of the count that goes to one outcome."""

    quota: int
    waiting: deque[Draw] = field(default_factory=deque)
    records: list[Record] = field(default_factory=list)
    """The first `quota` are used. The rest move up when one is discarded."""


def taken_in(draws: Sequence[Draw], stock: Stock) -> list[Draw]:
    """With their samples' images at hand, and without the draws that lose a sample on the way."""
    stock.take_in(sample for draw in draws for sample in draw.samples)
    known = [tuple(filter(None, (stock.get(s.id) for s in draw.samples))) for draw in draws]
    return [
        replace(draw, samples=samples)
        for draw, samples in zip(draws, known, strict=True)
        if len(samples) == len(draw.samples)
    ]


class Filler:
    def __init__(
        self,
        maker: Maker,
        stock: Stock,
        runner: Runner,
        count: int,
        taken: set[str],
        cache: Cache = NO_CACHE,
        in_review: Mapping[str, int] = {},
    ) -> None:
        """`taken` holds the ids of the build's items so far, and gains the new ones."""
        self._count, self._taken = count, taken
        self._maker, self._stock, self._runner = maker, stock, runner
        self._task, self._rng = maker.task, maker.rng
        self._drops: list[Drop] = []
        self._unbalancing: list[Drop] = []
        self._unusable: set[str] = set()
        self._tried = self._made = 0
        self._cache, self._looks = cache, KnownLooks(cache)
        # Our own tasks make a draw alike for any count; someone else's may not.
        ignored = ("count", "waive") * (not is_own(self._task.task))
        settings = {name: value for name, value in self._task if name not in ignored}
        self._prints = Fingerprints("draw", code_of(type(self._task)), settings, self._rng)

        suitable = []
        for sample in stock.samples:
            if need := self._task.unmet_need(sample):
                self._drops.append(Drop(f"has no {need}", sample.id))
            elif self._task.alters_images() and forbids_edits(sample.license):
                self._drops.append(Drop(NO_DERIVATIVES, sample.id))
            else:
                suitable.append(sample)
        self._plan = plan_by_split(self._task, suitable, stock.splits, self._rng, in_review)
        self._drops += self._plan.dropped
        outcomes, lucky = self._plan.outcomes, self._rng.roll("remainder")
        self._shares = [
            _Share((count + (outcome + lucky) % outcomes) // outcomes)
            for outcome in range(outcomes)
        ]

    def fill(self) -> list[Record]:
        self._show_progress(0)
        while wave := self._next_wave():
            for draw, made in zip(wave, self._make(wave), strict=True):
                self._keep(draw, made)
        records = self._balanced()
        self._show_progress(len(records))
        return records

    def discard(self, drops: Mapping[str, Drop]) -> None:
        """Takes out the records with these ids. The next `fill` draws others."""
        self._drops += drops.values()
        for share in self._shares:
            share.records = [record for record in share.records if record.id not in drops]

    def report(self, built: int, later_drops: Sequence[Drop] = ()) -> TaskReport:
        return TaskReport(
            name=self._task.config,
            task=self._task.task,
            source=self._task.source,
            questions_by="source" if (Annotation.QUESTION,) in self._task.needs else "rule",
            requested=self._task.count,
            built=built,
            dropped=count_drops([*self._drops, *self._unbalancing, *later_drops]),
        )

    def _next_wave(self) -> list[Draw]:
        per_draw = self._plan.records_per_draw
        # A tenth extra in later waves mostly saves one more.
        expected = self._made / self._tried / 1.1 if self._tried else per_draw
        expected = max(expected, _LOWEST_EXPECTED_YIELD * per_draw)
        wave = []
        for share in self._shares:
            wanted = math.ceil((share.quota - len(share.records)) / expected)
            while wanted > 0 and (share.waiting or self._open_round()):
                if share.waiting and self._is_open(draw := share.waiting.popleft()):
                    wave.append(draw)
                    wanted -= 1
        return wave

    def _open_round(self) -> bool:
        draws = next(self._plan.rounds, None)
        for draw in interleaved(self._rng.shuffled(draws or [], key=lambda draw: draw.key)):
            self._shares[draw.outcome].waiting.append(draw)
        return draws is not None

    def _is_open(self, draw: Draw) -> bool:
        """A draw with a dropped sample is void; the source's report accounts for the sample."""
        return draw.samples[0].id not in self._unusable and all(
            self._stock.get(sample.id) for sample in draw.samples
        )

    def _make(self, wave: list[Draw]) -> list[Made]:
        # Draws on the same images go to the same worker, which decodes them once.
        ready = sorted(taken_in(wave, self._stock), key=lambda draw: (draw.group_id, draw.key))
        keys = {draw.key: self._prints.of(draw) for draw in ready}
        done = {name: old for name, key in keys.items() if (old := self._recalled(key))}
        new, per_draw = (
            [draw for draw in ready if draw.key not in done],
            self._plan.records_per_draw,
        )
        batches = self._runner.batches(new, fewest=4, most=_RECORDS_A_BATCH // per_draw + 1)
        results = self._runner.map("make records", self._task.config, self._maker, batches)
        count = sum(len(share.records) for share in self._shares)
        count += sum(len(old.records) for old in done.values())
        for batch, made in zip(batches, results, strict=True):
            pairs = list(zip(batch, made, strict=True))
            self._looks.add({key: looks for one in made for key, looks in one.looks.items()})
            self._cache.put(Entry(keys[draw.key], one[:3], one.files) for draw, one in pairs)
            done |= {draw.key: one for draw, one in pairs}
            self._show_progress(count := count + sum(len(one.records) for one in made))
        return [done.get(draw.key, Made([])) for draw in wave]

    def _recalled(self, key: str) -> Made | None:
        entry = self._cache.get(key)
        return (
            Made(*entry.value) if entry and all(map(self._maker.store.has, entry.images)) else None
        )

    def _keep(self, draw: Draw, made: Made) -> None:
        if made.unusable in self._unusable:
            return
        if made.unusable:
            self._unusable.add(made.unusable)
        self._tried += 1
        share = self._shares[draw.outcome]
        if made.drop and (made.unusable or len(share.records) < share.quota):
            self._drops.append(made.drop)
        for record in made.records:
            if record.id in self._taken:
                self._drops.append(Drop("the same as another item", draw.key))
            else:
                self._made += 1
                self._taken.add(record.id)
                share.records.append(record)

    def _balanced(self) -> list[Record]:
        """If one outcome ran short, the others are cut to match, or it would be a poor guess."""
        short = [len(share.records) for share in self._shares if len(share.records) < share.quota]
        most = min(short, default=self._count) + 1
        self._unbalancing = [
            Drop("left out to keep the answers balanced", record.images[0].sample)
            for share in self._shares
            for record in share.records[most : share.quota]
        ]
        return [r for share in self._shares for r in share.records[: min(most, share.quota)]]

    def _show_progress(self, done: int) -> None:
        count = self._count
        self._runner.progress("make records", self._task.config, min(done, count), count)
