from collections import Counter
from itertools import combinations, pairwise

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from m4forge import Annotation, Reading
from m4forge.imaging.masks import decode_mask
from m4forge.schemas.geometry import Box, Size
from m4forge.synthetic.actions import ACTIONS, doing
from m4forge.synthetic.chance import generator
from m4forge.synthetic.clips import clip_scene
from m4forge.synthetic.people import EMOTIONS, Person, portrait
from m4forge.synthetic.pose import Pose
from m4forge.synthetic.raster import paint_figure
from m4forge.synthetic.source import Scenes
from tests.sources.support import take_in

SMALL = Size(320, 240)


def read(workspace, **settings):
    return list(Scenes(kind="scenes", **settings).read(Reading("art", workspace)))


def painted(figure):
    pixels = np.zeros((480, 480, 3), np.uint8)
    paint_figure(pixels, figure, Pose(3).moved(90, 90))
    return pixels


def changed(one, other):
    return cv2.absdiff(one, other).max(axis=2) > 40


@pytest.mark.parametrize("size", [SMALL, Size(240, 700)])
@pytest.mark.parametrize(("layout", "field"), [("faces", "emotion"), ("actions", "action")])
def test_each_person_has_three_labels_in_four_views(workspace, layout, field, size):
    samples = read(workspace, layout=layout, count=24, size=size)
    counts = Counter((sample.identity, getattr(sample, field)) for sample in samples)
    assert list(counts.values()) == [4] * 6
    assert len({sample.group for sample in samples}) == 2
    assert len({sample.images[0].location for sample in samples}) == 24
    for sample in samples:
        assert getattr(sample, field) in sample.captions[0]
        assert take_in(sample, workspace).drops == []
        assert sample.objects[0].box.y1 > 0


@pytest.mark.parametrize("layout", ["faces", "actions", "clips"])
def test_drawings_follow_from_the_seed_and_take_no_kinds(workspace, layout):
    settings = {"layout": layout, "size": SMALL}
    [first] = read(workspace, count=1, **settings)
    assert first == read(workspace, count=2, **settings)[0]
    assert first.images != read(workspace, count=1, seed=1, **settings)[0].images
    with pytest.raises(ValidationError, match="Remove `kinds`"):
        Scenes(kind="scenes", kinds=["car"], **settings)


@pytest.mark.parametrize("number", range(5))
def test_any_two_emotions_differ_in_both_brows_and_mouth(number):
    person = Person.anyone(generator(number))
    for one, other in combinations([painted(portrait(person, e, 0)) for e in EMOTIONS], 2):
        difference = changed(one, other)
        assert difference[:260].sum() > 300
        assert difference[290:].sum() > 300


def test_actions_differ_more_than_two_views_of_one():
    person = Person.anyone(generator(0))
    views = [[painted(doing(person, a, generator(a, n))) for n in (0, 1)] for a in ACTIONS]
    within = [changed(*two).sum() for two in views]
    between = [changed(one[0], other[0]).sum() for one, other in combinations(views, 2)]
    assert 0 < np.median(within) < min(between)


def test_a_clip_is_a_timed_and_tracked_sequence(workspace):
    [clip] = read(workspace, layout="clips", count=1, size=SMALL)
    assert clip.has(Annotation.SEQUENCE)
    assert clip.times == pytest.approx(np.arange(9) * 0.2)
    assert len({image.location for image in clip.images}) == len(clip.tracks[0].outlines) == 9


@pytest.mark.parametrize("size", [Size(640, 480), Size(240, 700)])
@pytest.mark.parametrize("number", range(6))
def test_what_a_clip_tracks_goes_one_way_and_stays_in_view(number, size):
    clip = clip_scene(0, number, size)
    boxes = [outline.box for outline in clip.track.outlines]
    assert all(Box.whole(size).contains(box.grown(1)) for box in boxes)
    steps = np.array([np.subtract(new, old) for old, new in pairwise(boxes)])
    edge = np.abs(steps.sum(axis=0)).argmax()
    assert abs(np.sign(steps[:, edge]).sum()) == len(steps)
    first, last = (decode_mask(clip.track.outlines[at].mask, size) for at in (0, -1))
    assert changed(clip.frames[0], clip.frames[-1])[first ^ last].mean() > 0.6


def test_a_tank_rises_or_falls_as_its_caption_says():
    clips = [clip_scene(0, number, SMALL) for number in range(1, 48, 6)]
    rises = [c.track.outlines[-1].box.y1 < c.track.outlines[0].box.y1 for c in clips]
    assert rises == ["filling" in clip.caption for clip in clips]
    assert set(rises) == {True, False}
