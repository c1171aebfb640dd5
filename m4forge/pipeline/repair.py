"""Replaces a task's invalid items, and its most guessable ones if it leaks."""

from collections.abc import Callable
from itertools import count

from m4forge.audit.judging import Judgement
from m4forge.pipeline.supply import Supplied, Supply

Rejudge = Callable[[Supplied, int], Judgement]
"""Audits the task with these items in place of its own, on the folds of this seed."""

_ROUNDS = 8
# Fresh draws leak as much as the old ones, so each round leaves this share of the work, or less.
_LARGEST_SHARE_REPLACED = 0.6
# Stopping as soon as the leak is no longer significant would keep most of it.
_STANDARD_ERRORS_LEFT = 2


def replace_invalid(
    supply: Supply, supplied: Supplied, judgement: Judgement, rejudge: Rejudge
) -> tuple[Supplied, Judgement]:
    for _ in range(_ROUNDS):
        if not judgement.faults:
            break
        supplied = supply.replace({id: reason for reason, id in judgement.faults})
        judgement = rejudge(supplied, 0)
    return supplied, judgement


def repair(
    supply: Supply, supplied: Supplied, judgement: Judgement, rejudge: Rejudge
) -> tuple[Supplied, Judgement]:
    """All or nothing: in a task that shrank, the leak would only be harder to see."""

    def abandoned(why: str) -> tuple[Supplied, Judgement]:
        notes = (*judgement.audit.notes, f"Repair was abandoned, as {why}.")
        return supplied, judgement.amended(notes=notes)

    mended, latest, replaced = supplied, judgement, 0
    suspects: set[str] = set()
    seeds = count(1)
    for _ in range(_ROUNDS):
        suspects.update(finding.probe for finding in latest.audit.blocking)
        leads = [latest.leads[probe] for probe in sorted(suspects & latest.leads.keys())]
        worst = max(leads, key=lambda lead: lead.excess, default=None)
        if worst is None or worst.excess < _STANDARD_ERRORS_LEFT:
            break
        if len(worst.surplus) > _LARGEST_SHARE_REPLACED * len(supplied.items):
            return abandoned("most items give their answer away")
        mended = supply.replace(dict.fromkeys(worst.surplus, "too easy to guess"))
        mended, latest = replace_invalid(supply, mended, rejudge(mended, next(seeds)), rejudge)
        replaced += len(worst.surplus)
        if len(mended.items) < len(supplied.items):
            return abandoned("the source has too few fresh items")
    if not replaced:
        return supplied, judgement
    # The folds that said "stop" cannot also give the verdict.
    final = rejudge(mended, next(seeds))
    if final.audit.blocking:
        return abandoned(f"the task still leaked after {replaced} items were replaced")
    return mended, final.amended(repaired=replaced)
