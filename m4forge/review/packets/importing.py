"""Records what came back from a packet: all of it or nothing, and nothing twice."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from duckdb import DuckDBPyConnection

from m4forge.errors import InputError
from m4forge.review import log
from m4forge.review.edits import Edits
from m4forge.review.label_flags import label_flags_on
from m4forge.review.log import Decision, Verdict
from m4forge.review.packets.receipts import Receipt
from m4forge.review.packets.returned import Response, Returned, read_returned
from m4forge.schemas.record import Item
from m4forge.store.database import transaction
from m4forge.store.workspace import Workspace

Outcome = Literal[
    "accepted", "rejected", "mismatched", "withdrawn", "known", "doubted", "edited", "gone"
]


class Imported(NamedTuple):
    reviewer: str
    accepted: int
    rejected: int
    mismatched: int
    """Answers that missed the key. They are recorded, and make no verdict."""
    withdrawn: int
    """Objections that were taken back, with no right answer in their place."""
    known: int
    """Recorded before, or overtaken by a later verdict of the same person."""
    doubted: list[str]
    """Rightly answered, but doubted since the packet went out. They make no verdict either."""
    edited: list[str]
    gone: list[str]


def import_returned(workspace: Workspace, file: Path) -> Imported:
    returned = read_returned(file)
    ids: dict[Outcome, list[str]] = defaultdict(list)
    answered = [response.id for response in returned.responses]
    with transaction(workspace) as database:
        receipt, edits = _receipt_of(returned, workspace, file), Edits.read(database)
        rows = database.execute(
            """SELECT id, content FROM items
            WHERE position IS NOT NULL AND id IN (SELECT unnest(?::VARCHAR[]))""",
            [answered],
        )
        contents = dict(rows.fetchall())
        for response in returned.responses:
            if response.id in contents:
                item = Item.model_validate_json(contents[response.id])
                outcome = _record(database, item, receipt.reviewer, response, file)
            else:
                outcome = "gone" if edits.current_id(response.id) == response.id else "edited"
            ids[outcome].append(response.id)
        database.execute(
            "DELETE FROM leases WHERE reviewer = ? AND item_id IN (SELECT unnest(?::VARCHAR[]))",
            [receipt.holder, answered],
        )
    return Imported(
        receipt.reviewer,
        accepted=len(ids["accepted"]),
        rejected=len(ids["rejected"]),
        mismatched=len(ids["mismatched"]),
        withdrawn=len(ids["withdrawn"]),
        known=len(ids["known"]),
        doubted=ids["doubted"],
        edited=ids["edited"],
        gone=ids["gone"],
    )


def _receipt_of(returned: Returned, workspace: Workspace, file: Path) -> Receipt:
    if (receipt := Receipt.find(workspace, returned.packet)) is None:
        raise InputError(
            f"{file.name} answers a packet that was not made in {workspace.root}. Name the "
            "workspace that made it with --workspace."
        )
    if returned.reviewer != receipt.reviewer:
        raise _altered(file, f"its packet was made for {receipt.reviewer}")
    if strays := {response.id for response in returned.responses} - set(receipt.items):
        raise _altered(file, f"item {min(strays)} was not in its packet")
    return receipt


def _record(
    database: DuckDBPyConnection, item: Item, reviewer: str, response: Response, file: Path
) -> Outcome:
    earlier = log.first_answer(database, item.id, reviewer)
    if response.answer is not None:
        options = {item.render(option): option for option in item.options}
        if response.answer not in options:
            raise _altered(file, f"the answer to item {item.id} is none of its options")
        choice = options[response.answer]
        log.add_answer(database, item, reviewer, choice, response.given_at, response.aided)
    withdrawn = not response.objection and _withdraws(database, item, reviewer, response)
    decision: Decision
    if response.objection:
        decision = "reject"
    # Only the first answer on record counts: by the second file they may have heard the key.
    elif (earlier or response.answer) == item.render(item.answer):
        decision = "accept"
    else:
        is_new = earlier is None and response.answer is not None
        return "withdrawn" if withdrawn else "mismatched" if is_new else "known"
    verdict = Verdict(
        reviewer, decision, response.objection, response.given_at, False, response.seconds, "screen"
    )
    if not withdrawn and not _is_news(verdict, log.verdicts_on(database, item.id)):
        return "known"
    if decision == "accept" and label_flags_on(database, item):
        return "doubted"
    log.add_verdict(database, item.id, verdict)
    return "accepted" if decision == "accept" else "rejected"


def _withdraws(database: DuckDBPyConnection, item: Item, reviewer: str, response: Response) -> bool:
    """Takes back the objections that came before this response, unless one has been ruled on."""
    is_withdrawn = False
    with suppress(InputError):
        while (last := log.last_verdict(database, reviewer, item.id)) and (
            last.decision == "reject" and last.decided_at < response.given_at
        ):
            log.withdraw(database, reviewer, last, response.given_at)
            is_withdrawn = True
    return is_withdrawn


def _is_news(verdict: Verdict, history: list[Verdict]) -> bool:
    """Times settle it, so that an old file brings back nothing that was changed or undone."""
    own = [past for past in history if past.reviewer == verdict.reviewer]
    if any(past.decided_at >= verdict.decided_at for past in own):
        return False
    return not own or (own[-1].decision, own[-1].reason) != (verdict.decision, verdict.reason)


def _altered(file: Path, how: str) -> InputError:
    return InputError(f"{file.name} was altered: {how}. Ask for the file to be saved again.")
