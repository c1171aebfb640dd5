"""Which region differs. Keys are worked out again from the released pixels."""

import random
from collections import Counter, defaultdict

import cv2
import numpy as np
import pytest

from m4forge.rules.editing.toggling import toggled_coins
from tests.building import build_one, option_boxes, photo, pixels, right_option, save

pytestmark = pytest.mark.slow

PAIRS = {"kind": "pairs", "before": "A", "after": "B", "masks": "M", "change": "roof_tiles"}


def changed_pixels(first, second, step=24):
    gap = cv2.absdiff(cv2.blur(first, (5, 5)), cv2.blur(second, (5, 5)))
    return gap.max(axis=2) > step


def answer_by_looking(row, changed):
    boxes = option_boxes(row, 0)
    hits = [x for x, (x1, y1, x2, y2) in boxes.items() if changed[y1:y2, x1:x2].mean() > 0.05]
    assert len(hits) <= 1
    return hits[0] if hits else "ABCD"[row["options"].index("No difference")]


def check_made_differences(rows):
    for row in rows:
        first, second = map(pixels, row["images"])
        changed = changed_pixels(first, second)
        assert answer_by_looking(row, changed) == row["answer"]
        if box := option_boxes(row, 0).get(row["answer"]):
            changed[max(0, box[1] - 2) : box[3] + 2, max(0, box[0] - 2) : box[2] + 2] = False
        assert not changed.any()
        assert not np.array_equal(first, second)
        assert len({len(image["bytes"]) for image in row["images"]}) == 1


@pytest.mark.parametrize("name", ["detailed_difference", "photo_difference"])
def test_only_the_keyed_region_differs(demo, name):
    check_made_differences(demo.rows(name))


def test_png_files_differ_only_there_too(tmp_path):
    source = {"kind": "demo_photos"}
    built = build_one(tmp_path, source, "detailed_difference", 8, image_format="png")
    assert built.report.tasks[0].built == 8
    check_made_differences(built.rows("detailed_difference"))


def test_photos_without_objects_get_no_blobs_and_are_told_the_cure(tmp_path):
    save(photo(0, (480, 360)), tmp_path / "in/0.png")
    built = build_one(tmp_path, {"kind": "folders", "root": "in"}, "detailed_difference", 8)
    [reason] = built.dropped()
    assert (built.report.tasks[0].built, "`annotate: [objects]`" in reason) == (0, True)


def test_every_option_wins_equally_often(demo):
    rows = demo.rows("detailed_difference")
    assert Counter(row["answer"] for row in rows) == dict.fromkeys("ABCD", len(rows) // 4)
    assert sum(right_option(row) == "No difference" for row in rows) == len(rows) / 4


def test_scenes_get_all_four_kinds_of_edit(demo):
    items = demo.items("detailed_difference").values()
    kinds = {candidate["edit"] for item in items for candidate in item.evidence["candidates"]}
    assert kinds == {"recolour", "remove", "replace", "flip"}


@pytest.mark.parametrize("outcome", range(4))
def test_one_view_alone_has_each_region_edited_by_a_fair_coin(outcome):
    seen = [Counter(), Counter()]
    for seed in range(1600):
        first, second = map(tuple, toggled_coins(3, outcome, random.Random(seed)))
        assert [i for i in range(3) if first[i] != second[i]] == [outcome][: outcome < 3]
        seen[0][first] += 1
        seen[1][second] += 1
    assert all(len(counts) == 8 and min(counts.values()) > 150 for counts in seen)


def real_pairs(folder, changed, unchanged):
    """Every pair differs a little everywhere; the changed ones also in two masked places."""
    places = random.Random(0)
    masks = {}
    for index in range(changed + unchanged):
        before = photo(index, (224, 224))
        after = (before * 0.93 + 6).astype(np.uint8)
        mask = np.zeros((224, 224), np.uint8)
        for _ in range(2 * (index < changed)):
            x, y, side = places.randrange(180), places.randrange(180), places.randrange(16, 40)
            mask[y : y + side, x : x + side] = 255
        after[mask > 0] = before[mask > 0] + 128
        for name, array in zip("ABM", (before, after, mask), strict=True):
            save(array, folder / name / f"{index}.png")
        masks[str(index)] = mask
    return masks


def test_real_changes_are_undone_by_a_coin_in_the_later_image(tmp_path):
    masks = real_pairs(tmp_path, changed=14, unchanged=1)
    built = build_one(tmp_path, PAIRS, "detailed_difference", 48)
    items, undone = built.items(), Counter()
    rows = [row for row in built.rows("detailed_difference") if "No difference" in row["options"]]
    assert len(rows) > 24
    check_made_differences(rows)
    for row in rows:
        item = items[row["id"]]
        mask = cv2.resize(masks[item.images[0].sample], item.images[0].size, interpolation=0)
        assert all(mask[b:d, a:c].mean() > 100 for a, b, c, d in option_boxes(row, 0).values())
        assert "roof tiles" in row["question"]
        if box := option_boxes(row, 0).get(row["answer"]):
            undone[any(edit.get("box") == box for edit in item.images[0].edits)] += 1
    assert min(undone[True], undone[False]) > 3
    assert built.dropped()["an unchanged pair"].examples == ("14",)


@pytest.mark.parametrize("standing", [5, 0])
def test_a_lone_new_house_is_offered_among_old_ones_and_empty_plots(tmp_path, standing):
    plots = [(x, y) for x in range(21, 400, 110) for y in range(21, 400, 110)]
    for index in range(28):
        (x, y), *old = random.Random(index).sample(plots, 1 + standing)
        before, mask = np.full((448, 448, 3), (90, 110 + index, 70), np.uint8), np.zeros((448, 448))
        for left, top in old:
            before[top : top + 40, left : left + 40] = 180, 60, 50
        after = before.copy()
        after[y : y + 40, x : x + 40], mask[y : y + 40, x : x + 40] = (180, 60, 50), 255
        after[-1 - index :], before[-1 - index :] = 0, 0
        for name, array in zip("ABM", (before, after, mask.astype(np.uint8)), strict=True):
            save(array, tmp_path / name / f"{index}.png")
    built = build_one(tmp_path, PAIRS, "detailed_difference", 24)
    if not standing:
        rows = built.rows("detailed_difference")
        differs = [changed_pixels(*map(pixels, row["images"])).any() for row in rows]
        assert [right_option(row) == "Yes" for row in rows] == differs
        assert 0 < sum(differs) < len(rows)
        return
    houses, items = defaultdict(list), built.items().values()
    assert len({item.images[0].sample for item in items}) == len(items) > 15
    assert {corner % 2 for item in items for r in item.regions for corner in r.box[:2]} == {0}
    for row in built.rows("detailed_difference"):
        first, second = map(pixels, row["images"])
        assert answer_by_looking(row, changed_pixels(first, second)) == row["answer"]
        for letter, (a, b, c, d) in option_boxes(row, 0).items():
            houses[letter == row["answer"]].append(first[(b + d) // 2, (a + c) // 2, 0] > 150)
    assert [0.25 <= np.mean(houses[is_right]) <= 0.75 for is_right in (True, False)] == [True] * 2


@pytest.mark.parametrize("max_draws", [4, 36])
def test_a_few_pairs_give_all_their_items(tmp_path, max_draws):
    real_pairs(tmp_path, changed=3, unchanged=0)
    built = build_one(tmp_path, PAIRS, "detailed_difference", 12, max_draws=max_draws)
    assert built.report.tasks[0].built >= 8


def test_a_labelled_change_that_cannot_be_seen_is_dropped(tmp_path):
    real_pairs(tmp_path, changed=8, unchanged=0)
    for index in range(8):
        save(photo(index, (224, 224)) // 2 * 2, tmp_path / f"B/{index}.png")
    built = build_one(tmp_path, PAIRS, "detailed_difference", 8)
    assert built.report.tasks[0].built == 0
    assert "a labelled change is too faint to see" in built.dropped()
