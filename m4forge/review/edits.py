"""The log of corrections and of items that people wrote, which every build lays over its own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from duckdb import DuckDBPyConnection

from m4forge.errors import encodable
from m4forge.review.log import person
from m4forge.rules.equivalence import plain_form
from m4forge.rules.pools import grouped
from m4forge.schemas.documents import to_document
from m4forge.schemas.record import Item
from m4forge.store.database import now

UNDONE = "The last edit was undone."


class Edit(NamedTuple):
    editor: str
    note: str | None
    edited_at: datetime
    before: Item | None
    """None if the editor wrote the item."""
    after: Item


@dataclass
class Edits:
    log: Sequence[Edit] = ()

    def __post_init__(self) -> None:
        log = self.log
        self._latest = {edit.after.root: edit.after for edit in log}
        self._roots = {edit.after.id: edit.after.root for edit in log}
        self._histories = grouped(log, lambda edit: edit.after.root)
        self._first = {edit.after.root: edit.before for edit in reversed(log)}

    @classmethod
    def read(cls, database: DuckDBPyConnection) -> Self:
        rows = database.execute(
            "SELECT editor, note, edited_at, before, after FROM edits ORDER BY number"
        ).fetchall()
        load = Item.model_validate_json
        return cls(
            [
                Edit(who, why, when, old and load(old), load(new))
                for who, why, when, old, new in rows
            ]
        )

    @property
    def authored(self) -> list[Item]:
        return [self._latest[root] for root, first in self._first.items() if first is None]

    def history(self, item: Item) -> list[Edit]:
        return self._histories.get(item.root, [])

    def first_version(self, item: Item) -> Item:
        history = self.history(item)
        return (history[0].before or history[0].after) if history else item

    def touches(self, id: str | None) -> bool:
        return id in self._roots or id in self._latest

    def current_id(self, id: str) -> str:
        """Of whichever version has this id."""
        return latest.id if (latest := self.latest(id)) else id

    def root_of(self, id: str) -> str:
        return self._roots.get(id, id)

    def latest(self, id: str) -> Item | None:
        """None if it was neither edited nor written."""
        return self._latest.get(self.root_of(id))

    def version(self, id: str) -> Item:
        """Of an item that was edited."""
        edits = self._histories[self.root_of(id)]
        return next(
            one for edit in edits for one in (edit.before, edit.after) if one and one.id == id
        )

    def last_by(self, editor: str) -> Edit | None:
        """Of their corrections that were not undone, and that nobody has built on."""
        standing: list[Edit] = []
        for edit in (one for one in self.log if one.editor == editor and one.before):
            if edit.note == UNDONE:
                standing = [
                    one for one in standing if edit.before and one.after.id != edit.before.id
                ]
            else:
                standing.append(edit)
        current = (one for one in standing[::-1] if self.current_id(one.after.id) == one.after.id)
        return next(current, None)

    def roots_among(self, ids: Iterable[str]) -> set[str]:
        """The first ids of the items whose latest versions these are."""
        return {self.root_of(id) for id in ids if self.current_id(id) == id}

    def apply(self, items: Iterable[Item]) -> list[Item]:
        """Each in its latest version. A twin whose original got another key is left out."""
        if not self.log:
            return list(items)
        current = []
        for item in items:
            link = item.counterpart_id and self.current_id(item.counterpart_id)
            latest = self._latest.get(item.root, item)
            if link and self._has_new_key(link) and not latest.answerable:
                continue
            if link and (self._has_new_key(link) or self._has_new_key(item.id)):
                link = None
            placing = {
                "task": item.task,
                "group_id": item.group_id,
                "split": item.split,
                "counterpart_id": link,
            }
            is_as_built = latest is item and link == item.counterpart_id
            current.append(item if is_as_built else latest.model_copy(update=placing))
        return current

    def _has_new_key(self, id: str) -> bool:
        root = self.root_of(id)
        first = self._first.get(root)
        return first is not None and has_other_key(first, self._latest[root])


def has_other_key(before: Item, after: Item) -> bool:
    """Any other answer counts, even a moved box: it may be among the options of the item's twin."""
    one, other = (plain_form(item.render(item.answer)) for item in (before, after))
    return one != other or before.answerable != after.answerable


def add_edit(
    database: DuckDBPyConnection, editor: str, note: str | None, before: Item | None, after: Item
) -> None:
    database.execute(
        "INSERT INTO edits (editor, note, edited_at, before, after) VALUES (?, ?, ?, ?, ?)",
        [
            person(editor),
            note and encodable(note),
            now(),
            before and to_document(before),
            to_document(after),
        ],
    )
