"""The tutorial's commands, as they stand on its page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from m4forge.perception.checkpoints import has_vision
from tests.building import photo, save
from tests.hub_double import WRITER, HubDouble
from tests.sources.support import serving

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text()
# One has been done, and the other waits for a person. The terminal has tests of its own.
NOT_RUN = ['uv tool install ".[vision]"', "m4forge review"]


@pytest.mark.slow
@pytest.mark.skipif(not has_vision(), reason="It needs the extra `vision`.")
def test_the_tutorial_leads_from_photos_to_a_published_benchmark_and_its_paper(tmp_path):
    for number in range(40):
        save(photo(number, (480, 360)), tmp_path / "photos" / f"{number}.jpg")
    hub, skipped = HubDouble(), []
    inherited = {key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"}
    inherited["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    with serving(hub.handler) as url:

        def run(*words, line=""):
            own = {"HF_HUB_OFFLINE": "0"} if "hf:" in line or "org/" in line else {}
            if "org/" in line:
                own |= {"HF_ENDPOINT": url, "HF_TOKEN": WRITER, "HF_HOME": str(tmp_path / "hf")}
            done = subprocess.run(
                words, cwd=tmp_path, env=inherited | own, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{words}\n{done.stdout}\n{done.stderr}"

        for kind, text in re.findall(r"(?s)```(sh|yaml|python)\n(.*?)```", PAGE):
            if kind == "yaml":
                (tmp_path / "m4forge.yaml").write_text(text)
            elif kind == "python":
                run(sys.executable, "-c", text)
            for line in text.splitlines() if kind == "sh" else ():
                skipped.append(line) if line in NOT_RUN else run("bash", "-c", line, line=line)

    assert skipped == NOT_RUN
    assert "SmolVLM" in (tmp_path / "workspace/papers/1.0.0/tables/results.tex").read_text()
    assert b"| hf:HuggingFaceTB/SmolVLM" in hub.repos["org/my-photos"].files()["README.md"]
