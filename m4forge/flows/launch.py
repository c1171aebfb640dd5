"""Starts a build, or serves the flows. Imports Prefect only if there is a server to report to."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from m4forge.errors import InputError
from m4forge.flows import cluster
from m4forge.flows.processes import PoolRunner, process_pool
from m4forge.pipeline.build import Until, run_build
from m4forge.pipeline.recipe import CheckedRecipe, load_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.pipeline.runner import Progress, Runner, usable_cores
from m4forge.pipeline.summary import require_success
from m4forge.schemas.report import BuildReport
from m4forge.store.remote import Remote
from m4forge.store.workspace import Workspace

DEPLOYMENT = "build-m4bench-v2"
PUBLISH_DEPLOYMENT = "publish-release"
EVALUATE_DEPLOYMENT = "evaluate-model"

_USUAL_API_URL = "http://127.0.0.1:4200/api"


def build(
    recipe: str | Path | None = None,
    *,
    workspace: str | Path = "workspace",
    workers: int | None = None,
    until: Literal["records"] | None = None,
    dask: str | None = None,
    images: str | Path | None = None,
    progress: Progress | None = None,
) -> BuildReport:
    """Builds as `m4forge build` does. Call it under `if __name__ == "__main__":`.

    If PREFECT_API_URL is set, it is a run of the flow on that server.
    """
    # Before Prefect records them.
    if dask is not None:
        cluster.require_usable(dask)
    remote = None if images is None else Remote.named(str(images))
    place, named = Workspace.at(workspace), str(recipe) if recipe else None
    if not (url := os.environ.get("PREFECT_API_URL")):
        checked, workers = load_recipe(find_recipe(named)), workers or usable_cores()
        with process_pool(workers) as pool:
            runner = PoolRunner(pool, workers, progress)
            report = build_with(runner, checked, place, until, dask, remote)
        require_success(report)
        return report

    _require_server(url, "Start it, or unset PREFECT_API_URL to build without one.")
    with ExitStack() as stack:
        # The caller shows progress and errors; the server still gets the full log.
        stack.enter_context(_environment(PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL"))

        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_URL, temporary_settings

        from m4forge.flows.build import build as flow
        from m4forge.flows.tasks import progress_listener

        stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        stack.callback(EventsWorker.drain_all)
        stack.callback(APILogWorker.drain_all)
        stack.callback(progress_listener.reset, progress_listener.set(progress))
        images = remote.url if remote else None
        return flow(named, str(place.root), workers, until, dask=dask, images=images)


def build_with(
    runner: Runner,
    recipe: CheckedRecipe,
    workspace: Workspace,
    until: Until | None,
    dask: str | None,
    remote: Remote | None,
    log: Callable[[str], None] | None = None,
) -> BuildReport:
    """`log` is the flow run's, if this is one."""
    recipe.require_inputs()
    workspace.create()
    if remote := remote or workspace.images.remote:
        workspace.images.keep_at(remote)
    if not dask:
        return run_build(recipe, workspace, runner, until)
    from m4forge.flows.cluster.runner import cluster_runner

    with cluster_runner(dask, recipe, workspace, runner, log) as on_cluster:
        return run_build(recipe, workspace, on_cluster, until)


def is_up(api_url: str) -> bool:
    """Any answer counts, as a server may want a key first."""
    import httpx

    try:
        httpx.get(f"{api_url}/health", timeout=10)
    except (httpx.TransportError, httpx.InvalidURL):
        return False
    return True


def serve(workspace: Workspace) -> None:
    from prefect import serve as serve_deployments
    from prefect.deployments.runner import RunnerDeployment
    from prefect.settings import PREFECT_API_URL, temporary_settings
    from prefect.types.entrypoint import EntrypointType

    from m4forge.flows.build import build as build_flow
    from m4forge.flows.evaluate import evaluate as evaluate_flow
    from m4forge.flows.publish import publish as publish_flow

    url = PREFECT_API_URL.value() or _USUAL_API_URL
    _require_server(url, "Run `prefect server start`, or set PREFECT_API_URL to your server.")
    with temporary_settings({PREFECT_API_URL: url}):
        deployment = partial(
            RunnerDeployment.from_flow,
            parameters={"workspace": str(workspace.root)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        serve_deployments(
            deployment(build_flow, DEPLOYMENT),
            deployment(publish_flow, PUBLISH_DEPLOYMENT),
            deployment(evaluate_flow, EVALUATE_DEPLOYMENT),
            limit=1,
        )


def _require_server(url: str, cure: str) -> None:
    if not is_up(url):
        raise InputError(f"No Prefect server answers at {url}. {cure}")


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
