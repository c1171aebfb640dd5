import json
import os
import sys

import pytest
from filelock import FileLock

from m4forge import BuildReport
from m4forge.cli import main
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.store.workspace import Workspace

# Set before any library reads them: the tests talk to nothing but loopback.
os.environ.update(
    DO_NOT_TRACK="1",
    OMP_NUM_THREADS="1",  # The tests run a process a core.
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_HUB_DISABLE_XET="1",
    HF_HUB_OFFLINE="1",
    M4FORGE_PRETRAINED_PROBES="0",  # They would triple the time. Their own tests switch them on.
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whole builds and pretrained models are slow."""
    heavy = {"demo", "twinned", "in_text", "built", "planted", "weights"}
    for item in (item for item in items if not heavy.isdisjoint(item.fixturenames)):
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


def _built_once(tmp_path_factory, name, recipe):
    """For all of the run's processes. Tests must not change it."""
    from tests.building import Built, build

    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        if not (report := folder / "report.json").exists():
            report.write_text(build(folder, **recipe).report.model_dump_json())
    return Built(
        Workspace.at(folder / "workspace"), BuildReport.model_validate_json(report.read_text())
    )


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The bundled demo without its twins."""
    recipe = find_recipe("demo").read()
    for task in recipe["tasks"]:
        task.pop("unanswerable", None)
    return _built_once(tmp_path_factory, "demo", recipe)


@pytest.fixture(scope="session")
def twinned(tmp_path_factory):
    """The bundled demo, without the audit's further items."""
    return _built_once(tmp_path_factory, "twinned", find_recipe("demo").read())


@pytest.fixture(scope="session")
def in_text(tmp_path_factory):
    """A few items of the demo's tasks that have boxes, which are given in the text."""
    scenes = {"kind": "scenes", "count": 16}
    sources = {
        "detailed_difference": scenes | {"layout": "group", "count": 4},
        "spatial_perception": scenes | {"kinds": ["car"]},
        "instance_comparison": scenes | {"layout": "variants"},
    }
    tasks = [{"task": name, "source": name, "count": 4, "marks": "text"} for name in sources]
    return _built_once(tmp_path_factory, "in_text", {"sources": sources, "tasks": tasks})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command line, in this process and in `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["m4forge", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        printed = capsys.readouterr()
        assert exited.value.code == code, printed.err
        if code:
            return printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return run
