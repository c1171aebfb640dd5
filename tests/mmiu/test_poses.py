import json
from collections import Counter

import cv2
import numpy as np
import pytest
from PIL import Image

from m4forge import InputError
from m4forge.rules.pools import grouped
from tests.mmiu.checks import try_entry
from tests.mmiu.keys_poses import ROOMS
from tests.sources.support import save, scenery

POSED = {
    "kind": "matrices",
    "direction": "camera_to_world",
    "axes": "opencv",
    "intrinsics": "lens.txt",
    "spacing": 0,
}
FOCAL, WIDTH, HEIGHT = 300, 320, 240
CROSS = [(0, 0), (0.6, 0), (0, 0.6)]


def posters(folder, places, told=None):
    """Three posters, 2, 3 and 4 m away, from cameras that look along z. `told` are their poses."""
    for number, (x, y) in enumerate(places):
        view = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        for distance, (width, height) in {4: (640, 480), 3: (240, 320), 2: (96, 128)}.items():
            left = WIDTH / 2 - width / 2 - FOCAL * x / distance
            top = HEIGHT / 2 - height / 2 - FOCAL * y / distance
            poster = scenery(distance, (width, height), 8)
            shift = np.array([[1, 0, left], [0, 1, top]])
            cv2.warpAffine(poster, shift, (WIDTH, HEIGHT), view, borderMode=cv2.BORDER_TRANSPARENT)
        save(folder / f"{number}.png", Image.fromarray(view))
        position = (*(told or places)[number], 0)
        np.savetxt(folder / f"{number}.txt", np.column_stack([np.eye(3), position]))
    (folder / "lens.txt").write_text(f"{FOCAL} {FOCAL} 159.5 119.5")
    return {**POSED, "root": str(folder)}


@pytest.mark.parametrize("task", ["relative_pose", "camera_motion", "depth"])
def test_each_option_of_a_set_is_right_equally_often(task, drawn):
    items = try_entry(drawn, ROOMS, task, 8).items

    def offered(item):
        return frozenset([one.file for one in item.images[1:]] if task == "depth" else item.options)

    assert len(items) == 8
    for own in grouped(items, offered).values():
        wins = Counter(item.answer for item in own)
        assert set(wins) == set(own[0].options)
        assert len(set(wins.values())) == 1


def test_without_depth_features_prove_a_pose_whose_step_is_only_a_direction(tmp_path):
    tried = try_entry(tmp_path, posters(tmp_path / "views", CROSS), "relative_pose", 4)

    assert len(tried.items) == 4, tried.dropped()
    for item in tried.items:
        first, second = (tried.sample(one).cameras[tried.index(one)] for one in item.images)
        step = np.subtract(second.position, first.position)
        assert "has length 1" in item.context
        told = np.array(json.loads(item.answer))[:3, 3]
        assert told == pytest.approx(step / np.linalg.norm(step), abs=1e-3)


def test_a_camera_that_moves_along_one_axis_gives_two_options(tmp_path):
    tried = try_entry(tmp_path, posters(tmp_path / "views", CROSS[:2]), "camera_motion", 2)

    told = {tried.index(item.images[0]): item.answer for item in tried.items}
    assert told == {0: "It moved to the right", 1: "It moved to the left"}
    assert {len(item.options) for item in tried.items} == {2}


@pytest.mark.parametrize(
    ("task", "places", "told", "reason"),
    [
        ("relative_pose", CROSS, [(0, 0), (-0.6, 0), (0, -0.6)], "its poses do not fit"),
        ("relative_pose", [(0, 0), (0.08, 0)], None, "its camera hardly moves"),
        ("camera_motion", [(0, 0), (0.08, 0)], None, "no one movement"),
    ],
    ids=["wrong poses", "tiny pose", "tiny motion"],
)
def test_what_the_images_do_not_show_is_skipped(task, places, told, reason, tmp_path):
    source = posters(tmp_path / "views", places, told)

    tried = try_entry(tmp_path, source, task, 2, fewest_options=2)

    assert not tried.items
    assert any(reason in one for one in tried.dropped()), tried.dropped()


def test_poses_without_intrinsics_are_not_taken_on_trust(tmp_path):
    source = posters(tmp_path / "views", CROSS) | {"intrinsics": None}

    tried = try_entry(tmp_path, source, "relative_pose", 4)

    assert not tried.items
    assert "its cameras have no intrinsics, so its poses cannot be checked" in tried.dropped()


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (np.full(320, 2.0), "its depth is nearly flat"),
        (np.linspace(-2, 3, 320).clip(0), "too much of its depth is unknown"),
        (np.linspace(1, 3, 320), "too few views differ enough to tell the options apart"),
    ],
    ids=["flat", "holes", "alike"],
)
def test_depth_that_tells_no_view_from_another_is_skipped(row, reason, tmp_path):
    for number in range(4):
        save(tmp_path / f"views/{number}.png", Image.fromarray(scenery(number, (320, 240))))
        np.save(tmp_path / f"views/{number}.npy", np.tile(row, (240, 1)))
    source = {"kind": "rgbd", "root": "views", "depths": "{name}.npy"}

    tried = try_entry(tmp_path, source, "depth", 4)

    assert not tried.items
    assert reason in tried.dropped()


def test_movements_come_with_their_opposites(tmp_path):
    with pytest.raises(InputError, match="2, 4 or 6"):
        try_entry(tmp_path, ROOMS, "camera_motion", 4, options=3)


@pytest.mark.parametrize("task", ["depth", "relative_pose", "camera_motion"])
def test_a_view_of_another_size_is_counted(task, tmp_path):
    source = posters(tmp_path, [(0, 0), (0.3, 0), (0.6, 0), (0.9, 0)])
    Image.open(tmp_path / "3.png").resize((324, 243)).save(tmp_path / "3.png")
    if task == "depth":
        for number in range(4):
            np.save(tmp_path / f"{number}.npy", np.tile(np.linspace(1, 3, 320), (240, 1)))
        source = {"kind": "rgbd", "root": str(tmp_path), "depths": "{name}.npy"}
    tried = try_entry(tmp_path, source, task, 4)
    assert "a view of another size than most in its scenes" in tried.dropped()
