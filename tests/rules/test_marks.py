"""Boxes that are drawn on the images, and boxes in the text."""

import numpy as np
import pytest
from PIL import Image, ImageColor

from m4forge.imaging.outlines import Outline, colour_of, draw_outlines
from m4forge.rules.options import rotations
from m4forge.schemas.geometry import Box
from tests.building import build_one, pixels

GROUPS = {"kind": "scenes", "layout": "group", "count": 8, "size": [448, 336]}


def line_round(box, image):
    x1, y1, x2, y2 = box
    sides = image[y1 - 3 :, x1:x2][:1], image[y2 + 2 :, x1:x2][:1], image[y1:y2, x1 - 3 :][:, :1]
    return np.median(np.concatenate([side.reshape(-1, 3) for side in sides]), axis=0)


def test_each_option_and_no_other_box_is_drawn_under_its_own_letter(twinned):
    items = twinned.items()
    for name in ("detailed_difference", "spatial_perception", "instance_comparison"):
        rows = twinned.rows(name)
        assert {row["answerable"] for row in rows} == {True, False}
        for row in rows:
            boxes = [option for option in row["options"] if option.startswith("Box")]
            assert boxes == [f"Box {letter}" for letter in "ABCD"[: len(boxes)]]
            assert "[" not in row["context"] + row["question"] + "".join(row["options"])
            offered = [region for region in row["regions"] if region["option"]]
            drawn = [
                (at, letter, box)
                for at, picture in enumerate(items[row["id"]].images)
                for letter, *box in picture.edits[-1].get("boxes", ())
                if letter
            ]
            assert sorted(drawn) == sorted((r["image"], r["option"], r["box"]) for r in offered)
            for region in (one for one in offered if min(one["box"]) > 4):
                line = line_round(region["box"], pixels(row["images"][region["image"]]))
                assert np.abs(line - ImageColor.getrgb(colour_of(region["option"]))).max() < 60


def test_boxes_in_the_text_leave_the_images_unmarked(tmp_path):
    built = build_one(tmp_path, GROUPS, "detailed_difference", 4, marks="text")
    for row in built.rows("detailed_difference"):
        box = row["regions"][0]["box"]
        assert row["options"][0] == f"{box} in image 1 and {box} in image 2"
        assert "top left and bottom right corners" in row["context"]
    edits = (edit for item in built.items().values() for p in item.images for edit in p.edits)
    assert "marks" not in {edit["op"] for edit in edits}


@pytest.mark.parametrize("ground", ["white", "black", colour_of("A")])
def test_marks_show_on_any_ground_and_cover_nothing_in_any_box(ground):
    boxes = [Box(0, 0, 60, 40), Box(100, 30, 130, 60), Box(100, 72, 130, 100), Box(70, 4, 90, 24)]
    image = Image.new("RGB", (448, 336), ground)
    before = np.array(image)
    lettered = zip(boxes, "ABCD", strict=True)
    draw_outlines(image, [Outline(box, letter, colour_of(letter)) for box, letter in lettered])
    changed = np.abs(np.array(image, int) - before).max(axis=2) > 100
    assert not any(changed[box.slices].any() for box in boxes[1:])
    assert not changed[boxes[0].grown(-3).slices].any()
    assert all(changed[box.y2 : box.y2 + 5, box.x1 : box.x2].any(axis=0).all() for box in boxes)


def test_a_circular_evaluation_never_puts_a_box_under_another_letter():
    assert rotations(["Box A", "Box B", "No difference"]) == [[0, 1, 2]]
    assert len(rotations(["Point 1", "Point 2", "Point 3"])) == 3
