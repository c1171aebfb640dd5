"""`difficulty: hard`, and the column `difficulty`."""

from collections import Counter
from itertools import product
from random import Random

import cv2
import numpy as np
import pytest

from m4forge.audit.benchmark import Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.difficulty import grades
from m4forge.audit.findings import Trial
from m4forge.audit.image_features import measure
from m4forge.audit.probe import Attempt
from m4forge.audit.statistics import score
from m4forge.imaging.camera import Camera, Motion
from m4forge.imaging.retakes import Retake
from m4forge.imaging.views import View
from m4forge.rules.editing.close_ups import retaken
from m4forge.schemas.geometry import Box, Size
from tests.building import (
    build,
    build_file,
    option_boxes,
    photo,
    pixels,
    release,
    right_option,
    save,
)

SIMPLE = ("pixel_difference", "colour_histogram", "edge_matching")
SOURCES = {
    "groups": {"kind": "scenes", "layout": "group", "count": 30, "size": [448, 336]},
    "things": {"kind": "folders", "root": "fruit", "pattern": "{category}/{state}/*"},
}
TASKS = [
    {"name": f"{name}_{level}", "count": 120, "difficulty": level, **entry}
    for name, entry in (
        ("edits", {"task": "detailed_difference", "source": "groups", "marks": "text"}),
        ("same", {"task": "state_comparison", "source": "things"}),
    )
    for level in ("any", "hard")
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("hard"), Random(0)
    for at, (kind, state) in enumerate(product("abcdef", ["green", "ripe"] * 10)):
        image, centre = photo(at) // 4 + 150, (random.randint(60, 100), random.randint(50, 70))
        colour = (110, 160, 60) if state == "green" else (170, 140, 60)
        cv2.circle(image, centre, random.randint(30, 42), colour, -1)
        save(image, folder / "fruit" / kind / state / f"{at}.png")
    tasks = [task | {"waive": {"too_few": "A test."}} for task in TASKS]
    return build(folder, SOURCES, tasks, review={"policy": "none"})


def leads(built, name):
    [audit] = [task for task in built.report.audit.tasks if task.task == name]
    assert (audit.n, audit.leaks) == (120, [])
    return [one.accuracy - audit.chance for one in audit.findings if one.probe in SIMPLE]


def test_simple_comparisons_fall_to_chance_and_no_lower(built):
    for name in ("edits", "same"):
        assert max(leads(built, f"{name}_any")) > 0.2
        assert all(abs(lead) < 0.15 for lead in leads(built, f"{name}_hard"))


def test_items_are_graded_by_the_baselines_that_beat_chance_and_a_release_keeps_that(built):
    def levels(name, **version):
        return {row["id"]: row["difficulty"] for row in built.rows(name, **version)}

    assert Counter(levels("edits_any").values())["easy"] > 90
    assert set(levels("edits_hard").values()) == {"hard"}
    frozen = release(built)
    assert {r.item.id: r.difficulty for r in frozen.tasks["same_any"]} == levels("same_any")


def test_the_hard_key_is_found_again_once_the_images_are_aligned(built):
    for row in built.rows("edits_hard")[:24]:
        first, second = (pixels(image).astype(np.float32) for image in row["images"])
        cameras = (
            Camera.of_photo().moved(motion(edits))
            for edits in (picture.edits for picture in built.items()[row["id"]].images)
        )
        size = Size(*first.shape[1::-1])
        to_first, to_second = (camera._homography(size, size) for camera in cameras)
        moved = cv2.warpPerspective(second, np.linalg.inv(to_first) @ to_second, size)
        seen = cv2.erode((moved.sum(axis=2) > 0).astype(np.uint8), np.ones((9, 9))) > 0
        clipped = (np.maximum(first, moved) > 248).any(axis=2)
        moved *= np.median(first[seen] / (moved[seen] + 1), axis=0)
        gaps = (np.abs(first - moved).max(axis=2) > 30) & seen & ~clipped
        gaps = cv2.erode(gaps.astype(np.uint8), np.ones((3, 3)))
        counts = {x: gaps[Box(*box).slices].sum() for x, box in option_boxes(row, 0).items()}
        found = max(counts, key=counts.get) if max(counts.values()) > 12 else "ABCD"[len(counts)]
        assert found == row["answer"], counts
        assert "The framing and the light differ" in row["question"]


def motion(edits):
    [settings] = [edit["settings"] for edit in edits if edit["op"] == "retake"]
    return Motion(*settings[:4])


@pytest.mark.slow
def test_a_rejection_replaces_only_that_hard_item(tmp_path):
    built = build(tmp_path, {"groups": SOURCES["groups"]}, [TASKS[1] | {"count": 96}])
    assert "a simple comparison solves it" in built.dropped()
    rejected, *others = built.items()
    built.queue.decide([rejected], "ann", "reject", "ambiguous")
    again = build_file(tmp_path / "recipe.yaml", built.workspace.root).rows("edits_hard")
    again = {row["id"] for row in again}
    assert (len(again), rejected in again, set(others) <= again) == (96, False, True)


@pytest.mark.parametrize("seed", range(12))
def test_retaken_boxes_hold_their_own_things_in_both_images_and_no_padding_shows(seed):
    image = np.full((300, 400, 3), 200, np.uint8)
    boxes = [Box(20, 30, 70, 90), Box(85, 40, 130, 95), Box(300, 200, 380, 280)]
    for channel, box in enumerate(boxes):
        image[box.slices] = np.eye(3)[channel] * 200
    views, held = retaken([View(image, None, None)] * 2, boxes, Random(seed))
    assert cv2.absdiff(views[0].pixels, views[1].pixels).mean() > 2
    for view in views:
        for channel, box in enumerate(held):
            own = (view.pixels.argmax(axis=2) == channel) & (np.ptp(view.pixels, axis=2) > 100)
            assert own[box.slices].sum() == own.sum() > 0.8 * boxes[channel].area
            assert all(own[o.slices].sum() <= 0.12 * own.sum() for o in held if o is not box)
    size = Size(400, 300)
    assert Retake.drawn(size, Random(seed)).camera.stays_in(size, size)


@pytest.mark.slow
def test_in_a_small_task_an_unchanged_pair_is_as_easy_as_the_others(tmp_path):
    rows = build(tmp_path, {"groups": SOURCES["groups"]}, [TASKS[0] | {"count": 24}]).rows(
        "edits_any"
    )
    assert "hard" not in {row["difficulty"] for row in rows if right_option(row) == "No difference"}


def test_a_baseline_that_is_no_better_than_chance_has_no_say_in_a_grade():
    questions = [
        Question(str(at), "", ("a", "b"), 0, (), ((), ()), group=str(at)) for at in range(60)
    ]
    dataset = AuditDataset(questions, measure(questions))

    def right_in(rows):
        hits = np.isin(np.arange(60), rows)
        attempt = Attempt("", np.c_[hits, ~hits])
        return [Trial(attempt, score(dataset, attempt))]

    found = grades(dataset, [right_in(range(50)), right_in(range(45)), right_in(range(30, 60))])
    assert list(found.values()) == ["easy"] * 45 + ["medium"] * 5 + ["hard"] * 10
    assert grades(dataset, []) == {}
