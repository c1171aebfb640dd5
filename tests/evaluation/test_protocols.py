"""What each protocol shows a model."""

import hashlib
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from m4forge.exports.release import Release
from tests.building import build, photo, save
from tests.evaluation.support import by_task, item_in, options_in
from tests.sources.test_benchmarks import embedded, muir_row, parquet

PARTS = "--task", "spatial_perception", "--limit", 1


def pictures(seen):
    return [np.asarray(Image.open(io.BytesIO(file)).convert("RGB"), float) for file in seen.images]


def boxes(text):
    return [list(map(int, box)) for box in re.findall(r"\[(\d+), (\d+), (\d+), (\d+)\]", text)]


@pytest.fixture
def asked(evaluate, server, in_text):
    def asked(*arguments):
        evaluate(lambda seen: "A", *PARTS, *arguments, target=in_text.workspace.release("draft"))
        [seen] = server.requests
        return seen

    return asked


def test_dialects_and_object_boxes(asked):
    plain, told = asked(), asked("--object-boxes")
    assert len(boxes(told.text)) == len(boxes(plain.text)) + 2
    corner = re.search(r"<\|box_start\|>\((\d+),", asked("--dialect", "qwen2vl").text)[1]
    assert int(corner) == int(boxes(plain.text)[0][0] * 1000 / pictures(plain)[0].shape[1])


def test_ablations_withhold_images_and_nothing_else(asked):
    plain, one, blind = asked(), asked("--images", "one"), asked("--images", "none")
    assert (len(one.images), blind.images) == (1, [])
    assert one.images[0] in plain.images
    assert options_in(plain) == options_in(one) == options_in(blind)


@pytest.mark.parametrize("how", [("--images", "joined"), ("--prompt", "concatenated")])
def test_in_one_joined_picture_each_box_holds_the_same_pixels(asked, how):
    plain, joined = asked(), asked(*how)
    [whole], sources = pictures(joined), pictures(plain)
    pairs = zip(boxes(plain.text), boxes(joined.text), strict=True)
    for at, ((x1, y1, x2, y2), (left, top, right, bottom)) in enumerate(pairs):
        gap = sources[at % 2][y1:y2, x1:x2] - whole[top:bottom, left:right]
        assert np.abs(gap).mean() < 5


def test_subtlebenchs_aids(asked):
    first, second = pictures(asked())
    *originals, blend = pictures(asked("--prompt", "overlapped"))
    assert np.array_equal(originals, [first, second])
    assert np.abs(blend - (first + second) / 2).mean() < 3
    gaps, drawn = np.abs(first - second).mean(axis=2), pictures(asked("--prompt", "substract"))[2]
    assert np.abs(drawn[..., 0] - gaps * 255 / gaps.max()).mean() < 3
    lined = pictures(asked("--prompt", "grid"))[0]
    assert np.abs(lined[:, lined.shape[1] // 4].mean() - 76) < 8
    assert "camera" in asked("--prompt", "camera_augmented").text


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    tasks = [
        {"task": "masked_patch", "source": "photos", "count": 12},
        {"task": "subtle_viewpoint", "source": "photos", "count": 4},
    ]
    built = build(tmp_path_factory.mktemp("others"), {"photos": {"kind": "demo_photos"}}, tasks)
    return Release.at(built.workspace.release("draft"))


def test_mpfs_protocol(evaluate, others, run):
    items = [row.item for row in others.tasks["masked_patch"]]

    def script(seen):
        assert "<mpf>ANSWER</mpf>" in seen.text
        shown = hashlib.sha256(seen.images[0]).hexdigest()
        [item] = [item for item in items if item.images[0].file.startswith(shown)]
        return f"<mpf>{int(item.answer) % 4 + 1 if item in items[:3] else item.answer}</mpf>"

    file = evaluate(script, "--task", "masked_patch", target=others.folder)["file"]
    assert run("score", file, "--json")[0]["accuracy"] == 0.75


@pytest.mark.parametrize(("failed", "auc"), [("hard", 1), ("easy", 0)])
def test_scores_say_how_well_difficulty_predicted_them(evaluate, release, run, failed, auc):
    levels = {row.item.id: row.difficulty for row in release.rows}

    def script(seen):
        item = item_in(seen, release)
        return "AB"[item.letter == "A"] if levels[item.id] == failed else item.letter

    file = evaluate(script, "--task", "state_comparison")["file"]
    scores = run("score", file, "--by", "difficulty", "--json")
    assert {row["difficulty"] for row in scores if row["accuracy"] < 1} == {failed}
    assert run("score", file, "--json")[0]["difficulty_auc"] == auc
    assert f"AUC of {auc}.00" in " ".join(run("score", file).split())


def test_captions_are_graded_and_embedded(evaluate, others, server):
    captions = {
        row.item.images[1].file.partition(".")[0]: row.item.metadata["caption"]
        for row in others.tasks["subtle_viewpoint"]
    }
    known = list(captions)[:2]

    def script(seen):
        if seen.model == "judge":
            return {"change": "same" if seen.data["reply"] == seen.data["reference"] else "partly"}
        assert not options_in(seen)
        shown = hashlib.sha256(seen.images[1]).hexdigest()
        return captions[shown] if shown in known else "Zebras"

    scoring = "--ask", "caption", "--judge", "judge", "--embedder", "e"
    [score] = evaluate(script, *scoring, target=others.folder)["scores"]
    assert (score["n"], score["accuracy"], score["similarity"]) == (4, 0.75, pytest.approx(0.5))
    server.routes.clear()
    assert evaluate(None, *scoring, target=others.folder)["scores"] == [score]
    assert not server.routes


def test_pictures_that_are_options_rotate_with_them(evaluate, tmp_path):
    rows = muir_row("1", (0, 1, 2), "C", "2"), muir_row("2", (3, 1, 4), "B", "1")
    parquet(tmp_path / "muir.parquet", *rows)
    right = embedded(2)[0]["bytes"]

    def script(seen):
        lettered = re.findall(r"(?m)^([A-C])\. (None)?", seen.text)
        pictured = [letter for letter, worded in lettered if not worded]
        chosen = dict(zip(seen.images[1:], pictured, strict=True))
        return chosen.get(right) or next(letter for letter, worded in lettered if worded)

    [score] = evaluate(script, "--circular", target="muir.parquet")["scores"]
    assert (score["n"], score["accuracy"], score["both_twins"]) == (2, 1, 1)


def test_a_strangers_table_with_boxes_domains_and_a_lost_image(evaluate, server, tmp_path, run):
    save(photo(0, (200, 100)), tmp_path / "a.webp")
    options = ["[20, 10, 100, 50] in image 1", "No difference"]
    row = {"task": "t", "question": "Where?", "options": options, "answer": "A"}
    rows = [
        row | {"images": ["a.webp", "a.webp"], "domain": "aerial"},
        row | {"images": ["a.webp", "lost.png"], "domain": "natural"},
    ]
    (tmp_path / "t.json").write_text(json.dumps(rows))

    result = evaluate(lambda seen: "A", "--dialect", "internvl2", target="t.json")
    assert options_in(server.requests[0])[0] == "<box>[[100, 100, 500, 500]]</box> in image 1"
    assert server.requests[0].images[0].startswith(b"\x89PNG")
    assert "not found" in result["left_out"][0]["reason"]
    assert run("score", result["file"], "--by", "domain", "--json")[0]["domain"] == "aerial"
    blind = evaluate(lambda seen: "B", "--images", "none", "--domain", "natural", target="t.json")
    assert (by_task(blind)["t"]["n"], blind["left_out"]) == (1, [])


@pytest.fixture
def table(tmp_path):
    save(photo(0, (64, 64)), tmp_path / "a.png")
    usual = {"task": "t", "question": "Which?", "options": ["x", "y"], "answer": "A"}

    def table(name, *rows):
        (tmp_path / name).write_text(json.dumps([usual | {"images": ["a.png"]} | r for r in rows]))
        return name

    return table


def test_a_model_is_not_asked_about_boxes_that_it_is_not_given(evaluate, table):
    rows = {"options": ["<A_bbox>", "<B_bbox>"]}, {"question": "Is <bbox:1> x or y?"}, {}
    result = evaluate(lambda seen: "A", target=table("t.json", *rows))
    assert (result["scores"][0]["n"], result["left_out"][0]["count"]) == (1, 2)


def test_vlmevalkits_rotations_are_no_items_of_their_own(evaluate, table):
    turned = {"id": 1_000_001, "options": ["y", "x"], "answer": "B"}
    rows = {"id": 1}, turned, {"id": 2_000_001, "question": "Another?"}
    [score] = evaluate(lambda seen: "A", target=table("t.json", *rows))["scores"]
    assert (score["n"], score["accuracy"]) == (2, 1)


def test_items_that_only_share_an_id_are_not_compared(evaluate, table, run):
    usual = [{"id": id} for id in range(3)]
    changed = {"id": 0}, {"id": 1, "question": "Another?"}, {"id": 2, "answer": "B"}
    files = [
        evaluate(lambda seen: "A", target=table(name, *rows))["file"]
        for name, rows in (("one.json", usual), ("two.json", changed))
    ]
    assert run("compare", *files, "--json")[0]["n"] == 1


def test_a_run_that_mixes_splits_says_so(evaluate, table, run):
    splits = {"val", "test"}
    rows = ({"id": split, "split": split} for split in splits)
    file = evaluate(lambda seen: "A", target=table("t.json", *rows))["file"]
    assert "--by split" in run("score", file)
    assert {row["split"] for row in run("score", file, "--by", "split", "--json")} == splits
    assert "from the splits" in Path(run("leaderboard", file, "--json")["files"][0]).read_text()


@pytest.mark.parametrize(
    ("task", "file"),
    [
        ("spatial_perception", "Spatial_Perception/instruction.json"),
        ("detailed_difference", "Detailed_Difference/instruction_generated_images.json"),
    ],
)
def test_m4benchs_own_files_are_asked_with_their_boxes(evaluate, server, release, run, task, file):
    run("export", release.folder, "--format", "m4bench", "--task", task, "--out", "out")
    evaluate(lambda seen: "A", "--limit", 1, "--images-in", "out", target=f"out/dataset/{file}")
    [seen] = server.requests
    released = [list(map(row.item.render, row.item.options)) for row in release.tasks[task]]
    assert options_in(seen) in released
    assert "bbox" not in seen.text
