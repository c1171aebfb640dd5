"""The example plug-in, installed from its wheel."""

import json
import os
import re
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import cv2
import pytest

from tests.building import command, labelled_folders, write_recipe

EXAMPLE = Path(__file__).parents[1] / "examples/plugin"


def test_it_imports_only_what_m4forge_exports():
    code = "".join(file.read_text() for file in EXAMPLE.glob("*/*.py"))
    assert set(re.findall(r"(?m)^(?:from|import) (m4forge\S*)", code)) == {"m4forge"}


@pytest.mark.slow
def test_its_reader_task_probe_and_format_work_together(tmp_path):
    wheel = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(wheel, cwd=EXAMPLE, check=True)
    zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))).extractall(tmp_path / "site")
    paths = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.getenv("PYTHONPATH")]))
    run = partial(command, cwd=tmp_path, PYTHONPATH=paths)
    labelled_folders(tmp_path, {"photos": 12})
    (tmp_path / "list.txt").write_text("# Old\n" + "".join(f"photos/{n}.png\n" for n in range(12)))
    entry = {"task": "crop_origin", "source": "s", "count": 12}
    write_recipe(tmp_path, {"s": {"kind": "playlist", "path": "list.txt"}}, [entry])

    built = run("build", "recipe.yaml", "--workers", 2, "--json")
    exported = run("export", "draft", "--format", "cards", "--out", "out")

    assert (built.returncode, exported.returncode) == (0, 0), built.stderr + exported.stderr
    report = json.loads(built.stdout)
    assert [drop["reason"] for drop in report["sources"][0]["dropped"]] == ["commented out"]
    findings = {one["probe"]: one for one in report["audit"]["tasks"][0]["findings"]}
    assert findings["alphabet"]["accuracy"] == 0.5
    cards = json.loads((tmp_path / "out/cards.json").read_text())
    assert len(cards) == 12
    for card in cards:
        detail, *photos = (cv2.imread(tmp_path / "out" / name) for name in card["images"])
        first, second = (cv2.matchTemplate(one, detail, cv2.TM_SQDIFF).min() for one in photos)
        assert card["back"] == ("Image 2" if first < second else "Image 3")
