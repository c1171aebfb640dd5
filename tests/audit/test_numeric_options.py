"""Options that are matrices or orders."""

import cv2
import numpy as np
import pytest

from m4forge.audit.places import boxes_marked, places_in
from tests.audit.foreign import audit, finding, rows_of


def pose(rng):
    turn = cv2.Rodrigues(np.array([rng.gauss(0, 0.3) for _ in range(3)]))[0]
    return np.column_stack([turn, [rng.gauss(0, 0.5) for _ in range(3)]])


def nudged(rng, matrix):
    return matrix + np.reshape([rng.gauss(0, 0.05) for _ in range(matrix.size)], matrix.shape)


def noise_around_the_truth(rng):
    truth = nudged(rng, pose(rng) * rng.uniform(0.5, 2))
    return truth, [nudged(rng, truth) for _ in range(3)]


def only_the_truth_is_a_rotation(rng):
    return pose(rng), [nudged(rng, pose(rng)) for _ in range(3)]


def other_items_truths(rng):
    return pose(rng), [pose(rng) for _ in range(3)]


def audited(folder, draw):
    def make(rng, _):
        (right, wrong), key = draw(rng), rng.randrange(4)
        matrices = [*wrong[:key], right, *wrong[key:]]
        return {"options": [str(m.round(3).tolist()) for m in matrices], "answer": "ABCD"[key]}

    return audit(folder, rows_of(make, 96))


@pytest.mark.parametrize(
    ("draw", "cue"),
    [(noise_around_the_truth, "others' mean"), (only_the_truth_is_a_rotation, "true rotation")],
)
def test_matrices_that_give_the_key_away_are_leaky(draw, cue, tmp_path):
    task = audited(tmp_path, draw)

    assert task.verdict == "leaky"
    assert finding(task, "text").accuracy > 0.8
    assert cue in finding(task, "text").model_dump_json()


def test_other_items_true_matrices_are_not(tmp_path):
    assert audited(tmp_path, other_items_truths).verdict != "leaky"


@pytest.mark.parametrize(
    "option",
    [
        "[[0.99, 0.0, 0.1, 0.05], [0.0, 1.0, 0.0, 2.0], [-0.1, 0.0, 0.99, 0.3], [0, 0, 0, 1]]",
        "[[1, 2e-05, 0, 4],\n [0, 1, 2, 3],\n [1e-3, 0, 1, 2]]",
        "[2, 1, 4, 3]",
        "The order is [0, 1, 2, 3]",
    ],
)
def test_matrices_and_orders_are_no_boxes(option):
    assert places_in("", [option], 4) == ((),)
    assert boxes_marked(option, "a", 4) == (option, [])


def test_a_list_of_boxes_is_no_matrix():
    [places] = places_in("", ["[[0, 5, 20, 30], [4, 5, 24, 30], [8, 5, 28, 30]]"], 3)

    assert [(place.image, place.box.x1) for place in places] == [(0, 0), (1, 4), (2, 8)]
