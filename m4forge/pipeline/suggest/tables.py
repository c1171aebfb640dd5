"""Recognises tables, on disk or on the Hub, and guesses which column is which."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from m4forge.errors import InputError
from m4forge.imaging.pixels import IMAGE_SUFFIXES
from m4forge.pipeline.suggest.listing import TABLES, Guess, Listing, ends_of
from m4forge.sources.benchmarks.layouts import layout_with
from m4forge.sources.benchmarks.recognition import layout_of
from m4forge.sources.io.hub_client import HubSplit, resolve_commit
from m4forge.sources.tables.tabular import Table, plain_name, read_table

_HUB_ROWS = 500
_ROWS_PEEKED = 20
_MOST_TABLES = 20
_OTHER_NAMES = {
    "category": ("label", "class", "classname", "labelname", "species"),
    "identity": ("subject", "subjectid", "personid", "pid", "instance", "individual", "objectid"),
    "caption": ("captions", "text", "description"),
    "kind": ("questiontype",),
}


def benchmark(listing: Listing, encoding: str) -> Iterator[Guess]:
    path = listing.only or listing.root
    if layout := layout_of(path, encoding):
        entry = {"kind": "benchmark", "path": path}
        yield Guess(f"a benchmark in the {layout} layout", path.stem, [entry])


def tables(listing: Listing, encoding: str) -> Iterator[Guess]:
    for file in sorted(listing.ending(*TABLES), key=lambda file: len(file.parts))[:_MOST_TABLES]:
        try:
            table = read_table(file, encoding=encoding)
            rows = [cells for _, cells in islice(table.rows, _ROWS_PEEKED)]
        except InputError:
            if listing.only:
                raise
            if any(suffix in ends_of(file).lower() for suffix in IMAGE_SUFFIXES):
                # The reader then says what is wrong, or its labels would be passed over unseen.
                yield Guess("a table", file.stem, [{"kind": "table", "path": file}])
            continue
        pictured = _image_columns(table, rows)
        if not pictured and not listing.only:
            continue
        entry: dict[str, Any] = {"kind": "table", "path": file}
        paths = [name for row in rows for name in _paths_in(row.get(next(iter(pictured), "")))]
        if (home := listing.home_of(paths)) and home != file.parent:
            entry["images"] = home
        yield _with_columns("a table", file.stem, entry, table, pictured)


def on_the_hub(dataset: str, settings: dict[str, Any], encoding: str, cache: Path) -> Guess:
    commit = resolve_commit(dataset, settings.get("revision", "main"))
    split = HubSplit.open(
        dataset, settings.get("config"), settings.get("split"), commit, True, cache, encoding
    )
    name, limited = dataset.rpartition("/")[2], "Remove `limit` to use all rows."
    pinned = {"revision": commit, "limit": _HUB_ROWS}
    if layout := layout_with(split.columns):
        entry = {"kind": "benchmark", "path": dataset, **pinned}
        return Guess(f"a benchmark in the {layout.name} layout", name, [entry], limited)
    table = Table(split.name, split.columns, iter(()))
    rows = [cells for _, cells in islice(split.rows(split.columns), _ROWS_PEEKED)]
    entry = {"kind": "hub", "dataset": dataset, **pinned}
    guess = _with_columns("a dataset on the Hub", name, entry, table, _image_columns(table, rows))
    return guess._replace(doubt=f"{guess.doubt} {limited}".strip())


def _with_columns(
    what: str, name: str, entry: dict[str, Any], table: Table, pictured: Sequence[str]
) -> Guess:
    columns = {}
    if len(pictured) == 1 and plain_name(pictured[0]) not in ("image", "images"):
        columns["image"] = pictured[0]
    for field, others in _OTHER_NAMES.items():
        fits = (field == "kind") == bool(table.find("question"))
        if (
            fits
            and not table.find(field)
            and (found := next(filter(None, map(table.find, others)), None))
        ):
            columns[field] = found
    if not columns:
        return Guess(what, name, [entry])
    doubt = "`columns` is guessed from the columns' names and contents."
    return Guess(what, name, [entry | {"columns": columns}, entry], doubt)


def _image_columns(table: Table, rows: Sequence[dict[str, Any]]) -> list[str]:
    def is_pictured(cell: Any) -> bool:
        first = cell[0] if isinstance(cell, list) and cell else cell
        embedded = isinstance(first, bytes) or (isinstance(first, dict) and "bytes" in first)
        return embedded or bool(_paths_in(cell))

    return [name for name in table.columns if any(is_pictured(row.get(name)) for row in rows)]


def _paths_in(cell: Any) -> list[str]:
    return [
        text.strip()
        for text in (cell if isinstance(cell, list) else [cell])
        if isinstance(text, str) and text.strip(" ]\"'").lower().endswith(tuple(IMAGE_SUFFIXES))
    ]
