"""What the workspace's runs replied to a release's items."""

from collections.abc import Iterator
from typing import NamedTuple

from m4forge.errors import InputError
from m4forge.evaluation.asking.own import benchmark_of
from m4forge.evaluation.marking import Mark, marks_of
from m4forge.evaluation.run import Run
from m4forge.evaluation.run_files import merged, read_runs
from m4forge.exports.naming import folder_name
from m4forge.exports.release import is_version
from m4forge.schemas.manifest import Manifest
from m4forge.store.workspace import Workspace

Key = tuple[str, str]
"""An item's task and id."""


class Reply(NamedTuple):
    outcome: str
    letter: str | None
    text: str
    is_miss: bool
    """A failed request is none, as it says nothing of the model."""

    @classmethod
    def of(cls, mark: Mark) -> "Reply":
        is_ungraded = mark.credit is None and mark.outcome == "wrong"
        return cls(
            "not graded" if is_ungraded else mark.outcome,
            mark.letter,
            mark.answer.reply or mark.answer.failure or "",
            mark.credit is not None and mark.credit < 1,
        )


def replies_to(
    manifest: Manifest, workspace: Workspace
) -> tuple[dict[str, dict[Key, Reply]], list[str]]:
    """By each run's title, and with a note on every file that was left out."""
    benchmark, notes = benchmark_of(manifest), []

    def runs() -> Iterator[Run]:
        # `eval` files a release from elsewhere under its name and version.
        for folder in (*filter(is_version, [manifest.version]), folder_name(str(benchmark))):
            for path in sorted((workspace.evaluations / folder).glob("*.json")):
                try:
                    [run] = read_runs([str(path)], workspace)
                except InputError as error:
                    notes.append(str(error))
                    continue
                if run.benchmark.content == benchmark.content:
                    yield run
                elif run.benchmark.name == benchmark.name:
                    notes.append(f"{run.title} is left out: it answered another {benchmark}.")

    replies = {
        run.title: {mark.answer.item: Reply.of(mark) for mark in marks_of(run)}
        for run in merged(runs())
    }
    return replies, notes
