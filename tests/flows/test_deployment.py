"""The deployment, against a real `prefect server start`."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.building import command, write_recipe

ROOT = Path(__file__).parents[2]
PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]
DEPLOYMENT = "m4bench/build-m4bench-v2"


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
def server(tmp_path_factory):
    home, port = tmp_path_factory.mktemp("prefect"), free_port()
    url = f"http://127.0.0.1:{port}/api"
    environment = os.environ | {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": url,
        "PREFECT_UI_ENABLED": "false",
        "PREFECT_RUNNER_POLL_FREQUENCY": "1",
        "PREFECT_WORKER_QUERY_SECONDS": "1",
    }
    start = [*PREFECT, "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    with running(start, environment, home), httpx.Client(base_url=url, timeout=60) as api:
        eventually(lambda: api.get("/health").is_success)
        yield api, environment


def prefect(environment, cwd, *arguments):
    subprocess.run([*PREFECT, *arguments], env=environment, cwd=cwd, check=True, timeout=300)


def small_recipe(folder):
    sources = {"s": {"kind": "scenes", "count": 32, "size": [320, 240]}}
    return write_recipe(folder, sources, [{"task": "state_invariance", "source": "s", "count": 16}])


def built(workspace):
    return json.loads((workspace / "releases/draft/manifest.json").read_text())["tasks"][0]["built"]


def test_serve_runs_the_local_recipe_in_its_workspace_with_visible_stages(server, tmp_path):
    api, environment = server
    small_recipe(tmp_path).rename(tmp_path / "m4forge.yaml")

    serve = [sys.executable, "-m", "m4forge", "serve", "--workspace", "served"]
    with running(serve, environment, tmp_path):
        eventually(lambda: api.get(f"/deployments/name/{DEPLOYMENT}").is_success)
        prefect(environment, tmp_path, "deployment", "run", DEPLOYMENT, "--watch")

    assert built(tmp_path / "served") == 16
    stages = {"pull s", "check images s", "make records state_invariance", "write draft"}
    eventually(lambda: stages <= {run["name"] for run in api.post("/task_runs/filter").json()}, 30)
    [artifact] = api.post("/artifacts/latest/filter").json()
    assert "| state_invariance | s | 16 | 16 | 0 |" in artifact["data"]


def test_a_worker_runs_the_deployment_of_prefect_yaml(server, tmp_path):
    _, environment = server
    prefect(environment, ROOT, "work-pool", "create", "local", "--type", "process")
    prefect(environment, ROOT, "deploy", "--all")
    parameters = ["-p", f"recipe={small_recipe(tmp_path)}", "-p", f"workspace={tmp_path / 'w'}"]

    with running([*PREFECT, "worker", "start", "--pool", "local"], environment, tmp_path):
        prefect(environment, tmp_path, "deployment", "run", DEPLOYMENT, *parameters, "--watch")

    assert built(tmp_path / "w") == 16


@pytest.mark.parametrize("name", ["serve", "build"])
def test_a_server_that_is_not_there_is_named(tmp_path, name):
    url = f"http://127.0.0.1:{free_port()}/api"
    done = command(name, cwd=tmp_path, PREFECT_API_URL=url, PREFECT_HOME=str(tmp_path))
    assert done.returncode == 2
    assert f"No Prefect server answers at {url}" in done.stderr
