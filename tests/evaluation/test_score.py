"""Scoring runs again: from M4Bench's files, into them, and against errata."""

import json
import shutil
from pathlib import Path

import pytest

from m4forge.evaluation.protocol import Protocol
from m4forge.evaluation.scores import marked
from m4forge.exports.release import Release
from m4forge.schemas.record import LETTERS
from tests.building import build_one
from tests.evaluation.support import oracle, run_of
from tests.llm_double import error


def outputs(folder, *results, **fields):
    rows = [
        {"id": at, "prompt": "Same? \nA. No\nB. Yes", "images": [f"{at}.jpg"], "answer": "B"}
        | {"model_full_prediction": reply, "model_extracted_answer": letter}
        for at, (reply, letter) in enumerate(results)
    ]
    path = folder / "outputs/x/y.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    content = {"model_name": "GPT-4o", "task_name": "State_Invariance", "results": rows}
    path.write_text(json.dumps(content | fields), encoding="utf-8-sig")
    return path


def test_m4benchs_outputs_by_their_replies_or_as_recorded(run, tmp_path):
    outputs(tmp_path, ("(B) Yes", "B"), ("Yes, it is.", "A"), ("Hm.", "B"), ("B", "Z"), (None, "Z"))
    (tmp_path / "outputs/config.json").write_text("{}")
    [read], [recorded] = (
        run("score", "outputs", *more, "--json") for more in ((), ["--as-recorded"])
    )
    assert [read[key] for key in ("model", "task", "n")] == ["GPT-4o", "State_Invariance", 4]
    assert (read["accuracy"], recorded["accuracy"], read["missing"]) == (3 / 4, 2 / 4, 1)


@pytest.mark.parametrize(
    ("results", "says"),
    [
        ([{"prompt": "A. x\nB. y", "answer": "A"}], "result 1: it has no 'model_full_prediction'"),
        ([{"prompt": "A. x\nB. y", "answer": "C", "model_full_prediction": ""}], "their letters"),
        (None, "holds no run"),
    ],
)
def test_a_bad_file_is_named(run, tmp_path, results, says):
    path = outputs(tmp_path)
    path.write_text(json.dumps({"results": results}))
    assert says in run("score", path, code=2)


def test_a_run_scores_alike_in_m4benchs_layout(run, evaluate, release):
    def script(seen):
        return oracle(release)(seen) if seen.number % 2 else "Hm."

    file = evaluate(script, "--limit", 4, model="org/m")["file"]
    ours = run("score", file, "--m4bench-out", "out", "--json")
    facts = [(row["model"], row["task"], row["n"], row["accuracy"]) for row in ours]
    for flags in ((), ("--as-recorded",)):
        theirs = run("score", "out", *flags, "--json")
        assert [(r["model"], r["task"], r["n"], r["accuracy"]) for r in theirs] == sorted(facts)
    assert json.loads(Path(f"out/org_m/{facts[0][1]}.json").read_text())["score"] == facts[0][3]


def test_two_runs_are_compared_on_shared_items(run, tmp_path):
    for name, replies in (("one", "AAAAAAABB"), ("two", "BBBBBBAB")):
        (tmp_path / f"{name}.json").write_text(run_of(name, {"t": replies}).model_dump_json())
    row = run("compare", "one.json", "two.json", "--json")[0]
    assert (row["n"], row["difference"], row["only_first"], row["p_value"]) == (8, 0.75, 6, 2 / 64)
    assert "holds 2 runs" in run("compare", ".", "two.json", code=2)


@pytest.mark.slow
def test_old_replies_are_rescored_against_errata(run, evaluate, tmp_path):
    source = {"kind": "scenes", "count": 16, "size": [320, 240]}
    built = build_one(tmp_path, source, "state_comparison", 8)
    run("review", "accept", *built.items(), "--reviewer", "r")
    run("release", "1.0.0", "--waive", "state_comparison=A small test.")
    old = Release.at(built.workspace.release("1.0.0"))
    evaluate(oracle(old), "--circular", target="1.0.0")
    rekeyed, reworded, withdrawn = (row.item for row in old.rows[:3])
    other = LETTERS[1 - LETTERS.index(rekeyed.letter)]
    editing = "--reviewer", "r", "--reason", "slip"
    run("review", "edit", rekeyed.id, "--answer", other, *editing)
    run("review", "edit", reworded.id, "--question", f"{reworded.question} Look twice.", *editing)
    run("review", "reject", withdrawn.id, *editing)
    edited = [item.id for item in built.items().values() if item.edited_from]
    run("review", "accept", *edited, "--reviewer", "r")
    run("release", "1.0.1", "--from", "1.0.0")
    shutil.rmtree(built.workspace.replies)

    [score] = run("score", "1.0.0", "--against", "1.0.1", "--json")

    assert (score["n"], score["missing"], score["accuracy"]) == (6, 1, pytest.approx(5 / 6))
    assert score["benchmark"].endswith("1.0.1")

    evaluate(oracle(Release.at(built.workspace.release("1.0.1"))), "--circular", target="1.0.1")
    [score] = run("score", "1.0.0", "1.0.1", "--against", "1.0.1", "--json")
    assert (score["n"], score["missing"], score["accuracy"]) == (7, 0, 1)


def test_as_recorded_needs_recorded_letters(run, tmp_path):
    path = outputs(tmp_path, ("B", "B"))
    path.write_bytes(path.read_bytes().replace(b"model_extracted_answer", b"other"))
    assert "No letters were recorded" in run("score", path, "--as-recorded", code=2)


def test_two_sittings_under_one_name_are_not_merged(run, tmp_path):
    first, again, other = (outputs(tmp_path / n, (n[0], "B")) for n in ("B", "B again", "A"))
    assert run("score", first, again, "--json")[0]["n"] == 1
    assert "different replies" in run("score", first, other, code=2)


def test_no_score_mixes_two_judges():
    plain = run_of("m", {"t": "??"})
    read = [answer.with_verdict(letter="A") for answer in plain.answers]
    first = plain.with_answers(read, judge="one")
    for judge, letters in ((None, "AA"), ("one", "AA"), ("two", ["A", None])):
        joined = first.joined(plain.with_answers(read[:1], judge=judge))
        assert [answer.verdict.letter for answer in joined.answers] == list(letters)


def test_a_refusal_gives_ungraded_captions_no_accuracy():
    captions = run_of("m", {"t": ["It moved.", ""]}, protocol=Protocol(ask="caption"))
    said, refused = captions.answers
    answers = said, refused.model_copy(update={"refused": True})
    score = marked([captions.with_answers(answers)])[0].overall
    assert (score.accuracy, score.refused) == (None, 1)


@pytest.mark.parametrize("command", ["score", "leaderboard"])
def test_a_judge_that_fails_fails_the_command(run, server, tmp_path, command):
    (tmp_path / "run.json").write_text(run_of("m", {"t": ["A", "Hm."]}).model_dump_json())
    judging = command, "run.json", "--judge", "j", "--judge-llm", f"base_url={server.url}"
    priced = "--judge-llm", "prices={j: {input: 1, output: 1}}", "--judge-llm", "budget_usd=0"
    assert "budget was reached" in run(*judging, *priced, code=1)
    server.script = lambda seen: error(400)
    assert "no verdict on 1 replies" in run(*judging, code=1)
    assert (tmp_path / "workspace/leaderboards").exists() == (command == "leaderboard")
    server.script = lambda seen: {"option": "A"}
    assert "100.0" in run(*judging)


def test_m4benchs_layout_cannot_be_held_against_a_release(run, evaluate, release):
    file = evaluate(oracle(release), "--limit", 1)["file"]
    run("score", file, "--m4bench-out", "out")
    assert "`m4forge eval`" in run("score", "out", "--against", release.folder, code=2)
