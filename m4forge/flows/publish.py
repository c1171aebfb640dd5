"""The `publish` flow."""

from functools import partial
from typing import Literal

from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact

from m4forge.exports.card import markdown_text
from m4forge.exports.hub import publishing
from m4forge.exports.hub.report import PublishReport
from m4forge.exports.hub.request import Request
from m4forge.flows.tasks import run_stage
from m4forge.store.workspace import Workspace


@flow(name="publish", persist_result=False)
def publish(
    version: str,
    repo: str,
    workspace: str = "workspace",
    paths_repo: str | None = None,
    public: bool = False,
    only: Literal["neutral", "path-named"] | None = None,
    withhold_answers: bool | None = None,
    exports: list[str] | None = None,
    demo: bool = False,
    dry_run: bool = False,
) -> PublishReport:
    """Pushes both versions of a release to the Hugging Face Hub, and tags them.

    Args:
        version: A release in the workspace, such as 1.0.0.
        repo: ORG/NAME, which gets the neutral version.
        workspace: The folder for the database, the images and the releases.
        paths_repo: Gets the path-named version. Default: ORG/NAME-paths.
        public: Open the repositories, and their history, to all.
        only: Push only this version.
        withhold_answers: Leave out the test split's keys; if false, reveal withheld ones.
        exports: Formats to upload too.
        demo: Allow the demo, built for want of a recipe.
        dry_run: Change nothing on the Hub.
    """
    request = Request(
        repo, paths_repo, public, only, withhold_answers, exports or (), demo, dry_run
    )
    return publish_stage(version, Workspace.at(workspace), request)


def publish_stage(version: str, workspace: Workspace, request: Request) -> PublishReport:
    logger = get_run_logger()
    work = partial(publishing.publish, version, workspace, request, logger.warning)
    report = run_stage("publish", request.repo, work)
    for outcome in report.outcomes():
        logger.info(outcome)
    lines = (f"- {markdown_text(line)}" for line in (*report.outcomes(), *report.warnings))
    create_markdown_artifact("\n".join(lines), key="publish-summary")
    return report
