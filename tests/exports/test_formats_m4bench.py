import json
import re
from dataclasses import replace

import pytest

from m4forge import M4ForgeError
from m4forge.exports.embedded import EmbeddedImages
from m4forge.exports.exporting import export
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import Region
from tests.building import build_one
from tests.exports.releases import draft_of, shared_colours, with_items
from tests.rules.test_differences import PAIRS, real_pairs

SHEETS = {
    "Object_States/instruction.json": {"state_comparison"},
    "State_Invariance/instruction.json": {"state_invariance"},
    "Detailed_Difference/instruction_generated_images.json": {
        "detailed_difference",
        "photo_difference",
    },
    "Spatial_Perception/instruction.json": {"spatial_perception"},
    "Instance_Comparison/instruction.json": {"instance_comparison"},
}


def sheets_in(folder):
    root = folder / "dataset"
    return {
        path.relative_to(root).as_posix(): json.loads(path.read_text("ascii"))
        for path in root.glob("*/*.json")
    }


def filled(text, entry):
    """With its placeholders as pixels."""

    def pixels(match):
        letter, side = match.groups()
        box = entry[f"{letter or 'question'}_bbox"]
        box = box[f"<bbox:{side}>"] if side else box
        return str([box[corner] for corner in ("x1", "y1", "x2", "y2")])

    return re.sub(r"<(?:([A-D])_)?bbox(?::([12]))?>", pixels, text)


@pytest.fixture
def colours(tmp_path_factory):
    return shared_colours(tmp_path_factory)


@pytest.fixture(scope="module")
def release(twinned):
    return draft_of(twinned)


@pytest.mark.parametrize("naming", ["neutral", "path-named"])
def test_the_evaluator_would_show_the_released_items(release, tmp_path, naming):
    report = export(release, "m4bench", tmp_path, naming)
    sheets = sheets_in(tmp_path)
    assert {path: {one["task"] for one in own} for path, own in sheets.items()} == SHEETS
    entries = {entry["id"]: entry for own in sheets.values() for entry in own}
    truncated = [r for r in release.rows if "state" in r.item.task and len(r.item.options) > 2]
    assert sum(one.count for one in report.left_out) == len(truncated) > 0
    images = EmbeddedImages(release)
    for row in release.rows:
        item, entry = row.item, entries.get(row.item.id)
        if row in truncated:
            assert entry is None
            continue
        assert [filled(o, entry) for o in entry["options"]] == list(map(item.render, item.options))
        assert entry["answer"] == item.letter
        assert entry["images"] == [f"dataset/images/{name}" for name in row.names[naming]]
        assert [(tmp_path / path).read_bytes() for path in entry["images"]] == images.of(row)
        for question in (entry["question"], entry.get("question_without_prompt")):
            if question:
                assert item.question.splitlines()[-1] in question
                assert ('"None of these"' in question) == ("None of these" in item.options)
                assert not re.search("pixel|<image>", question)
        if item.regions:
            sizes = [entry[f"{side}_image_size"] for side in ("left", "right")]
            assert [(s["width"], s["height"]) for s in sizes] == [p.size for p in item.images]
        if objects := [region for region in item.regions if region.role == "object"]:
            prompt = filled(entry["question"], entry).removeprefix(entry["question_without_prompt"])
            assert all(f"{list(one.box)} in image {one.image + 1}" in prompt for one in objects)
            assert "bbox" not in entry["question_without_prompt"]


def test_real_pairs_are_natural_whatever_the_entrys_name(tmp_path):
    real_pairs(tmp_path, changed=6, unchanged=2)
    built = build_one(tmp_path, PAIRS, "detailed_difference", 4, name="state_comparison")
    export(draft_of(built), "m4bench", tmp_path / "out")
    [(path, entries)] = sheets_in(tmp_path / "out").items()
    assert (path, len(entries)) == ("Detailed_Difference/instruction_nature_images.json", 4)
    usage = (tmp_path / "out" / "README.md").read_text()
    assert "--task_list Detailed_Difference_Natural_Images\n" in usage


def test_other_tasks_are_named_and_nothing_is_written(colours, tmp_path):
    with pytest.raises(M4ForgeError, match=r"colours: all 5 items \(is not one of M4Bench's tasks"):
        export(colours, "m4bench", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def offering(*options):
    regions = [
        Region(name="left", image=0, box=Box(0, 0, 9, 9)),
        Region(name="right", image=1, box=Box(0, 0, 9, 9)),
        Region(name="moved", image=1, box=Box(5, 5, 9, 9)),
    ]
    return {"regions": regions, "options": (*options, "No"), "answer": "No"}


@pytest.mark.parametrize(
    ("task", "changes", "reason"),
    [
        ("state_comparison", offering("<box:left>"), "boxes in a state task"),
        ("photo_difference", offering(*"abcd"), "over 4 options"),
        ("photo_difference", offering("<box:left> <box:moved>"), "not one box in both"),
        ("photo_difference", offering("<box:right> <box:left>"), "not one box in both"),
        ("photo_difference", offering("<box:right>"), "not one box in both"),
        ("photo_difference", offering("<A_bbox>"), "takes for a box"),
        ("photo_difference", offering("a") | {"question": "<box:left>?"}, "box in its question"),
        ("spatial_perception", offering("<box:right> <box:moved>"), "two boxes in one image"),
        ("spatial_perception", offering("<box:left> <box:moved>"), "whole object's box"),
    ],
)
def test_what_the_evaluator_would_misread_is_refused(release, tmp_path, task, changes, reason):
    changed = with_items(replace(release, rows=release.tasks[task]), changes)
    with pytest.raises(M4ForgeError, match=reason):
        export(changed, "m4bench", tmp_path)


def test_a_third_image_is_refused(release, tmp_path):
    changed = with_items(release, {"images": release.rows[0].item.images * 2})
    with pytest.raises(M4ForgeError, match="does not have 2 images"):
        export(changed, "m4bench", tmp_path)
