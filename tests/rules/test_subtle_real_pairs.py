from collections import Counter

import numpy as np
import pytest

from m4forge.rules.tasks.m4bench.real_changes import shows_change
from tests.building import build_one, photo, pixels, right_option, save

MAGENTA = (255, 0, 255)


def write_pairs(folder, colour=MAGENTA):
    """A magenta block appears on each of six photos that have none; a seventh stays as it is."""
    for number in range(7):
        before = photo(number, (320, 320))
        before[..., 1] = before[..., 1].clip(100)
        after, mask = before.copy(), np.zeros((320, 320), np.uint8)
        if number:
            place = np.s_[40 * number : 40 * number + 24, 50 * number - 50 : 50 * number - 26]
            after[place], mask[place] = before[place] if colour is None else colour, 255
        for name, image in {"a": before, "b": after, "m": mask}.items():
            save(image, folder / name / f"{number}.png")
    return {"kind": "pairs", "before": "a", "after": "b", "masks": "m", "change": "road_marks"}


def block_areas(row):
    return [(np.abs(pixels(i).astype(int) - MAGENTA).max(axis=2) < 50).sum() for i in row["images"]]


@pytest.mark.slow
@pytest.mark.parametrize("task", ["subtle_attribute", "subtle_existence"])
def test_yes_means_that_one_image_has_the_change_and_neither_image_tells(tmp_path, task):
    built = build_one(tmp_path, write_pairs(tmp_path), task, 48, domain="aerial")
    seen = Counter()
    for row in built.rows(task):
        first, second = (area > 400 for area in block_areas(row))
        assert right_option(row) == ("Yes" if first != second else "No")
        assert (f"Image {1 + second} is from after" in row["caption"]) == (first != second)
        assert (row["visibility"] > 0) == (first != second)
        assert row["images"][0]["bytes"] != row["images"][1]["bytes"]
        assert (row["domain"], "a change in the road marks" in row["question"]) == ("aerial", True)
        seen[first, second] += 1
    assert seen.total() == 48
    assert len(seen) == 4
    assert min(seen.values()) >= 6
    assert [drop.examples for drop in built.report.tasks[0].dropped] == [("0",)]


@pytest.mark.slow
def test_a_subtler_change_fills_less_of_the_window(tmp_path):
    def largest(subtlety):
        built = build_one(tmp_path, write_pairs(tmp_path), "subtle_existence", 8, subtlety=subtlety)
        return max(max(block_areas(row)) for row in built.rows("subtle_existence"))

    assert largest(0) > 5 * largest(1) > 0


def test_a_labelled_change_that_does_not_show_makes_no_item(tmp_path):
    built = build_one(tmp_path, write_pairs(tmp_path, None), "subtle_existence", 8, max_draws=2)
    assert built.report.tasks[0].built == 0
    assert built.dropped()["a labelled change is too faint to see"].count == 12


@pytest.mark.parametrize(("level", "is_seen"), [(255, True), (40, False)])
def test_a_small_defect_is_seen_if_it_is_stark(level, is_seen):
    board = np.zeros((40, 40, 3), np.uint8)
    (pierced := board.copy())[17:23, 17:23] = level
    assert shows_change(board, pierced) == is_seen
