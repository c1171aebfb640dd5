"""The stage `partition`: cuts an entry's samples into pools, and lists its draws in order."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from m4forge.errors import InputError
from m4forge.pipeline.fingerprints import fingerprint
from m4forge.pipeline.ingest import SAMPLES, Stored
from m4forge.pipeline.runner import Job
from m4forge.rules.licenses import NO_DERIVATIVES
from m4forge.rules.model_labels import as_given_to
from m4forge.rules.nouns import require_known_nouns
from m4forge.rules.rng import KeyedRng
from m4forge.rules.splits import Shares, assign_samples, interleaved, plan_by_split
from m4forge.rules.task import Generator, Plan
from m4forge.schemas.base import Model
from m4forge.schemas.drops import Drop, DropCount, count_drops
from m4forge.schemas.licenses import forbids_edits
from m4forge.schemas.record import Split
from m4forge.schemas.sample import Annotation, Sample
from m4forge.store.parts import BYTES, NUMBER, TEXT, TEXTS, read_part, write_part
from m4forge.store.plain_data import dump_data

_BY_MODELS = " With `annotate: [objects]`, models look for objects and tracks."


class Planned(NamedTuple):
    """A Draw that names its samples."""

    name: str
    samples: Sequence[str]
    group_id: str
    outcome: int
    split: Split
    detail: bytes
    digest: str
    """Of all of the above."""


DRAWS = pa.schema(zip(Planned._fields, (TEXT, TEXTS, TEXT, NUMBER, TEXT, BYTES, TEXT), strict=True))


class PlanNotes(Model):
    outcomes: int
    records_per_draw: int
    dropped: tuple[DropCount, ...]
    cut_short: tuple[int, ...]
    """The outcomes that may have more draws than are listed."""


@dataclass(frozen=True)
class Partition(Job):
    stage = "partition"

    task: Generator
    rng: KeyedRng
    samples: Path
    splits: Shares
    in_review: Mapping[str, int]
    records: int
    """It lists the draws that would give this many. A whole plan may have millions."""

    def run(self) -> None:
        stored = read_part(self.samples, *SAMPLES.names)
        read = {key: Stored(fields, objects).sample() for key, fields, objects in stored}
        require_known_nouns(self.task, read.values())
        # By the source's own labels, so that all entries split it alike.
        splits = assign_samples(list(read.values()), self.splits, self.rng.seed)
        given = {key: as_given_to(self.task, read.pop(key)) for key in list(read)}
        known = {id(sample): key for key, sample in given.items()}
        _require_a_fit(self.task, given.values())
        suitable, drops = suitable_for(self.task, given.values())
        plan = plan_by_split(self.task, suitable, splits, self.rng, self.in_review)
        most, listed = -(-self.records // (plan.outcomes * plan.records_per_draw)), Counter[int]()

        def notes() -> object:
            return PlanNotes(
                outcomes=plan.outcomes,
                records_per_draw=plan.records_per_draw,
                dropped=count_drops([*drops, *plan.dropped]),
                cut_short=tuple(outcome for outcome in listed if listed[outcome] == most),
            ).model_dump()

        write_part(self.output, DRAWS, self._draws(plan, most, listed, known), notes)

    def _draws(
        self, plan: Plan, most: int, listed: Counter[int], known: Mapping[int, str]
    ) -> Iterator[Planned]:
        """In an order that depends only on hashes."""
        for draws in plan.rounds:
            for draw in interleaved(self.rng.shuffled(draws, key=lambda draw: draw.key)):
                if listed[draw.outcome] < most:
                    listed[draw.outcome] += 1
                    yield Planned(
                        draw.key,
                        [sample.id for sample in draw.samples],
                        draw.group_id,
                        draw.outcome,
                        draw.split,
                        dump_data(draw.detail, {sample.id: sample for sample in draw.samples}),
                        fingerprint(draw, known=known),
                    )
            if listed.total() == most * plan.outcomes:
                return


def suitable_for(task: Generator, samples: Iterable[Sample]) -> tuple[list[Sample], list[Drop]]:
    suitable, drops, pictured = [], [], set()
    asks_its_own = Annotation.QUESTION not in task.labels_used
    for sample in samples:
        if need := task.unmet_need(sample):
            drops.append(Drop(f"has no {need}", sample.id))
        elif task.alters_images() and forbids_edits(sample.license):
            drops.append(Drop(NO_DERIVATIVES, sample.id))
        elif not (sample.question and asks_its_own):
            suitable.append(sample)
        elif (files := tuple(image.location for image in sample.images)) in pictured:
            drops.append(Drop("another question about the same images", sample.id))
        else:
            pictured.add(files)
            suitable.append(sample)
    return suitable, drops


def _require_a_fit(task: Generator, samples: Iterable[Sample]) -> None:
    """A source that fits no part of a task is a slip in the recipe, not a shortfall."""
    unmet = [task.unmet_need(sample) for sample in samples]
    if all(unmet):
        needed = str(unmet[0])
        raise InputError(
            f"Task '{task.config}' needs {', '.join(task.described_needs())}, but source "
            f"'{task.source}' gives no {needed}. Map a column or folder to it, or choose a "
            "task that fits from `m4forge tasks`."
            + _BY_MODELS
            * (Annotation.OBJECTS in needed or Annotation.TRACKS in needed)
        )


def read_draws(part: Path) -> Iterator[Planned]:
    """They share their texts, as a wave may have a hundred thousand."""
    for name, samples, group, outcome, split, *rest in read_part(part, *DRAWS.names):
        shared = tuple(map(sys.intern, samples)), sys.intern(group), outcome, sys.intern(split)
        yield Planned._make((name, *shared, *rest))
