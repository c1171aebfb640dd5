"""A build's report in words and tables."""

from collections.abc import Iterable, Iterator

from m4forge.errors import M4ForgeError
from m4forge.exports.card import markdown_text
from m4forge.llm.client import BUDGET_REACHED
from m4forge.schemas.audit import AuditReport, Finding, TaskAudit
from m4forge.schemas.drops import DropCount
from m4forge.schemas.llm import Estimate, Usage
from m4forge.schemas.report import BuildReport, TaskReport

AUDIT_HEADER = ("Task", "Items", "Further", "Chance", "Best blind score", "Lead at most", "Verdict")


def drop_rows(report: BuildReport) -> Iterator[tuple[str, DropCount]]:
    for source in report.sources:
        yield from ((f"source {source.name}", drop) for drop in source.dropped)
    for task in report.tasks:
        yield from ((f"task {task.name}", drop) for drop in task.dropped)


def build_table(report: BuildReport) -> tuple[list[str], list[list[object]]]:
    audits = {row[0]: row for row in audit_rows(report.audit)} if report.audit else {}
    has_twins = any(task.twins for task in report.tasks)
    header = ["Task", "Asked", "Built", *["Twins"] * has_twins, *AUDIT_HEADER[3:] * bool(audits)]
    rows = [
        [t.name, t.requested, t.built, *[t.twins] * has_twins, *audits.get(t.name, ())[3:]]
        for t in report.tasks
    ]
    return header, [[*row, *[""] * (len(header) - len(row))] for row in rows]


def why_short(task: TaskReport) -> Iterator[str]:
    if task.shortfall > 0:
        most = max(task.dropped, key=lambda drop: drop.count, default=None)
        why = (
            f"The commonest reason for a drop: {most.reason}." if most else "It needs more samples."
        )
        yield f"There is a shortfall of {task.shortfall}. {why}"


def urgent_remarks(report: BuildReport) -> Iterator[str]:
    """What stands in the way of a release, lost data or verdicts, or cost money."""
    for source in report.sources:
        if source.dropped:
            most = max(source.dropped, key=lambda drop: drop.count)
            if 10 * (count := sum(drop.count for drop in source.dropped)) >= source.samples:
                yield f"Source {source.name}: {count} drops, mostly for: {most.reason}."
    yield from (f"{task.name}: {why}" for task in report.tasks for why in why_short(task))
    yield from _making_remarks(report)
    for task in report.audit.tasks if report.audit else ():
        remarks = [*_faults(task, task.blocking), *task.notes]
        yield from (f"{task.task}: {remark}" for remark in remarks)
    yield from report.audit.notes if report.audit else ()


def all_remarks(report: BuildReport) -> Iterator[str]:
    yield from (f"{task.name}: {why}" for task in report.tasks for why in why_short(task))
    yield from _making_remarks(report)
    yield from report.license_warnings
    yield from audit_remarks(report.audit) if report.audit else ()


def audit_rows(report: AuditReport) -> Iterator[tuple[object, ...]]:
    for task in report.tasks:
        best = f"{task.best.accuracy:.0%} by {task.best.probe}" if task.best else ""
        bound = "" if task.lead_points is None else f"{task.lead_points} points"
        yield (
            *(task.task, task.n, task.further or "", f"{task.chance:.0%}"),
            *(best, bound, task.standing),
        )


def audit_remarks(report: AuditReport) -> Iterator[str]:
    """Leaks, faults and doubts. What holds for all tasks is said once."""
    first, *others = [task.notes for task in report.tasks] or [()]
    common = [note for note in first if others and all(note in notes for notes in others)]
    for task in report.tasks:
        yield from (f"{task.task}: {remark}" for remark in _remarks(task) if remark not in common)
    yield from common
    yield from report.notes


def _faults(task: TaskAudit, leaks: Iterable[Finding]) -> Iterator[str]:
    for finding in sorted(leaks, key=lambda finding: -finding.accuracy):
        if not finding.echo:
            waived = f" Waived: {finding.waiver}" if finding.waiver else ""
            yield f"{finding.cue} ({finding.probe}).{waived}"
    for fault in task.faults:
        yield f"{fault.count} x {fault.reason} (such as {fault.examples[0]})."


def _remarks(task: TaskAudit) -> Iterator[str]:
    yield from _faults(task, task.leaks)
    if task.repaired:
        yield f"{task.repaired} guessable items were replaced."
    yield from task.notes
    if task.waiver:
        yield f"Not shown clean. Waived: {task.waiver}"


def _making_remarks(report: BuildReport) -> Iterator[str]:
    for task in report.tasks:
        if options := task.model_options:
            yield (
                f"{task.name}: {options.made} questions have model-made options; "
                f"{options.usable} of {options.proposed} proposals were usable."
            )
            for fallback in options.fallbacks:
                yield f"{task.name}: {fallback.count} fell back on rules ({fallback.reason})."
        if paths := report.reasoning.get(task.name):
            dropped = "".join(f"; {drop.count} x {drop.reason}" for drop in paths.dropped)
            yield f"{task.name}: {paths.kept} of {paths.asked} reasoning paths were kept{dropped}."
        if task.flagged:
            yield f"{task.name}: {task.flagged} flagged. See `m4forge review list --flagged`."
    for gone in report.departures:
        yield (
            f"{gone.task}: {gone.count} reviewed items have left the draft, as {gone.reason}. "
            "Their verdicts are kept, and no release has changed."
        )
    for who, usage in (("Model", report.llm), ("Editor", report.editor)):
        if usage:
            replies = f"Replies cached: {usage.cached}; failed: {usage.failed}."
            yield f"{who}: {spending(usage)}. {replies}"


def spending(figures: Usage | Estimate) -> str:
    cost = "price unknown" if figures.dollars is None else f"${figures.dollars:.4f}"
    tokens = f"{figures.input_tokens} tokens in and {figures.output_tokens} out"
    return f"{figures.calls} calls, {tokens}, {cost}"


def summary_markdown(report: BuildReport) -> str:
    def row(*cells: object) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    audit = []
    if report.audit:
        audit = ["", row(*AUDIT_HEADER), "|---|--:|--:|--:|---|--:|---|"]
        audit += [*(row(*cells) for cells in audit_rows(report.audit)), ""]
    return "\n".join(
        [
            f"# {markdown_text(report.name)}\n",
            "| Task | Source | Asked | Built | Shortfall |\n|---|---|--:|--:|--:|",
            *(row(t.name, t.source, t.requested, t.built, t.shortfall) for t in report.tasks),
            *(audit or [""]),
            *(f"- {markdown_text(remark)}" for remark in all_remarks(report)),
            "\n| Dropped by | Count | Why | For example |\n|---|--:|---|---|",
            *(row(by, d.count, d.reason, "; ".join(d.examples)) for by, d in drop_rows(report)),
            "",
            *(f"- {markdown_text(output)}" for output in report.outputs),
        ]
    )


def require_success(report: BuildReport) -> None:
    """A shortfall is only reported, but a build that makes nothing, or is cut short, has failed."""
    if report.editor and report.editor.budget_reached:
        raise M4ForgeError(
            f"The budget was reached ({spending(report.editor)}) before the editor was done. All "
            "that was made is kept. Raise `budget_usd` and build again; no reply is paid for twice."
        )
    unpaid = sum(drop.count for _, drop in drop_rows(report) if drop.reason == BUDGET_REACHED)
    if unpaid and report.llm:
        raise M4ForgeError(
            f"The budget was reached ({spending(report.llm)}), so {unpaid} questions got no "
            f"options. The {sum(task.built for task in report.tasks)} items that were made are "
            "kept. Raise `llm.budget_usd` and build again; no reply is paid for twice."
        )
    lost = (drop for paths in report.reasoning.values() for drop in paths.dropped)
    if (unwritten := sum(d.count for d in lost if d.reason == BUDGET_REACHED)) and report.llm:
        raise M4ForgeError(
            f"The budget was reached ({spending(report.llm)}), so {unwritten} reasoning paths "
            "were not written. All else is kept. Raise `llm.budget_usd` and build again; no reply "
            "is paid for twice."
        )
    if not any(task.built for task in report.tasks):
        reasons = "".join(
            f"\n  {by}: {drop.count} x {drop.reason} (such as {drop.examples[0]})"
            for by, drop in drop_rows(report)
        )
        raise M4ForgeError(
            f"No items could be built from these sources, so nothing was written.{reasons}"
        )
