import json

import pytest

from m4forge import InputError, M4ForgeError
from m4forge.exports.release import read_manifest
from m4forge.pipeline.release import run_release
from m4forge.pipeline.runner import Runner
from m4forge.rules.task import TASKS
from tests.building import build, command, labelled_folders, release, right_option
from tests.pipeline.planted import Planted

pytestmark = pytest.mark.slow

BY_LENGTH = dict.fromkeys(["longest", "text"], "Lengths are <b>part</b> of the task")


@pytest.fixture
def planted(tmp_path, monkeypatch):
    TASKS.all()
    monkeypatch.setitem(TASKS._plugins, "planted", Planted)

    def planted(count=80, repair=False, policy="none", **settings):
        labelled_folders(tmp_path, {"photos": 20})
        task = {"task": "planted", "source": "s", "count": count, "max_draws": 60, **settings}
        source = {"kind": "folders", "root": "photos"}
        return build(
            tmp_path, {"s": source}, [task], audit={"repair": repair}, review={"policy": policy}
        )

    return planted


def card(built, version="draft"):
    return (built.workspace.release(version) / "neutral" / "README.md").read_text()


def share_of_longest(rows):
    return sum(right_option(row) == max(row["options"], key=len) for row in rows) / len(rows)


def test_a_leaky_draft_is_written_and_marked_but_not_released(planted):
    built = planted(leak=0.8)
    assert len(built.rows("planted")) == 80
    assert read_manifest(built.workspace.release("draft")).audit.tasks[0].verdict == "leaky"
    assert "It cannot be released, as these tasks leak: planted" in card(built)
    with pytest.raises(
        M4ForgeError, match=r"planted leaks \(longest\): the longest option is right"
    ):
        run_release("1.0.0", built.workspace, Runner())
    assert [path.name for path in built.workspace.release("draft").parent.iterdir()] == ["draft"]


def test_waivers_let_a_release_through_and_the_card_gives_their_reasons(planted):
    with pytest.raises(M4ForgeError, match=r"\(text\)"):
        run_release("1.0.0", planted(leak=0.8, waive={"longest": "x"}).workspace, Runner())
    built = planted(leak=0.8, waive=BY_LENGTH)
    run_release("1.0.0", built.workspace, Runner())
    assert "leaky, waived" in card(built, "1.0.0")
    assert r"Waived: Lengths are \<b\>part\</b\> of the task" in card(built, "1.0.0")
    again = command("audit", "1.0.0", "--json", "--workspace", built.workspace.root, cwd="/")
    assert (again.returncode, json.loads(again.stdout)["tasks"][0]["verdict"]) == (0, "leaky")


@pytest.mark.parametrize(
    ("waive", "message"),
    [({"one_imgae": "cracks"}, "Did you mean 'one_image'"), ({"text": " "}, "waive.text")],
)
def test_a_waiver_needs_a_probe_and_a_reason(planted, waive, message):
    with pytest.raises(InputError, match=message):
        planted(waive=waive)


def test_repair_brings_a_leak_to_chance_and_keeps_the_count(planted):
    built = planted(count=300, leak=0.3, repair=True)
    [task], rows = built.report.audit.tasks, built.rows("planted")
    assert task.verdict == "clean"
    assert len(rows) == 300
    assert 0.22 < share_of_longest(rows) < 0.33
    assert task.repaired == built.dropped()["too easy to guess"].count > 60
    assert f"{task.repaired} guessable items were replaced" in card(built)
    assert set(built.items()) == {row["id"] for row in rows}


@pytest.mark.parametrize(
    ("settings", "why"),
    [({"leak": 1}, "most items give"), ({"leak": 0.5, "max_draws": 4}, "too few fresh items")],
)
def test_a_repair_that_cannot_succeed_changes_nothing(planted, settings, why):
    before = planted(**settings).rows("planted")
    built = planted(repair=True, **settings)
    [task] = built.report.audit.tasks
    assert (task.verdict, task.repaired) == ("leaky", 0)
    assert why in task.notes[-1]
    assert built.rows("planted") == before
    assert "too easy to guess" not in built.dropped()


def test_unsound_items_are_replaced_and_counted(planted):
    built = planted(invalid=0.2)
    rows = built.rows("planted")
    assert len(rows) == 80
    assert not any(option.isupper() for row in rows for option in row["options"])
    assert built.dropped()["a second option that means the same as the right one"].count > 5


def test_a_leak_that_review_makes_is_found(planted):
    built = planted(count=90)
    rows = built.rows("planted")
    built.queue.decide([row["id"] for row in rows if share_of_longest([row]) == 0], "r", "reject")
    result = command("audit", "--workspace", built.workspace.root, cwd="/")
    assert result.returncode == 1
    assert "the longest option is right 100% of the time" in result.stdout
    with pytest.raises(M4ForgeError, match="refused by the audit"):
        run_release("1.0.0", built.workspace, Runner())


def test_a_release_holds_what_its_policy_admits_and_never_changes(planted):
    built = planted(count=20, policy="all")
    with pytest.raises(M4ForgeError, match="No item has passed review"):
        run_release("1.0.0", built.workspace, Runner())
    accepted = built.queue.decide(list(built.items())[:8], "r", "accept")
    manifest = release(built).manifest
    rows = built.rows("planted", version="1.0.0")
    assert [row["id"] for row in rows] == accepted
    assert sorted(row["answer"] for row in rows) == sorted("ABCD" * 2)
    assert [(d.reason, d.count) for d in manifest.tasks[0].dropped] == [("pending in review", 12)]
    built.queue.decide(list(built.items())[8:9], "r", "accept")
    with pytest.raises(M4ForgeError, match="never changes"):
        run_release("1.0.0", built.workspace, Runner())


@pytest.mark.parametrize("version", ["draft", "../1", "1/2", "", "1..0", "1.lock", "\u0661.0"])
def test_a_version_is_a_number(workspace, version):
    with pytest.raises(InputError, match="no version number"):
        run_release(version, workspace, Runner())
