import json
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from m4forge.imaging.masks import decode_mask
from m4forge.imaging.pixels import load_pixels
from m4forge.rules.tasks.m4bench.landmarks import Landmark
from m4forge.rules.tasks.m4bench.parts import family_of, kind_of
from m4forge.rules.tasks.m4bench.spatial_perception import _Photo, _Shot
from m4forge.schemas.geometry import Box
from tests.building import build_one, option_boxes, photo, pixels, right_option, save


def in_source(picture, box):
    """The centre of a released box, in the pixels of the photo that it was cropped from."""
    [crop] = picture.edits
    if crop["op"] == "square up":
        x, y = ((box[i] + box[i + 2]) / 2 - picture.size[i] / 2 for i in (0, 1))
        unflipped = complex(-x if crop["flips"][0] else x, -y if crop["flips"][1] else y)
        point = (
            complex(*crop["centre"])
            + unflipped * np.exp(1j * np.radians(crop["degrees"])) / crop["scale"]
        )
        return point.real, point.imag
    left, top, right, _ = crop["box"]
    scale = (right - left) / picture.size.width
    return left + (box[0] + box[2]) / 2 * scale, top + (box[1] + box[3]) / 2 * scale


def check_keys(built, name, label_at):
    samples, items = built.samples(), built.items(name)
    assert items
    for row in built.rows(name):
        first, second = items[row["id"]].images
        assert first.sample != second.sample
        [marker] = set(map(tuple, option_boxes(row, 0).values()))
        asked = label_at(samples[first.sample], *in_source(first, marker))
        offered = {
            letter: label_at(samples[second.sample], *in_source(second, box))
            for letter, box in option_boxes(row, 1).items()
        }
        assert kind_of(offered[row["answer"]]) == kind_of(asked)
        assert len({family_of(label) for label in offered.values()}) == 4


def test_the_keyed_markers_lie_on_the_same_part(demo):
    def part_at(sample, x, y):
        [name] = [
            part.name
            for part in sample.objects[0].parts
            if decode_mask(part.mask, sample.images[0].size)[int(y), int(x)]
        ]
        return name

    check_keys(demo, "spatial_perception", part_at)


def test_each_option_set_has_each_option_right_once_on_one_second_image(demo):
    winners = defaultdict(list)
    for row in demo.rows("spatial_perception"):
        sizes = tuple(len(image["bytes"]) for image in row["images"])
        seen_blind = frozenset(row["options"]), row["question"], sizes, row["images"][1]["bytes"]
        winners[seen_blind].append(right_option(row))
        assert [r["image"] for r in row["regions"] if r["role"] == "object"] == [0, 1]
    assert all(sorted(seen[0]) == sorted(won) for seen, won in winners.items())


def test_the_markers_of_image_2_are_the_corners_of_a_centred_rectangle_flipped_at_random(demo):
    for row in demo.rows("spatial_perception"):
        centres = {
            (x1 + x2 - 512, y1 + y2 - 512) for x1, y1, x2, y2 in option_boxes(row, 1).values()
        }
        x, y = min(centres)
        assert centres == {(x, y), (-x, y), (x, -y), (-x, -y)}
    items = demo.items("spatial_perception").values()
    assert len({tuple(item.images[1].edits[0]["flips"]) for item in items}) == 4


def test_image_2_shows_under_each_marker_what_its_photo_has_there(demo):
    items, gaps = demo.items("spatial_perception"), []
    for row in demo.rows("spatial_perception"):
        picture = items[row["id"]].images[1]
        [file] = demo.workspace.images.root.glob(f"*/{picture.origin}.*")
        for box in option_boxes(row, 1).values():
            x, y = in_source(picture, box)
            shown = pixels(row["images"][1])[(box[1] + box[3]) // 2, (box[0] + box[2]) // 2]
            gaps.append(np.abs(load_pixels(file)[int(y), int(x)] - shown.astype(int)).max())
    assert np.quantile(gaps, 0.8) < 12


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

    def keypoint_at(sample, x, y):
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


def test_a_marker_that_takes_in_much_of_a_smaller_part_is_not_used():
    def part(name, box):
        shape = np.ones((box.height, box.width), bool)
        return Landmark(None, name, *box.centre, outline=box, shape=shape)

    door, mirror = part("door", Box(0, 0, 200, 200)), part("mirror", Box(85, 85, 115, 115))
    view = _Photo(None, [], [door, mirror])
    spots = [door, replace(door, x=40), mirror]
    assert [_Shot(view, spot, 512).is_upstaged for spot in spots] == [True, False, False]
