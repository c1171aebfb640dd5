"""A build's report in words and tables."""

from collections.abc import Iterator

from m4forge.errors import M4ForgeError
from m4forge.exports.card import markdown_text
from m4forge.schemas.drops import DropCount
from m4forge.schemas.report import BuildReport


def drop_rows(report: BuildReport) -> Iterator[tuple[str, DropCount]]:
    for source in report.sources:
        yield from ((f"source {source.name}", drop) for drop in source.dropped)
    for task in report.tasks:
        yield from ((f"task {task.name}", drop) for drop in task.dropped)


def summary_markdown(report: BuildReport) -> str:
    def row(*cells: object) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    return "\n".join(
        [
            f"# {markdown_text(report.name)}\n",
            "| Task | Source | Asked | Built | Shortfall |\n|---|---|--:|--:|--:|",
            *(row(t.name, t.source, t.requested, t.built, t.shortfall) for t in report.tasks),
            "\n| Dropped by | Count | Why | For example |\n|---|--:|---|---|",
            *(row(by, d.count, d.reason, "; ".join(d.examples)) for by, d in drop_rows(report)),
            "",
            *(f"- {markdown_text(output)}" for output in report.outputs),
        ]
    )


def require_items(report: BuildReport) -> None:
    """A shortfall is only reported, but a build that makes nothing at all has failed."""
    if not any(task.built for task in report.tasks):
        reasons = "".join(
            f"\n  {by}: {drop.count} x {drop.reason} (such as {drop.examples[0]})"
            for by, drop in drop_rows(report)
        )
        raise M4ForgeError(
            f"No items could be built from these sources, so nothing was written.{reasons}"
        )
