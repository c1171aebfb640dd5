import html
import re

import pytest

from tests.building import build_file, write_recipe
from tests.llm_double import LlmDouble
from tests.quiz import colour_and_animal_rows, write_quiz

PATCHES = {"task": "masked_patch", "source": "s", "count": 500}


@pytest.mark.slow
def test_it_shows_a_dozen_of_each_entry_and_pays_for_nothing(run, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    wording = "<b>Look</b> & say: {question}"
    quiz = {"task": "question_answering", "source": "s", "count": 30, "wording": wording}
    with LlmDouble(lambda seen: "{}") as server:
        sources = {"s": write_quiz(tmp_path, colour_and_animal_rows(40))}
        llm = {"model": "m", "base_url": server.url}
        recipe = write_recipe(tmp_path, sources, [PATCHES, quiz | {"distractors": "llm"}], llm=llm)
        said = run("preview", recipe, "--open")
    assert server.requests == []
    assert "These options are a rule's" in said
    page = (tmp_path / "workspace/reports/preview.html").read_text()
    assert opened == [(tmp_path / "workspace/reports/preview.html").as_uri()]
    assert (page.count("<article"), page.count("✓ key")) == (24, 24)
    assert "<b>Look</b>" not in page
    assert len(re.findall("<b>Look</b> & say: W", html.unescape(page))) == 12
    assert not (tmp_path / "workspace/releases").exists()


@pytest.mark.slow
def test_it_leaves_the_draft_and_the_queue_alone(run, tmp_path):
    recipe = write_recipe(tmp_path, {"s": {"kind": "demo_photos"}}, [PATCHES | {"count": 20}])
    built = build_file(recipe, tmp_path / "workspace")
    before = built.items(), built.rows("masked_patch")
    run("preview", recipe, "--count", 3)
    assert (built.items(), built.rows("masked_patch")) == before


def test_it_says_why_it_has_nothing_to_show(run, tmp_path):
    source = write_quiz(tmp_path, colour_and_animal_rows(4))
    task = {"task": "detailed_difference", "source": "s", "count": 4}
    assert "No items" in run("preview", write_recipe(tmp_path, {"s": source}, [task]), code=1)
