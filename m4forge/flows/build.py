"""The `m4bench` flow."""

from functools import partial
from typing import Literal

from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact

from m4forge.errors import InputError
from m4forge.exports.hub.destinations import open_destinations
from m4forge.exports.hub.request import Request
from m4forge.flows import cluster
from m4forge.flows.launch import build_with
from m4forge.flows.publish import publish_stage
from m4forge.flows.tasks import prefect_runner, run_stage
from m4forge.pipeline.recipe import CheckedRecipe, load_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.pipeline.release import require_version, run_release
from m4forge.pipeline.runner import ThreadRunner, usable_cores
from m4forge.pipeline.summary import require_success, summary_markdown
from m4forge.schemas.report import BuildReport
from m4forge.store.remote import Remote
from m4forge.store.workspace import Workspace


@flow(name="m4bench", persist_result=False)
def build(
    recipe: str | None = None,
    workspace: str = "workspace",
    workers: int | None = None,
    until: Literal["records"] | None = None,
    version: str | None = None,
    repo: str | None = None,
    paths_repo: str | None = None,
    public: bool = False,
    only: Literal["neutral", "path-named"] | None = None,
    withhold_answers: bool | None = None,
    exports: list[str] | None = None,
    dask: str | None = None,
    images: str | None = None,
) -> BuildReport:
    """Builds a benchmark from a recipe, into the review queue and both draft versions.

    Args:
        recipe: A file or a bundled name. Default: ./m4forge.yaml, else the demo.
        workspace: The folder for the database, the images and the releases.
        workers: How many processes do image work. Default: one for each core.
        until: Stop after this stage.
        version: Then release it under this number, if review and the audit allow.
        repo: Then publish the release there, as ORG/NAME on the Hugging Face Hub.
        paths_repo: Gets the path-named version. Default: ORG/NAME-paths.
        public: Open the repositories, and their history, to all.
        only: Publish only this version.
        withhold_answers: Leave out the test split's keys; if false, reveal withheld ones.
        exports: Formats to publish too.
        dask: The address of a Dask scheduler, whose workers then do the image work.
        images: A URL such as s3://BUCKET/PREFIX, where the workspace then keeps its images.
    """
    if dask is not None:
        cluster.require_usable(dask)
    remote = None if images is None else Remote.named(images)
    if version is not None:
        require_version(version)
    if version and until:
        raise InputError("A build that stops early cannot be released. Remove `until`.")
    if repo is not None and not version:
        raise InputError("Only a numbered release is published. Give `version` with `repo`.")
    if repo is None and any((paths_repo, public, only, withhold_answers, exports)):
        raise InputError("The parameters for publishing need `repo`.")
    request = None
    if repo is not None:
        request = Request(repo, paths_repo, public, only, withhold_answers, exports or ())
    file, place = find_recipe(recipe), Workspace.at(workspace)
    checked = load_recipe(file)
    if version and request:
        _require_a_way_to_publish(checked, version, request)

    get_run_logger().info("Building %s", file.description)
    with prefect_runner(workers or usable_cores()) as runner:
        report = build_with(runner, checked, place, until, dask, remote, get_run_logger().info)
    create_markdown_artifact(summary_markdown(report), key="build-summary")
    require_success(report)
    if version:
        release = partial(run_release, version, place, ThreadRunner(workers=workers))
        get_run_logger().info("Released %s", run_stage("release", version, release).folder)
    if version and request:
        publish_stage(version, place, request)
    return report


def _require_a_way_to_publish(recipe: CheckedRecipe, version: str, request: Request) -> None:
    """What can be known before hours are spent on the build."""
    if recipe.unnamed_demo:
        raise InputError(
            "No recipe was given or found, and the demo is published only by name. Give `recipe`."
        )
    check = partial(open_destinations, recipe.settings.name, version, request)
    run_stage("check the Hub for", request.repo, check)
