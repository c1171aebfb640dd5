import json
import re
from collections import Counter
from itertools import combinations

import cv2
import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from m4forge import InputError
from m4forge.rules.catalogue import listing
from m4forge.rules.tasks.puzzles.row_rules import RULES, matrices
from m4forge.schemas.geometry import Size
from m4forge.synthetic.subjects.performances import performances
from tests.mmiu import keys_photo_puzzles as keys
from tests.mmiu.checks import try_entry
from tests.mmiu.keys_photo_puzzles import GROUPS


def table_of(folder, images, **columns):
    lines = []
    for at, pixels in enumerate(images):
        Image.fromarray(pixels).save(folder / f"{at}.png")
        cells = {name: values[at] for name, values in columns.items()}
        lines.append(json.dumps({"image": f"{at}.png", **cells}))
    (folder / "rows.jsonl").write_text("\n".join(lines))
    return {"kind": "table", "path": "rows.jsonl", "columns": {name: name for name in columns}}


def blotches(count):
    coarse = np.random.default_rng(0).integers(0, 255, (count, 6, 8, 3), np.uint8)
    return [cv2.resize(one, (64, 48)) for one in coarse]


@pytest.mark.parametrize(
    ("task", "settings", "complaint"),
    [
        ("jigsaw", {"grid": "5x2"}, "2 to 4 columns"),
        ("jigsaw", {"grid": "2x2", "options": 5}, "only 4 options"),
        ("transformation", {"kinds": ["zoom"]}, "only 2 different options"),
        ("matrix_puzzle", {"options": 6}, "2, 4 or 8"),
        ("matrix_puzzle", {"strategies": ["replace_answer_image"]}, "replace_other_images"),
        ("forgery", {"wording": ["Which is fake?"]}, "needs the blank {sought}"),
        ("quality_ranking", {"unanswerable": 0.2}, "no twin"),
        ("quality_ranking", {"frames": 17}, "64 at most"),
        ("quality_ranking", {"frames": 4, "labelled": False}, "scores only"),
    ],
)
def test_bad_settings_are_refused(task, settings, complaint):
    with pytest.raises(ValidationError, match=re.escape(complaint)):
        listing(task).usual(**settings)


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ("jigsaw", "its pieces are blank or interchangeable"),
        ("transformation", "too plain or symmetric to tell two options apart"),
        ("homography", "too plain or symmetric to tell two options apart"),
        ("forgery", "fewer than 4 images"),
    ],
)
def test_a_blank_photo_gives_no_item(task, reason, tmp_path):
    source = table_of(tmp_path, [np.full((240, 320, 3), 120, np.uint8)])
    tried = try_entry(tmp_path, source, task, 4, max_draws=1)
    assert not tried.items
    assert tried.dropped() == {reason: 1}


def test_stripes_make_interchangeable_pieces(tmp_path):
    stripes = np.repeat(np.random.default_rng(0).integers(0, 255, (24, 1, 3), np.uint8), 10, 0)
    source = table_of(tmp_path, [stripes.repeat(320, 1)])
    tried = try_entry(tmp_path, source, "jigsaw", 4, max_draws=1)
    assert tried.dropped() == {"its pieces are blank or interchangeable": 1}


@pytest.mark.parametrize("task", ["jigsaw", "transformation", "homography"])
def test_each_option_of_a_set_is_right_once(task, drawn):
    items = try_entry(drawn, GROUPS, task, 4).items
    assert {frozenset(item.options) for item in items} == {frozenset(i.answer for i in items)}


def test_arrangements_agree_on_each_pieces_row(drawn):
    for item in try_entry(drawn, GROUPS, "jigsaw", 4, grid="2x2").items:
        tops = {frozenset(re.findall(r"\d", option.split(";")[0])) for option in item.options}
        assert len(tops) == 1
        assert len(item.images) == 4


def test_matrices_put_the_corners_far_apart(drawn):
    [item] = try_entry(drawn, GROUPS, "homography", 1, min_distance=0.3).items
    side = item.images[0].size.width
    corners = np.array([[(0, 0), (side, 0), (side, side), (0, side)]], float) - 0.5
    moved = [cv2.perspectiveTransform(corners, np.array(json.loads(o)))[0] for o in item.options]
    for one, other in combinations(moved, 2):
        assert np.linalg.norm(one - other, axis=1).mean() >= 0.299 * side


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_leaves_one_ending(rule):
    found = [values for last in range(1, 5) for values in matrices(rule, 4, last)]
    assert found
    for values in found:
        fitting = [end for end in range(9) if keys.follows_a_rule((*values[:8], end))]
        assert fitting == [values[8]]


def test_eight_panels_are_impartial_and_one_fits(drawn):
    tried = try_entry(drawn, GROUPS, "matrix_puzzle", 2, options=8)
    assert len(tried.items) == 2
    for item in tried.items:
        assert keys.panels_that_follow_the_rules(item, tried) == [item.answer]
        assert len({picture.file for picture in item.images}) == 16
        options = [keys.read_panel(tried.pixels(one), one) for one in item.images[8:]]
        counts = sorted(sorted(Counter(values).values()) for values in zip(*options, strict=True))
        assert counts == [[4, 4], [4, 4], [4, 4], [8]]


def test_all_but_the_genuine_image_are_forged(drawn):
    tried = try_entry(drawn, GROUPS, "forgery", 5, sought="genuine", unanswerable=0.2)
    assert sum(not item.answerable for item in tried.items) == 1
    for item in tried.items:
        genuine = keys.images_that_differ_from_their_source(item, tried)
        assert genuine == [item.answer] * item.answerable


@pytest.mark.parametrize("sought", ["forged", "genuine"])
def test_labelled_forgeries_stay_in_their_category(sought, tmp_path):
    labels = [*[True, False] * 12, False, None]
    categories = [*["cat"] * 12, *["dog"] * 12, "owl", "cat"]
    source = table_of(tmp_path, blotches(26), forged=labels, category=categories)
    tried = try_entry(tmp_path, source, "forgery", 10, sought=sought, unanswerable=0.2)
    assert len(tried.items) == 10
    assert tried.dropped()["has no `forged` label"] == 1
    assert tried.dropped()[f"its category lacks a {sought} image, or 4 that are not"] == 1
    for item in tried.items:
        samples = {
            option: tried.sample(item.images[at]) for option, at in item.option_images.items()
        }
        right = [option for option, one in samples.items() if one.forged == (sought == "forged")]
        assert right == [item.answer] * item.answerable
        assert len({one.category for one in samples.values()}) == 1


def test_labels_that_are_asked_for_are_never_replaced_by_edits(tmp_path):
    with pytest.raises(InputError, match="gives no forged"):
        try_entry(tmp_path, table_of(tmp_path, blotches(4)), "forgery", 4, labelled=True)


def test_a_matrix_puzzle_needs_objects(tmp_path):
    with pytest.raises(InputError, match="gives no objects"):
        try_entry(tmp_path, table_of(tmp_path, blotches(1)), "matrix_puzzle", 4)


def test_scored_images_are_asked_best_and_worst_alike_with_a_gap(tmp_path):
    scores = [*range(12), 3, 3, 3, 3, None]
    categories = [*["cat"] * 12, *["owl"] * 4, "cat"]
    source = table_of(tmp_path, blotches(17), score=scores, category=categories)
    tried = try_entry(tmp_path, source, "quality_ranking", 16)
    assert Counter(("worst" in i.question, i.answer) for i in tried.items) == {
        (worst, f"Image {number}"): 2 for worst in (False, True) for number in range(1, 5)
    }
    assert tried.dropped() == {
        "has no score": 1,
        "its kind has no 4 scores whose ends stand out by `min_gap`": 4,
    }
    for item in tried.items:
        merits = {o: tried.sample(item.images[at]).score for o, at in item.option_images.items()}
        assert keys.extremes(item, merits) == [item.answer]
        low, lowish, highish, high = sorted(merits.values())
        assert min(lowish - low, high - highish) >= 0.6 * np.std(range(12))


def test_a_better_leap_is_drawn_higher():
    leaps = [performances(0, number, Size(320, 240)).fields for number in range(0, 24, 3)]
    assert {leap["action"] for leap in leaps} == {"split leap"}
    rises = [[one.box.y2 for one in leap["tracks"][0].outlines] for leap in leaps]
    heights = [feet[0] - feet[2] for feet in rises]
    assert np.corrcoef([leap["score"] for leap in leaps], heights)[0, 1] > 0.95
