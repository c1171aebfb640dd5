"""What in a release itself stops a publish, or deserves a warning."""

from collections.abc import Iterator

from m4forge.errors import InputError, M4ForgeError
from m4forge.exports.hub.request import Request
from m4forge.exports.release import Release
from m4forge.rules.licenses import license_warnings, licenses_of
from m4forge.schemas.manifest import DRAFT


def require_publishable(release: Release, request: Request) -> None:
    manifest = release.manifest
    if manifest.version == DRAFT:
        raise InputError("A draft is never published. Run `m4forge release 1.0.0` first.")
    if manifest.unnamed_demo and not request.demo:
        raise InputError(
            f"{manifest.version} is the demo, which was built because no recipe was given. Build "
            "your own recipe, or add --demo to publish the demo."
        )
    used = {row.item.source for row in release.rows}
    if closed := [s.name for s in manifest.sources if not s.redistributable and s.name in used]:
        raise M4ForgeError(
            f"{manifest.version} shows images from sources that are not redistributable: "
            f"{', '.join(closed)}. Release a version without them, or share the recipe instead."
        )
    if request.withhold_answers and all(row.item.split != "test" for row in release.rows):
        raise InputError(f"{manifest.version} has no test split. Remove --withhold-answers.")


def release_warnings(release: Release, request: Request) -> Iterator[str]:
    items = [row.item for row in release.rows]
    audit = release.manifest.audit
    if unshown := [task.task for task in audit.tasks if task.verdict != "clean"] if audit else []:
        yield f"Not shown clean, as the card says: {', '.join(unshown)}."
    yield from license_warnings(licenses_of(items), release.manifest.sources)
    if not request.withhold_answers:
        return
    if not request.only:
        yield "The path-named version is not pushed, as its paths give answers away."
    if twins := sum(not item.answerable and item.split == "test" for item in items):
        yield (
            f"{twins} test items are unanswerable twins. Whoever compares one with its original "
            "can narrow down both keys."
        )
