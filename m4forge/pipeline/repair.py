"""Replaces a task's invalid items, its most guessable ones, and those that are too easy."""

from collections.abc import Set
from dataclasses import replace
from itertools import count

from m4forge.audit.judging import WIDEST_MARGIN, Lead
from m4forge.pipeline.entry import Entry, Selected
from m4forge.pipeline.select_and_audit import Probing

_ROUNDS, _HARDENING_ROUNDS = 8, 16
# Not the pretrained baseline, or the items would depend on what is installed.
_SIMPLE = {"pixel_difference", "colour_histogram", "edge_matching"}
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
        suspects.update(finding.probe for finding in mended.judgement.audit.blocking)
        if not (worst := _worst_lead(mended, suspects)):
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


def harden(entry: Entry, probing: Probing) -> None:
    """Discards what a simple comparison solves beyond chance. To go below would be a cue too."""
    for seed in range(1, _HARDENING_ROUNDS + 1):
        selected = entry.select(replace(probing, seed=-seed, is_whole=True, pretrained=False))()
        if not (selected.notes.built and (worst := _worst_lead(selected, _SIMPLE))):
            break
        entry.discard(selected, dict.fromkeys(worst.surplus, "a simple comparison solves it"))


def with_remark_if_easy(selected: Selected) -> Selected:
    audit = selected.judgement.audit
    notes = [
        f"It is not hard: {one.probe} still gets {one.accuracy:.0%}."
        for one in audit.findings
        if one.probe in _SIMPLE and one.accuracy > audit.chance + WIDEST_MARGIN
    ]
    return selected.amended(notes=(*audit.notes, *notes))


def _worst_lead(selected: Selected, probes: Set[str]) -> Lead | None:
    leads = selected.judgement.leads
    own = [leads[probe] for probe in sorted(probes & leads.keys())]
    worst = max(own, key=lambda lead: lead.excess, default=None)
    return worst if worst and worst.excess >= _STANDARD_ERRORS_LEFT else None
