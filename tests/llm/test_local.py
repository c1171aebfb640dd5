"""Models that are named `hf:`, and run in this process."""

import json
import os
import subprocess
import sys
from typing import Literal

import pytest
from pydantic import BaseModel

from m4forge import InputError
from m4forge.evaluation.judging import plain_cases_missed
from m4forge.llm.client import Client, Failure, Request
from m4forge.llm.request import REJECTED
from m4forge.pipeline.evaluating import Helpers
from m4forge.pipeline.recipe_files import bundled_recipes
from m4forge.schemas.llm import LlmSettings
from tests.building import build, command
from tests.evaluation.support import run_of
from tests.llm_double import LlmDouble
from tests.tiny_models import save_text_model, save_vision_model

pytestmark = pytest.mark.slow

PHOTOS = bundled_recipes()["demo"].parent / "photos"
LOOK = Request("", ("What is this?", PHOTOS / "cat.jpg"), max_tokens=6)


class Choice(BaseModel):
    option: Literal["left", "right"]
    sure: bool


@pytest.fixture
def model(tmp_path):
    return save_vision_model(tmp_path / "tiny")


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return lambda model, **settings: Client(LlmSettings(model=model, **settings), tmp_path / "c")


def test_replies_are_free_and_cached_by_the_weights(client, model, tmp_path):
    (first := client(model, budget_usd=0)).require_access()
    [reply] = first.ask_all([LOOK])
    assert (first.usage.calls, first.usage.dollars, first.usage.output_tokens) == (1, 0, 6)
    again = client(model, base_url="http://127.0.0.1:9/v1")
    assert (again.ask_all([LOOK]), again.usage.calls, again.name) == ([reply], 0, first.name)
    assert str(tmp_path) not in first.name

    changed = client(save_vision_model(tmp_path / "tiny", seed=1))
    assert changed.ask_all([LOOK]) != [reply]
    assert (changed.usage.calls, changed.name != first.name) == (1, True)


def test_sampling_follows_from_the_request(model, tmp_path):
    def said(cache, attempt, **settings):
        own = Client(LlmSettings(model=model, **settings), tmp_path / cache)
        return own.ask_all([Request("", ("Go on.",), max_tokens=12, attempt=attempt)])[0].said

    assert said("a", 0) == said("b", 0) != said("b", 1)
    assert said("a", 0, temperature=0) == said("a", 1, temperature=0)


@pytest.mark.parametrize("save", [save_text_model, save_vision_model])
def test_even_random_weights_keep_to_the_schema(client, save, tmp_path):
    requests = [Request("Choose.", (f"Case {n}",), Choice, max_tokens=60) for n in range(6)]
    replies = client(save(tmp_path / "m")).ask_all(requests)
    assert all(isinstance(reply.parsed, Choice) and not reply.said.cut for reply in replies)


def test_low_detail_is_one_tile_and_too_long_a_prompt_fails_alone(client, tmp_path, caplog):
    model = save_vision_model(tmp_path / "short", context=100)
    assert client(model).ask_all([LOOK, Request("", ("Hi",), max_tokens=2)])[0] == Failure(REJECTED)
    assert "exceed the model's 100" in caplog.text
    assert client(model, detail="low").ask_all([LOOK])[0].said


def test_a_model_without_sight_is_shown_no_image(client, tmp_path):
    with pytest.raises(InputError, match="reads text alone"):
        client(save_text_model(tmp_path / "m")).ask_all([LOOK])


def test_a_local_model_and_a_served_one_share_a_client(client, model):
    with LlmDouble(lambda seen: "served") as server:
        both = client(model, check_model="m", base_url=server.url)
        replies = both.ask_all([LOOK, Request("", ("Hello",), model="m")])
    assert [reply.said.text == "served" for reply in replies] == [False, True]
    assert len(server.requests) == 1


def test_a_recipe_finds_the_folder_beside_it_and_releases_no_path(model, tmp_path):
    task = {"task": "masked_patch", "source": "s", "count": 4}
    llm = {"model": "hf:tiny", "detail": "low"}
    built = build(tmp_path, {"s": {"kind": "demo_photos"}}, [task], llm=llm)
    assert built.report.llm.calls
    assert str(tmp_path) not in (built.workspace.release("draft") / "manifest.json").read_text()
    with pytest.raises(InputError, match="writes only text"):
        build(tmp_path, {"s": {"kind": "demo_photos"}}, [task], editor="hf:tiny")


def test_a_local_judge_reads_what_rules_cannot_and_a_weak_one_is_found_out(run, client, tmp_path):
    (tmp_path / "run.json").write_text(run_of("m", {"t": "A??"}).model_dump_json())
    [score] = run("score", "run.json", "--judge", save_text_model(tmp_path / "j"), "--json")
    assert score["judged"] == 2
    [doubt] = Helpers(client(f"hf:{tmp_path / 'j'}")).doubts()
    assert "of 6 plain test cases wrong" in doubt

    verdicts = {"barks": "B", "kitten": "A", "vanished": "same", "lamp": "different"}

    def sound(seen):
        verdict = next((v for word, v in verdicts.items() if word in seen.text), "none")
        return json.dumps({"option": verdict, "change": verdict})

    with LlmDouble(sound) as server:
        assert plain_cases_missed(client("m", base_url=server.url)) == (0, 6)


def test_real_models_by_their_names_on_the_hub(tmp_path):
    """In other processes, as this one's Hub client is offline."""
    rows = [(f"{thing}.jpg", thing) for thing in ("cat", "rocket", "coffee")]
    options = [answer for _, answer in rows]
    items = [
        {
            "image": str(PHOTOS / name),
            "question": "What is this?",
            "options": options,
            "answer": key,
        }
        for name, key in rows
    ]
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    model = "--model", "hf:HuggingFaceTB/SmolVLM-256M-Instruct", "--detail", "low"
    asked = "eval", "items.jsonl", "--images-in", PHOTOS, *model, "--json"
    done = command(*asked, cwd=tmp_path, HF_HUB_OFFLINE="0")
    assert done.returncode == 0, done.stderr
    score = json.loads(done.stdout)["scores"][0]
    assert (score["missing"], score["unreadable"], score["refused"]) == (0, 0, 0)

    # So small a model names what it sees, but often gives another option's letter.
    online = os.environ | {"HF_HUB_OFFLINE": "0"}
    look = (
        "import pathlib, sys; from m4forge.llm.client import Client, LlmSettings, Request\n"
        f"own = LlmSettings(model={model[1]!r}, detail='low', temperature=0)\n"
        "asked = [Request('', (pathlib.Path(f), 'What is this?')) for f in sys.argv[1:]]\n"
        "for reply in Client(own, pathlib.Path('c')).ask_all(asked): print(reply.text)"
    )
    words = [sys.executable, "-c", look, *(item["image"] for item in items)]
    seen = subprocess.check_output(words, env=online, cwd=tmp_path, text=True).lower().splitlines()
    assert all(thing in line for thing, line in zip(options, seen, strict=True))

    embed = (
        "import pathlib, numpy; from m4forge.llm.client import Client, LlmSettings\n"
        "own = LlmSettings(model='hf:sentence-transformers/all-MiniLM-L6-v2')\n"
        "texts = ['The car is gone.', 'The vehicle has vanished.', 'The cup turned blue.']\n"
        "a, b, c = map(numpy.array, Client(own, pathlib.Path('c')).embed(texts).values())\n"
        "print(a @ b - a @ c)"
    )
    lead = subprocess.check_output([sys.executable, "-c", embed], env=online, cwd=tmp_path)
    assert float(lead) > 0.3
