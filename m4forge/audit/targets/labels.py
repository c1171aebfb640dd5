"""The columns that describe a question, under m4forge's names for them."""

from collections.abc import Mapping
from dataclasses import replace

from m4forge.sources.benchmarks.entries import Entry
from m4forge.sources.benchmarks.layouts import layout_with
from m4forge.sources.tables.columns import metadata_in
from m4forge.sources.tables.tabular import Table

LABELS = "labels"

_NAMES = "relationship domain difficulty answerable caption reasoning_steps reply_format"


def label_columns(table: Table) -> dict[str, str]:
    theirs = layout.carried if (layout := layout_with(table.columns)) else {}
    found = {name: table.find(theirs.get(name, name)) for name in _NAMES.split()}
    return {name: column for name, column in found.items() if column}


def with_labels(entry: Entry, columns: Mapping[str, str]) -> Entry:
    labels = {name: text for name, text in metadata_in(entry.cells, columns).items() if text}
    return replace(entry, cells={**entry.cells, LABELS: labels})
