import cmath
import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

from m4forge import InputError
from m4forge.imaging.projection import to_world
from m4forge.imaging.reprojection import Surface
from m4forge.rules.tasks.spatial3d.cuboids import hidden_by_depth, in_plain_sight, placed
from m4forge.schemas.geometry import Size
from m4forge.schemas.space import Cuboid
from m4forge.synthetic.drawing import LAYOUTS
from m4forge.synthetic.solid.render import camera_at
from m4forge.synthetic.solid.rooms import plan_room
from tests.mmiu.checks import try_entry
from tests.mmiu.keys_solids import box, numbers_in, pose, survey, survey_rows, table
from tests.sources.support import photo, save

SIZE = Size(320, 240)
CAR = (2.5, 1.6, 1.6)
LANES = (-4.5, -1.5, 1.5, 4.5)
NO_TARGET = "no still object is alone of its name and placed to be asked for"
NO_CHASE = "has no 4 alike objects that can be followed"


def detect(folder, rows, **settings):
    return try_entry(folder, table(folder, rows), "detect_cuboid", 4, **settings)


def by_frame(rows, cuboids):
    """The same scenes, with a row for each image."""
    return [
        {"sequence": number, "image": image, "pose": matrix, "cuboids": cuboids(number, at)}
        for number, row in enumerate(rows)
        for at, (image, matrix) in enumerate(zip(row["images"], row["pose"], strict=True))
    ]


def test_each_box_is_right_once_and_far_from_the_others(tmp_path):
    items = detect(tmp_path, survey_rows(tmp_path, 4)).items

    assert len({frozenset(item.options) for item in items}) == 1
    assert Counter(item.answer for item in items) == Counter(items[0].options)
    assert all(1 not in item.evidence["seen_in"] for item in items)
    places = [complex(*numbers_in(option)[:3:2]) for option in items[0].options]
    assert all(abs(cmath.phase(a / b)) > math.radians(43) for a, b in combinations(places, 2))


@pytest.mark.parametrize(("drift", "built"), [(0.01, 4), (0.1, 0)])
def test_a_box_that_each_frame_repeats_stands_still(tmp_path, drift, built):
    rows = by_frame(survey_rows(tmp_path, 4), lambda n, at: box("sofa", survey(n)[2] + drift * at))

    tried = detect(tmp_path, rows)

    assert len(tried.items) == built
    assert tried.dropped().get(NO_TARGET, 0) == 4 - built


@pytest.mark.parametrize(
    "cuboids",
    [
        lambda eye, sofa: f"{box('sofa', sofa)}; {box('sofa', eye + 30)}",
        lambda eye, sofa: box("sofa", sofa, size=(0.1, 0.1, 0.1)),
        lambda eye, sofa: f"{box('sofa', sofa)}; {box('object', (eye + sofa) / 2, size=(2, 2, 2))}",
    ],
    ids=["namesake", "tiny", "hidden"],
)
def test_an_object_in_doubt_is_not_asked_for(tmp_path, cuboids):
    (row,), (eye, _, sofa, _) = survey_rows(tmp_path, 1), survey(0)
    tried = detect(tmp_path, [row | {"cuboids": cuboids(eye, sofa)}])
    assert tried.dropped() == {NO_TARGET: 1}


def test_objects_right_below_their_first_cameras_are_in_one_place(tmp_path):
    rows = survey_rows(tmp_path, 4)
    for row in rows:
        row["pose"] = [pose(-at * 1j, 90) for at in range(6)]
        row["cuboids"] = box("sofa", 0j)
    tried = detect(tmp_path, rows)
    assert tried.dropped() == {"no 4 scenes have an object of one name in distinct places": 4}


def test_views_that_do_not_overlap_are_dropped(tmp_path):
    (reason,) = detect(tmp_path, survey_rows(tmp_path, 1), frames=2).dropped()
    assert "raise `frames`" in reason


def track(folder, lanes=lambda at: LANES, sidestep=1.6):
    """Cars come toward a camera that moves to its right. `lanes` gives their x in each frame."""
    rows = []
    for at in range(5):
        save(folder / f"{at}.png", photo(at))
        cars = (box(f"car {n}", x + 17j - at * 0.5j, 90, CAR) for n, x in enumerate(lanes(at)))
        cells = {"pose": pose(complex(sidestep * (at - 2)), 90), "cuboids": "; ".join(cars)}
        rows.append({"sequence": "road", "order": at, "image": f"{at}.png", **cells})
    return try_entry(folder, table(folder, rows), "track_cuboid", 4)


def test_tracks_from_a_table_share_the_boxes_of_the_last_frame(tmp_path):
    items = track(tmp_path).items

    assert Counter(item.answer for item in items) == Counter(items[0].options)
    for item in items:
        x, y, _, *shape = numbers_in(item.question.split("centre")[1])[:7]
        assert numbers_in(item.answer) == pytest.approx([x - 6.4, y, 15, *shape])


def test_items_are_left_out_where_the_nearest_box_would_always_win(tmp_path):
    tried = track(tmp_path, sidestep=0)
    assert len(tried.items) == 1


@pytest.mark.parametrize(
    "lanes",
    [
        lambda at: (-4.5, 1.5 * (-1) ** at, -1.5 * (-1) ** at, 4.5),
        lambda at: (-4.5, -1.5, 1.5, 4.5 - at / 2),
        lambda at: (-4.5, -1.5, 1.5, 10),
    ],
    ids=["swap places", "end side by side", "start outside the frame"],
)
def test_tracks_that_cannot_be_followed_are_dropped(tmp_path, lanes):
    assert track(tmp_path, lanes).dropped() == {NO_CHASE: 1}


def test_a_boxs_numbers_say_nothing_of_the_cameras_tilt():
    cuboid = Cuboid(
        id="a", category="bed", centre=(1, 4, 0.5), extent=(1, 2, 1), rotation=np.eye(3).tolist()
    )
    told = {str(placed(cuboid, camera_at((0, 0, 1.5), 0, tilt, SIZE, 60))) for tilt in (-9, 0, 30)}
    assert told == {"centre x=1.0 y=1.0 z=4.0; size 2.00 x 1.00 x 1.00; heading 90"}


def test_a_rooms_boxes_hold_its_things_and_those_in_plain_sight_show():
    room = plan_room(0, 2, SIZE)
    cuboids, in_sight = [thing.cuboid() for thing in room.things], 0
    for camera, frame in zip(room.cameras, room.film(), strict=True):
        surface = Surface(frame.depth, camera.intrinsics)
        screened = Surface(np.minimum(frame.depth, 0.4), camera.intrinsics)
        points = to_world(camera, surface.points)
        for at, cuboid in enumerate(cuboids):
            if in_plain_sight(cuboid, camera, cuboids):
                in_sight += 1
                local = (points - cuboid.centre) @ np.array(cuboid.rotation)
                assert (np.abs(local) < np.array(cuboid.extent) / 2 + 0.01).all(1).any()
                assert (frame.owners == at).sum() > 100
                assert not hidden_by_depth(cuboid, camera, surface)
                assert hidden_by_depth(cuboid, camera, screened)
    assert in_sight > 10


def scans(folder, depth, **cells):
    """Two scenes of two views, both from one place."""
    rows = []
    for scene in range(2):
        names = [f"{scene}-{at}.png" for at in range(2)]
        for at, name in enumerate(names):
            save(folder / name, photo(scene * 2 + at))
        save(folder / "depth.png", Image.fromarray(depth.astype(np.uint16)))
        views = {"images": names, "depth": ["depth.png"] * 2, "pose": [pose(0j, 90)] * 2}
        rows.append(views | cells)
    return table(folder, rows)


WALL = np.full((30, 40), 2000)


@pytest.mark.parametrize(
    ("depth", "cells", "frames", "reason"),
    [
        (WALL, {}, 2, "two reconstructions look alike"),
        (WALL * (np.arange(40) < 12), {}, 2, "too little of a scene's depth is known"),
        (WALL, {}, 3, "has fewer than 3 images"),
        (WALL, {"identity": "hall"}, 2, "fewer than 2 different answers among its kind"),
    ],
)
def test_scenes_that_cannot_be_told_apart_are_dropped(tmp_path, depth, cells, frames, reason):
    source = scans(tmp_path, depth, **cells)
    tried = try_entry(tmp_path, source, "reconstruction", 2, frames=frames, options=2)
    assert (tried.items, list(tried.dropped())) == ([], [reason])


def test_views_and_clouds_must_fit_in_an_item(tmp_path):
    with pytest.raises(InputError, match="Lower `frames`"):
        try_entry(tmp_path, {"kind": "scenes"}, "reconstruction", 4, frames=61)


@pytest.mark.parametrize("layout", ["models", "scans", "exercises", "yard"])
def test_a_layout_draws_the_same_again_and_no_view_twice(layout):
    one, again = (LAYOUTS.get(layout)(0, 3, Size(240, 300)) for _ in range(2))
    assert np.array_equal(one.images, again.images)
    assert len({image.tobytes() for image in one.images}) == len(one.images)
    assert one.images[0].shape == (300, 240, 3)
