"""Which queued items the recipe's review policy lets into a release."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from m4forge.errors import M4ForgeError
from m4forge.review import log
from m4forge.review.label_flags import flagged_roots
from m4forge.review.log import Status
from m4forge.review.queue import ReviewQueue
from m4forge.review.sampling import samples_in
from m4forge.schemas.recipe import ReviewSettings
from m4forge.schemas.record import UNCONFIRMED, Item
from m4forge.store.database import transaction

ORPHANED = "its original was left out"
_UNSEEN = "labelled by a program and not shown to a person in review"


class Admission(NamedTuple):
    items: list[Item]
    reviewed: frozenset[str]
    left_out: list[tuple[Item, str]]
    """Each with the reason."""


def admit(queue: ReviewQueue) -> Admission:
    with transaction(queue.workspace) as database:
        settings = log.settings_in(database)
        samples = samples_in(database) if settings.policy == "sample" else {}
        objections = database.execute(f"SELECT item_id FROM {log.statuses(settings)} WHERE objects")
        opposed = {id for (id,) in objections.fetchall()}
        doubted, reviewed = flagged_roots(database), log.reviewed(database, settings)
    if failing := {task: sample for task, sample in samples.items() if sample.needed}:
        lines = "".join(
            f"\n  {task}: {s.errors} of {s.size} were wrong, so up to {s.upper_bound:.1%} may be. "
            f"It needs at least {s.needed} more."
            for task, s in failing.items()
        )
        raise M4ForgeError(
            f"These tasks are not yet shown to have under {settings.max_error_rate:.1%} errors. "
            f"Review them with `m4forge review`.{lines}"
        )

    def objection(item: Item, status: Status) -> str | None:
        unseen_will_do = needs_no_review(item, settings) or (
            settings.policy == "sample" and not item.flags
        )
        if status is Status.ACCEPTED:
            return None if is_confirmed(item, reviewed) else _UNSEEN
        if status is Status.PENDING and item.root in doubted:
            return "doubted by models and pending in review"
        if status is Status.PENDING and unseen_will_do and item.id not in opposed:
            return None
        return f"{status} in review"

    queued = queue.items()
    reasons = {item.id: why for item, status in queued if (why := objection(item, status))}
    items, orphans = with_twins_intact([item for item, _ in queued if item.id not in reasons])
    reasons |= {item.id: ORPHANED for item in orphans}
    left_out = [(item, reasons[item.id]) for item, _ in queued if item.id in reasons]
    return Admission(items, reviewed, left_out)


def is_confirmed(item: Item, reviewed: Collection[str]) -> bool:
    """Of an accepted item. A command that shows nobody the images confirms no program's label."""
    return item.id in reviewed or UNCONFIRMED not in item.flags


def needs_no_review(item: Item, settings: ReviewSettings) -> bool:
    return settings.policy == "none" and UNCONFIRMED not in item.flags


def with_twins_intact(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Those that can stand among these alone, and the twins whose originals are not here."""
    present = {item.id for item in items}
    kept, orphans = [], []
    for item in items:
        if item.counterpart_id is None or item.counterpart_id in present:
            kept.append(item)
        elif item.answerable:
            kept.append(item.model_copy(update={"counterpart_id": None}))
        else:
            orphans.append(item)
    return kept, orphans
