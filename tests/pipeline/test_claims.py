"""A release claims only what was shown: of its audit, and of who reviewed it."""

import json

import pytest

from m4forge.review.session import ReviewSession
from m4forge.rules.task import TASKS
from tests.building import build, command, labelled_folders, photo, right_option, save
from tests.llm_double import LlmDouble, error, sensible
from tests.pipeline.planted import Planted
from tests.quiz import build_quiz, colour_and_animal_rows
from tests.reviewing import judge

PILOT = "--waive", "planted=Only a <pilot>."


@pytest.fixture
def planted(tmp_path, monkeypatch):
    TASKS.all()
    monkeypatch.setitem(TASKS._plugins, "planted", Planted)

    def planted(count, further=0, recipe=None, **settings):
        labelled_folders(tmp_path, {"photos": 20})
        task = {"task": "planted", "source": "s", "count": count, **settings}
        audit = {"repair": False, "further_items": further}
        source = {"kind": "folders", "root": "photos"}
        recipe = {"review": {"policy": "none"}} | (recipe or {})
        return build(tmp_path, {"s": source}, [task], audit=audit, **recipe)

    return planted


def card(built, version="1.0.0"):
    return (built.folder(version=version) / "README.md").read_text()


def by_length(built, longest):
    rows = built.rows("planted")
    return [r["id"] for r in rows if (right_option(r) == max(r["options"], key=len)) == longest]


@pytest.mark.slow
def test_the_demo_reaches_a_release_with_no_waiver(tmp_path):
    for arguments in (["build"], ["release", "1.0.0"]):
        done = command(*arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    manifest = json.loads((tmp_path / "workspace/releases/1.0.0/manifest.json").read_text())
    assert [task["verdict"] for task in manifest["audit"]["tasks"]] == ["clean"] * 6


def test_a_task_that_is_not_shown_clean_is_released_only_with_a_reason(planted, run):
    built = planted(12)
    assert "planted is not shown clean. It takes 100 items" in run("release", "1.0.0", code=1)
    assert "give the reason" in run("release", "1.0.0", "--waive", "planted= ", code=2)
    assert "Did you mean 'planted'" in run("release", "1.0.0", "--waive", "plantd=x", code=2)
    assert not built.workspace.release("1.0.0").exists()
    run("release", "1.0.0", *PILOT)
    assert "**These tasks are not shown clean: planted.**" in card(built)
    assert "| planted | not shown clean, waived |" in card(built)
    assert r"Waived: Only a \<pilot\>." in card(built)


def test_the_recipe_waives_it_by_name_or_by_the_probe_that_does_best(planted, run):
    [audit] = planted(12).report.audit.tasks
    other = next(f.probe for f in audit.findings if f.role == "gate" and f != audit.best)
    planted(12, waive={other: "Another matter."})
    run("release", "1.0.0", code=1)
    for version, name in {"1.0.0": "too_few", "2.0.0": audit.best.probe}.items():
        built = planted(12, waive={name: "A pilot."})
        run("release", version)
        assert "is not shown clean. It takes 100 items to call a task clean. Waived: A pilot." in (
            card(built, version)
        )


def test_rejecting_items_does_not_clear_a_leak_of_the_draft(planted, run):
    built = planted(40, leak=0.6)
    assert built.report.audit.tasks[0].verdict == "leaky"
    run("review", "reject", *by_length(built, True)[:20], "--reviewer", "r")
    assert "planted leaks (longest)" in run("release", "1.0.0", *PILOT, code=1)
    run("audit", code=1)
    planted(40)
    run("release", "1.0.0", *PILOT)


@pytest.mark.parametrize("finder", [("audit",), ("release", "1.0.0", *PILOT)])
def test_a_leak_that_was_found_after_the_build_stands_too(planted, run, finder):
    built = planted(60)
    run("review", "reject", *by_length(built, False), "--reviewer", "r")
    run(*finder, code=1)
    run("review", "reject", *by_length(built, True)[3:], "--reviewer", "r")
    assert "stands until a build clears it" in run("release", "1.0.0", *PILOT, code=1)


@pytest.mark.slow
def test_further_items_clear_a_small_task_and_stay_out_of_it(planted, run):
    alone = {row["id"] for row in planted(20).rows("planted")}
    built = planted(20, further=300)
    assert {row["id"] for row in built.rows("planted")} == set(built.items()) == alone
    run("review", "reject", *sorted(alone)[:5], "--reviewer", "r")
    [audit] = run("release", "1.0.0", "--json")["audit"]["tasks"]
    assert (audit["verdict"], audit["n"], audit["further"]) == ("clean", 15, 305)
    assert len(built.rows("planted", version="1.0.0")) == 15
    assert "judged together with 305 further items" in card(built)
    assert "not shown clean:" not in card(built)

    run("review", "reject", sorted(alone)[5], "--reviewer", "r")
    [audit] = run("release", "1.0.1", "--from", "1.0.0", "--json")["audit"]["tasks"]
    assert (audit["verdict"], audit["n"], audit["further"]) == ("clean", 14, 306)

    for id in sorted(alone)[6:9]:
        run("review", "edit", id, "--context", "Look closely.", "--reviewer", "r")
    assert "planted is not shown clean" in run("release", "2.0.0", code=1)


@pytest.mark.slow
def test_further_items_show_a_leak_that_a_small_task_hides(planted, run):
    assert planted(12, leak=0.4).report.audit.tasks[0].verdict == "too_few"
    planted(12, further=300, leak=0.4, waive={"too_few": "A pilot."})
    assert "planted leaks (longest)" in run("release", "1.0.0", code=1)


def test_further_items_are_not_paid_for(tmp_path):
    with LlmDouble(sensible()) as server:
        recipe = {
            "llm": {"model": "m", "base_url": server.url},
            "audit": {"further_items": 300, "model_items": 0},
        }
        built = build_quiz(tmp_path, colour_and_animal_rows(24), recipe, count=4, distractors="llm")
    assert built.report.audit.tasks[0].further == 0
    assert sum(seen.kind == "propose" for seen in server.requests) == 4


@pytest.mark.slow
def test_a_task_on_which_the_probing_model_failed_is_not_clean(planted, run):
    with LlmDouble(lambda seen: error(400)) as server:
        assert planted(200).report.audit.tasks[0].verdict == "clean"
        run("audit", "--model", "m", "--base-url", server.url, code=1)
        built = planted(200, recipe={"llm": {"model": "m", "base_url": server.url}})
        assert built.report.audit.tasks[0].verdict == "too_few"
        assert "It takes the model's probes too" in run("release", "1.0.0", code=1)


def test_the_card_says_what_the_verdict_leaves_out(planted, tmp_path):
    built = planted(12, waive={"too_few": "A pilot.", "one_image": "One face shows it."})
    assert "is expected to leak to one_image" in card(built, "draft")
    quiz = build_quiz(tmp_path, colour_and_animal_rows(8))
    assert "its verdict leaves out what one image gives" in card(quiz, "draft")


def test_only_what_people_were_shown_counts_as_reviewed(planted, run):
    built = planted(8, recipe={"review": {"policy": "all", "votes": 2}})
    seen = {}
    for name, count in (("one", 3), ("two", 2)):
        (session := ReviewSession(built.workspace, name)).start()
        seen[name] = {judge(session) for _ in range(count)}
        session.close()
    for name in ("script", "other script"):
        run("review", "accept", *built.items(), "--reviewer", name)
    manifest = run("release", "1.0.0", *PILOT, "--json")

    reviewed = {row["id"] for row in built.rows("planted", version="1.0.0") if row["reviewed"]}
    assert reviewed == seen["one"] & seen["two"]
    assert (len(reviewed), manifest["accepted_by_command"]) == (2, 6)
    assert "Reviewers were shown 2 of them" in card(built)
    assert "6 were accepted by a command" in card(built)
    log = map(json.loads, run("review", "export", "--format", "jsonl").splitlines())
    assert {(entry["reviewer"], entry["via"]) for entry in log} == {
        *((name, "screen") for name in seen),
        *((name, "command") for name in ("script", "other script")),
    }


def test_scripts_that_agree_are_no_human_performance(planted, run):
    built = planted(8, recipe={"review": {"policy": "all", "votes": 2}})
    first, *others = built.items()
    for name in ("script", "other script"):
        run("review", "reject", first, "--reviewer", name)
        run("review", "accept", *others, "--reviewer", name)
    assert run("release", "1.0.0", *PILOT, "--json")["human"] == {}
    assert "None of them is on record as shown to a person" in card(built)


def test_splits_share_no_copy_of_an_image_between_sources(planted, run, tmp_path):
    for number in range(12):
        save(photo(number), tmp_path / f"one/{number}.png")
        save(photo(number), tmp_path / f"other/{number}-copy.jpg")
    sources = {name: {"kind": "folders", "root": name} for name in ("one", "other")}
    entry = {"task": "planted", "count": 12, "waive": {"too_few": "A pilot."}}
    tasks = [entry | {"name": name, "source": name} for name in sources]
    settings = {"splits": {"train": 0.5, "test": 0.5}, "review": {"policy": "none"}}
    built = build(tmp_path, sources, tasks, **settings)
    run("release", "1.0.0")
    items, shown = built.items(), {"train": set(), "test": set()}
    for item in (items[row["id"]] for name in sources for row in built.rows(name, version="1.0.0")):
        shown[item.split].add(int(item.images[0].sample.split(".")[0].removesuffix("-copy")))
    assert shown["train"]
    assert shown["train"].isdisjoint(shown["test"])
