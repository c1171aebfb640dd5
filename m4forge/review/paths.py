"""Items' reasoning paths, and the append-only log of corrections to their steps.

Paths are filed under the item's id, which hashes its content, so an edited item has none of them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from duckdb import DuckDBPyConnection
from pydantic import TypeAdapter

from m4forge.errors import InputError, encodable
from m4forge.review import log
from m4forge.rules.option_places import place_named
from m4forge.rules.pools import grouped
from m4forge.schemas.reasoning import Paths, ReasoningPath
from m4forge.schemas.record import Item
from m4forge.schemas.row import Row
from m4forge.store.database import now, transaction
from m4forge.store.workspace import Workspace

_PATHS = TypeAdapter(Paths)
_AMONG = "item_id IN (SELECT unnest(?::VARCHAR[]))"


class Rewording(NamedTuple):
    path: int
    step: int
    """Both count from 1."""
    text: str
    """Blank text takes the correction back."""


class Correction(NamedTuple):
    item_id: str
    path_id: str
    step: int
    text: str | None
    """None if it takes the earlier ones back."""
    reviewer: str
    corrected_at: datetime


def paths_of(database: DuckDBPyConnection, ids: Sequence[str]) -> dict[str, Paths]:
    """With their corrections, for those of the items that have any paths."""
    # A reviewer waits for the single one, and a plain comparison spares reading the others.
    among, given = ("item_id = ?", ids[0]) if len(ids) == 1 else (_AMONG, ids)
    rows = database.execute(f"SELECT item_id, content FROM paths WHERE {among}", [given]).fetchall()
    return _corrected(database, {id: _PATHS.validate_json(content) for id, content in rows})


def corrections_to(database: DuckDBPyConnection, ids: Sequence[str]) -> list[Correction]:
    rows = database.execute(
        f"SELECT {', '.join(Correction._fields)} FROM corrections WHERE {_AMONG} ORDER BY number",
        [ids],
    )
    return [Correction(*row) for row in rows.fetchall()]


def replace_paths(workspace: Workspace, written: Mapping[str, Paths]) -> None:
    """Takes a build's paths. Those that people corrected stay, whatever the model now writes."""
    with transaction(workspace, create=True) as database:
        stored = paths_of(database, list(written))
        merged = {
            id: _joined(paths, (path for path in stored.get(id, ()) if path.is_corrected))
            for id, paths in written.items()
        }
        _store(database, {id: paths for id, paths in merged.items() if paths != stored.get(id, ())})


def with_paths(workspace: Workspace, rows: Sequence[Row], most: Callable[[str], int]) -> list[Row]:
    """`most` takes a task. Where an item has more, the corrected ones are the last to go."""
    with transaction(workspace) as database:
        stored = paths_of(database, [row.item.id for row in rows if most(row.item.task)])

    def completed(row: Row) -> Row:
        paths = stored.get(row.item.id, ())
        chosen = sorted(paths, key=lambda path: not path.is_corrected)[: most(row.item.task)]
        return row.model_copy(update={"reasoning": tuple(p for p in paths if p in chosen)})

    return [completed(row) if row.item.id in stored else row for row in rows]


def with_corrections(workspace: Workspace, rows: Sequence[Row]) -> list[Row]:
    """A release's own paths as they now read. Those that the workspace lacks are taken in."""
    released = {row.item.id: row.reasoning for row in rows if row.reasoning}
    with transaction(workspace, create=True) as database:
        stored, current = paths_of(database, list(released)), _corrected(database, released)
        merged = {id: _joined(stored.get(id, ()), paths) for id, paths in current.items()}
        _store(database, {id: paths for id, paths in merged.items() if paths != stored.get(id)})
    return [row.model_copy(update={"reasoning": current.get(row.item.id, ())}) for row in rows]


def correct(
    database: DuckDBPyConnection,
    item: Item,
    shown: Paths,
    rewordings: Iterable[Rewording],
    reviewer: str,
) -> Paths:
    """The numbers refer to `shown`, as a build may since have written others. Returns the new."""
    current = {path.id: path for path in paths_of(database, [item.id]).get(item.id, ())}
    rows = []
    for number, step, typed in rewordings:
        if not shown:
            raise InputError(
                f"Item {item.id} has no reasoning paths. A build writes them if the recipe has "
                "`reasoning`, also for an item that was edited."
            )
        if not 1 <= number <= len(shown):
            raise InputError(f"There is no path {number}; the last is {len(shown)}.")
        if (path := current.get(shown[number - 1].id)) is None:
            raise InputError(f"A build has replaced path {number}. Open the item again.")
        if not 1 <= step <= len(path.steps):
            raise InputError(f"Path {number} has no step {step}; the last is {len(path.steps)}.")
        before, text = path.steps[step - 1], " ".join(encodable(typed).split())
        correction = None if text in ("", before.original) else text
        if correction and (place := place_named(correction, item)):
            raise InputError(
                f"Path {number}, step {step} says '{place}', but letters are assigned anew. Name "
                "the option by its text."
            )
        if correction != before.correction:
            rows.append([item.id, path.id, step, correction, log.person(reviewer), now()])
    if not rows:
        raise InputError("Nothing was changed.")
    database.executemany(
        f"INSERT INTO corrections ({', '.join(Correction._fields)}) VALUES (?, ?, ?, ?, ?, ?)", rows
    )
    return paths_of(database, [item.id])[item.id]


def _joined(paths: Paths, others: Iterable[ReasoningPath]) -> Paths:
    """Each once, in its first place and its last wording."""
    return tuple({path.id: path for path in (*paths, *others)}.values())


def _corrected(database: DuckDBPyConnection, paths: Mapping[str, Paths]) -> dict[str, Paths]:
    if not paths:
        return {}
    logs = grouped(corrections_to(database, list(paths)), lambda correction: correction.item_id)

    def applied(path: ReasoningPath, corrections: Sequence[Correction]) -> ReasoningPath:
        steps = list(path.steps)
        for _, path_id, step, text, reviewer, _ in corrections:
            if path_id == path.id:
                change = {"correction": text, "corrected_by": text and reviewer}
                steps[step - 1] = steps[step - 1].model_copy(update=change)
        return path.model_copy(update={"steps": tuple(steps)})

    return {
        id: tuple(applied(path, logs[id]) for path in own) if id in logs else own
        for id, own in paths.items()
    }


def _store(database: DuckDBPyConnection, paths: Mapping[str, Paths]) -> None:
    if not paths:
        return
    import pyarrow as pa

    contents = pa.array([_PATHS.dump_json(own).decode() for own in paths.values()], "large_string")
    database.register("incoming", pa.table({"item_id": list(paths), "content": contents}))
    database.execute(
        """DELETE FROM paths WHERE item_id IN (SELECT item_id FROM incoming);
        INSERT INTO paths BY NAME SELECT * FROM incoming;"""
    )
