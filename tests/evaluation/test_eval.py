"""Scripted models get the scores that arithmetic predicts."""

import json
from pathlib import Path

import pytest

from m4forge.schemas.record import NONE_OF_THESE
from tests.evaluation.support import by_task, item_in, options_in, oracle, run_of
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
    answers = json.loads(Path(circular["file"]).read_text())["answers"]
    # One option beside "None of these" has only one order, and so have drawn boxes.
    fixed = (a for a in answers if a["options"][1:2] in ([NONE_OF_THESE], ["Box B"]))
    lone = [a["task"] for a in fixed if a["key"] == "A"]
    for row in circular["scores"]:
        assert (row["n"], row["accuracy"]) == (8, lone.count(row["task"]) / 8)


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
        ("Option A shows an open lid.", "unreadable"),
    ],
)
def test_a_refusal_or_an_unreadable_reply_is_wrong_and_counted(evaluate, reply, counted):
    [score] = evaluate(lambda seen: reply, *ONE, "--limit", 6)["scores"]
    counts = {name: score[name] for name in ("refused", "unreadable", "missing") if score[name]}
    assert (score["n"], score["accuracy"], counts) == (6, 0, {counted: 6})


@pytest.mark.parametrize(
    ("reply", "cut"),
    [
        *((text, True) for text in ("", "<think>It is A", "Option A: the lid", "Let me see.\nA")),
        *((text, False) for text in ("", " \n", "<think>A?</think>")),
    ],
)
def test_a_cut_or_empty_reply_is_a_failed_request(evaluate, server, run, reply, cut):
    asking, failing = (*ONE, "--limit", 3), completion(reply, "length" if cut else "stop")
    message = evaluate(lambda seen: failing, *asking, code=1)
    assert "3 requests failed" in message
    assert ("--max-tokens" in message) == cut
    [score] = run("score", "workspace/evaluations", "--json")
    assert (score["n"], score["missing"], score["accuracy"]) == (0, 3, None)
    assert evaluate(lambda seen: "A", *asking)["scores"][0]["n"] == len(server.requests) == 3


def test_a_reply_that_chose_before_it_was_cut_counts_and_is_kept(evaluate):
    chose = completion("Answer: A, because the", "length")
    [score] = evaluate(lambda seen: chose, *ONE, "--limit", 3)["scores"]
    assert (score["n"], score["unreadable"]) == (3, 0)
    assert evaluate(None, *ONE, "--limit", 3)["usage"]["cached"] == 3


def test_a_stored_runs_cut_and_empty_replies_are_missing(run, tmp_path):
    stored = run_of("m", {"t": ["A", "B", "", "Well, the"]}).model_dump(mode="json")
    stored["answers"][3]["cut"] = True
    (tmp_path / "run.json").write_text(json.dumps(stored))
    [score] = run("score", "run.json", "--json")
    assert (score["n"], score["missing"], score["accuracy"]) == (2, 2, 0.5)


def test_a_reasoning_model_works_by_default_as_model_and_as_judge(evaluate):
    def reasoning(seen):
        if "temperature" in seen.body:
            return error(400, "Only the default value of that parameter is supported.")
        if seen.body.get("max_completion_tokens", 0) < 2000:
            return completion("", finish="length")
        return {"option": "A"} if seen.model == "o3" else "The first."

    [score] = evaluate(reasoning, *ONE, "--limit", 3, "--judge", "o3", model="gpt-5")["scores"]
    assert (score["n"], score["judged"], score["variant"]) == (3, 3, "temperature=None")


def test_the_detail_goes_with_every_image_and_makes_a_run_of_its_own(evaluate, server):
    def details():
        parts = [part for seen in server.requests for part in seen.parts]
        return [part["image_url"].get("detail") for part in parts if "image_url" in part]

    usual = evaluate(lambda seen: "A", *ONE, "--limit", 1)
    assert details() == [None, None]
    low = evaluate(lambda seen: "A", *ONE, "--limit", 1, "--detail", "low")
    assert (details(), low["scores"][0]["variant"]) == (["low", "low"], "detail=low")
    assert low["file"] != usual["file"]


def test_a_rerun_repeats_what_the_judge_garbled(evaluate):
    asking = *ONE, "--limit", 2, "--judge", "j"
    assert "no verdict on 2" in evaluate(lambda seen: "Hm.", *asking, code=1)
    assert evaluate(lambda seen: {"option": "A"}, *asking)["scores"][0]["judged"] == 2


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
