"""What is made of the models' answers."""

import hashlib

import cv2
import numpy as np
import pytest

from m4forge import KeyedRng, Sample, make_pools
from m4forge.imaging.masks import decode_mask, encode_mask
from m4forge.perception.changes import Frame, find_changes
from m4forge.perception.neighbours import Entry, Neighbours
from m4forge.perception.objects import distinct, objects_from
from m4forge.perception.results import Detection, Segment
from m4forge.perception.tracks import Sighting, as_track, link
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import SourceImage
from tests.building import save
from tests.sources.support import scenery

SIZE = Size(320, 240)
CUP = Box(100, 80, 160, 160)
RED, BLUE = np.eye(2, dtype=np.float32)


def bitmap(*boxes, without=()):
    drawn = np.zeros(SIZE[::-1], bool)
    for value, own in ((True, boxes), (False, without)):
        for box in own:
            drawn[box.slices] = value
    return drawn


def found(mask, box=CUP, score=0.99, quality=0.97, others=()):
    detections = [Detection(box, "cup", score), *others]
    assert len(distinct(detections, 0.5)) == 1
    [thing] = objects_from(detections, [Segment(encode_mask(mask), quality)], 0.95, "sam@1")
    return thing


def test_a_mask_loses_its_specks_and_pinholes_and_keeps_a_real_hole():
    handle, pinhole, specks = Box(140, 100, 154, 130), Box(110, 90, 113, 93), Box(164, 78, 166, 80)
    thing = found(bitmap(CUP, specks, Box(5, 5, 60, 60), without=[handle, pinhole]))
    assert (decode_mask(thing.mask, SIZE) == bitmap(CUP, without=[handle])).all()
    assert (thing.box, thing.doubt, thing.mask.by) == (CUP, None, "sam@1")


@pytest.mark.parametrize(
    ("doubt", "settings"),
    [
        ("truncated", {"mask": bitmap(CUP.shifted(-100, 0)), "box": CUP.shifted(-100, 0)}),
        ("hidden", {"mask": bitmap(CUP, without=[Box(0, 110, 320, 130)])}),
        ("doubtful", {"mask": bitmap(CUP), "score": 0.8}),
        ("doubtful", {"mask": bitmap(CUP), "quality": 0.6}),
        ("doubtful", {"mask": bitmap(Box(100, 80, 160, 120))}),
        ("doubtful", {"mask": bitmap()}),
        ("doubtful", {"mask": bitmap(CUP), "others": [Detection(CUP.grown(1), "vase", 0.7)]}),
    ],
)
def test_an_object_in_doubt_is_marked(doubt, settings):
    thing = found(**settings)
    assert (thing.doubt, thing.is_clear) == (doubt, False)


def test_an_object_is_hidden_by_what_stands_before_it_and_not_by_what_it_stands_on():
    before, table = Box(120, 95, 200, 145), Box(20, 60, 300, 220)
    shapes = {CUP: bitmap(CUP, without=[before]), before: bitmap(before), table: bitmap(table)}
    detections = [Detection(box, "", 0.99 - at / 100) for at, box in enumerate(shapes)]
    segments = [Segment(encode_mask(shape), 0.97) for shape in shapes.values()]
    doubts = [thing.doubt for thing in objects_from(detections, segments, 0.95, "")]
    assert doubts == ["hidden", None, None]


def seen(box, look=RED, category="car", score=0.99):
    return Sighting(Detection(box, category, score), None, look, box.x1 > 0)


def test_tracks_keep_to_their_objects_through_a_crossing_and_a_missed_frame():
    right, left = ([CUP.shifted(way * (25 * at - 75), 0) for at in range(7)] for way in (1, -1))
    frames = [[seen(one), seen(other)] for one, other in zip(right, left, strict=True)]
    frames[4].reverse()
    frames[5] = [frames[5][0], seen(Box(5, 5, 25, 25))]
    tracks = [as_track("", trail, 7, 0.95) for trail in link(frames)]
    boxes = [[one and one.box for one in track.outlines] for track in tracks]
    assert boxes == [right, [*left[:5], None, left[6]]]


def test_another_object_in_the_same_place_starts_another_track():
    trails = link([[seen(CUP, RED)]] * 3 + [[seen(CUP, BLUE)]] * 3)
    assert list(map(sorted, trails)) == [[0, 1, 2], [3, 4, 5]]


def test_a_track_has_no_category_unless_the_detector_keeps_to_one():
    def category(*names):
        [trail] = link([[seen(CUP, category=name)] for name in names])
        return as_track("", trail, 3, 0.95).category

    assert (category("car", "car", "car"), category("car", "bus", "car")) == ("car", None)


def filmed(folder, *frames, pan=0):
    """Each frame is the boxes that the detector found, and those that are really there."""
    for at, (detected, shown) in enumerate(frames):
        pixels = np.roll(60 + scenery(0, SIZE, 12) // 2, pan * at, axis=1)
        for box in shown:
            cv2.rectangle(pixels, box[:2], box[2:], (250, 10, 10), -1)
        save(pixels, file := folder / f"{at}.png")
        sha256 = hashlib.sha256(file.name.encode()).hexdigest()
        image = SourceImage(location=str(file), name=file.name, size=SIZE, sha256=sha256)
        yield Frame(image, list(map(seen, detected)), at)


OTHER, MOVED = Box(230, 60, 280, 120), CUP.shifted(-85, 0)


@pytest.mark.parametrize(
    ("first", "last", "changed"),
    [
        ([OTHER], [OTHER, CUP], [CUP]),
        ([OTHER, CUP], [OTHER], [CUP]),
        ([CUP], [MOVED], [CUP, MOVED]),
        ([], [OTHER, CUP], None),
        ([], [CUP.shifted(-100, 0)], None),
    ],
)
def test_a_pair_has_one_whole_object_that_changed(tmp_path, first, last, changed):
    frames = filmed(tmp_path, (first, first), ([], []), (last, last))
    pairs = [
        (a, b, list(change.boxes), change.proposed) for a, b, change in find_changes([*frames])
    ]
    assert pairs == ([(0, 2, changed, True)] if changed else [])


@pytest.mark.parametrize(
    ("first", "last", "pan"),
    [
        pytest.param(([], [CUP]), ([CUP], [CUP]), 0, id="the detector missed it"),
        pytest.param(([], []), ([CUP], [CUP, OTHER]), 0, id="something unknown came too"),
        pytest.param(([], []), ([CUP], [CUP]), 20, id="the camera moved"),
    ],
)
def test_the_pixels_must_bear_a_pair_out(tmp_path, first, last, pan):
    assert find_changes([*filmed(tmp_path, first, ([], []), last, pan=pan)]) == []


def test_pools_pair_each_object_with_its_look_alike():
    random, entries, vectors = np.random.default_rng(0), [], []
    for kind, look in enumerate(random.normal(size=(20, 32))):
        for identity in (f"{kind}a", f"{kind}b"):
            for view in "12":
                entries.append(Entry(identity + view, "", identity, "mug", identity, None))
                vectors.append(look + random.normal(size=32) * 0.3)
    alike = dict(Neighbours(entries, np.float32(vectors)).look_alikes())
    image = {"source": "s", "license": "", "images": [{"location": "", "name": ""}]}
    samples = [
        Sample(id=e.id, identity=e.identity, look_alikes=alike[e.id], **image) for e in entries
    ]
    pools = make_pools(samples, KeyedRng(0, "t"), enough=lambda members: len(members) >= 4)
    assert sorted({one.identity[:-1] for one in pool.samples}.pop() for pool in pools) == sorted(
        map(str, range(20))
    )
    assert all(len({one.identity[:-1] for one in pool.samples}) == 1 for pool in pools)
