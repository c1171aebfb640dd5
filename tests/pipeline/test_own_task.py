import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from m4forge import Generator, InputError, check_task
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.release import run_release
from m4forge.pipeline.runner import Runner
from m4forge.store.workspace import Workspace
from tests.building import command

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[2] / "docs" / "how-to" / "extend.md").read_text()
TASK, TEST = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[:2]
RECIPE = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[0]
DRAWINGS = {"kind": "scenes", "count": 48, "size": [320, 240]}


def saved(folder, old="", new=""):
    assert old in TASK
    (folder / "turned.py").write_text(TASK.replace(old, new))
    return f"{folder / 'turned.py'}:Turned"


def test_the_documented_task_is_short_and_passes_its_documented_test(tmp_path, monkeypatch):
    saved(tmp_path)
    (tmp_path / "test_turned.py").write_text(TEST)
    monkeypatch.syspath_prepend(tmp_path)
    try:
        runpy.run_path(str(tmp_path / "test_turned.py"))["test_turned"]()
    finally:
        del sys.modules["turned"]
    assert len(TASK.splitlines()) <= 30


def test_the_documented_recipe_builds_in_workers_and_is_released_without_the_file(tmp_path):
    (tmp_path / "my recipe").mkdir()
    saved(tmp_path / "my recipe")
    (tmp_path / "my recipe" / "m4forge.yaml").write_text(RECIPE + "review: {policy: none}\n")

    done = command("build", "my recipe", "--workers", 2, "--json", cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    [task] = json.loads(done.stdout)["tasks"]
    assert (task["name"], task["built"], task["twins"]) == ("turned", 40, 8)
    (tmp_path / "my recipe" / "turned.py").unlink()
    release = run_release("1.0.0", Workspace.at(tmp_path / "workspace"), Runner())
    assert release.rows[0].item.images[0].size == (256, 256)


def test_the_check_finds_a_leak(tmp_path):
    task = saved(tmp_path, "studio.random.randrange(4)", "0")
    with pytest.raises(AssertionError, match="Leak: one_image is right") as failed:
        check_task(task, DRAWINGS, count=120)
    assert "deterministic" not in str(failed.value)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("studio.random.randrange(4)", "np.random.randint(4)", "Not deterministic"),
        ("studio.random.randrange(4)", "hash(draw.key) % 4", "Not deterministic"),
        ('"By half"', '"not at all."', "Invalid: .* means the same as the right one"),
        ("< 10", "< 999", "made 0 of 16 items; .* looks the same when it is turned"),
        ("studio, pictures,", "studio, pictures * 33,", "made 0 of 16 .* more than 64 images"),
    ],
)
def test_the_check_names_each_fault(tmp_path, old, new, fault):
    with pytest.raises(AssertionError, match=fault):
        check_task(saved(tmp_path, old, new), DRAWINGS | {"count": 8}, count=16)


def test_the_check_holds_keys_to_the_given_function_and_passes_no_small_sample(tmp_path):
    with pytest.raises(AssertionError, match=r"(?s)Wrong keys: 12 of 16.*Too few"):
        check_task(saved(tmp_path), DRAWINGS | {"count": 8}, count=16, key=lambda *_: "By half")


def test_a_class_that_workers_could_not_import_is_refused():
    class Local(Generator):
        pass

    with pytest.raises(AssertionError, match="top level"):
        check_task(Local, DRAWINGS)


@pytest.mark.parametrize(
    ("named", "old", "new", "message"),
    [
        ("turned.py", "", "", "Name the class too, as in turned.py:Turned"),
        ("turned.py:Turnd", "", "", "Did you mean 'Turned'"),
        ("absent.py:Turned", "", "", "There is no file"),
        ("absent.tasks:Turned", "", "", "No module named 'absent'"),
        ("turned.py:Turned", "import numpy as", "import nompy as", r"nompy.*turned.py, line 1"),
        ("turned.py:Turned", "(Generator):", "(Generator)", r"SyntaxError.*line 8"),
        ("turned.py:Turned", "def make", "def mkae", "needs a method `make"),
        ("turned.py:Turned", "(Generator)", "", "defines no subclass"),
        ("turned.py:Turned", "usual_wording", "_wording", "needs a `usual_wording`"),
    ],
)
def test_a_slip_is_explained(tmp_path, named, old, new, message):
    saved(tmp_path, old, new)
    written = {"sources": {"s": DRAWINGS}, "tasks": [{"task": named, "source": "s", "count": 4}]}
    with pytest.raises(InputError, match=message):
        check_recipe(written, tmp_path, "recipe")
