"""`m4forge build --dask`, and workers that die."""

import os
import signal
import socket
import sys
from functools import partial

import pytest

from m4forge import M4ForgeError, Reading
from m4forge.pipeline.ingest import ReadShard
from m4forge.store.workspace import Workspace
from tests.building import build_file, command, labelled_folders, write_recipe
from tests.flows.clusters import can_hide, dask_cluster, hiding

pytestmark = pytest.mark.slow

MORTAL = '''
import os
import signal

import numpy as np

from m4forge import Generator

TURNS = ("Not at all", "A quarter anticlockwise", "By half", "A quarter clockwise")
made = []


class Mortal(Generator):
    """Ends the first process to store a third draw's images, if it was given a GRAVE."""

    usual_wording = ("How was image 1 turned to give image 2?",)
    outcomes = len(TURNS)

    def make(self, draw, studio):
        photo, start = studio.square(draw.samples[0], 96), studio.random.randrange(4)
        views = [
            photo.edited(np.rot90(photo.pixels, turns).copy(), op="turn", turns=turns)
            for turns in (start, (start + draw.outcome) % 4)
        ]
        pictures = studio.release([view.with_grain(studio.random) for view in views])
        made.append(draw)
        if len(made) == 3 and (grave := os.environ.get("GRAVE")):
            try:
                os.mkdir(grave)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return [self.ask(studio, pictures, answer=TURNS[draw.outcome], candidates=TURNS)]
'''
SOURCES = {
    "photos": {"kind": "folders", "root": "photos"},
    "rooms": {"kind": "scenes", "layout": "rooms", "count": 8, "size": [320, 240]},
    "scenes": {"kind": "scenes", "layout": "group", "count": 8, "size": [480, 360]},
}
TASKS = [
    {"task": "mortal.py:Mortal", "source": "photos", "count": 24},
    {"task": "threeD_Depth_Estimation", "source": "rooms", "count": 8},
    {"task": "detailed_difference", "source": "scenes", "count": 8, "unanswerable": 0.25},
]


def write_inputs(folder, tasks=TASKS):
    labelled_folders(folder / "photos", {"all": 32})
    (folder / "mortal.py").write_text(MORTAL)
    return write_recipe(folder, SOURCES, tasks)


def draft_in(workspace):
    draft = workspace / "releases/draft"
    return {f.relative_to(draft): f.read_bytes() for f in draft.rglob("*") if f.is_file()}


@pytest.fixture(scope="module")
def local_draft(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    built = build_file(write_inputs(folder), folder / "workspace")
    assert all(task.built for task in built.report.tasks)
    return draft_in(folder / "workspace")


@pytest.fixture
def cluster(tmp_path):
    with dask_cluster(tmp_path / "cluster") as started:
        yield started


@pytest.fixture
def driver(tmp_path):
    write_inputs(tmp_path / "driver")
    return tmp_path / "driver"


def test_a_cluster_that_loses_a_worker_writes_the_local_bytes(cluster, driver, local_draft):
    workers = cluster.add_workers(2, GRAVE=str(cluster.home / "grave"))

    done = command("build", "recipe.yaml", "--dask", cluster.address, cwd=driver)

    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert draft_in(driver / "workspace") == local_draft


def test_workers_that_share_no_folder_need_a_url_and_no_more(cluster, driver, local_draft):
    if not can_hide(driver):
        pytest.skip("This user cannot make a mount namespace.")
    workers = cluster.add_workers(2, prefix=hiding(driver), GRAVE=str(cluster.home / "grave"))
    build = partial(command, "build", "recipe.yaml", "--dask", cluster.address, cwd=driver)

    refused = build()

    assert refused.returncode == 2
    assert f"does not share {driver / 'workspace'} with" in refused.stderr
    assert "--images URL" in refused.stderr
    assert not (driver / "workspace/cache").exists()

    done = build("--images", f"file://{cluster.home}/bucket", "--workers", 1)

    assert done.returncode == 0, done.stderr
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
    assert draft_in(driver / "workspace") == local_draft


def test_faults_of_a_cluster_name_their_cure(cluster, driver, monkeypatch):
    import dask.config
    from prefect.logging import disable_run_logger
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from m4forge.flows.cluster import runner
    from m4forge.pipeline.recipe import load_recipe
    from m4forge.pipeline.recipe_files import find_recipe
    from m4forge.pipeline.runner import Runner

    (workspace := Workspace(driver / "workspace")).create()
    recipe = load_recipe(find_recipe(driver / "recipe.yaml"))
    connected = partial(runner.cluster_runner, recipe=recipe, workspace=workspace, local=Runner())
    job = ReadShard(
        "photos", driver / "part", recipe.sources["photos"], Reading("photos", workspace)
    )
    other = cluster.home / "other/pillow-1.0.dist-info"
    other.mkdir(parents=True)
    (other / "METADATA").write_text("Name: pillow\nVersion: 1.0\n")

    def refusal(address):
        with pytest.raises(M4ForgeError) as raised, connected(address):
            pass
        return str(raised.value)

    with disable_run_logger(), temporary_settings(restore_defaults=[PREFECT_API_URL]):
        with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
            deaf.bind(("127.0.0.1", 0))
            assert "No Dask scheduler answers" in refusal("tcp://{}:{}".format(*deaf.getsockname()))
        with monkeypatch.context() as impatient:
            impatient.setattr(runner, "_SECONDS_FOR_A_WORKER", 0.1)
            assert "has had no worker" in refusal(cluster.address)

        [first] = cluster.add_workers(1)
        with connected(cluster.address) as on_cluster:
            assert on_cluster.submit(job)().exists()
            (driver / "photos").rename(driver / "unmounted")
            with pytest.raises(M4ForgeError, match=r"cannot see .*photos\. Mount"):
                on_cluster.submit(job)()
            (driver / "unmounted").rename(driver / "photos")

            paths = [str(other.parent), *sys.path]
            cluster.add_workers(1, PYTHONPATH=os.pathsep.join(paths))
            assert "pillow is 1.0 there" in refusal(cluster.address)
            first.kill()
            with pytest.raises(M4ForgeError, match=r"cannot take part.*pillow is 1\.0 there"):
                [on_cluster.submit(job)() for _ in range(4)]

            cluster.processes[0].kill()
            with (
                dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
                pytest.raises(M4ForgeError, match=r"scheduler at .* was lost"),
            ):
                on_cluster.submit(job)()


def test_a_dead_process_of_the_local_pool_gives_a_message(driver):
    write_inputs(driver, TASKS[:1])

    done = command("build", "recipe.yaml", "--workers", 2, cwd=driver, GRAVE=str(driver / "grave"))

    assert done.returncode == 1
    assert "Error: A worker process died" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_missing_extra_is_named_before_anything_is_written(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "prefect_dask", None)

    assert "extra `cluster`" in run("build", "--dask", "tcp://127.0.0.1:8786", code=2)
    assert not (tmp_path / "workspace").exists()


@pytest.mark.parametrize(
    "option", ["--dask=tcp://ann:hunter2@127.0.0.1:8786", "--images=memory://ann:hunter2@bucket"]
)
def test_a_secret_never_reaches_the_flow(run, tmp_path, option):
    assert "hunter2" not in run("build", option, code=2)
    assert not (tmp_path / "workspace").exists()
