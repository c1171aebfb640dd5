import json
from collections import Counter, defaultdict
from dataclasses import replace

import cv2
import numpy as np
import pytest

from m4forge.imaging.masks import decode_mask, piece_boxes
from m4forge.imaging.pixels import load_pixels
from m4forge.imaging.views import View
from m4forge.rules.tasks.m4bench.landmarks import Landmark
from m4forge.rules.tasks.m4bench.parts import family_of, kind_of
from m4forge.rules.tasks.m4bench.shots import Photo, fitted, marked
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Object
from tests.building import build_one, option_boxes, photo, pixels, right_option, save


def in_source(picture, box):
    """A released box, in the pixels of the photo that it was cropped from."""
    crop = picture.edits[0]
    left, top, right, _ = crop["box"]
    scale = (right - left) / picture.size.width
    return Box(*(round(at * scale) for at in box)).shifted(left, top)


def check_keys(built, name, label_at):
    samples, items = built.samples(), built.items(name)
    assert items
    for row in built.rows(name):
        first, second = items[row["id"]].images
        assert first.sample != second.sample
        boxes = (r["box"] for r in row["regions"] if r["image"] == 0 and r["role"] != "object")
        [marker] = set(map(tuple, boxes))
        asked = label_at(samples[first.sample], in_source(first, marker))
        offered = {
            letter: label_at(samples[second.sample], in_source(second, box))
            for letter, box in option_boxes(row, 1).items()
        }
        assert kind_of(offered[row["answer"]]) == kind_of(asked)
        assert len({family_of(label) for label in offered.values()}) == 4


def test_the_keyed_boxes_fit_the_same_part(demo):
    def part_in(sample, box):
        size = sample.images[0].size
        pieces = [
            (p.name, b) for p in sample.objects[0].parts for b in piece_boxes(mask_of(p, size))
        ]
        name, own = max(pieces, key=lambda piece: box.iou(piece[1]))
        assert box.iou(own) > 0.7
        return name

    check_keys(demo, "spatial_perception", part_in)


def mask_of(part, size):
    return decode_mask(part.mask, size)


def check_sets(rows):
    winners = defaultdict(list)
    for row in rows:
        sizes = tuple(len(image["bytes"]) for image in row["images"])
        seen_blind = tuple(row["options"]), row["question"], sizes, row["images"][1]["bytes"]
        winners[seen_blind].append(right_option(row))
        assert [r["image"] for r in row["regions"] if r["role"] == "object"] == [0, 1]
    assert all(sorted(seen[0]) == sorted(won) for seen, won in winners.items())


def test_each_option_is_right_once_on_one_second_image(demo):
    check_sets(demo.rows("spatial_perception"))


def test_both_images_are_upright_squares_of_their_photos(demo):
    items = demo.items("spatial_perception")
    for row in demo.rows("spatial_perception")[:12]:
        for image, picture in zip(row["images"], items[row["id"]].images, strict=True):
            assert [edit["op"] for edit in picture.edits] == ["crop", "marks"]
            [file] = demo.workspace.images.root.glob(f"*/{picture.origin}.*")
            square = load_pixels(file)[Box(*picture.edits[0]["box"]).slices]
            assert square.shape[0] == square.shape[1]
            assert np.median(cv2.absdiff(cv2.resize(square, picture.size), pixels(image))) < 3


def test_boxes_in_the_text_have_one_size_and_share_their_place_in_image_1(tmp_path):
    def part_at(sample, box):
        x, y = map(int, box.centre)
        size = sample.images[0].size
        covers = {
            p.name: mask_of(p, size)[y - 1 : y + 2, x - 1 : x + 2] for p in sample.objects[0].parts
        }
        return max(covers, key=lambda name: covers[name].sum())

    source = {"kind": "scenes", "count": 16, "kinds": ["car", "house"]}
    built = build_one(tmp_path, source, "spatial_perception", 16, marks="text")
    rows = built.rows("spatial_perception")
    check_keys(built, "spatial_perception", part_at)
    sets = Counter(frozenset(row["options"]) for row in rows)
    assert list(sets.values()) == [4] * 4
    boxes = [Box(*r["box"]) for row in rows for r in row["regions"] if r["option"]]
    assert {(box.width, box.height) for box in boxes} == {(44, 44)}


def test_keypoints_serve_as_parts_and_sides_never_make_two_options_right(tmp_path):
    pose = {
        "nose": (0, -90),
        "left_wrist": (-80, -20),
        "right_wrist": (80, -20),
        "left_knee": (-35, 45),
        "right_knee": (10, 100),
        "right_ankle": (35, 45),
        "left_hip": (-35, -25),
        "right_shoulder": (35, -25),
        "left_ankle": (-40, 95),
        "right_elbow": (55, -65),
    }
    images, annotations = [], []
    for index in range(9):
        save(photo(index, (480, 480)), tmp_path / f"{index}.png")
        jitter = np.random.default_rng(index).integers(-8, 8, (len(pose), 2))
        points = (np.array(list(pose.values())) + jitter + 240).tolist()
        flags = [1 if name == "right_elbow" else 2 for name in pose]
        images.append({"id": index, "file_name": f"{index}.png", "width": 480, "height": 480})
        annotations.append(
            {
                "id": index,
                "image_id": index,
                "category_id": 1,
                "bbox": [140, 130, 200, 220],
                "keypoints": [v for p, flag in zip(points, flags, strict=True) for v in (*p, flag)],
            }
        )
    categories = [{"id": 1, "name": "dancer", "keypoints": list(pose)}]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (tmp_path / "people.json").write_text(json.dumps(document))

    source = {"kind": "coco", "annotations": "people.json"}
    built = build_one(tmp_path, source, "spatial_perception", 30)

    def keypoint_at(sample, box):
        x, y = box.centre
        [point] = [p for p in sample.objects[0].keypoints if np.hypot(p.x - x, p.y - y) < 6.5]
        assert point.visible
        return point.name

    assert built.report.tasks[0].built == 30
    check_keys(built, "spatial_perception", keypoint_at)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("left_mirror", "right_mirror"),
        ("front_left_light", "Front Right Light"),
        ("eyeLeft", "eyeRight"),
        ("L_Shoulder", "R_Shoulder"),
        ("Nearknee", "Offknee"),
        ("wheel_1", "wheel_2"),
    ],
)
def test_sides_are_one_kind_of_part(one, other):
    assert kind_of(one) == kind_of(other)


def test_ends_are_two_kinds_of_one_family():
    assert kind_of("front_left_door") != kind_of("back_left_door")
    assert family_of("front_left_door") == family_of("back_right_door")
    assert len({family_of(name) for name in ("back", "front", "leg", "ring", "hood")}) == 5


def photo_of(**boxes):
    car = Object(id="1", category="car", box=Box(40, 40, 470, 470))
    parts = [
        Landmark(car, name, *box.centre, outline=box, shape=np.ones((box.height, box.width), bool))
        for name, box in boxes.items()
    ]
    return Photo(View(np.zeros((512, 512, 3), np.uint8), None, None), parts, parts)


def test_a_marker_that_takes_in_much_of_a_smaller_part_is_not_used():
    whole = photo_of(door=Box(50, 50, 250, 250), mirror=Box(135, 135, 165, 165))
    aside = replace(whole.askable[0], x=90)
    kept = marked(whole._replace(askable=[*whole.askable, aside]))
    assert [shot.landmark for shot in kept] == [whole.askable[1], aside]


def test_a_part_that_is_thin_or_cut_off_gets_no_box():
    parts = photo_of(
        door=Box(50, 50, 250, 250), trim=Box(50, 300, 250, 308), lamp=Box(0, 400, 60, 440)
    )
    assert [shot.landmark.name for shot in fitted(parts)] == ["door"]
