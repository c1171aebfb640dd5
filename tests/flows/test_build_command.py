"""`m4forge build` in a process of its own, with its process pool."""

import io
import json
import subprocess
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler

import pytest
from PIL import Image

from tests.building import build_file, command, labelled_folders, photo, write_recipe
from tests.sources.support import serving

pytestmark = pytest.mark.slow

SCENES = {"s": {"kind": "scenes", "count": 32, "size": [480, 360]}}
TASKS = [
    {"task": "state_invariance", "source": "s", "count": 500},
    {"task": "spatial_perception", "source": "s", "count": 12},
]


def test_two_workers_write_the_bytes_that_one_process_does(tmp_path):
    recipe = write_recipe(tmp_path, SCENES, TASKS)

    done = command("build", recipe.name, "--workers", 2, cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    assert "Building the recipe file recipe.yaml" in done.stdout
    assert "shortfall of" in done.stdout
    assert str(tmp_path / "workspace/releases/draft/neutral") in done.stdout
    assert "generate spatial_perception: 12/12" in done.stderr
    assert "Traceback" not in done.stderr
    advice = done.stdout.splitlines()[-1]
    assert advice.startswith("Not shown clean: state_invariance, spatial_perception. Next, give")
    assert "--waive 'spatial_perception=REASON'" in advice
    build_file(recipe, tmp_path / "plain")
    pooled, plain = (tmp_path / w / "releases/draft/manifest.json" for w in ("workspace", "plain"))
    assert pooled.read_text() == plain.read_text()


def test_bad_input_found_by_a_worker_exits_2_without_a_traceback(tmp_path):
    (tmp_path / "a.json").write_text('{"images": [')
    recipe = write_recipe(tmp_path, {"s": {"kind": "coco", "annotations": "a.json"}}, TASKS)

    done = command("build", recipe, cwd=tmp_path)

    assert done.returncode == 2
    assert done.stderr.startswith("Error: Source 's': ")
    assert "a.json" in done.stderr
    assert "Traceback" not in done.stderr


def test_pulls_are_retried_cached_and_limited_to_what_is_needed(tmp_path):
    asked = Counter()

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            asked[self.path] += 1
            first_of_its_kind = asked.total() in (1, 3)
            self.send_response(503 if first_of_its_kind else 200)
            self.end_headers()
            if self.path == "/a.json":
                host = f"http://127.0.0.1:{self.server.server_port}"
                images = [{"id": n, "coco_url": f"{host}/{n}.png"} for n in range(200)]
                self.wfile.write(json.dumps({"images": images, "annotations": []}).encode())
            else:
                file = io.BytesIO()
                Image.fromarray(photo(int(self.path[1:-4]), (480, 360))).save(file, "PNG")
                self.wfile.write(file.getvalue())

        def log_message(self, *_):
            pass

    script = (
        "import m4forge\n"
        "for _ in range(2): print(m4forge.build('recipe.yaml', workers=1).tasks[0].built)"
    )
    with serving(Flaky) as url:
        source = {"kind": "coco", "annotations": f"{url}/a.json"}
        task = {"task": "subtle_viewpoint", "source": "s", "count": 8}
        write_recipe(tmp_path, {"s": source}, [task])
        printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)

    assert printed.split() == ["8", "8"]
    assert 8 < len(asked) < 20
    assert asked.total() == len(asked) + 2


def test_drops_and_licences_are_left_to_verbose_and_the_report(tmp_path):
    labelled_folders(tmp_path / "photos", {"all": 4})
    (tmp_path / "photos/broken.png").write_text("no image")
    task = {"task": "masked_patch", "source": "s", "count": 4, "grid": "4x4"}
    recipe = write_recipe(tmp_path, {"s": {"kind": "folders", "root": "photos"}}, [task])
    quiet, loud = (
        command("build", recipe, "--workers", 1, *flag, cwd=tmp_path).stdout
        for flag in ((), ("--verbose",))
    )
    report = (tmp_path / "workspace/reports/build.md").read_text()
    for words in ("broken.png", "no stated licence"):
        assert (words in quiet, words in loud, words in report) == (False, True, True)
    assert (quiet.count("Task "), "Source s: 1 drops" in quiet) == (1, True)
