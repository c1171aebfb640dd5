import re
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from m4forge import KeyedRng, Sample
from m4forge.imaging.pixels import load_pixels
from m4forge.rules.task import TASKS
from m4forge.rules.tasks.subtle.lineups import best_first, hands, quartets
from m4forge.rules.tasks.subtle.motion import tracked_motion
from m4forge.rules.tasks.subtle.temporal import ORDER_UNSEEN
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import SourceImage
from tests.building import build, labelled_folders, photo, save

pytestmark = pytest.mark.slow

LAYOUTS = {"state": "single", "emotion": "faces", "action": "actions"}
WHICH = {"ask": "which", "waive": {"one_image": "As published."}}
SMALL = [320, 240]

every_label = pytest.mark.parametrize("kind", LAYOUTS)


def entry(kind, source, count, **settings):
    return {"task": f"subtle_{kind}", "source": source, "count": count, **settings}


def built_from(folder, source, *tasks):
    return build(folder, {"s": source}, list(tasks), audit={"repair": False})


def shown(built, item):
    return [load_pixels(built.workspace.images.path(picture.file)) for picture in item.images]


def pairs(items):
    return {frozenset(picture.origin for picture in item.images) for item in items}


def described(id, emotion, identity=None):
    image = SourceImage(location=id, name=id)
    return Sample(
        id=id, source="s", license="x", images=[image], emotion=emotion, identity=identity
    )


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    sources = {
        kind: {"kind": "scenes", "layout": layout, "count": 24, "size": SMALL}
        for kind, layout in LAYOUTS.items()
    }
    tasks = [entry(kind, kind, 24) for kind in LAYOUTS]
    tasks += [entry(kind, kind, 12, name=f"which_{kind}", **WHICH) for kind in LAYOUTS]
    return build(tmp_path_factory.mktemp("drawn"), sources, tasks, audit={"repair": False})


def labelled(built, name, kind):
    """Each item with what the source says of its two images."""
    samples = built.samples()
    for item in built.items(name).values():
        yield item, [getattr(samples[picture.sample], kind) for picture in item.images]


@every_label
def test_yes_means_that_the_source_gives_both_images_one_label(drawn, kind):
    found = list(labelled(drawn, f"subtle_{kind}", kind))
    assert Counter(item.answer for item, _ in found) == {"Yes": 12, "No": 12}
    for item, (first, second) in found:
        assert (item.answer == "Yes") == (first == second)
        told = "in both images" if first == second else f'in image 1 and "{second}" in image 2'
        assert item.metadata["caption"].endswith(f'"{first}" {told}.')
        assert (item.metadata["category"], item.metadata["domain"]) == (kind, "synthetic")
    assert len({item.question.split("?")[0] for item, _ in found}) > 1


@every_label
def test_an_image_in_its_place_with_its_question_is_as_often_yes_as_no(drawn, kind):
    items = drawn.items(f"subtle_{kind}").values()
    answers = defaultdict(Counter)
    for item, place in product(items, (0, 1)):
        answers[item.question, place, item.images[place].file][item.answer] += 1
    assert all(seen["Yes"] == seen["No"] for seen in answers.values())
    assert len(pairs(items)) == len(items)


@every_label
def test_one_individual_is_preferred(drawn, kind):
    assert all(one == other for _, (one, other) in labelled(drawn, f"subtle_{kind}", "identity"))


@every_label
def test_which_names_the_label_of_the_right_image_alone(drawn, kind):
    found = list(labelled(drawn, f"which_{kind}", kind))
    assert Counter(item.letter for item, _ in found) == {"A": 6, "B": 6}
    for item, labels in found:
        [asked] = re.findall(r'"(.*)"', item.question)
        assert item.options == ("Image 1", "Image 2")
        assert [label == asked for label in labels] == [o == item.answer for o in item.options]


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        ("emotion", {"ask": "which"}, "one image answers `ask: which`"),
        ("state", {"pool_size": 1}, "greater than or equal to 2"),
        ("temporal", {"gap_seconds": [0.2, 1]}, "the longer gap first"),
        ("temporal", {"gap_frames": [4, 0]}, "greater than 0"),
    ],
)
def test_bad_settings_are_refused(kind, settings, message):
    with pytest.raises(ValidationError, match=message):
        TASKS.get(f"subtle_{kind}")(**entry(kind, "s", 4, **settings))


@pytest.mark.parametrize("settings", [{}, WHICH], ids=["whether", "which"])
def test_subtlety_chooses_images_that_look_more_alike(tmp_path, settings):
    labelled_folders(tmp_path / "photos", {"calm": 8, "cross": 8})
    source = {"kind": "folders", "root": "photos", "pattern": "{emotion}/*"}
    tasks = [
        entry("emotion", "s", 4, name=f"at_{s}", subtlety=s, pool_size=8, **settings)
        for s in (0, 1)
    ]
    built = built_from(tmp_path, source, *tasks)
    plain, faint = (
        np.mean([cv2.absdiff(*shown(built, item)).mean() for item in built.items(name).values()])
        for name in ("at_0", "at_1")
    )
    assert faint < 0.93 * plain
    assert {item.metadata["domain"] for item in built.items().values()} == {"natural"}


def test_quartets_in_which_likeness_tells_little_come_first():
    random, first, usual = np.random.default_rng(0), [], []
    hand = tuple(described(f"{label}{n}", label) for label in "ab" for n in range(5))
    offered = quartets(hand, "emotion", KeyedRng(0, "t"))

    def cue(four, glances):
        a1, a2, b1, b2 = (glances[sample.id].ravel() for sample in four)
        gaps = np.linalg.norm([a1 - b2, b1 - a2, a1 - a2, b1 - b2], axis=1)
        return abs(gaps[:2].mean() - gaps[2:].mean())

    for _ in range(20):
        glances = {sample.id: random.random((1, 1, 3), np.float32) for sample in hand}
        first.append(cue(next(best_first(offered, glances, 0.5, most_uses=12)), glances))
        usual += [cue(four, glances) for four in offered]
    assert np.mean(first) < np.mean(usual) / 4


def test_a_large_pool_is_dealt_into_small_hands_that_have_both_labels():
    samples = [described(f"{n}", "calm" if n % 3 else "cross", "ann") for n in range(200)]
    dealt = hands(samples, "emotion", KeyedRng(0, "t"))
    assert sorted(s.id for hand in dealt for s in hand) == sorted(s.id for s in samples)
    assert all(len(hand) <= 20 and len({s.emotion for s in hand}) == 2 for hand in dealt)


def test_images_that_hardly_differ_make_no_items(tmp_path):
    # Greys just unlike enough not to be copies.
    for number, label in enumerate(["calm", "calm", "cross", "cross"]):
        image = np.full((240, 320, 3), 100 + 6 * number, np.uint8)
        save(image, tmp_path / "photos" / label / f"{number}.png")
    labelled_folders(tmp_path / "others", {"calm": 2, "cross": 2})
    sources = {
        name: {"kind": "folders", "root": name, "pattern": "{emotion}/*"}
        for name in ("photos", "others")
    }
    built = build(tmp_path, sources, [entry("emotion", name, 4, name=name) for name in sources])
    assert Counter(item.task for item in built.items().values()) == {"others": 4}
    assert "two images differ too little to see" in built.dropped()


def test_numbered_labels_are_compared_but_never_named(tmp_path):
    labelled_folders(tmp_path / "photos", {"03": 2, "3": 2, "7": 1})
    source = {"kind": "folders", "root": "photos", "pattern": "{action}/*"}
    tasks = entry("action", "s", 4), entry("action", "s", 4, name="which", **WHICH)
    built = built_from(tmp_path, source, *tasks)
    items = built.items().values()
    assert [item.task for item in items] == ["subtle_action"] * 4
    for item in items:
        folders = {Path(picture.sample).parent for picture in item.images}
        assert (item.answer == "Yes") == (len(folders) == 1)
        assert '"' not in item.question
    assert built.dropped()["no second image of its action"].count == 1
    assert built.dropped()["its action is a number, which a question cannot name"].count == 5


STEP = 14


def film(folder, lefts, seed=0):
    """A picture with a red bar on top slides over a grey road. None leaves the road empty."""
    thing = photo(seed, (110, 110)) // (2, 1, 1)
    thing[:8] = (255, 0, 0)
    for number, left in enumerate(lefts):
        frame = np.full((252, 448, 3), 90 + number % 2, np.uint8)
        if left is not None:
            frame[70:180, left : left + 110] = thing
        save(frame, folder / f"{number}.png")


def left_of_the_bar(pixels):
    return np.nonzero((pixels[..., 0] > 150) & (pixels[..., 1] < 60))[1].min()


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    lefts = range(10, 10 + 13 * STEP, STEP)
    film(folder / "clips" / "right", lefts)
    film(folder / "clips" / "left", lefts[::-1], seed=1)
    tasks = [
        entry("temporal", "s", 24, name="faint", subtlety=1),
        entry("temporal", "s", 8, name="plain", subtlety=0, gap_frames=[3, 1]),
    ]
    return built_from(folder, {"kind": "frames", "root": "clips"}, *tasks)


@pytest.mark.parametrize(("name", "count", "frames"), [("faint", 24, 1), ("plain", 8, 3)])
def test_the_earlier_frame_is_where_the_thing_has_come_less_far(filmed, name, count, frames):
    items = filmed.items(name).values()
    assert Counter(item.letter for item in items) == {"A": count / 2, "B": count / 2}
    for item in items:
        way = "right" if "right" in item.images[0].sample else "left"
        first, second = map(left_of_the_bar, shown(filmed, item))
        assert abs(first - second) == pytest.approx(frames * STEP, rel=0.5)
        assert item.answer == ("Image 1" if (first < second) == (way == "right") else "Image 2")
        assert re.match(rf"{item.answer} is earlier.* moves {way} in", item.metadata["caption"])
        assert item.flags == (ORDER_UNSEEN,)
    assert len({(item.images[0].sample, item.group_id) for item in items}) == 2
    assert len({item.group_id for item in items}) == 2


def test_a_frame_s_light_says_nothing_of_its_time(tmp_path):
    film(tmp_path / "clips/one", range(10, 330, 8))
    for number, path in enumerate(
        sorted((tmp_path / "clips/one").iterdir(), key=lambda p: int(p.stem))
    ):
        save(cv2.add(load_pixels(path) // 2, (number * 2,) * 3), path)
    source = {"kind": "frames", "root": "clips"}
    built = built_from(
        tmp_path, source, entry("temporal", "s", 32, gap_frames=[2, 2], max_draws=20)
    )
    darker_is_earlier = [
        "AB"[np.argmin([np.median(one) for one in shown(built, item)])] == item.letter
        for item in built.items().values()
    ]
    assert len(darker_is_earlier) == 32
    assert np.mean(darker_is_earlier) < 0.8


def test_all_but_the_end_frames_are_as_often_earlier_as_later_in_one_place(filmed):
    answers = defaultdict(list)
    for item, place in product(filmed.items("faint").values(), (0, 1)):
        answers[item.images[place].origin, place].append(item.letter)
    assert Counter("".join(sorted(seen)) for seen in answers.values())["AB"] == 2 * 11


def test_frames_without_something_moving_in_both_make_no_items(tmp_path):
    film(tmp_path / "clips" / "still", [40, 40, 40])
    film(tmp_path / "clips" / "sudden", [None, 40, None])
    film(tmp_path / "clips" / "short", [40, 80])
    film(tmp_path / "clips" / "moving", [40, 80, 120])
    built = built_from(tmp_path, {"kind": "frames", "root": "clips"}, entry("temporal", "s", 8))
    assert ["moving" in item.images[0].sample for item in built.items().values()] == [True] * 2
    for reason, clip in {
        "too little changes between its frames": "still",
        "nothing that moves is in both frames": "sudden",
        "has fewer than three frames": "short",
    }.items():
        assert clip in built.dropped()[reason].examples[0]


def test_a_following_camera_is_told_by_the_surroundings(tmp_path):
    street = cv2.resize(
        np.random.default_rng(0).integers(0, 256, (21, 75, 3), np.uint8), (900, 252)
    )
    for number in range(3):
        frame, mask = street[:, 60 * number :][:, :448].copy(), np.zeros((252, 448), np.uint8)
        rider = Box(200, 90, 250, 160).shifted(10 * number, 0).slices
        frame[rider], mask[rider] = 255, 255
        save(frame, tmp_path / "frames" / f"{number}.png")
        save(mask, tmp_path / "masks" / f"{number}.png")
    source = {"kind": "frames", "root": "frames", "masks": "masks", "category": "rider"}
    items = built_from(tmp_path, source, entry("temporal", "s", 2)).items().values()
    assert ["around the rider moves left" in i.metadata["caption"] for i in items] == [True] * 2


@pytest.mark.parametrize(
    ("after", "told"),
    [
        (Box(130, 100, 230, 200), "moves right"),
        (Box(80, 80, 180, 180), "moves up and left"),
        (Box(100, 80, 200, 200), "grows"),
        (Box(100, 120, 200, 200), "shrinks"),
        (Box(103, 100, 203, 200), "None"),
        (Box(180, 100, 210, 200), "None"),
    ],
)
def test_a_track_must_move_and_stay_mostly_in_sight(after, told):
    assert str(tracked_motion(Box(100, 100, 200, 200), after, Size(640, 480))) == told


def test_drawn_clips_are_ordered_by_their_times_and_need_no_flag(tmp_path):
    source = {"kind": "scenes", "layout": "clips", "count": 6, "size": SMALL}
    built = built_from(tmp_path, source, entry("temporal", "s", 12, subtlety=0.2))
    samples, items = built.samples(), built.items().values()
    assert len({item.group_id for item in items}) == 6
    for item in items:
        clip = samples[item.images[0].sample]
        files = [Path(image.location).stem for image in clip.images]
        first, second = (clip.times[files.index(picture.origin)] for picture in item.images)
        assert item.answer == ("Image 1" if first < second else "Image 2")
        assert abs(first - second) == pytest.approx(0.8)
        assert item.metadata["caption"].startswith(f"{item.answer} is 0.8 s earlier")
        assert f"the {clip.tracks[0].category} " in item.metadata["caption"]
        assert item.flags == ()
