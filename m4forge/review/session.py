"""One reviewer's session. Both front ends are views of it.

Every call is one short transaction, so an open session never holds up a build, and a verdict is
on disk when `decide` returns.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError
from m4forge.review import leases, log
from m4forge.review.authoring import AUTHORED
from m4forge.review.cards import Card, Key
from m4forge.review.drafts import Draft
from m4forge.review.label_flags import label_flags_on
from m4forge.review.leases import Filters
from m4forge.review.log import Decision, Status, Verdict
from m4forge.review.paths import Rewording, correct, paths_of
from m4forge.review.queue import ReviewQueue, item_with, tasks_in
from m4forge.review.sampling import samples_in
from m4forge.schemas.record import LETTERS, Item
from m4forge.store.database import now, transaction
from m4forge.store.workspace import Workspace

MISMATCHES: dict[str, Decision] = {
    "my slip": "accept",
    "wrong key": "reject",
    "ambiguous": "reject",
}
"""What a reviewer whose answer missed the key may say of it, and the verdict that follows."""
REASONS = ("wrong key", "ambiguous", "hard to see", "bad wording", "bad image", "guessable")
"""The usual reasons to reject. Any other text will do."""

# Longer than this is a break, not the work on an item.
_LONGEST_LOOK = 300


class Progress(NamedTuple):
    counts: dict[Status, int]
    """Of the filter's task, or of all."""
    needed: int | None
    """Under the `sample` policy: how many more the samples need."""
    decided: int
    """In this session."""


class ReviewSession:
    """For one thread at a time. Bad input raises InputError, and changes nothing."""

    def __init__(
        self,
        workspace: Workspace,
        reviewer: str,
        filters: Filters | None = None,
        answer_first: bool = True,
    ) -> None:
        self.workspace, self.reviewer = workspace, log.person(reviewer)
        self.filters, self._answer_first = filters or Filters(), answer_first
        self.card: Card | None = None
        """None before `start`, and when nothing is left."""
        self.upcoming: Card | None = None
        """Likely the next one, to be preloaded."""
        self.guidelines = ""
        self.tasks: list[str] = []
        self._queue = ReviewQueue(workspace)
        self._item: Item | None = None
        self._passed: set[str] = set()
        self._decided, self._shown_at = 0, 0.0

    def start(self, filters: Filters | None = None) -> Card | None:
        """Also changes the filters, and brings skipped items back."""
        filters = filters or self.filters
        with transaction(self.workspace) as database:
            self.guidelines = log.settings_in(database).guidelines or ""
            self.tasks = tasks_in(database, filters.task)
            self.filters, self._passed = filters, set()
            turn = self._next(database)
        return self._show(*turn)

    def answer(self, id: str, letter: str) -> Card:
        """Records the answer, and returns the card with its key."""
        item = self._current(id)
        if letter not in list(LETTERS[: len(item.options)]):
            raise InputError(f"There is no option '{letter}'.")
        with transaction(self.workspace) as database:
            if self.card and self.card.key is None:
                log.add_answer(
                    database, item, self.reviewer, item.options[LETTERS.index(letter)], now()
                )
            card = self._card(database, item)
        self.card = card
        return card

    def decide(self, id: str, decision: Decision, reason: str | None = None) -> Card | None:
        """Returns the next card. An item may be rejected unanswered, but not accepted."""
        item = self._current(id)
        if decision == "accept":
            self._require_key()
        elif not (reason or "").strip():
            raise InputError("Give a reason for rejecting it.")
        seconds = min(time.monotonic() - self._shown_at, _LONGEST_LOOK)
        verdict = Verdict(
            self.reviewer, decision, reason, now(), self._adjudicates, round(seconds, 2), "screen"
        )
        with transaction(self.workspace) as database:
            if decision == "accept":
                self._require_doubts_seen(database, item)
            self._keep_content(database)
            log.add_verdict(database, id, verdict)
            turn = self._next(database, id)
        self._decided += 1
        if self.filters.status is not Status.PENDING:
            self._passed.add(id)
        return self._show(*turn)

    def skip(self, id: str) -> Card | None:
        """Leaves it to others, or to another session."""
        self._current(id)
        with transaction(self.workspace) as database:
            turn = self._next(database, id)
        self._passed.add(id)
        return self._show(*turn)

    def undo(self) -> Card | None:
        """Withdraws this reviewer's last verdict, and shows its item again."""
        with transaction(self.workspace) as database:
            if (id := log.undo_verdict(database, self.reviewer)) is None:
                raise InputError("There is no verdict to undo.")
            item = item_with(database, id)
            leases.hold(database, self.reviewer, [id])
            card = self._card(database, item)
        self._decided = max(0, self._decided - 1)
        return self._show(item, card, None)

    def draft(self, id: str) -> Draft:
        """To edit. It holds the key, so the item must have been answered."""
        item = self._current(id)
        self._require_key()
        return Draft.of(item)

    def edit(self, id: str, draft: Draft, note: str | None = None) -> Card | None:
        """Shows the new version with its key. It needs a verdict like any other item."""
        self.draft(id)
        item = self._queue.edit(id, draft, self.reviewer, note)
        with transaction(self.workspace) as database:
            leases.hold(database, self.reviewer, [item.id])
            key = _key(database, item, None, ())
        return self._show(item, Card.of(item, key), None)

    def correct(self, id: str, rewordings: Sequence[Rewording]) -> Card:
        """Rewrites steps of its reasoning paths, all or none. The item and its verdicts stay."""
        item, key = self._current(id), self._require_key()
        with transaction(self.workspace) as database:
            paths = correct(database, item, key.paths, rewordings, self.reviewer)
        self.card = Card.of(item, replace(key, paths=paths))
        return self.card

    def author(self, id: str, draft: Draft, task: str = AUTHORED) -> str:
        """Queues a new item on this one's images, and returns its id. The card stays."""
        written = self._queue.author(self._current(id), draft, self.reviewer, task)
        self._passed.add(written.id)
        return written.id

    def progress(self) -> Progress:
        """Counts the whole queue, so call it after showing a card rather than before."""
        with transaction(self.workspace) as database:
            settings, task = log.settings_in(database), self.filters.task
            rows = database.execute(
                f"""SELECT coalesce(status, 'pending'), count(*)
                FROM items LEFT JOIN {log.statuses(settings)} ON item_id = id
                WHERE position IS NOT NULL AND ($1 IS NULL OR task = $1) GROUP BY ALL""",
                [task],
            ).fetchall()
            samples = samples_in(database) if settings.policy == "sample" else None
        counts = Counter(dict(rows))
        needed = None
        if samples is not None:
            needed = sum(sample.needed for name, sample in samples.items() if task in (None, name))
        return Progress({status: counts[status] for status in Status}, needed, self._decided)

    def close(self) -> None:
        """Returns the leased items at once, rather than when the leases run out."""
        with transaction(self.workspace) as database:
            leases.hold(database, self.reviewer, [])

    @property
    def _adjudicates(self) -> bool:
        return self.filters.status is Status.DISPUTED

    def _current(self, id: str) -> Item:
        """Naming the item keeps a doubled keypress from judging the next one unseen."""
        if self._item is None or self._item.id != id:
            raise InputError("That item is no longer the one on the screen.")
        return self._item

    def _require_key(self) -> Key:
        if self.card is None or self.card.key is None:
            raise InputError("Answer it first.")
        return self.card.key

    def _require_doubts_seen(self, database: DuckDBPyConnection, item: Item) -> None:
        """One may be raised while the item is on the screen, and accepting would settle it."""
        key = self._require_key()
        if unseen := tuple(
            doubt for doubt in label_flags_on(database, item) if doubt not in key.flags
        ):
            self.card = Card.of(item, replace(key, flags=key.flags + unseen))
            raise InputError(f"Not accepted yet. Read this, then decide again: {unseen[0]}")

    def _keep_content(self, database: DuckDBPyConnection) -> None:
        """A build may have dropped the item while it was on the screen; the verdict names it."""
        if (
            self._item
            and not database.execute("SELECT 1 FROM items WHERE id = ?", [self._item.id]).fetchone()
        ):
            database.execute(
                "INSERT INTO items (id, task, content) VALUES (?, ?, ?)",
                [self._item.id, self._item.task, self._item.model_dump_json()],
            )

    def _next(
        self, database: DuckDBPyConnection, *leaving: str
    ) -> tuple[Item | None, Card | None, Card | None]:
        ids = leases.waiting(database, self.reviewer, self.filters, {*self._passed, *leaving}, 2)
        leases.hold(database, self.reviewer, ids)
        items = [item_with(database, id) for id in ids]
        if not items:
            return None, None, None
        return items[0], self._card(database, items[0]), Card.of(items[1]) if items[1:] else None

    def _card(self, database: DuckDBPyConnection, item: Item) -> Card:
        answered = log.first_answer(database, item.id, self.reviewer)
        if self._answer_first and answered is None and self.filters.status is Status.PENDING:
            return Card.of(item)
        verdicts = (
            log.verdicts_on(database, item.id) if self.filters.status is not Status.PENDING else []
        )
        return Card.of(item, _key(database, item, answered, verdicts))

    def _show(self, item: Item | None, card: Card | None, upcoming: Card | None) -> Card | None:
        """Only after the commit, so that a failed call leaves the session as it was."""
        self._item, self.card, self.upcoming = item, card, upcoming
        self._shown_at = time.monotonic()
        return card


def _key(
    database: DuckDBPyConnection, item: Item, answered: str | None, verdicts: Sequence[Verdict]
) -> Key:
    paths = paths_of(database, [item.id]).get(item.id, ())
    return Key.of(item, answered, tuple(verdicts), label_flags_on(database, item), paths)
