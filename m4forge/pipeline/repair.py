"""Replaces a task's invalid items, and its most guessable ones if it leaks."""

from dataclasses import replace
from itertools import count

from m4forge.pipeline.entry import Entry, Selected
from m4forge.pipeline.select_and_audit import Probing

_ROUNDS = 8
# Fresh draws leak as much as the old ones, so each round leaves this share of the work, or less.
_LARGEST_SHARE_REPLACED = 0.6
# Stopping as soon as the leak is no longer significant would keep most of it.
_STANDARD_ERRORS_LEFT = 2


def replace_invalid(entry: Entry, selected: Selected, probing: Probing) -> Selected:
    for _ in range(_ROUNDS):
        if not (selected.notes.built and selected.judgement.faults):
            break
        entry.discard(selected, {id: reason for reason, id in selected.judgement.faults})
        selected = entry.select(replace(probing, seed=0))()
    return selected


def repair(entry: Entry, selected: Selected, probing: Probing) -> Selected:
    """All or nothing: in a task that shrank, the leak would only be harder to see."""

    def abandoned(why: str) -> Selected:
        return selected.amended(
            notes=(*selected.judgement.audit.notes, f"Repair was abandoned, as {why}.")
        )

    if not (selected.notes.built and selected.judgement.audit.blocking):
        return selected
    # Mending only the sample that was probed would hide the leak of the rest.
    probing, mended, replaced = replace(probing, is_whole=True), selected, 0
    if selected.judgement.audit.n < selected.notes.built:
        mended = entry.select(probing)()
    suspects = {finding.probe for finding in selected.judgement.audit.blocking}
    folds = (replace(probing, seed=seed) for seed in count(1))
    for _ in range(_ROUNDS):
        latest = mended.judgement
        suspects.update(finding.probe for finding in latest.audit.blocking)
        leads = [latest.leads[probe] for probe in sorted(suspects & latest.leads.keys())]
        worst = max(leads, key=lambda lead: lead.excess, default=None)
        if worst is None or worst.excess < _STANDARD_ERRORS_LEFT:
            break
        if len(worst.surplus) > _LARGEST_SHARE_REPLACED * selected.notes.built:
            return abandoned("most items give their answer away")
        entry.discard(mended, dict.fromkeys(worst.surplus, "too easy to guess"))
        mended = replace_invalid(entry, entry.select(next(folds))(), probing)
        replaced += len(worst.surplus)
        if mended.notes.built < selected.notes.built:
            return abandoned("the source has too few fresh items")
    if not replaced:
        return selected
    # The folds that said "stop" cannot also give the verdict.
    final = entry.select(next(folds))()
    if final.judgement.audit.blocking:
        return abandoned(f"the task still leaked after {replaced} items were replaced")
    return final.amended(repaired=replaced)
