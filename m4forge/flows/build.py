"""The `m4bench` flow."""

from typing import Literal

from prefect import flow, get_run_logger
from prefect.artifacts import create_markdown_artifact

from m4forge.flows.runner import prefect_runner
from m4forge.pipeline.build import run_build
from m4forge.pipeline.recipe import load_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.pipeline.runner import usable_cores
from m4forge.pipeline.summary import require_success, summary_markdown
from m4forge.schemas.report import BuildReport
from m4forge.store.workspace import Workspace


@flow(name="m4bench", persist_result=False)
def build(
    recipe: str | None = None,
    workspace: str = "workspace",
    workers: int | None = None,
    until: Literal["records"] | None = None,
) -> BuildReport:
    """Builds a benchmark from a recipe, into the review queue and both draft versions.

    Args:
        recipe: A file or a bundled name. Default: ./m4forge.yaml, else the demo.
        workspace: The folder for the database, the images and the releases.
        workers: How many processes do image work. Default: one for each core.
        until: Stop after this stage.
    """
    file = find_recipe(recipe)
    get_run_logger().info("Building %s", file.description)
    with prefect_runner(workers or usable_cores()) as runner:
        report = run_build(load_recipe(file), Workspace.at(workspace), runner, until)
    create_markdown_artifact(summary_markdown(report), key="build-summary")
    require_success(report)
    return report
