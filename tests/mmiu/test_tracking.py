import math
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from m4forge import Draw, KeyedRng, Sample, Skip, Studio
from m4forge.imaging.masks import encode_mask
from m4forge.rules.catalogue import listing
from m4forge.rules.pools import grouped
from m4forge.rules.studio import Memo
from m4forge.rules.tasks.tracking.takes import can_be_followed, size_tells_nothing, trail_of
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Outline, PointTrack, SourceImage, Span, Track
from m4forge.schemas.space import Camera, Depth, Intrinsics
from m4forge.store.workspace import Workspace
from m4forge.synthetic.traffic import traffic_scene
from tests.mmiu.checks import try_entry
from tests.mmiu.keys_tracking import THINGS, TRAFFIC, edit, uncropped
from tests.sources.support import save, scenery, take_in

SIZE = Size(320, 240)
STILL = [Box(0, 0, 24, 24).shifted(*at) for at in ((110, 80), (180, 85), (115, 140), (185, 135))]


@pytest.fixture
def make(tmp_path):
    """The records of one draw on a made-up sample, and the studio."""
    workspace = Workspace.at(tmp_path / "workspace")

    def made(task, frames, settings=None, turn=0, **fields):
        files = [
            save(tmp_path / f"{at}.png", Image.fromarray(pixels), compress_level=0)
            for at, pixels in enumerate(frames)
        ]
        images = [SourceImage(location=str(file), name=file.name) for file in files]
        sample = Sample(id="s", source="s", license="x", images=images, **fields)
        samples = (take_in(sample, workspace).sample,)
        random = KeyedRng(0, task).generator(turn)
        studio = Studio(task, f"g{turn}", "test", samples, random, Memo(), workspace.images, "jpeg")
        rule = listing(task).usual(**(settings or {}))
        return rule.make(Draw("s", samples, "g"), studio), studio

    return made


def film(count):
    return [scenery(at, SIZE) for at in range(count)]


def standing(count, descriptions=(None,) * 4):
    return [
        Track(id=str(at), outlines=[Outline(box=box)] * count, description=told)
        for at, (box, told) in enumerate(zip(STILL, descriptions, strict=True))
    ]


def reason(make, *given, **fields):
    with pytest.raises(Skip) as skip:
        make(*given, **fields)
    return skip.value.reason


def wins(records, pick):
    """How many records' answers are the option nearest to, or farthest from, the start."""

    def picked(record):
        [start] = (region for region in record.regions if region.role == "object")
        offered = (region for region in record.regions if region is not start)
        best = pick(offered, key=lambda one: math.dist(one.box.centre, start.box.centre))
        return best.belongs_to(record.answer)

    return sum(map(picked, records))


@pytest.mark.parametrize("number", range(5))
def test_toys_do_what_is_said_of_them_and_can_be_followed(number):
    scene = traffic_scene(3, number, SIZE)
    trails = list(map(trail_of, scene.tracks))
    assert all(can_be_followed(one, trails, range(len(scene.frames))) for one in trails)
    for track, boxes in zip(scene.tracks, trails, strict=True):
        told = track.description or ""
        sizes = [box.area / boxes[0].area for box in boxes]
        shown = {
            "swells": [at for at, size in enumerate(sizes) if size > 1.5],
            "shrinks": [at for at, size in enumerate(sizes) if size < 0.6],
            "stops": [
                at for at, box in enumerate(boxes) if boxes[max(0, at - 2) : at + 3].count(box) == 3
            ],
        }
        for verb, frames in shown.items():
            spans = [span for span in scene.spans if verb in span.label and verb in told]
            assert frames == [at for span in spans for at in range(span.first, span.last + 1)]
    for point in scene.points:
        boxes = trails[int(point.name[-1]) - 1]
        for (x, y), box in zip(point.places, boxes, strict=True):
            assert box.x1 <= x <= box.x2
            assert box.y1 <= y <= box.y2


@pytest.mark.parametrize("task", ["track_point", "track_object"])
def test_the_nearest_and_the_farthest_option_win_no_more_than_any(task, drawn):
    items = try_entry(drawn, TRAFFIC, task, 12).items
    assert (wins(items, min), wins(items, max)) == (3, 3)


def test_a_pan_keeps_things_that_stand_still_from_being_nearest(make):
    records, _ = make("track_object", film(3), tracks=standing(3), ordered=True)
    assert wins(records, min) == 1
    assert edit(records[0].images[0], "crop") != edit(records[0].images[-1], "crop")


def test_sizes_must_not_tell():
    growing = [Box(0, 0, side, side) for side in (20, 30, 45, 70)]
    assert size_tells_nothing(STILL, STILL)
    assert not size_tells_nothing(growing, growing)


def test_look_alikes_that_swap_places_between_frames_are_not_asked_about(make):
    tracks = [
        Track(id=str(at), outlines=[Outline(box=STILL[at]), Outline(box=STILL[at - 1])])
        for at in range(4)
    ]
    assert "no 4 clear objects" in reason(make, "track_object", film(2), tracks=tracks)


def test_a_lone_object_gets_doubles_so_that_every_box_holds_one(make):
    frames, outlines = film(6), []
    for at, pixels in enumerate(frames):
        box, mask = STILL[0].shifted(8 * at, 0), np.zeros(SIZE[::-1], bool)
        pixels[box.slices], mask[box.slices] = (0, 255, 0), True
        outlines.append(Outline(box=box, mask=encode_mask(mask)))
    tracks = [Track(id="1", outlines=outlines)]
    records, studio = make("track_object", frames, {"doubles": True}, tracks=tracks)
    assert wins(records, min) == 1
    for record in records:
        [box] = [one.box for one in record.regions if one.option == record.answer]
        colour = np.median(studio.seen(record.images[-1])[box.slices], axis=(0, 1))
        assert math.dist(colour, (0, 255, 0)) < 20
    refusal = reason(make, "track_object", frames, tracks=tracks)
    assert refusal == "fewer than 4 tracks"
    last = outlines[-1].box
    mask[:, : last.x2 - 6] = False
    mostly_hidden = [
        Track(id="1", outlines=[*outlines[:-1], Outline(box=last, mask=encode_mask(mask))])
    ]
    assert "no 4 clear objects" in reason(
        make, "track_object", frames, {"doubles": True}, tracks=mostly_hidden
    )


def test_descriptions_that_could_fit_two_objects_are_not_used(make):
    told = ["the car that turns", "the car that turns left", "the car that stops", "the fast car"]
    assert "described alike" in reason(make, "mevis", film(2), tracks=standing(2, told))
    unsaid = standing(2, [None, *told[1:]])
    assert "fewer than 4 described" in reason(make, "mevis", film(2), tracks=unsaid)


def test_frames_of_different_sizes_are_refused(make):
    frames = [*film(1), scenery(1, (160, 240))]
    assert reason(make, "track_object", frames, tracks=standing(2)) == "frames of different sizes"


def spans(*rows):
    return [Span(label=label, first=first, last=last) for label, first, last in rows]


def test_neither_the_usual_time_nor_the_length_of_an_event_tells(make):
    events = spans(("crack eggs", 0, 1), ("whisk", 2, 6), ("fry", 7, 8), ("serve", 10, 11))
    frames, ranks = [scenery(at) for at in range(12)], set()
    for turn in range(12):
        records, _ = make("localisation", frames, {"max_side": 224}, turn, spans=events)
        told = {r.answer: [int(word) for word in r.answer.split()[2::3]] for r in records}
        assert {last - first for first, last in told.values()} == {1}
        ranks.add(sorted(told.values()).index(told[records[0].answer]))
    assert ranks == {0, 1, 2, 3}


@pytest.mark.parametrize("last", [("whisk the eggs", 6, 7), ("serve", 5, 6)])
def test_events_that_recur_or_overlap_are_no_rivals(make, last):
    events = spans(("crack", 0, 1), ("whisk", 2, 3), ("fry", 4, 5), last)
    refusal = reason(make, "localisation", film(8), spans=events)
    assert refusal == "no 4 different events at different times"


@pytest.mark.parametrize("match", ["point", "function"])
def test_the_points_of_a_pair_are_matched_whatever_their_places(make, match):
    colours = [(0, 0, 255), (0, 255, 0), (255, 255, 0), (0, 255, 255)]
    frames, points = film(2), []
    for at, colour in enumerate(colours):
        boxes = STILL[at], STILL[3 - at]
        for pixels, box in zip(frames, boxes, strict=True):
            pixels[box.slices] = colour
        points.append(PointTrack(name=str(at), places=[box.centre for box in boxes]))
    records, studio = make("correspondence", frames, {"match": match}, points=points)
    for record in records:
        seen = {
            region.option: studio.seen(record.images[region.image])[region.box.slices][12, 12]
            for region in record.regions
        }
        asked = seen.pop(None)
        assert [one for one in seen if math.dist(seen[one], asked) < 60] == [record.answer]
    hidden = [*points[:3], points[3].model_copy(update={"places": ((5, 5), None)})]
    assert "fewer than 4 points" in reason(make, "correspondence", frames, points=hidden)


@pytest.mark.parametrize("twins", [("left eye", "right eye"), ("leg 1", "leg 2")])
def test_two_matched_points_on_like_parts_are_never_rivals(make, twins):
    points = [
        PointTrack(name=name, places=[box.centre] * 2)
        for name, box in zip((*twins, "nose", "tail"), STILL, strict=True)
    ]
    assert "fewer than 4 points" in reason(make, "semantic_correspondence", film(2), points=points)
    assert len(make("visual_correspondence", film(2), points=points)[0]) == 4
    for turn in range(4):
        records, _ = make("semantic_correspondence", film(2), {"options": 3}, turn, points=points)
        assert {"nose", "tail"} < set(records[0].evidence["candidates"])


def before_a_wall(folder, second_depth=2000):
    """Two views of a wall 2 m away. The camera steps 25 cm to the right, which is 40 pixels."""
    wall = scenery(0, (360, 240), 8)
    lens = Intrinsics(fx=320, fy=320, cx=160, cy=120, size=SIZE)
    cameras = [
        Camera(rotation=np.eye(3).tolist(), position=(x, 0, 0), intrinsics=lens) for x in (0, 0.25)
    ]
    maps = [
        save(folder / f"depth{at}.png", Image.fromarray(np.full(SIZE[::-1], depth, np.uint16)))
        for at, depth in enumerate((2000, second_depth))
    ]
    depths = [Depth(location=str(file)) for file in maps]
    return [wall[:, :320], wall[:, 40:]], {"cameras": cameras, "depths": depths}


def test_depth_and_poses_match_the_same_spot_of_a_wall(make, tmp_path):
    frames, fields = before_a_wall(tmp_path)
    records, studio = make("visual_correspondence", frames, **fields)
    origins = [image.sha256 for image in studio.samples[0].images]
    for record in records:
        on_the_wall = {}
        for region in record.regions:
            picture = record.images[region.image]
            x, y = uncropped(region.box.centre, picture)
            on_the_wall[region.option] = x + 40 * origins.index(picture.origin), y
        asked = on_the_wall.pop(None)
        same = [one for one, place in on_the_wall.items() if math.dist(place, asked) < 6]
        assert same == [record.answer]


def test_points_that_the_other_view_has_at_another_depth_are_not_matched(make, tmp_path):
    frames, fields = before_a_wall(tmp_path, second_depth=1000)
    assert "fewer than 4 corners" in reason(make, "visual_correspondence", frames, **fields)
    del fields["cameras"]
    assert "no two views" in reason(make, "visual_correspondence", frames, **fields)


def test_a_blank_photo_has_no_points_to_match(make):
    blank = [np.full((240, 320, 3), 90, np.uint8)]
    assert "fewer than 4 corners" in reason(make, "correspondence", blank)


def test_items_share_an_upright_image_2(drawn):
    items = try_entry(drawn, THINGS, "semantic_correspondence", 16).items
    ops = {one["op"] for item in items for picture in item.images for one in picture.edits}
    assert ops == {"crop", "ring", "numbered rings"}
    for alike in grouped(items, lambda item: item.images[1].file).values():
        assert Counter(item.answer for item in alike) == Counter(alike[0].options)


def test_functions_need_objects_of_several_categories(drawn):
    tried = try_entry(drawn, {**THINGS, "count": 8}, "functional_correspondence", 4)
    assert tried.dropped() == {"no other objects with which it shares 4 functions": 8}


@pytest.mark.parametrize(
    ("task", "settings", "said"),
    [
        ("functional_correspondence", {"functions": {"rolls": "wheel"}}, "as many `functions`"),
        (
            "functional_correspondence",
            {"options": 2, "functions": {"rolls": "front_wheel", "steers": ["wheel"]}},
            "two functions",
        ),
        ("temporal_localization", {"span_frames": 15}, "65 images"),
        ("point_tracking", {"frames": 65}, "64"),
        ("mevis", {"wording": "Where is it?"}, "needs the blank"),
    ],
)
def test_bad_settings_are_refused(task, settings, said):
    with pytest.raises(ValueError, match=said):
        listing(task).usual(**settings)
