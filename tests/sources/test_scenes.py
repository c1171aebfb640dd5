from dataclasses import replace
from itertools import combinations, product
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from m4forge import Reading
from m4forge.imaging.masks import bounding_box, decode_mask, encode_mask
from m4forge.schemas.geometry import Box, Size
from m4forge.sources.base import SOURCES
from m4forge.synthetic.annotate import annotate
from m4forge.synthetic.chance import generator
from m4forge.synthetic.colours import HUES, TRIMS
from m4forge.synthetic.kinds import KINDS
from m4forge.synthetic.layouts import MOST_TILT, SINGLE_SIDES
from m4forge.synthetic.looks import Look, Pattern, look_alikes
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import paint_figure
from m4forge.synthetic.source import Scenes
from tests.sources.support import take_in

SIZE = Size(640, 480)
SMALLEST_SIDE = SINGLE_SIDES[0] * SIZE.height
LOOK = Look("yellow", accent=HUES["teal"], trim=TRIMS[0], pattern=Pattern.PLAIN, boxy=False)
BLANK = np.full((SIZE.height, SIZE.width, 3), (255, 0, 255), np.uint8)

every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def read(workspace, recipe_seed=0, **settings):
    source = Scenes(kind="scenes", **settings)
    readings = (Reading("art", workspace, recipe_seed, shard) for shard in range(source.shards()))
    return [sample for reading in readings for sample in source.read(reading)]


def draw(figure, pose):
    pixels = BLANK.copy()
    return pixels, annotate("1", "thing", figure, pose, paint_figure(pixels, figure, pose))


def smallest_pose(figure, tilt=MOST_TILT, mirrored=False):
    return Pose.fitting(figure, SMALLEST_SIDE, tilt, mirrored).moved(150, 100)


def changed_pixels(figure, other):
    pose = smallest_pose(figure)
    difference = cv2.absdiff(draw(figure, pose)[0], draw(other, pose)[0])
    return np.count_nonzero(np.maximum.reduce(cv2.split(difference)) > 40)


def thickness(part):
    bitmap = decode_mask(part.mask, SIZE)[part.box.grown(1).slices].astype(np.uint8)
    return 2 * cv2.distanceTransform(bitmap, cv2.DIST_L2, cv2.DIST_MASK_PRECISE).max()


def sort_of(part):
    side, _, rest = part.name.partition("_")
    return rest if side in ("left", "right", "front", "back") else part.name


def test_is_registered():
    assert SOURCES.get("scenes") is Scenes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kinds": ["car", "rocet"]}, "Unknown kind of object 'rocet'. Did you mean 'rocket'"),
        ({"kinds": []}, "at least 1"),
        ({"size": [640, 100]}, "Each side must be"),
        ({"count": 0}, "greater than or equal to 1"),
    ],
)
def test_refuses_bad_settings(settings, message):
    with pytest.raises(ValidationError, match=message):
        Scenes(kind="scenes", **settings)


@pytest.mark.parametrize("layout", ["single", "group"])
def test_an_image_depends_on_neither_count_nor_the_order_of_shards(workspace, layout):
    settings = {"layout": layout, "size": (320, 240)}
    source = Scenes(kind="scenes", count=27, **settings)
    second_shard = list(source.read(Reading("art", workspace, shard=1)))
    samples = read(workspace, count=26, **settings)
    assert len({sample.id for sample in samples}) == 26
    assert len({sample.images[0].location for sample in samples}) == 26
    assert samples[24:] == second_shard[:2]
    assert samples[:2] == read(workspace, count=2, **settings)


def test_the_seed_is_the_recipes_unless_it_is_set(workspace):
    five = read(workspace, recipe_seed=5, count=1)
    assert five == read(workspace, recipe_seed=6, count=1, seed=5)
    assert five != read(workspace, recipe_seed=6, count=1)
    assert five != read(workspace, recipe_seed=5, count=1, seed=0)


def test_a_family_is_two_identities_in_two_states_and_two_views(workspace):
    samples = read(workspace, count=24, kinds=["teapot", "car"])
    families = [samples[start : start + 8] for start in (0, 8, 16)]
    for family, category in zip(families, ["car", "teapot", "car"], strict=True):
        assert {(s.group, s.category) for s in family} == {(family[0].group, category)}
        identities, states = {s.identity for s in family}, {s.state for s in family}
        assert sorted((s.identity, s.state) for s in family) == sorted(
            2 * list(product(identities, states))
        )
    assert len({sample.group for sample in samples}) == 3
    assert len({sample.identity for sample in samples}) == 6


@pytest.mark.parametrize("size", [SIZE, Size(240, 700)])
def test_a_single_object_is_large_and_passes_intake_unchanged(workspace, size):
    for sample in read(workspace, count=8, size=size, kinds=["lighthouse"]):
        [thing] = sample.objects
        assert 0.6 < max(thing.box.width, thing.box.height) / min(size) < 0.76
        assert Box.whole(size).contains(thing.box.grown(12))
        assert (sample.license, thing.supercategory) == ("CC0-1.0", "drawing")
        assert sample.state in sample.captions[0]
        assert sample.complete
        assert Path(sample.images[0].location).is_relative_to(workspace.root)
        checked = take_in(sample, workspace)
        assert (checked.drops, checked.sample.objects) == ([], sample.objects)


@pytest.mark.parametrize(
    ("size", "sides"), [(SIZE, range(90, 171)), (Size(240, 700), range(40, 90))]
)
def test_objects_of_a_group_stand_apart(workspace, size, sides):
    for sample in read(workspace, count=16, layout="group", size=size):
        boxes = [thing.box for thing in sample.objects]
        assert 4 <= len({thing.category for thing in sample.objects}) == len(boxes) <= 6
        assert all(max(box.width, box.height) in sides for box in boxes)
        assert all(Box.whole(size).contains(box.grown(10)) for box in boxes)
        assert not any(a.grown(16).overlaps(b) for a, b in combinations(boxes, 2))
        assert (sample.category, sample.identity, sample.state) == (None, None, None)


@every_kind
def test_masks_and_boxes_match_the_pixels(kind):
    figure = kind.figure(LOOK, kind.states[-1])
    pose = smallest_pose(figure, mirrored=True)
    pixels, thing = draw(figure, pose)
    whole = decode_mask(thing.mask, SIZE)
    painted = (pixels != BLANK).any(axis=2)
    assert painted[whole].all()
    fringe = cv2.dilate(whole.astype(np.uint8), np.ones((5, 5), np.uint8))
    assert fringe[painted].all()
    assert all(whole[int(point.y), int(point.x)] for point in thing.keypoints)

    for shape in (thing, *thing.parts):
        bitmap = decode_mask(shape.mask, SIZE)
        assert (shape.box, shape.mask) == (bounding_box(bitmap), encode_mask(bitmap))
    assert (sum(decode_mask(part.mask, SIZE) for part in thing.parts) <= whole).all()


def test_a_parts_mask_is_where_its_paint_shows():
    figure = KINDS["car"].figure(LOOK, "hood closed")
    repainted = KINDS["car"].figure(replace(LOOK, trim=HUES["red"]), "hood closed")
    pose = smallest_pose(figure)
    (pixels, car), (other, _) = draw(figure, pose), draw(repainted, pose)
    [suitcase] = [part for part in car.parts if part.name == "suitcase"]
    changed = cv2.absdiff(pixels, other).max(axis=2) > 40
    mask = decode_mask(suitcase.mask, SIZE)
    assert mask[changed].mean() > 0.98
    assert changed[mask].mean() > 0.7  # The straps keep their colour.


@pytest.mark.parametrize("mirrored", [False, True])
def test_left_is_the_viewers_left(mirrored):
    figure = KINDS["robot"].figure(LOOK, "arms up")
    _, robot = draw(figure, smallest_pose(figure, mirrored=mirrored))
    boxes = {part.name: part.box for part in robot.parts}
    assert boxes["left_hand"].x2 < boxes["right_hand"].x1


@every_kind
def test_every_state_and_build_has_the_same_chunky_parts(kind):
    names = set()
    for state, boxy, tilt in product(kind.states, (False, True), (-MOST_TILT, MOST_TILT)):
        figure = kind.figure(replace(LOOK, boxy=boxy), state)
        parts = draw(figure, smallest_pose(figure, tilt))[1].parts
        names.add(frozenset(part.name for part in parts))
        assert [part.name for part in parts if thickness(part) < 26] == []
        assert len({sort_of(part) for part in parts}) >= 6
        assert any(
            not any(a.box.overlaps(b.box) for a, b in combinations(three, 2))
            for three in combinations(parts, 3)
        )
    assert len(names) == 1


@every_kind
def test_states_differ_visibly(kind):
    for states, boxy in product(combinations(kind.states, 2), (False, True)):
        figures = [kind.figure(replace(LOOK, boxy=boxy), state) for state in states]
        assert changed_pixels(*figures) > 1500


@pytest.mark.slow
@every_kind
def test_each_trait_shows_in_every_state(kind):
    looks = [
        *combinations([replace(LOOK, pattern=pattern) for pattern in Pattern], 2),
        (LOOK, replace(LOOK, accent=HUES["pink"])),
        (LOOK, replace(LOOK, boxy=True)),
    ]
    for state, two in product(kind.states, looks):
        assert changed_pixels(*(kind.figure(look, state) for look in two)) > 1000, (state, two)


def test_look_alikes_differ_in_two_traits_and_neither_has_its_own():
    pairs = [look_alikes(generator(number)) for number in range(600)]
    for first, second in pairs:
        assert (first.hue, first.trim) == (second.hue, second.trim)
        traits = ("accent", "pattern", "boxy")
        assert sum(getattr(first, trait) != getattr(second, trait) for trait in traits) == 2
    for looks in zip(*pairs, strict=True):
        assert np.mean([look.boxy for look in looks]) == pytest.approx(0.5, abs=0.06)
        plain = np.mean([look.pattern == Pattern.PLAIN for look in looks])
        assert plain == pytest.approx(0.25, abs=0.06)
