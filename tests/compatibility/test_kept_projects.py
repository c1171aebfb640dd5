"""What every later version must do with the projects of earlier ones. Never regenerate those."""

import hashlib
import json
import shutil
from copy import deepcopy
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from m4forge.exports.format import FORMATS
from m4forge.llm import client
from m4forge.llm.call import Call
from m4forge.store import migrations
from m4forge.store.workspace import Workspace
from tests.building import build_file
from tests.compatibility.kept import FIXTURES, VERSIONS, contents, facts_of, paths_in
from tests.llm_double import LlmDouble, error
from tests.review.browsing import rows as query


def cut_to(old, new):
    """`new` without the keys that were added since."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


def assert_stands(kept, run):
    now = facts_of(lambda *arguments: run(*arguments, "--json"), kept.ids)
    then = {name: deepcopy(getattr(kept, name)) for name in now}
    # Ben answered both items of the quiz's two pairs of twins, and only the first of each blind.
    for counted in then["stats"]["tasks"][1], then["stats"]["reviewers"][1]:
        counted["human"]["answers"] -= 2
    assert cut_to(then, now) == then


def rows_of(release):
    shards = sorted(release.glob("neutral/*/*.parquet"))
    return {row["id"]: row for shard in shards for row in pq.read_table(shard).to_pylist()}


@pytest.fixture
def silent_model(kept, monkeypatch):
    """Fails every request. Its replies are looked up as those of the model that was asked then."""
    monkeypatch.setattr(client, "Call", lambda *fields: replace(Call(*fields), server=kept.url))
    with LlmDouble(lambda seen: error(400)) as server:
        yield server


def test_the_fixtures_are_small_and_name_no_machine(kept, tmp_path):
    assert VERSIONS[0] == "0.1.0"
    assert all(archive.stat().st_size < 400_000 for archive in FIXTURES.iterdir())
    assert paths_in(tmp_path, "/tmp/", "/home/", "/Users/", "/root/", "/work/") == []


def test_it_opens_whole_after_a_move_and_a_gc(kept, run, tmp_path):
    run("gc")
    assert_stands(kept, run)
    twins = "SELECT count(content ->> '$.counterpart_id') FROM answers JOIN items ON id = item_id"
    workspace = Workspace.at(tmp_path / "workspace")
    assert query(workspace, f"SELECT count(*), ({twins}) FROM answers") == [(11, 4)]
    status = run("status", "--json")
    assert sum(task["built"] for task in status["tasks"]) == len(kept.queue)
    assert str(tmp_path / "workspace/releases/draft/neutral") in status["outputs"]
    for file in run("review", "show", kept.ids["plain"], "--json")["images"]:
        image = tmp_path / file
        assert image.is_relative_to(tmp_path)
        assert hashlib.sha256(image.read_bytes()).hexdigest() == image.stem


def test_a_migration_keeps_all_of_it_and_locks_earlier_versions_out(kept, run, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, "-- Only files changed."))
        assert_stands(kept, run)
    assert "from a newer m4forge" in run("verify", "1.0.0", code=2)


@pytest.mark.slow
def test_a_rebuild_keeps_the_verdicts_and_pays_for_no_reply_again(
    kept, run, silent_model, tmp_path
):
    run("review", "undo", "--reviewer", "ada")  # Or a new item would take the rejected one's place.
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text(recipe.read_text().replace(kept.url, silent_model.url))
    report = build_file(recipe, tmp_path / "workspace").report
    # Its differences were tinted blobs on unlabelled pictures, which are no longer made.
    blobs = [entry for entry in kept.queue if entry["task"] == "detailed_difference"]
    [gone] = report.departures
    assert (gone.task, gone.count) == ("detailed_difference", len(blobs))
    assert gone.reason.startswith("m4forge was upgraded")
    statuses = {entry["id"]: entry["status"] for entry in kept.queue if entry not in blobs}
    now = {entry["id"]: entry["status"] for entry in run("review", "list", "--json")}
    assert now == statuses | {kept.ids["rejected"]: "pending"}
    assert run("verify", "1.0.0", "--json")["ok"]
    # The edited item has had no reasoning paths yet.
    assert {seen.data["question"] for seen in silent_model.requests} == {"What is drawn here?"}


def test_an_evaluation_is_repeated_from_its_replies(kept, run, silent_model):
    model = "--model", "scripted", "--base-url", silent_model.url
    scores = run("eval", "1.0.0", *model, "--json")["scores"]
    assert (cut_to(kept.scores, scores), silent_model.requests) == (kept.scores, [])


def test_the_release_verifies_and_is_the_same_when_made_again(kept, run, tmp_path):
    assert run("verify", "1.0.0", "--json")["ok"]
    traced = run("trace", kept.ids["edited"], "--json")
    assert {event["reviewer"] for event in traced["verdicts"]} == {"ada", "ben"}
    run("review", "accept", kept.ids["doubted"], "--reviewer", "ada")
    before = contents(tmp_path / "workspace/releases")
    assert "Nothing was written" in run("release", "1.0.0")
    assert contents(tmp_path / "workspace/releases") == before


def test_the_release_exports_without_its_workspace(kept, run, tmp_path):
    (tmp_path / "workspace/releases/1.0.0").rename(copy := tmp_path / "copy")
    shutil.rmtree(tmp_path / "workspace")
    rows = rows_of(copy)
    for format in sorted(FORMATS.all().keys() - {"metadata"}):  # That is for masked patches.
        chosen = "--format", format, "--split", "test", "--out", f"as-{format}"
        report = run("export", copy, *chosen, "--json")
        assert report["tasks"]["detailed_difference"] == 2, format
    entries = json.loads((tmp_path / "as-mmiu/all.json").read_text())
    assert {e["id"]: e["output"] for e in entries} == {id: r["answer"] for id, r in rows.items()}
    for entry in entries:
        files = [(tmp_path / "as-mmiu" / path).read_bytes() for path in entry["input_image_path"]]
        assert files == [image["bytes"] for image in rows[entry["id"]]["images"]]


def test_the_release_takes_errata_and_old_runs_are_scored_against_them(kept, run, tmp_path):
    releases = tmp_path / "workspace/releases"
    plain, doubted = kept.ids["plain"], kept.ids["doubted"]
    frozen, old = contents(releases / "1.0.0"), rows_of(releases / "1.0.0")
    key = "B" if old[plain]["answer"] == "A" else "A"
    mended = run("review", "edit", plain, "--key", key, "--reviewer", "ada", "--json")["id"]
    run("review", "accept", mended, "--reviewer", "ben")
    assert doubted[:8] in run("release", "1.0.1", "--from", "1.0.0", code=1)
    run("review", "reject", doubted, "--reviewer", "ben")
    run("release", "1.0.1", "--from", "1.0.0")

    new = rows_of(releases / "1.0.1")
    assert new.pop(mended)["answer"] == key
    assert new == {id: row for id, row in old.items() if id not in (plain, doubted)}
    assert contents(releases / "1.0.0") == frozen
    assert run("verify", "1.0.1", "--json")["ok"]
    keys = [key, *(row["answer"] for row in new.values() if row["task"] == "quiz")]
    scores = {row["task"]: row for row in run("score", "1.0.0", "--against", "1.0.1", "--json")}
    # The scripted model said A to everything.
    assert (scores["quiz"]["n"], scores["quiz"]["accuracy"]) == (
        len(keys),
        pytest.approx(keys.count("A") / len(keys)),
    )
