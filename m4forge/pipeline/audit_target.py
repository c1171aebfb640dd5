"""Audits whatever `m4forge audit` is pointed at, and writes the page."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from m4forge.audit.benchmark import Benchmark
from m4forge.audit.judging import Terms
from m4forge.audit.page import render_page
from m4forge.audit.probe import probe_names
from m4forge.audit.targets import Reading, read_benchmark
from m4forge.errors import InputError, suggest
from m4forge.exports.naming import folder_name
from m4forge.exports.release import is_release, read_manifest
from m4forge.pipeline.auditing import Audit
from m4forge.pipeline.models import model_for
from m4forge.pipeline.recorded import recorded_terms
from m4forge.pipeline.runner import Runner
from m4forge.review.log import Status
from m4forge.review.queue import ReviewQueue
from m4forge.schemas.audit import AuditReport
from m4forge.schemas.manifest import DRAFT, Manifest
from m4forge.schemas.row import NAMINGS
from m4forge.store.files import write_file
from m4forge.store.leaks import note_leaks, noted_leaks
from m4forge.store.workspace import Workspace


def audit_target(
    target: str | None,
    reading: Reading,
    waived: Sequence[str],
    llm: Mapping[str, object] | None,
    page: Path | None,
    workspace: Workspace,
    runner: Runner,
) -> tuple[AuditReport, Path]:
    """Returns the report, and where its page was written."""
    for probe in waived:
        if probe not in probe_names():
            raise InputError(
                f"--waive: there is no probe '{probe}'. {suggest(probe, probe_names())}"
            )
    target = _located(target, workspace)
    if page and _is_within(page, target):
        raise InputError(f"{page} is in what is being audited. Give another --report.")
    with TemporaryDirectory(prefix="m4forge-audit-") as scratch:
        audit, manifest = _read(target, reading, workspace, Path(scratch))
        extra = dict.fromkeys(waived, "Given on the command line.")
        terms = {task: audit.terms.get(task, Terms()) for task in audit.benchmark.tasks}
        terms = {task: replace(t, waivers={**extra, **t.waivers}) for task, t in terms.items()}
        # A stranger's manifest must not say where this user's key is sent.
        own = manifest if _is_within(Path(target), str(workspace.root)) else None
        client, most = model_for(llm, own, workspace)
        cache = workspace.parts("select_and_audit") if own else Path(scratch)
        report = replace(audit, terms=terms).run(runner, cache, client, most)
        funnel = (manifest.sources, manifest.tasks) if manifest else ((), ())
        # Many a benchmark's file is called `items` or `test`, and only its folder says which it is.
        file = Path(target).resolve()
        title = f"{file.parent.name}/{file.name}" if file.is_file() else report.name
        html = render_page(report, replace(audit.benchmark, name=title), *funnel)
    # Other readings, such as one of the path-named version, say nothing of what is released.
    if Path(target).resolve() in (draft := workspace.release(DRAFT), draft / "neutral"):
        note_leaks(workspace, report)
    page = page or _usual_page(report.name, target, workspace)
    write_file(page, html.encode())
    return report, page


def _located(target: str | None, workspace: Workspace) -> str:
    """A version's name stands for its folder in the workspace."""
    if target is not None and Path(target).exists():
        return target
    if is_release(folder := workspace.release(target or DRAFT)):
        return str(folder)
    if target is None or target == DRAFT:
        raise InputError(
            f"Nothing has been built in {workspace.root} yet. Run `m4forge build`, or name a "
            "benchmark to audit."
        )
    return target


def _read(
    target: str, reading: Reading, workspace: Workspace, scratch: Path
) -> tuple[Audit, Manifest | None]:
    path = Path(target).resolve()
    is_one_naming = path.name in NAMINGS and is_release(path.parent)
    if not (is_one_naming or is_release(path)):
        return Audit(read_benchmark(target, reading, scratch)), None

    root = path.parent if is_one_naming else path
    manifest, rejected, leaks = read_manifest(root), set(), {}
    if root == workspace.release(DRAFT) and workspace.database.exists():
        statuses = ReviewQueue(workspace).judged()
        rejected = {id for id, status in statuses.items() if status is Status.REJECTED}
        leaks = noted_leaks(workspace)

    def read(folder: Path) -> Benchmark:
        return _without(rejected, read_benchmark(str(folder), reading, scratch))

    name = " ".join([manifest.name, manifest.version, *[path.name] * is_one_naming])
    benchmark = replace(read(path if is_one_naming else root / "neutral"), name=name)
    path_named = {} if is_one_naming else read(root / "path-named").tasks
    names = {
        task: [[image.name for image in question.images] for question in questions]
        for task, questions in path_named.items()
    }
    return Audit(benchmark, recorded_terms(manifest, leaks), names), manifest


def _without(rejected: Collection[str], benchmark: Benchmark) -> Benchmark:
    tasks = {
        task: [question for question in questions if question.id not in rejected]
        for task, questions in benchmark.tasks.items()
    }
    gone = sum(map(len, benchmark.tasks.values())) - sum(map(len, tasks.values()))
    notes = (
        [f"Items that were rejected in review since the build are left out: {gone}."]
        if gone
        else []
    )
    return replace(benchmark, tasks=tasks, notes=[*benchmark.notes, *notes])


def _usual_page(name: str, target: str, workspace: Workspace) -> Path:
    file = f"{folder_name(name)}.html"
    if _is_within(workspace.audits, target):
        return Path(mkdtemp(prefix="m4forge-audit-")) / file
    return workspace.audits / file


def _is_within(path: Path, target: str) -> bool:
    return path.resolve().is_relative_to(Path(target).resolve())
