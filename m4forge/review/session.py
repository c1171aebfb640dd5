"""One reviewer's session. Both front ends are views of it.

Every call is one short transaction, so an open session never holds up a build, and a verdict is
on disk when `decide` returns.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError
from m4forge.review import leases, log
from m4forge.review.authoring import AUTHORED
from m4forge.review.blind import note_sights
from m4forge.review.cards import Card, Key
from m4forge.review.drafts import Draft
from m4forge.review.edits import UNDONE, Edits
from m4forge.review.label_flags import label_flags_on
from m4forge.review.leases import Filters
from m4forge.review.log import Decision, Status, Verdict
from m4forge.review.paths import Rewording, correct, paths_of
from m4forge.review.progress import Progress, progress_in
from m4forge.review.queue import ReviewQueue, item_with, status_of, tasks_in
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
INSTRUCTIONS = (
    "Answer each question from the images alone; the key is shown once you have. Accept the item "
    "if the key is right and plain to see, and otherwise reject it and say why. You can undo any "
    "step, and ? lists the keys."
)

# Longer than this is a break, not the work on an item.
_LONGEST_LOOK = 300


_Turn = tuple[Item | None, Card | None, Card | None]
"""An item, its card, and the card that is likely to follow."""


class _Step(NamedTuple):
    """One that the database does not hold as a verdict or an edit."""

    at: datetime
    id: str
    lasting: str | None = None
    """Why it cannot be undone, unless it is a skip."""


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
        self._steps: list[_Step] = []
        self._trail: list[str] = []
        self._gone_back = 0

    def start(self, filters: Filters | None = None) -> Card | None:
        """Also changes the filters, and brings skipped items back."""
        filters = filters or self.filters
        with transaction(self.workspace) as database:
            self.guidelines = log.settings_in(database).guidelines or ""
            self.tasks = tasks_in(database, filters.task)
            self.filters, self._passed = filters, set()
            turn = self._next(database)
        return self._show(*turn)

    def answer(self, id: str, letter: str, aided: bool = False) -> Card:
        """Returns the card with its key. `aided` is whether flicker or the difference was used."""
        item = self._current(id)
        if letter not in list(LETTERS[: len(item.options)]):
            raise InputError(f"There is no option '{letter}'.")
        with transaction(self.workspace) as database:
            if self.card and self.card.key is None:
                option = item.options[LETTERS.index(letter)]
                log.add_answer(database, item, self.reviewer, option, now(), aided)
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
        with transaction(self.workspace) as database:
            if newer := self._newer_version(database, item):
                turn: _Turn = newer, self._card(database, newer), None
            else:
                if decision == "accept":
                    self._require_doubts_seen(database, item)
                self._keep_content(database)
                final, seconds = self._is_a_ruling(database, id), round(seconds, 2)
                verdict = Verdict(self.reviewer, decision, reason, now(), final, seconds, "screen")
                log.add_verdict(database, id, verdict)
                turn = self._next(database, id)
        if newer:
            self._show(*turn)
            raise InputError("Not saved: the item was edited meanwhile. This is the new version.")
        self._decided += 1
        if self.filters.status is not Status.PENDING:
            self._passed.add(id)
        return self._leave(id, turn)

    def skip(self, id: str) -> Card | None:
        """Leaves it to others, or to another session. After `back`, it only goes on."""
        self._current(id)
        with transaction(self.workspace) as database:
            turn = self._next(database, id)
        if not self._gone_back:
            self._passed.add(id)
            self._steps.append(_Step(now(), id))
        return self._leave(id, turn)

    def back(self) -> Card | None:
        """Shows the item before, and withdraws nothing."""
        if (gone := self._gone_back + 1) > len(self._trail):
            raise InputError("This is the first item of the session.")
        with transaction(self.workspace) as database:
            item = item_with(database, Edits.read(database).current_id(self._trail[-gone]))
            said = log.last_verdict(database, self.reviewer, item.id)
            card = replace(self._card(database, item), said=said and said.decision)
        self._show(item, card, None)
        self._gone_back = gone
        return card

    def undo(self) -> str:
        """Takes back this reviewer's last step, shows its item again, and says which it was."""
        with transaction(self.workspace) as database:
            verdict = log.last_verdict(database, self.reviewer)
            edit = Edits.read(database).last_by(self.reviewer)
        step = self._steps[-1] if self._steps else None
        times = [step and step.at, edit and edit.edited_at, verdict and verdict.decided_at]
        if not (last := max(filter(None, times), default=None)):
            raise InputError("There is nothing to undo.")
        if step and step.at == last:
            if self._steps.pop().lasting:
                raise InputError(f"{step.lasting} Undo again to take back the step before it.")
            self._passed.discard(step.id)
            self._show_again(step.id)
            return "Came back to the item that you skipped."
        if edit and edit.before and edit.edited_at == last:
            item = self._queue.edit(edit.after.id, Draft.of(edit.before), self.reviewer, UNDONE)
            self._show_again(item.id)
            return "Undid your edit."
        assert verdict
        self._show_again(verdict.item_id, withdrawing=verdict)
        self._decided = max(0, self._decided - 1)
        return "Withdrew your verdict on this item."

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
        self._steps.append(_Step(now(), id, "A step's text is put back in the reasoning's form."))
        return self.card

    def author(self, id: str, draft: Draft, task: str = AUTHORED) -> str:
        """Queues a new item on this one's images, and returns its id. The card stays."""
        written = self._queue.author(self._current(id), draft, self.reviewer, task)
        self._passed.add(written.id)
        self._steps.append(_Step(now(), id, f"To take {written.id} back, reject it."))
        return written.id

    def progress(self) -> Progress:
        """Counts the whole queue, so call it after showing a card rather than before."""
        with transaction(self.workspace) as database:
            return progress_in(database, self.reviewer, self.filters, self._decided)

    def close(self) -> None:
        """Returns the leased items at once, rather than when the leases run out."""
        with transaction(self.workspace) as database:
            leases.hold(database, self.reviewer, [])

    def _is_a_ruling(self, database: DuckDBPyConnection, id: str) -> bool:
        """If they have seen the dispute, it still stands, and enough people have had their say."""
        key = self.card and self.card.key
        return bool(key and key.rules) and self._may_rule(database, id)

    def _may_rule(self, database: DuckDBPyConnection, id: str) -> bool:
        voters = database.execute(f"SELECT reviewer FROM {log.COUNTING} WHERE item_id = ?", [id])
        people = {self.reviewer, *(name for (name,) in voters.fetchall())}
        is_disputed = status_of(database, id) is Status.DISPUTED
        return is_disputed and len(people) >= log.settings_in(database).votes

    def _newer_version(self, database: DuckDBPyConnection, item: Item) -> Item | None:
        place = database.execute("SELECT position FROM items WHERE id = ?", [item.id]).fetchone()
        if place and place[0] is not None:
            return None
        latest = Edits.read(database).latest(item.id)
        return latest if latest and latest.id != item.id else None

    def _leave(self, id: str, turn: _Turn) -> Card | None:
        if not self._gone_back:
            self._trail.append(id)
        return self._show(*turn)

    def _show_again(self, id: str, withdrawing: log.Standing | None = None) -> None:
        with transaction(self.workspace) as database:
            if withdrawing:
                log.withdraw(database, self.reviewer, withdrawing)
            item = item_with(database, Edits.read(database).current_id(id))
            leases.hold(database, self.reviewer, [item.id])
            card = self._card(database, item)
        self._trail = [one for one in self._trail if one != id]
        self._show(item, card, None)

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

    def _next(self, database: DuckDBPyConnection, *leaving: str) -> _Turn:
        promised = self.upcoming.id if leaving and self.upcoming else None
        passed = {*self._passed, *leaving}
        ids = leases.waiting(database, self.reviewer, self.filters, passed, 2, promised)
        leases.hold(database, self.reviewer, ids)
        items = [item_with(database, id) for id in ids]
        if not items:
            return None, None, None
        return items[0], self._card(database, items[0]), Card.of(items[1]) if items[1:] else None

    def _card(self, database: DuckDBPyConnection, item: Item) -> Card:
        answered = log.first_answer(database, item.id, self.reviewer)
        # It goes by the item, as an undo or an edit can bring up a pending one under any filter.
        is_second_look = (
            self.filters.status is not Status.PENDING
            and status_of(database, item.id) is not Status.PENDING
        )
        shows_key = is_second_look or answered is not None or not self._answer_first
        if answered is None:
            note_sights(database, self.reviewer, [item], shows_key)
        if not shows_key:
            return Card.of(item)
        key = _key(database, item, answered, log.verdicts_on(database, item.id) * is_second_look)
        return Card.of(
            item, replace(key, rules=is_second_look and self._may_rule(database, item.id))
        )

    def _show(self, item: Item | None, card: Card | None, upcoming: Card | None) -> Card | None:
        """Only after the commit, so that a failed call leaves the session as it was."""
        self._item, self.card, self.upcoming = item, card, upcoming
        self._shown_at, self._gone_back = time.monotonic(), 0
        return card


def _key(
    database: DuckDBPyConnection, item: Item, answered: str | None, verdicts: Sequence[Verdict]
) -> Key:
    paths = paths_of(database, [item.id]).get(item.id, ())
    return Key.of(item, answered, tuple(verdicts), label_flags_on(database, item), paths)
