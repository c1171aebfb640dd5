import shutil
import subprocess
import sys
from collections import Counter
from importlib.metadata import version

import pytest

from m4forge import Drop
from m4forge.exports.format import FORMATS
from m4forge.schemas.drops import count_drops
from tests.building import write_recipe
from tests.llm_double import LlmDouble


@pytest.fixture
def queued(demo, tmp_path):
    (tmp_path / "workspace").mkdir()
    shutil.copy(demo.workspace.database, tmp_path / "workspace")


def test_tasks_lists_the_catalogue(run):
    catalogue = {task.pop("name"): task for task in run("tasks", "--json")}
    assert catalogue["spatial_perception"]["needs"] == ["parts or keypoints"]
    covered = {cover for task in catalogue.values() for cover in task["covers"]}
    benchmarks = Counter(cover.partition(":")[0] for cover in covered)
    assert benchmarks == {"m4bench": 8, "mpf": 6, "subtlebench": 10, "mmiu": 52}
    assert "same state" in run("tasks")


def test_init_writes_a_recipe_that_build_picks_up_and_never_overwrites_it(run, tmp_path):
    assert "bundled recipe 'demo'" in run("build", "--dry-run")
    run("init")
    assert "recipe file m4forge.yaml" in run("build", "--dry-run")
    assert "exists already" in run("init", "m4bench-v2", code=2)
    assert "Did you mean 'demo'" in run("init", "dmeo", code=2)
    assert not (tmp_path / "workspace").exists()


def test_a_build_first_lists_all_that_is_missing_and_how_to_get_it(run, tmp_path):
    message = run("build", "m4bench-v2", code=2)
    assert message.count("does not exist") == 5
    assert message.count("To get it: download") == 2
    assert not (tmp_path / "workspace").exists()


def test_reviewing_from_a_script(run, queued):
    entries = run("review", "list", "--json")
    assert {tuple(entry) for entry in entries} == {("id", "task", "status")}
    first, second, third = (entry["id"] for entry in entries[:3])

    run("review", "accept", first, second, "--reviewer", "one")
    run("review", "reject", second, third, "--reviewer", "two", "--reason", "[red]\x1b[2Jblurry")

    statuses = [entry["status"] for entry in run("review", "list", "--json")[:4]]
    assert statuses == ["accepted", "disputed", "rejected", "pending"]
    assert run("review", "list", "--status", "rejected").split()[0] == third
    shown = run("review", "show", third)
    assert "two: reject by command  [red]\\x1b[2Jblurry" in shown
    assert f"Key: {run('review', 'show', third, '--json')['answer']}" in shown
    counts = run("status", "--json")["tasks"][0]
    assert [counts[key] for key in ("built", "pending", "accepted", "rejected")] == [24, 21, 1, 1]
    assert "state_invariance" in run("status")


def test_wrong_ids_and_tasks_are_bad_usage(run, queued):
    assert "No item has the id 'zz'" in run("review", "accept", "zz", "--reviewer", "a", code=2)
    assert "Did you mean 'state_invariance'" in run("review", "list", "--task", "state_inv", code=2)


def test_an_empty_workspace_says_what_to_do(run, tmp_path):
    assert "m4forge build" in run("review", "list", code=2)
    assert "m4forge build" in run("status")
    assert not (tmp_path / "workspace").exists()


def test_a_newcomer_is_told_the_version_the_formats_and_the_next_step(run, queued, workspace):
    assert run("--version") == f"m4forge {version('m4forge')}\n"
    words = run("export", "--help").replace("-\n", "-").replace(" ", "")
    assert [name for name in FORMATS.all() if name not in words] == []
    assert run("review", "list", "--status", "rejected") == ""
    workspace.release("draft").mkdir(parents=True)
    assert "`m4forge release 1.0.0`" in run("verify", "1.0.0", code=2)


def test_a_workspace_that_is_a_file_is_bad_usage(run, tmp_path):
    (tmp_path / "file").touch()
    assert "Cannot use" in run("build", "--workspace", "file", code=2)


def test_the_reviewer_never_imports_prefect_or_opencv():
    script = (
        "import sys, m4forge.cli, m4forge.review.session;"
        "print(sorted({'prefect', 'cv2', 'datasets'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_ctrl_c_says_that_nothing_is_lost(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("m4forge.pipeline.collecting.collect_garbage", interrupt)
    assert "Finished work is kept" in run("gc", code=130)


def test_a_file_that_cannot_be_used_is_named(run, queued, tmp_path):
    with LlmDouble() as server:
        message = run("review", "prescreen", "--model", "m", "--base-url", server.url, code=2)
    assert f"Cannot use {tmp_path}/workspace/images/" in message
    assert "File name too long" in run("score", "x" * 300, code=2)


def test_an_endpoint_needs_a_model(run):
    with LlmDouble() as server:
        for command in (("audit",), ("reward", "draft")):
            assert "needs --model" in run(*command, "--base-url", server.url, code=2)


def test_a_build_ends_with_the_step_that_fits_it(run, demo, tmp_path, monkeypatch):
    def last_line(audit, *arguments, **settings):
        report = demo.report.model_copy(update={"audit": audit})
        monkeypatch.setattr("m4forge.flows.launch.build", lambda *_, **__: report)
        tasks = [{"task": "state_comparison", "source": "s", "count": 8}]
        recipe = write_recipe(tmp_path, {"s": {"kind": "scenes"}}, tasks, **settings)
        return run("build", recipe, *arguments).splitlines()[-1]

    monkeypatch.setattr("m4forge.flows.processes.collect_garbage_rarely", lambda: None)
    clean = demo.report.audit
    assert "`m4forge review --workspace 'my ws'`" in last_line(clean, "--workspace", "my ws")
    assert "review" not in last_line(clean, review={"policy": "none"})
    assert "without --until" in last_line(None, "--until", "records")
    faults = count_drops([Drop("an empty box", "a")])
    invalid = clean.tasks[0].model_copy(update={"faults": faults})
    assert f"mend {invalid.task} and" in last_line(clean.model_copy(update={"tasks": [invalid]}))
