"""Looks at the repositories, changing nothing, and refuses those that a version must not go to."""

from collections.abc import Iterator
from dataclasses import dataclass

from m4forge.errors import InputError, M4ForgeError
from m4forge.exports.hub.client import HubRepo, RepoState, has_token
from m4forge.exports.hub.marker import MARKER
from m4forge.exports.hub.request import Request
from m4forge.exports.release import precedence
from m4forge.schemas.row import Naming


@dataclass(frozen=True)
class Destination:
    repo: HubRepo
    naming: Naming
    state: RepoState | None
    """None if it is yet to be created."""


def open_destinations(
    name: str, version: str, request: Request
) -> tuple[list[Destination], list[str]]:
    """With warnings. Makes every refusal that needs no look at the release's files."""
    repos = {naming: HubRepo(id) for naming, id in request.repos.items()}
    if not has_token():
        if not request.dry_run:
            raise InputError("Publishing needs a token. Set HF_TOKEN, or run `hf auth login`.")
        unasked = "There is no token, so the Hub was not asked. The repositories count as new."
        return [Destination(repo, naming, None) for naming, repo in repos.items()], [unasked]
    destinations = [Destination(repo, naming, repo.state()) for naming, repo in repos.items()]
    warnings: list[str] = []
    for one in destinations:
        if one.state is None:
            one.repo.require_creatable()
            continue
        one.repo.require_writable()
        _require_ours(one.repo.id, one.state, name, one.naming)
        _require_no_step_back(one.repo.id, one.state, version)
        _require_no_exposure(one.repo, one.state, version, request)
        warnings += _warnings(one.repo.id, one.state, version, request)
    if request.withhold_answers:
        warnings += _answers_elsewhere(request)
    return destinations, warnings


def _require_ours(repo: str, state: RepoState, name: str, naming: Naming) -> None:
    marker = state.marker
    if marker and (marker.name, marker.naming) != (name, naming):
        raise M4ForgeError(
            f"{repo} holds the {marker.naming} version of '{marker.name}', and this is the "
            f"{naming} version of '{name}'. Give another repository."
        )
    ours = {MARKER, *marker.files} if marker else set()
    if foreign := sorted(state.files.keys() - ours):
        more = f" and {len(foreign) - 3} more" if foreign[3:] else ""
        raise M4ForgeError(
            f"{repo} holds files that m4forge did not publish, which would be lost: "
            f"{', '.join(foreign[:3])}{more}. Remove them, or give another repository."
        )


def _require_no_step_back(repo: str, state: RepoState, version: str) -> None:
    latest = state.marker.version if state.marker else version
    if version not in state.tags and precedence(version) < precedence(latest):
        raise M4ForgeError(
            f"{repo} is at {latest}, and publishing {version} would take its readers back. Release "
            "it under a later number, or give another repository."
        )


def _require_no_exposure(repo: HubRepo, state: RepoState, version: str, request: Request) -> None:
    if state.private is False and not request.public:
        raise M4ForgeError(
            f"{repo.id} is public. Add --public to publish there, or make it private on the Hub."
        )
    withheld_so_far = state.marker is not None and state.marker.withheld
    if withheld_so_far and request.withhold_answers is None and version not in state.tags:
        raise M4ForgeError(
            f"{repo.id} withholds its test answers. Add --withhold-answers to keep it so, or "
            "--reveal-answers."
        )
    opening = state.private and request.public
    if opening and request.withhold_answers and (versions := _with_answers(repo)):
        raise M4ForgeError(
            f"Making {repo.id} public would show the test answers of {versions} in its history. "
            "Give a new repository."
        )


def _warnings(repo: str, state: RepoState, version: str, request: Request) -> Iterator[str]:
    if state.private and request.public:
        tags = f" ({', '.join(sorted(state.tags, key=precedence))})" if state.tags else ""
        yield f"{repo} becomes public, and so does its whole history{tags}."
    if state.marker and state.marker.version not in (version, *state.tags):
        yield f"{state.marker.version} in {repo} has no tag, as its publishing was cut short."


def _answers_elsewhere(request: Request) -> Iterator[str]:
    for repo in map(HubRepo, (request.repo, request.path_named_repo)):
        if repo.state() and (versions := _with_answers(repo)):
            yield f"Whoever can read {repo.id} has the test answers of {versions}."


def _with_answers(repo: HubRepo) -> str:
    versions = {marker.version for marker in repo.history() if not marker.withheld}
    return ", ".join(sorted(versions, key=precedence))
