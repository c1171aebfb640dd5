"""One budget covers every model that a command asks."""

import json

import pytest

from tests.building import photo, save
from tests.evaluation.support import run_of

# A reply of the double then costs a dollar.
DEAR = "{input: 0, output: 50000}"


def vague(seen):
    return {"option": "A"} if seen.model == "j" else f"Hard to say, {seen.number}."


@pytest.fixture
def table(tmp_path):
    save(photo(0, (64, 64)), tmp_path / "a.png")
    row = {"task": "t", "options": ["x", "y"], "answer": "A"}
    rows = [
        row | {"question": f"Which {n}?", "images": ["a.png"] * 2, "caption": f"Number {n} left."}
        for n in range(8)
    ]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    return "t.json"


def test_the_judge_gets_what_the_model_has_left(evaluate, server, table):
    priced = "--llm", f"prices={{m: {DEAR}, j: {DEAR}}}", "--max-tokens", 20, "--judge", "j"
    message = evaluate(vague, *priced, "--budget", 12, target=table, code=1)
    assert "The budget was reached" in message
    assert [seen.model for seen in server.requests] == ["m"] * 8 + ["j"] * 2
    evaluate(vague, *priced, "--budget", 12, target=table, code=1)
    assert not server.requests
    assert evaluate(vague, *priced, "--budget", 20, target=table)["scores"][0]["judged"] == 8
    assert len(server.requests) == 6


@pytest.mark.parametrize("helper", ["--judge", "--embedder"])
def test_a_helper_without_a_price_is_refused_at_once(evaluate, server, table, helper):
    priced = "--llm", f"prices={{m: {DEAR}}}", "--budget", 100
    assert "price of 'h'" in evaluate(vague, *priced, helper, "h", target=table, code=2)
    assert not server.routes


def test_embeddings_are_charged_and_held_back(evaluate, server, table):
    prices = "prices={m: {input: 0, output: 0}, e: {input: 1000000, output: 0}}"
    asking = "--llm", prices, "--ask", "caption", "--embedder", "e"
    assert "budget was reached" in evaluate(vague, *asking, "--budget", 5, target=table, code=1)
    assert ("POST", "/v1/embeddings") not in server.routes
    result = evaluate(vague, *asking, "--budget", 1000, target=table)
    assert result["embedding"]["dollars"] == result["embedding"]["input_tokens"] > 5
    assert result["scores"][0]["similarity"] is not None


@pytest.mark.parametrize("command", ["score", "leaderboard"])
def test_scoring_has_a_budget_too(run, server, tmp_path, command):
    replies = {"t": [f"Hard to say, {n}." for n in range(8)]}
    (tmp_path / "run.json").write_text(run_of("m", replies).model_dump_json())
    server.script = vague
    judge = "--judge", "j", "--judge-llm", f"base_url={server.url}"
    priced = "--judge-llm", f"prices={{j: {DEAR}}}", "--budget", 5
    assert "budget was reached" in run(command, "run.json", *judge, *priced, code=1)
    assert len(server.requests) == 3
