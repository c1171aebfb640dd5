"""The deployment, against a real `prefect server start`."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import get_args

import httpx
import pytest

from m4forge import InputError
from m4forge.exports.verify import file_hashes
from m4forge.flows.build import build
from m4forge.pipeline.runner import Stage
from tests.building import build_file, command, write_recipe
from tests.flows.clusters import dask_cluster
from tests.hub_double import WRITER, HubDouble
from tests.llm_double import LlmDouble
from tests.sources.support import serving

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]
EVALUATING = "evaluate/evaluate-model"
DEPLOYMENT = "m4bench/build-m4bench-v2"
PUBLISHING = "publish/publish-release"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := condition():
                return result
        time.sleep(0.3)
    pytest.fail("The server never reached the expected state.")


@contextmanager
def running(arguments, environment, cwd):
    process = subprocess.Popen(arguments, env=environment, cwd=cwd, start_new_session=True)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def hub():
    double = HubDouble()
    with serving(double.handler) as double.url:
        yield double


@pytest.fixture(scope="module")
def server(tmp_path_factory, hub):
    home, port = tmp_path_factory.mktemp("prefect"), free_port()
    url = f"http://127.0.0.1:{port}/api"
    environment = os.environ | {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": url,
        "PREFECT_UI_ENABLED": "false",
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_WORKER_QUERY_SECONDS": "1",
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(home / "hf"),
        "HF_HUB_OFFLINE": "0",
        "HF_TOKEN": WRITER,
    }
    start = [*PREFECT, "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    with running(start, environment, home), httpx.Client(base_url=url, timeout=60) as api:
        eventually(lambda: api.get("/health").is_success)
        yield api, environment


OF_AN_ENTRY = set(get_args(Stage)) - {"ingest", "annotate"}


def prefect(environment, cwd, *arguments):
    subprocess.run([*PREFECT, *arguments], env=environment, cwd=cwd, check=True, timeout=300)


def run(environment, cwd, deployment, **parameters):
    given = (f"--param={name}={value}" for name, value in parameters.items())
    prefect(
        environment, cwd, "deployment", "run", deployment, *given, "--watch", "--watch-interval=1"
    )


def small_recipe(folder, **settings):
    sources = {"s": {"kind": "scenes", "count": 32, "size": [320, 240]}}
    tasks = [
        {"task": "state_invariance", "source": "s", "count": 16, "waive": {"too_few": "Small."}}
    ]
    return write_recipe(folder, sources, tasks, **settings)


def built(workspace):
    return json.loads((workspace / "releases/draft/manifest.json").read_text())["tasks"][0]["built"]


def test_one_served_run_builds_the_local_recipe_releases_and_publishes(server, hub, tmp_path):
    api, environment = server
    small_recipe(tmp_path, review={"policy": "none"}).rename(tmp_path / "m4forge.yaml")
    tags = count()
    hub.cuts = lambda route, _: route == "tag" and next(tags) == 0

    serve = [sys.executable, "-m", "m4forge", "serve", "--workspace", "served"]
    with running(serve, environment, tmp_path):
        eventually(lambda: api.get(f"/deployments/name/{EVALUATING}").is_success)
        run(environment, tmp_path, DEPLOYMENT, version="1.0.0", repo="org/served")
        assert [repo.private for repo in hub.repos.values()] == [True, True]
        opening = {"public": "true", "only": "neutral"}
        run(environment, tmp_path, PUBLISHING, version="1.0.0", repo="org/served", **opening)
        with LlmDouble(lambda seen: "A") as model:
            asking = {"llm": json.dumps({"base_url": model.url}), "filters": '{"limit": 4}'}
            run(environment, tmp_path, EVALUATING, version="1.0.0", model="m", **asking)

    assert len(model.requests) == 4
    assert len(list(tmp_path.glob("served/evaluations/1.0.0/*.json"))) == 1
    assert built(tmp_path / "served") == 16
    stages = {"ingest s", *(f"{stage} state_invariance" for stage in OF_AN_ENTRY)}
    eventually(lambda: stages <= {one["name"] for one in api.post("/task_runs/filter").json()}, 30)
    artifacts = {one["key"]: one["data"] for one in api.post("/artifacts/latest/filter").json()}
    assert "| state_invariance | s | 16 | 16 | 0 |" in artifacts["build-summary"]
    assert "org/served (neutral, public)" in artifacts["publish-summary"]
    assert "state_invariance" in artifacts["scores"]
    shard = "state_invariance/test-00000-of-00001.parquet"
    for repo, naming in {"org/served": "neutral", "org/served-paths": "path-named"}.items():
        released = tmp_path / "served/releases/1.0.0" / naming / shard
        assert hub.repos[repo].files("1.0.0")[shard] == released.read_bytes()
        assert hub.repos[repo].private == (naming == "path-named")


def test_a_build_on_a_cluster_shows_each_stage_and_writes_the_local_bytes(server, tmp_path):
    api, environment = server
    entry = {"task": "state_comparison", "name": "afar", "source": "far", "count": 8}
    recipe = write_recipe(tmp_path, {"far": {"kind": "scenes", "count": 16}}, [entry])
    ours = {name: value for name, value in environment.items() if name.startswith("PREFECT_")}

    with dask_cluster(tmp_path / "cluster") as cluster:
        cluster.add_workers(1, PREFECT_HOME=ours["PREFECT_HOME"])
        done = command("build", recipe, "--dask", cluster.address, cwd=tmp_path, **ours)
        assert done.returncode == 0, done.stderr
        stages = {"ingest far", *(f"{stage} afar" for stage in OF_AN_ENTRY)}
        eventually(lambda: stages <= {r["name"] for r in api.post("/task_runs/filter").json()}, 30)

    local = build_file(recipe, tmp_path / "local").workspace.release("draft")
    assert file_hashes(tmp_path / "workspace/releases/draft") == file_hashes(local)


def test_a_worker_runs_prefect_yaml_and_a_failed_gate_publishes_nothing(server, hub, tmp_path):
    api, environment = server
    prefect(environment, ROOT, "work-pool", "create", "local", "--type", "process")
    prefect(environment, ROOT, "deploy", "--all")
    parameters = {"recipe": small_recipe(tmp_path), "workspace": tmp_path / "w"}
    hub.served.clear()

    with (
        running([*PREFECT, "worker", "start", "--pool", "local"], environment, tmp_path),
        pytest.raises(subprocess.CalledProcessError),
    ):
        run(environment, tmp_path, DEPLOYMENT, **parameters, version="1.0.0", repo="org/unseen")

    assert built(tmp_path / "w") == 16
    endings = [one["state"]["message"] or "" for one in api.post("/flow_runs/filter").json()]
    assert any("No item has passed review" in ending for ending in endings)
    assert (bool(hub.served), hub.writes()) == (True, [])
    assert api.get(f"/deployments/name/{PUBLISHING}").json()["work_pool_name"] == "local"


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"version": "draft"}, "no version number"),
        ({"version": "1.0.0", "until": "records"}, "stops early"),
        ({"repo": "org/name"}, "Give `version`"),
        ({"version": "1.0.0", "public": True}, "need `repo`"),
        ({"version": "1.0.0", "repo": "name"}, "ORG/NAME"),
        ({"version": "1..0", "repo": "org/name"}, "no version number"),
        ({"version": "1.0.0", "repo": "org/name", "exports": ["nope"]}, "Unknown format"),
        ({"version": "1.0.0", "repo": "org/name"}, "demo is published only by name"),
    ],
)
def test_bad_parameters_fail_before_anything_is_built(tmp_path, monkeypatch, parameters, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        build.fn(**parameters)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["serve", "build"])
def test_a_server_that_is_not_there_is_named(tmp_path, name):
    url = f"http://127.0.0.1:{free_port()}/api"
    done = command(name, cwd=tmp_path, PREFECT_API_URL=url, PREFECT_HOME=str(tmp_path))
    assert done.returncode == 2
    assert f"No Prefect server answers at {url}" in done.stderr
