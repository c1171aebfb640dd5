"""Gathers the rows that can be audited, and accounts for those that cannot."""

from collections import Counter
from collections.abc import Iterable, Sequence

from m4forge.audit.targets.labels import label_columns, with_labels
from m4forge.audit.targets.regions import REGIONS
from m4forge.errors import InputError, suggest
from m4forge.sources.benchmarks.entries import Entry, read_entries
from m4forge.sources.benchmarks.files import with_unpacked
from m4forge.sources.benchmarks.layouts import open_table
from m4forge.sources.benchmarks.reading import Part, Reading
from m4forge.sources.benchmarks.roles import expected_columns, find_roles, missing_role
from m4forge.sources.tables.answers import Answered, is_withheld
from m4forge.store.images import ImageStore


def select_entries(
    name: str, parts: Iterable[Part], reading: Reading, store: ImageStore
) -> tuple[list[Entry], list[str]]:
    """Never none: a target with nothing to audit is an error that says why."""
    entries, notes = _read(name, parts, reading, store)

    if open_ended := [entry for entry in entries if len(entry.options) < 2]:
        if len(open_ended) == len(entries):
            raise InputError(
                f"{open_ended[0].where} has no options to choose from, nor has any other row. "
                "Name their column with --column options=COLUMN or --column distractors=COLUMN."
            )
        notes.append(
            f"Left out {_rows(len(open_ended))} with fewer than two options, "
            f"such as {open_ended[0].where}."
        )
        entries = [entry for entry in entries if len(entry.options) >= 2]

    answered = {(entry.config, entry.split) for entry in entries if not _is_withheld(entry)}
    if not answered:
        raise InputError(
            f"{entries[0].where} has no answer, nor has any other row. Choose a split whose "
            "answers are public with --split, or name their column with --column answer=COLUMN."
        )
    withheld = Counter(
        f"split '{entry.split}'" if entry.split else f"'{entry.config}'"
        for entry in entries
        if (entry.config, entry.split) not in answered
    )
    notes += (
        f"Left out {_rows(count)} of {what}, whose answers are withheld."
        for what, count in withheld.items()
    )
    entries = [entry for entry in entries if (entry.config, entry.split) in answered]

    distinct = _once_across_configs(entries)
    if repeated := len(entries) - len(distinct):
        notes.append(f"Left out {_rows(repeated)} that an earlier config also holds.")
    return distinct, notes


def _read(
    name: str, parts: Iterable[Part], reading: Reading, store: ImageStore
) -> tuple[list[Entry], list[str]]:
    entries: list[Entry] = []
    splits: set[str] = set()
    unanswered, imageless = [], []
    for part in parts:
        table = open_table(part, expected_columns(reading.columns))
        roles = find_roles(table, reading.columns)
        if "answer" not in roles.single:  # As a split that withholds them may be.
            unanswered.append(missing_role(table, "answer"))
        if not roles.images and "images" not in reading.columns:
            imageless.append(str(missing_role(table, "images")))
        labelled = label_columns(table)
        read = read_entries(table, roles, part, store, [REGIONS, *labelled.values()])
        read = [with_labels(entry, labelled) for entry in read]
        splits.update(filter(None, (part.split, *(entry.split for entry in read))))
        chosen = [entry for entry in read if reading.split in (None, part.split, entry.split)]
        entries += with_unpacked(chosen, part, store)
    if reading.split and not entries:
        raise InputError(f"{name} has no split '{reading.split}'. {suggest(reading.split, splits)}")
    if not entries:
        raise InputError(f"{name} has no rows. It needs one for each question.")
    if not any(entry.answer_column for entry in entries):
        raise unanswered[0]
    return entries, imageless[:1]


def _is_withheld(entry: Entry) -> bool:
    return is_withheld(Answered(entry.answer, entry.options, entry.where))


def _once_across_configs(entries: Sequence[Entry]) -> list[Entry]:
    """Many datasets have a config for each task, and one more that holds them all."""
    homes: dict[object, str] = {}

    def home(entry: Entry) -> str:
        shown = (entry.text, entry.context, entry.options, entry.images, str(entry.answer))
        return homes.setdefault((entry.task, entry.split, shown), entry.config)

    return [entry for entry in entries if home(entry) == entry.config]


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
