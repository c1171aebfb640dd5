"""What reviewers have done to items, for a release to record."""

from collections.abc import Callable, Sequence

from m4forge.review import log
from m4forge.review.edits import Edit, Edits
from m4forge.review.label_flags import flagged_roots
from m4forge.review.log import Status
from m4forge.rules.pools import grouped
from m4forge.schemas.record import Item
from m4forge.schemas.row import Event
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace


class History:
    """The logs as they were when it was made."""

    def __init__(self, workspace: Workspace) -> None:
        with transaction(workspace, create=True) as database:
            self.settings, self.edits = log.settings_in(database), Edits.read(database)
            self.reviewed = log.reviewed(database, self.settings)
            self._doubted = flagged_roots(database)
            verdicts = database.execute(
                """SELECT item_id, reviewer, decision, reason, decided_at, final, via
                FROM verdicts ORDER BY number"""
            ).fetchall()
            statuses = database.execute(f"SELECT * FROM {log.statuses(self.settings)}").fetchall()
            objections = database.execute(
                f"""SELECT item_id, reason FROM verdicts WHERE reason IS NOT NULL
                AND number IN (SELECT number FROM {log.VOTES} WHERE NOT accepts) ORDER BY number"""
            ).fetchall()
        fields = list(Event.model_fields)
        events = (Event(**dict(zip(fields, verdict, strict=True))) for verdict in verdicts)
        self._verdicts = grouped(events, lambda event: event.item_id)
        self._statuses = {id: Status(status) for id, _, status in statuses}
        self.opposed = {id for id, objects, _ in statuses if objects}
        self._objections = grouped(objections, lambda objection: objection[0])

    def status(self, item: Item) -> Status:
        return self._statuses.get(item.id, Status.PENDING)

    def is_in_doubt(self, item: Item) -> bool:
        """Whether models doubted it, and people have not decided it since."""
        return item.root in self._doubted and self.status(item) is Status.PENDING

    def events(self, item: Item) -> tuple[Event, ...]:
        """Of all its versions, in the order in which they happened."""
        edits = self.edits.history(item)
        ids = dict.fromkeys([item.root, *(edit.after.id for edit in edits)])
        events = [*map(_as_event, edits), *(e for id in ids for e in self._verdicts.get(id, ()))]
        return tuple(sorted(events, key=lambda event: event.at))

    def why_withdrawn(self, item: Item) -> str | None:
        """If reviewers turned it down."""
        status = self.status(item)
        if status is Status.ACCEPTED or item.id not in self.opposed:
            return None
        standing = "Disputed" if status is Status.DISPUTED else "Rejected"
        reasons = [reason for _, reason in self._objections.get(item.id, ())]
        return _sentence(f"{standing} in review", reasons)

    def why_corrected(self, before: Item, after: Item) -> str:
        edits = self.edits.history(after)
        ids = [edit.after.id for edit in edits]
        since = edits[len(ids) - ids[::-1].index(before.id) :] if before.id in ids else edits
        parts: dict[str, Callable[[Item], object]] = {
            "question": lambda item: item.render(item.context + item.question),
            "options": lambda item: set(map(item.render, item.options)),
            "key": lambda item: item.render(item.answer),
        }
        changed = " and ".join(name for name, of in parts.items() if of(before) != of(after))
        return _sentence(f"Corrected the {changed}", [edit.note for edit in since if edit.note])


def _as_event(edit: Edit) -> Event:
    return Event(
        item_id=edit.after.id,
        reviewer=edit.editor,
        action="edit" if edit.before else "write",
        reason=edit.note,
        at=edit.edited_at,
    )


def _sentence(what: str, reasons: Sequence[str]) -> str:
    given = "; ".join(dict.fromkeys(reason.rstrip(".") for reason in reasons))
    return f"{what}: {given}." if given else f"{what}; no reason was given."
