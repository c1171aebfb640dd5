"""A release's rows with the corrections and withdrawals that reviewers have made since."""

from collections.abc import Sequence

from m4forge.errors import M4ForgeError
from m4forge.review.history import History
from m4forge.review.log import Status
from m4forge.review.policy import needs_no_review, with_twins_intact
from m4forge.rules.options import is_catch_all
from m4forge.schemas.record import Item
from m4forge.schemas.row import Row


def amended(rows: Sequence[Row], history: History) -> tuple[list[Row], dict[str, str]]:
    """The new rows, and the reason for each change by the id of the item's first version."""
    released = {row.item.root: row for row in rows}
    latest = history.edits.apply(row.item for row in rows)
    reasons = dict.fromkeys(
        released.keys() - {i.root for i in latest}, "Its original's key changed."
    )
    items, waiting, doubted = [], [], []
    for item in latest:
        before = released[item.root].item
        if why := history.why_withdrawn(item):
            reasons[item.root] = why
        elif history.is_in_doubt(item):
            doubted.append(item.id)
        elif item.id == before.id:
            items.append(before.model_copy(update={"counterpart_id": item.counterpart_id}))
        elif history.status(item) is Status.ACCEPTED or needs_no_review(item, history.settings):
            reasons[item.root] = history.why_corrected(before, item)
            items.append(_lettered_like(before, item))
        else:
            waiting.append(item.id)
    # No later errata could bring one back, so leaving it out would make a doubt a verdict.
    if doubted:
        raise M4ForgeError(
            f"Models have doubted these items, and nobody has decided them since: "
            f"{', '.join(doubted)}. Use `m4forge review --flagged`, or `m4forge review show ID` "
            "and then `accept` or `reject`."
        )
    if waiting:
        raise M4ForgeError(
            f"These corrections are not accepted yet: {', '.join(waiting)}. Accept one with "
            "`m4forge review accept ID`, or edit it back. Rejecting it withdraws the item."
        )
    items, orphans = with_twins_intact(items)
    reasons |= {item.root: "Its original was withdrawn." for item in orphans}

    def placed(item: Item) -> Row:
        row = released[item.root]
        if item.id == row.item.id:
            return row.model_copy(update={"item": item})
        reviewed = item.id in history.reviewed
        return Row(item=item, names=row.names, reviewed=reviewed, difficulty=row.difficulty)

    return list(map(placed, items)), reasons


def _lettered_like(before: Item, after: Item) -> Item:
    """Options that stay keep their letters, so that a model's old reply still names them."""
    options = {after.render(option): option for option in after.options}
    old = list(map(before.render, before.options))
    fresh = [text for text in options if text not in old]
    order = [text if text in options else fresh.pop(0) if fresh else None for text in old]
    lettered = [options[text] for text in [*order, *fresh] if text]
    return after.model_copy(update={"options": tuple(sorted(lettered, key=is_catch_all))})
