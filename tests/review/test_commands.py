import csv
import json

import pytest

from m4forge.review.session import ReviewSession
from tests.building import command
from tests.llm_double import LlmDouble, completion, error, sensible


@pytest.fixture
def review(tmp_path):
    def review(*arguments, code=0):
        result = command("review", *arguments, cwd=tmp_path)
        assert result.returncode == code, result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout + result.stderr

    return review


@pytest.mark.slow
def test_a_dispute_is_settled_undone_counted_and_exported_as_text(queued, review, tmp_path):
    queue = queued(count=3)
    id = queue.entries()[0].id
    queue.decide([id], "=cmd|'x'!A1", "accept")
    queue.decide([id], "two", "reject", ' @SUM(1,"2")\nzwölf')
    assert "--accept or --reject" in review("adjudicate", id, code=2)
    review("adjudicate", id, "--reject", "--reviewer", "chair", "--reason", "-1 part")
    [task] = review("stats", "--json")["tasks"]
    assert (task["rejected"], task["disputed"], task["pending"]) == (1, 0, 2)
    assert review("undo", "--reviewer", "chair", "--json") == {"id": id}
    assert "no verdict to undo" in review("undo", "--reviewer", "chair", code=2)
    assert "@SUM" in review("stats")

    review("export", "--out", "log.csv")
    with (tmp_path / "log.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["decision"] for row in rows] == ["accept", "reject", "reject", "undo"]
    assert [rows[0]["reviewer"], rows[1]["reason"], rows[2]["reason"]] == [
        "'=cmd|'x'!A1",
        '\'@SUM(1,"2")\nzwölf',
        "'-1 part",
    ]
    lines = [json.loads(line) for line in review("export").splitlines()]
    assert (lines[0]["reviewer"], lines[3]["undoes"]) == ("=cmd|'x'!A1", lines[2]["number"])


@pytest.mark.slow
def test_editing_and_writing_from_a_script(queued, review):
    old = queued(count=1).entries()[0].id
    new = review("edit", old, "--option", "D=Maybe", "--key", "d", "--reason", "why not", "--json")
    shown = review("show", new["id"], "--json")
    assert shown["options"][ord(shown["answer"]) - ord("A")] == "Maybe"
    assert [(edit["before"]["id"], edit["note"]) for edit in shown["edits"]] == [(old, "why not")]
    assert "must be one of the options" in review(
        "edit", new["id"], "--option", f"{shown['answer']}=", code=2
    )
    options = ["--option", "Left", "--option", "Right", "--key", "A"]
    written = review("new", "--like", new["id"], "--question", "Which?", *options, "--json")
    assert [entry["id"] for entry in review("list", "--json")] == [new["id"], written["id"]]


@pytest.mark.slow
def test_a_models_opinion_orders_the_queue_and_is_no_verdict(queued, review):
    queue = queued()
    items = [item for item, _ in queue.items()]
    with LlmDouble(sensible(text=lambda seen: {"letter": items[0].letter})) as server:
        done = review("prescreen", "--model", "m", "--base-url", server.url, "--json")
    missed = [item.id for item in items if item.letter != items[0].letter]
    assert (done["answered"], done["missed"]) == (12, len(missed))
    assert {len(seen.images) for seen in server.requests} == {2}
    stats = review("stats", "--json")
    [task] = stats["tasks"]
    assert (task["pending"], task["human"]["answers"], stats["reviewers"]) == (12, 0, [])
    assert task["model_labelled"]["answers"] == 12
    assert ReviewSession(queue.workspace, "one").start().id == missed[0]


@pytest.mark.slow
def test_a_prescreening_whose_requests_fail_has_failed(queued, run):
    queued(count=2)
    with LlmDouble(lambda seen: error(400)) as server:
        asking = "review", "prescreen", "--model", "m", "--base-url", server.url
        assert "2 requests failed (the server rejected the request)" in run(*asking, code=1)
        server.script = lambda seen: completion("", finish="length")
        assert "2 requests failed (the reply was cut short)" in run(*asking, code=1)
        server.script = lambda seen: {"letter": "A"}
        assert run(*asking, "--json")["answered"] == 2
