import json
import shutil

import jsonschema
import pytest

from m4forge import InputError, M4ForgeError
from m4forge.pipeline.task_check import BackwardsRunner
from m4forge.schemas.documents import schema_path
from m4forge.synthetic.source import Scenes
from tests.building import build, build_one, labelled_folders, photo, save

SOURCES = {"s": {"kind": "scenes", "count": 16, "size": [480, 360]}}
SOURCES["variants"] = SOURCES["s"] | {"layout": "variants"}
TASKS = [
    {"task": "state_invariance", "source": "s", "count": 8},
    {"task": "spatial_perception", "source": "s", "count": 8},
    {"task": "instance_comparison", "source": "variants", "count": 8},
]
STATES = {"kind": "folders", "root": "in", "pattern": "{category}/{state}/*"}
IDENTITIES = {"kind": "folders", "root": "in", "pattern": "{category}/{identity}/*"}


def manifest(built):
    return (built.workspace.release("draft") / "manifest.json").read_text()


@pytest.mark.slow
def test_the_same_recipe_gives_the_same_bytes_however_the_work_is_divided(tmp_path):
    whole = build(tmp_path / "a", SOURCES, TASKS)
    scattered = build(tmp_path / "b", SOURCES, TASKS, runner=BackwardsRunner())
    assert manifest(whole) == manifest(scattered)
    assert len(whole.items()) == 24


@pytest.mark.slow
def test_another_seed_gives_other_items(tmp_path):
    sources = {name: source | {"seed": 0} for name, source in SOURCES.items()}
    first, second = (set(build(tmp_path, sources, TASKS[1:], seed=n).items()) for n in (1, 2))
    assert not first & second


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "source"), [("state_invariance", IDENTITIES), ("state_comparison", STATES)]
)
def test_one_more_image_changes_few_items(tmp_path, task, source):
    labelled_folders(tmp_path / "in", {f"{c}/{k}": 5 for c in "abcde" for k in "wxyz"})
    before = set(build_one(tmp_path, source, task, 120).items())
    save(photo(999), tmp_path / "in/c/x/new.png")
    after = set(build_one(tmp_path, source, task, 120).items())
    assert len(before & after) >= 0.9 * 120


def test_ids_are_blind_to_encoding_and_location(tmp_path):
    labelled_folders(tmp_path / "a/in", {"egg/raw": 4, "egg/fried": 4})
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    jpeg = build_one(tmp_path / "a", STATES, "state_comparison", 8)
    png = build_one(tmp_path / "b", STATES, "state_comparison", 8, image_format="png")
    assert set(jpeg.items()) == set(png.items())


@pytest.mark.slow
def test_a_rebuild_keeps_verdicts_and_refills_what_was_rejected(tmp_path):
    first = build(tmp_path, SOURCES, TASKS[2:])
    good, bad, *rest = first.items()
    first.queue.decide([good], "one", "accept")
    first.queue.decide([bad], "one", "reject")

    second = build(tmp_path, SOURCES, TASKS[2:])

    drafted = {row["id"] for row in second.rows("instance_comparison")}
    assert len(drafted) == 8
    assert {good, *rest} < drafted
    assert bad not in drafted
    statuses = {entry.id: entry.status for entry in second.queue.entries()}
    assert (statuses[good], statuses[bad]) == ("accepted", "rejected")
    assert second.dropped()["rejected in review"].examples == (bad,)


@pytest.mark.slow
def test_two_entries_never_make_the_same_item(tmp_path):
    labelled_folders(tmp_path / "in", {"egg/raw": 2, "egg/fried": 2})
    entry = {"task": "state_comparison", "source": "s", "count": 4}
    built = build(tmp_path, {"s": STATES}, [{**entry, "name": f"t{n}"} for n in range(20)])
    ids = [entry.id for entry in built.queue.entries()]
    assert len(ids) == len(set(ids)) < 80
    assert "the same as another item" in built.dropped()


def test_until_records_writes_valid_records_and_no_draft(tmp_path):
    built = build(tmp_path, SOURCES, TASKS[:2], until="records")
    schema = json.loads(schema_path("record").read_text())
    for task in ("state_invariance", "spatial_perception"):
        lines = (built.workspace.records / f"{task}.jsonl").read_text().splitlines()
        assert len(lines) == 8
        record = json.loads(lines[0])
        jsonschema.validate(record, schema)
        assert "options" not in record
        assert built.workspace.images.path(record["images"][0]["file"]).exists()
    assert not built.workspace.release("draft").exists()
    assert built.queue.entries() == []


@pytest.mark.slow
def test_a_source_with_a_revision_is_read_once_unless_its_images_are_gone(tmp_path, monkeypatch):
    reads, read = [], Scenes.read
    monkeypatch.setattr(Scenes, "read", lambda *arguments: reads.append(1) or read(*arguments))
    expected = manifest(build(tmp_path, SOURCES, TASKS[:1]))
    assert (manifest(build(tmp_path, SOURCES, TASKS[:1])), len(reads)) == (expected, 1)
    shutil.rmtree(tmp_path / "workspace/images")
    assert (manifest(build(tmp_path, SOURCES, TASKS[:1])), len(reads)) == (expected, 2)


def test_bad_images_are_skipped_counted_and_named(tmp_path):
    labelled_folders(tmp_path, {"raw": 4, "fried": 4})
    (tmp_path / "cut.png").write_bytes((tmp_path / "raw/0.png").read_bytes()[:300])
    rows = [f"{state}/{n}.png,egg,{state}" for state in ("raw", "fried") for n in range(4)]
    rows += ["cut.png,egg,raw", "gone.png,egg,raw", "raw/0.png,egg,raw"]
    (tmp_path / "t.csv").write_text("\n".join(["image,category,state", *rows]))

    built = build_one(tmp_path, {"kind": "table", "path": "t.csv"}, "state_comparison", 8)

    assert len(built.items()) == 8
    named = {reason: drop.examples[0].split()[0] for reason, drop in built.dropped().items()}
    assert named == {
        "corrupt image": "cut.png",
        "missing image": "gone.png",
        "listed twice": "raw/0.png",
    }


def test_a_shortfall_keeps_the_answers_balanced(tmp_path):
    source = {"kind": "scenes", "layout": "group", "count": 7}
    built = build_one(tmp_path, source, "detailed_difference", 100, max_draws=1)
    items = built.items().values()
    assert 0 < len(items) < 7
    assert sum(item.answer == "No difference" for item in items) <= len(items) // 4 + 1
    assert built.dropped()["left out to keep the answers balanced"].count == 7 - len(items)


def test_a_task_that_does_not_fit_its_source_is_a_slip_in_the_recipe(tmp_path):
    labelled_folders(tmp_path / "in", {"egg/raw": 2})
    with pytest.raises(InputError, match=r"'state_invariance' needs .* gives no identity"):
        build_one(tmp_path, STATES, "state_invariance", 4)


def test_a_build_that_makes_nothing_leaves_the_last_draft_and_queue(tmp_path):
    labelled_folders(tmp_path / "in", {"egg/raw": 2, "egg/fried": 2})
    first = build_one(tmp_path, STATES, "state_comparison", 4)
    before = manifest(first)
    shutil.rmtree(tmp_path / "in/egg/raw")
    assert build_one(tmp_path, STATES, "state_comparison", 4).report.outputs == ()
    assert (manifest(first), len(first.queue.entries())) == (before, 4)


def test_a_second_build_in_one_workspace_is_refused(tmp_path, workspace):
    with workspace.sole_build(), pytest.raises(M4ForgeError, match="Another build"):
        build(tmp_path, SOURCES, TASKS)
