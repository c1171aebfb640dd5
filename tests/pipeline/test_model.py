"""Whole builds against a scripted model, through the real SDK."""

import json
import re

import pytest

from m4forge import M4ForgeError
from m4forge.pipeline.tracing import trace
from tests.building import build, command, right_option, write_recipe
from tests.llm_double import LlmDouble, completion, error, plausible, sensible
from tests.quiz import COLOURS, build_quiz, colour_and_animal_rows, write_quiz

KEY = "sk-test-0123456789abcdef"
PRICES = {"m": {"input": 1000, "output": 1000}}


def built_with(server, folder, rows, llm=None, model_items=0, **settings):
    recipe = {
        "llm": {"model": "m", "base_url": server.url, "retries": 0, **(llm or {})},
        "audit": {"model_items": model_items},
    }
    return build_quiz(folder, rows, recipe, **{"distractors": "llm"} | settings)


@pytest.mark.slow
def test_options_are_model_made_recorded_and_never_paid_for_twice(tmp_path):
    rows = colour_and_animal_rows(12) + [
        {"question": "Is it red?", "answer": a} for a in ("Yes", "No")
    ]
    with LlmDouble() as server:
        built = built_with(server, tmp_path, rows)
        first = built.rows("quiz")
        assert [len(seen.images) for seen in server.requests] == [1] * 24
        assert built_with(server, tmp_path, rows).rows("quiz") == first
        assert len(server.requests) == 24
        grown = built_with(server, tmp_path, [*rows, {"question": "Who?", "answer": "nobody else"}])
        assert (len(server.requests), grown.report.llm.cached) == (26, 24)

    made = [row for row in first if row["options_by"] == "model"]
    assert len(made) == built.report.tasks[0].model_options.made == 12
    assert {(len(row["options"]), row["options_model"]) for row in made} == {(4, "m")}
    assert sorted(map(right_option, first)) == sorted(row["answer"] for row in rows)
    card = (built.folder() / "README.md").read_text()
    assert f"model-made by m, prompts {made[0]['options_prompt']} (13); rule (2)" in card
    prompts = trace(made[0]["id"], "draft", built.workspace).prompts
    assert prompts["propose"] == server.requests[0].system


def test_only_the_items_that_are_kept_are_paid_for_and_twins_are_free(tmp_path):
    with LlmDouble() as server:
        built = built_with(server, tmp_path, colour_and_animal_rows(60), count=20, unanswerable=0.2)
    assert (built.report.tasks[0].built, built.report.tasks[0].twins) == (20, 4)
    assert len(server.requests) == 2 * 16


@pytest.mark.slow
@pytest.mark.parametrize("on_failure", ["rule", "drop"])
def test_a_model_that_only_repeats_the_answer_is_retried_once_then_replaced(tmp_path, on_failure):
    def propose(seen):
        answer = seen.data["answer"]
        return [answer, answer.upper() + ".", ""] if answer in COLOURS else plausible(seen)

    with LlmDouble(sensible(propose=propose)) as server:
        built = built_with(server, tmp_path, colour_and_animal_rows(16), {"on_failure": on_failure})
    assert sum(seen.data["answer"] in COLOURS for seen in server.requests) == 16
    by_rule = [row for row in built.rows("quiz") if row["options_by"] == "rule"]
    [task] = built.report.tasks
    if on_failure == "rule":
        assert len(by_rule) == task.model_options.fallbacks[0].count == 8
        assert all(set(row["options"]) <= set(COLOURS) for row in by_rule)
    else:
        assert (by_rule, task.built, task.dropped[0].count) == ([], 8, 8)


def test_doubts_flag_an_item_and_keep_it(tmp_path):
    with LlmDouble(sensible(judge=lambda option: "unsure")) as server:
        built = built_with(server, tmp_path, colour_and_animal_rows(4))
    assert {entry.id for entry in built.queue.entries(flagged=True)} == set(built.items())
    assert len(built.items()) == 4


def test_a_bad_key_stops_the_build(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with LlmDouble(key="another") as server, pytest.raises(M4ForgeError) as raised:
        built_with(server, tmp_path, colour_and_animal_rows(40))
    assert KEY not in str(raised.value)
    assert len(server.requests) < 10


@pytest.mark.slow
def test_the_command_estimates_stops_at_the_budget_and_stores_no_key(tmp_path):
    source = write_quiz(tmp_path, colour_and_animal_rows(20))
    task = {"task": "question_answering", "source": "s", "count": 20, "distractors": "llm"}
    with LlmDouble(key=KEY) as server:
        llm = {"model": "m", "base_url": server.url, "prices": PRICES, "budget_usd": 4}
        recipe = write_recipe(tmp_path, {"s": source}, [task], llm=llm)
        dry = json.loads(command("build", recipe, "--dry-run", "--json", cwd=tmp_path).stdout)
        assert (dry["llm"]["calls"], server.routes) == (20 * 2 + 20, [])
        assert dry["llm"]["dollars"] > 4
        result = command("build", recipe, "--workers", 1, cwd=tmp_path, OPENAI_API_KEY=KEY)

    assert result.returncode == 1
    assert "The budget was reached" in result.stderr
    assert len(server.requests) * 0.12 <= 4
    manifest = json.loads((tmp_path / "workspace/releases/draft/manifest.json").read_text())
    assert 0 < manifest["tasks"][0]["built"] < 20
    files = [path for path in (tmp_path / "workspace").rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in files)
    assert KEY not in result.stdout + result.stderr


def finding(built, probe):
    return next((f for f in built.report.audit.tasks[0].findings if f.probe == probe), None)


@pytest.mark.slow
def test_a_model_that_knows_the_answers_without_looking_makes_the_task_leaky(tmp_path):
    facts = {f"thing{number}": COLOURS[number % 8] for number in range(40)}

    def know(seen):
        colour = facts[re.search(r"thing\d+", seen.text)[0]]
        return {"letter": re.search(rf"(?m)^(\w)\. {colour}$", seen.text)[1]}

    rows = [{"question": f"What colour is {thing}?", "answer": c} for thing, c in facts.items()]
    with LlmDouble(sensible(text=know)) as server:
        built = built_with(server, tmp_path, rows, model_items=30, distractors="rule")
        again = command("audit", "--json", cwd=tmp_path)
    assert [seen.images for seen in server.requests] == [[]] * 30
    [task] = built.report.audit.tasks
    assert (task.verdict, task.best.probe, task.best.accuracy, task.n) == (
        "leaky",
        "blind_model",
        1,
        40,
    )
    assert (again.returncode, json.loads(again.stdout)["tasks"][0]["best"]["accuracy"]) == (1, 1)


def test_a_task_that_compares_is_also_tried_with_one_image(tmp_path):
    with LlmDouble(sensible(text=lambda seen: {"letter": "A"})) as server:
        task = {"task": "state_comparison", "source": "s", "count": 16}
        built = build(
            tmp_path,
            {"s": {"kind": "scenes", "count": 16}},
            [task],
            llm={"model": "m", "base_url": server.url},
        )
    assert {len(seen.images) for seen in server.requests} == {0, 1}
    assert (
        finding(built, "blind_model").accuracy == finding(built, "one_image_model").accuracy == 0.5
    )


def test_the_draft_is_written_though_the_probing_model_fails(tmp_path):
    with LlmDouble(lambda seen: error(401)) as server:
        built = built_with(
            server, tmp_path, colour_and_animal_rows(8), model_items=8, distractors="rule"
        )
    assert len(built.rows("quiz")) == 8
    assert finding(built, "blind_model") is None
    assert "probes were skipped" in built.report.audit.tasks[0].notes[-1]


def test_a_probe_gives_up_on_a_server_that_answers_nothing(tmp_path):
    with LlmDouble(lambda seen: error(500)) as server:
        rows = colour_and_animal_rows(24)
        built = built_with(server, tmp_path, rows, model_items=24, distractors="rule")
    assert len(server.requests) == 8
    assert "no usable reply" in built.report.audit.tasks[0].notes[-1]


def test_a_probe_whose_replies_are_often_cut_off_finds_nothing(tmp_path):
    def script(seen):
        return completion("", finish="length") if seen.number % 2 else {"letter": "A"}

    with LlmDouble(script) as server:
        rows = colour_and_animal_rows(24)
        built = built_with(server, tmp_path, rows, model_items=24, distractors="rule")
    assert finding(built, "blind_model") is None
    assert " of 24 requests (the reply was cut short)" in built.report.audit.tasks[0].notes[-1]
