"""Scripted models get the scores that arithmetic predicts."""

import json
from pathlib import Path

import pytest

from m4forge.schemas.record import NONE_OF_THESE
from tests.evaluation.support import by_task, item_in, options_in, oracle
from tests.llm_double import LlmDouble, completion, error, refusal

ONE = "--task", "state_comparison"


def share(items, condition):
    return pytest.approx(sum(map(condition, items)) / len(items))


@pytest.mark.slow
def test_always_a_is_right_as_often_as_a_is_and_never_in_all_rotations(evaluate, release):
    scores = by_task(evaluate(lambda seen: "A"))
    assert scores.keys() == release.tasks.keys()
    for task, rows in release.tasks.items():
        items, score = [row.item for row in rows], scores[task]
        assert (score["n"], score["accuracy"]) == (
            len(items),
            share(items, lambda i: i.letter == "A"),
        )
        assert score["chance"] == share(items, lambda item: 1 / len(item.options))
        assert score["low"] < score["chance"] < score["high"]
    assert {task: score["blind"] for task, score in scores.items()} == pytest.approx(
        {audit.task: audit.best.accuracy for audit in release.manifest.audit.tasks}
    )
    circular = evaluate(lambda seen: "A", "--circular", "--limit", 8)
    assert {(row["n"], row["accuracy"]) for row in circular["scores"]} == {(8, 0)}


@pytest.mark.parametrize("protocol", [(), ("--circular",), ("--prompt", "standard")])
def test_an_oracle_gets_everything(evaluate, release, protocol):
    result = evaluate(oracle(release, "Both look alike, but I pick ({})"), "--limit", 8, *protocol)
    assert {row["accuracy"] for row in result["scores"]} == {1}


@pytest.mark.parametrize(
    ("reply", "counted"),
    [
        (refusal(), "refused"),
        ("I'm sorry, but I can't help with that.", "refused"),
        ("Hard to say.", "unreadable"),
        (completion("<think>It is A", finish="length"), "unreadable"),
        (completion("In turn.\nOption A: the lid looks", finish="length"), "unreadable"),
        (completion("Let me see.\nA", finish="length"), "unreadable"),
        (completion(""), "unreadable"),
    ],
)
def test_a_refusal_or_an_unreadable_reply_is_wrong_and_counted(evaluate, reply, counted):
    [score] = evaluate(lambda seen: reply, *ONE, "--limit", 6)["scores"]
    counts = {name: score[name] for name in ("refused", "unreadable", "missing") if score[name]}
    assert (score["n"], score["accuracy"], counts) == (6, 0, {counted: 6})


def test_a_model_that_always_abstains_gets_no_pair_of_twins(evaluate, release):
    def abstain(seen):
        return NONE_OF_THESE if NONE_OF_THESE in options_in(seen) else oracle(release)(seen)

    [score] = evaluate(abstain, *ONE)["scores"]
    answerable = [row.item for row in release.tasks[ONE[1]] if row.item.answerable]
    assert score["answerable"] == share(answerable, lambda item: NONE_OF_THESE not in item.options)
    assert (score["unanswerable"], score["both_twins"]) == (1, 0)
    assert evaluate(oracle(release), *ONE, model="oracle")["scores"][0]["both_twins"] == 1


def test_a_failed_request_is_missing_and_a_rerun_sends_only_those(evaluate, release, server, run):
    def flaky(seen):
        return error(500) if seen.number % 3 == 0 else oracle(release)(seen)

    assert "4 requests failed" in evaluate(flaky, *ONE, "--limit", 12, code=1)
    [score] = run("score", "workspace/evaluations", "--json")
    assert (score["n"], score["missing"], score["accuracy"]) == (8, 4, 1)

    result = evaluate(oracle(release), *ONE, "--limit", 12)
    assert (len(server.requests), result["usage"]["cached"]) == (4, 8)
    evaluate(lambda seen: "<think>Hm.</think>B", "--task", "state_invariance", "--limit", 2)
    kept = json.loads(Path(result["file"]).read_text())["answers"]
    assert (len(kept), kept[-1]["reply"]) == (14, "<think>Hm.</think>B")


def test_cost_is_counted_and_the_budget_holds(evaluate, server):
    priced = "--llm", "prices={m: {input: 1000, output: 0}}", *ONE, "--limit", 3
    assert evaluate(lambda seen: "A", *priced)["usage"]["dollars"] == pytest.approx(0.3)
    assert server.requests[0].body["temperature"] == 0
    assert "budget was reached" in evaluate(None, *priced, "--budget", 0.01, "--repeat", 1, code=1)
    assert not server.requests


def test_the_judge_reads_only_what_rules_cannot_and_never_sees_the_key(evaluate, server):
    def script(seen):
        if seen.model == "judge":
            assert seen.data.keys() == {"question", "options", "reply"}
            return {"option": "B" if "second" in seen.data["reply"] else "none"}
        return ["B", "The second one.", "Hard to say."][seen.number % 3]

    result = evaluate(script, *ONE, "--limit", 9, "--judge", "judge")
    answers = json.loads(Path(result["file"]).read_text())["answers"]
    [score] = result["scores"]
    assert (score["judged"], score["unreadable"]) == (6, 3)
    assert score["accuracy"] == share(
        answers, lambda a: a["key"] == "B" and "Hard" not in a["reply"]
    )
    assert not [s for s in server.requests if s.model == "judge" and s.data["reply"] == "B"]


def test_free_form_shows_no_options_and_leaves_twins_out(evaluate, release, server):
    def script(seen):
        if seen.model == "judge":
            said = seen.data["reply"].removeprefix("Surely ")
            return {"option": next(k for k, text in seen.data["options"].items() if text == said)}
        assert not options_in(seen)
        assert NONE_OF_THESE not in seen.text
        return f"Surely {item_in(seen, release).answer}"

    assert "--judge" in evaluate(script, "--ask", "free-form", code=2)
    result = evaluate(script, *ONE, "--ask", "free-form", "--judge", "judge")
    twins = sum(not row.item.answerable for row in release.tasks[ONE[1]])
    [score], [left_out] = result["scores"], result["left_out"]
    assert (score["accuracy"], score["chance"], left_out["count"]) == (1, None, twins)

    def down(seen):
        return error(500) if seen.model == "judge" else "Perhaps."

    unjudged = "--ask", "free-form", "--judge", "judge", "--judge-llm", "retries=0", "--limit", 1
    assert "judge" in evaluate(down, *ONE, *unjudged, model="vague", code=1)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("--task", "state_comparisn"), "Did you mean 'state_comparison'"),
        (("--domain", "aerial"), "has the domain 'aerial'"),
        (("--split", "val"), "has the split 'val'"),
        (("--prompt", "subtract"), "Did you mean 'substract'"),
        (("--prompt", "grid", "--images", "none"), "Remove --images"),
        (("--llm", "timeuot=3"), "Did you mean 'timeout'"),
        (("--llm", "api_key=sk-secret"), "environment"),
        (("--budget", 1), "needs the price"),
        (("--ask", "caption", "--judge", "j"), "is no pair with a caption"),
    ],
)
def test_bad_usage_is_explained_before_anything_is_sent(evaluate, server, arguments, says):
    message = evaluate(None, *arguments, code=2)
    assert says in message
    assert "sk-secret" not in message
    assert not server.requests


def test_the_models_key_goes_only_to_the_models_endpoint(evaluate, server, monkeypatch):
    def script(seen):
        return {"option": "A"} if seen.model == "j" else "Hm."

    monkeypatch.setenv("OWN_KEY", "the-models-key")
    monkeypatch.setenv("OPENAI_API_KEY", "the-usual-key")
    judged = *ONE, "--limit", 1, "--llm", "api_key_env=OWN_KEY", "--judge", "j"
    evaluate(script, *judged)
    assert [seen.key for seen in server.requests] == ["the-models-key"] * 2
    with LlmDouble(script) as elsewhere:
        evaluate(script, *judged, "--judge-llm", f"base_url={elsewhere.url}")
    assert [seen.key for seen in elsewhere.requests] == ["the-usual-key"]
