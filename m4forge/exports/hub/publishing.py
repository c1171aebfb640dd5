"""A publish: every check on both repositories, then for each one commit and its tag."""

from collections.abc import Callable
from dataclasses import dataclass

from m4forge.errors import M4ForgeError
from m4forge.exports.hub.destinations import Destination, open_destinations
from m4forge.exports.hub.gates import release_warnings, require_publishable
from m4forge.exports.hub.report import PublishReport, RepoReport
from m4forge.exports.hub.request import Request
from m4forge.exports.hub.staging import LocalFile, scratch_folder, stage
from m4forge.exports.release import Release, find_release
from m4forge.exports.verify import require_intact
from m4forge.store.workspace import Workspace

_Progress = Callable[[str, str, int, int], None]


@dataclass(frozen=True)
class _Plan:
    to: Destination
    uploads: dict[str, LocalFile]
    deletions: list[str]
    tagged: bool


def publish(
    version: str,
    workspace: Workspace,
    request: Request,
    warn: Callable[[str], None] = lambda _: None,
    progress: _Progress = lambda *_: None,
) -> PublishReport:
    """Run again, it goes on from what the Hub has. `warn` is called before anything changes."""
    release = Release.at(find_release(version, workspace))
    require_publishable(release, request)
    require_intact(release.folder)
    name, version = release.manifest.name, release.manifest.version
    destinations, of_repos = open_destinations(name, version, request)
    warnings, plans = [*release_warnings(release, request), *of_repos], []
    with scratch_folder(workspace) as scratch:
        for to in destinations:
            staged = stage(release, to.naming, request, scratch / to.naming)
            plans.append(_plan(to, staged.files, version))
            warnings += [line for line in staged.left_out if line not in warnings]
        report = PublishReport(
            name=name,
            version=version,
            dry_run=request.dry_run,
            withheld=bool(request.withhold_answers),
            repos=tuple(_described(plan, request.public) for plan in plans),
            warnings=tuple(warnings),
        )
        for warning in warnings:
            warn(warning)
        if not request.dry_run:
            _carry_out(plans, version, request.public, progress)
    return report


def _plan(to: Destination, files: dict[str, LocalFile], version: str) -> _Plan:
    if to.state is None:
        return _Plan(to, files, [], tagged=False)
    tagged = version in to.state.tags
    there = to.repo.files(version) if tagged else to.state.files
    uploads = {p: file for p, file in files.items() if p not in there or not there[p].equals(file)}
    deletions = sorted(there.keys() - files.keys())
    if tagged and (differing := [*uploads, *deletions]):
        raise M4ForgeError(
            f"{to.repo.id} has the tag {version} with other content, and a version never changes "
            f"({len(differing)} files differ, such as {', '.join(differing[:3])}). Repeat the "
            "--with and --withhold-answers that it was published with, or release a new number."
        )
    return _Plan(to, uploads, deletions, tagged)


def _described(plan: _Plan, public: bool) -> RepoReport:
    return RepoReport(
        repo=plan.to.repo.id,
        url=plan.to.repo.url,
        naming=plan.to.naming,
        public=public,
        action="none" if plan.tagged else "update" if plan.to.state else "create",
        uploads={path: file.path.stat().st_size for path, file in plan.uploads.items()},
        deletions=tuple(plan.deletions),
    )


def _carry_out(plans: list[_Plan], version: str, public: bool, progress: _Progress) -> None:
    heads = [p.to.state.head if p.to.state else p.to.repo.create(not public) for p in plans]
    for plan, head in zip(plans, heads, strict=True):
        if not plan.tagged:
            plan.to.repo.tag(version, _commit(plan, head, version, progress))
    for to in (plan.to for plan in plans):
        if public and to.state and to.state.private:
            to.repo.make_public()


def _commit(plan: _Plan, head: str, version: str, progress: _Progress) -> str:
    def uploaded(count: int) -> None:
        progress("upload", plan.to.repo.id, count, len(plan.uploads))

    if not plan.uploads and not plan.deletions:  # The last run was cut just before its tag.
        return head
    return plan.to.repo.commit(plan.uploads, plan.deletions, head, f"Publish {version}", uploaded)
