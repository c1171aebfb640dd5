"""Makes Questions of a target's rows, and sorts them into tasks."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from m4forge.audit.benchmark import Benchmark, Question, Shown
from m4forge.audit.places import places_in
from m4forge.audit.targets.labels import LABELS
from m4forge.audit.targets.regions import REGIONS, regions_in
from m4forge.audit.targets.selection import select_entries
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop
from m4forge.sources.benchmarks.entries import Entry
from m4forge.sources.benchmarks.reading import Part, Reading
from m4forge.sources.benchmarks.roles import answer_column_and_kind
from m4forge.sources.tables.answers import KINDS, Answered, Keys, answer_kinds
from m4forge.store.images import ImageStore

_SHUFFLED = (
    "The options come as an answer and its distractors, and were shuffled by a hash, as a loader "
    "would shuffle them. The right option's position says nothing about this benchmark."
)


def assemble(name: str, parts: Iterable[Part], reading: Reading, store: ImageStore) -> Benchmark:
    entries, notes = select_entries(name, parts, reading, store)
    kinds, doubts = _kinds(entries, answer_column_and_kind(reading.columns)[1])
    notes += doubts
    if any(entry.from_distractors for entry in entries):
        notes.append(_SHUFFLED)

    tasks: dict[str, list[Question]] = {entry.task: [] for entry in entries}
    faults: dict[str, list[Drop]] = {}
    for entry in _with_unique_ids(entries):
        if entry.from_distractors:
            entry, keys = _shuffled(entry, len(tasks[entry.task]))
        else:
            keys = KINDS[kinds[entry.task]](entry.answer, entry.options)
        if len(keys) == 1:
            tasks[entry.task].append(_question(entry, keys[0]))
        else:
            reason = "several right options" if keys else "no right option"
            faults.setdefault(entry.task, []).append(Drop(reason, entry.id))
    return Benchmark(name, tasks, faults, tuple(notes))


def _kinds(entries: Sequence[Entry], given: str | None) -> tuple[dict[str, str], list[str]]:
    if given:
        return {entry.task: given for entry in entries}, []
    listed = [entry for entry in entries if not entry.from_distractors]
    tasks: dict[str, list[Answered]] = {}
    for entry in listed:
        tasks.setdefault(entry.task, []).append(Answered(entry.answer, entry.options, entry.where))
    column = next(filter(None, (entry.answer_column for entry in listed)), "answer")
    setting = f"--column answer={column}:"
    kinds, rivals, first = answer_kinds(tasks, setting)
    notes = [
        f"{task}: the answers fit both '{kinds[task]}' and '{rival}', and were read as "
        f"'{kinds[task]}'. If that is wrong, give {setting}{rival}."
        for task, rival in rivals.items()
    ]
    if first is not None:
        notes.append(f"Answers in '{column}' were read as positions, counted from {first}.")
    return kinds, notes


def _with_unique_ids(entries: Sequence[Entry]) -> Iterable[Entry]:
    written = {(entry.task, entry.id) for entry in entries}
    uses: Counter[tuple[str, str]] = Counter()
    for entry in entries:
        key = entry.task, entry.id
        uses[key] += 1
        if uses[key] > 1:
            while (entry.task, f"{entry.id}#{uses[key]}") in written:
                uses[key] += 1
            entry = replace(entry, id=f"{entry.id}#{uses[key]}")
        yield entry


def _shuffled(entry: Entry, position: int) -> tuple[Entry, Keys]:
    # With the position, or rows that read alike would all have their answer in one place.
    order = list(range(len(entry.options)))
    random.Random(digest(position, entry.text, sorted(entry.options))).shuffle(order)
    options = tuple(entry.options[index] for index in order)
    return replace(entry, options=options), (order.index(0),) if entry.options[0] else ()


def _question(entry: Entry, key: int) -> Question:
    lead = f"{entry.context}\n{entry.text}"
    regions = regions_in(entry.cells[REGIONS], len(entry.options))
    return Question(
        id=entry.id,
        text=entry.text,
        options=entry.options,
        key=key,
        images=tuple(Shown(*image) for image in entry.images),
        places=regions.places or places_in(lead, entry.options, len(entry.images)),
        hole=regions.hole,
        pointer=regions.pointer,
        context=entry.context,
        group=entry.group,
        twin=entry.twin,
        split=entry.split,
        labels=entry.cells[LABELS],
    )
