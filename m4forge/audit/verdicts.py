"""What a task's verdict owes to other audits of its entry, and to its waivers."""

from collections.abc import Iterable, Mapping

from m4forge.audit.findings import best_of
from m4forge.schemas.audit import TOO_FEW, Finding, TaskAudit


def widened(own: TaskAudit, wider: TaskAudit) -> TaskAudit:
    """`wider` judged the task's items among others. It decides what they alone leave open."""
    further = max(0, wider.n + wider.further - own.n)
    if own.verdict != TOO_FEW or not (own.best and wider.best):
        return with_leaks(own, wider.leaks)
    if wider.verdict == TOO_FEW and not further:
        return own
    findings = {finding.probe: finding for finding in (*own.findings, *wider.findings)}
    return own.model_copy(
        update={
            "verdict": wider.verdict,
            "chance": wider.chance,
            "best": wider.best,
            "lead_bound": wider.lead_bound,
            "findings": tuple(findings.values()),
            "further": further,
            "best_alone": own.best if further else None,
            "notes": (*filter(None, [wider.doubt]), *own.notes[1:]),
        }
    )


def with_leaks(audit: TaskAudit, leaks: Iterable[Finding]) -> TaskAudit:
    """Fewer items hide a leak from the probes, but not from the models that are tested."""
    found = {finding.probe for finding in audit.leaks}
    if not (standing := {leak.probe: leak for leak in leaks if leak.probe not in found}):
        return audit
    findings = tuple(({finding.probe: finding for finding in audit.findings} | standing).values())
    bounds = [leak.high - audit.chance for leak in standing.values()]
    note = f"Another audit of this entry's items found the leak to {', '.join(standing)}."
    return audit.model_copy(
        update={
            "verdict": "leaky",
            "best": best_of(findings),
            "lead_bound": round(max(audit.lead_bound or 0, *bounds), 4),
            "findings": findings,
            "notes": (note, *audit.notes[bool(audit.doubt) :]),
        }
    )


def under_waivers(audit: TaskAudit, waivers: Mapping[str, str]) -> TaskAudit:
    """Whoever accepts a leak to the probe that does best accepts the suspicion of one too."""

    def waived(finding: Finding) -> Finding:
        # A pretrained probe sees no more than the plain one of its name.
        waiver = waivers.get(finding.probe) or waivers.get(finding.probe.removesuffix("_embedding"))
        return finding.model_copy(update={"waiver": waiver if finding.role == "gate" else None})

    best = audit.best and waived(audit.best)
    waiver = waivers.get(TOO_FEW) or (best and best.waiver)
    return audit.model_copy(
        update={
            "best": best,
            "findings": tuple(map(waived, audit.findings)),
            "waiver": waiver if audit.verdict == TOO_FEW else None,
        }
    )
