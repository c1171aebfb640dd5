"""The columns for sequences, scores, statements, spans, points and geometry."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from m4forge import Annotation, InputError
from m4forge.schemas.sample import Span, Statement
from tests.sources.support import encoded, photo, read, reasons, save, write_lines

THREE = "clip/1.png;clip/2.png;clip/10.png"
NAMES = THREE.split(";")
POSED = {"direction": "camera_to_world", "axes": "opencv"}
UPRIGHT = {"up": "-y", "angles": "degrees"}


@pytest.fixture
def table(tmp_path):
    for seed, name in enumerate(NAMES):
        save(tmp_path / name, photo(seed))
    save(tmp_path / "depth.png", Image.fromarray(np.full((30, 40), 2000, np.uint16)))

    def write_and_read(*rows, **settings):
        write_lines(tmp_path / "t.jsonl", *rows)
        return read("table", tmp_path, path="t.jsonl", **settings)

    return write_and_read


@pytest.fixture
def one(table):
    def only_sample(*rows, **settings):
        samples, drops = table(*rows, **settings)
        assert drops == []
        [sample] = samples
        return sample

    return only_sample


def names(sample):
    return [image.name for image in sample.images]


def long(*cells):
    return [
        {"image": name, "sequence": "s", **own} for name, own in zip(NAMES, cells, strict=False)
    ]


@pytest.mark.parametrize(
    "cells",
    [
        {"images": NAMES},
        {"images": json.dumps(NAMES)},
        {"images": THREE},
        {"images": "clip"},
        {"images": "clip\\*.png"},
        {"Image 10": NAMES[2], "image_1": NAMES[0], "image_2": NAMES[1], "image_11": None},
    ],
)
def test_several_images_in_a_row(one, cells):
    sample = one(cells | {"action": "waving"})
    assert (names(sample), sample.action, sample.ordered) == (NAMES, "waving", False)
    assert one(cells, ordered=True).has(Annotation.SEQUENCE)
    assert one(cells | {"ordered": "yes"}).ordered
    assert not one(cells | {"texts": "a|b|c"}, ordered=False).ordered


@pytest.mark.parametrize(
    "cells",
    [
        [{"order": "10"}, {"order": 9}, {"order": "1,5"}],
        [{"order": "step 10"}, {"order": "step 9"}, {"order": "step 1"}],
        [{"time": "1:00"}, {"time": "0:59,5"}, {"time": 3}],
    ],
)
def test_the_rows_of_a_sequence_are_put_in_order(one, cells):
    rows = long(
        *(own | {"text": text} for own, text in zip(cells, ["c; d", None, "a"], strict=True))
    )
    rows[1] |= {"action": "Cooking", "license": "MIT"}
    rows[2] |= {"action": "cooking", "license": "CC0"}
    sample = one(*rows, columns={"sequence": "sequence"})
    assert (sample.id, names(sample), sample.ordered) == ("s", NAMES[::-1], True)
    assert (sample.texts, sample.license) == (("a", "", "c; d"), "CC0; MIT")


def test_rows_without_an_order_are_a_set(one):
    assert not one(*long({}, {})).ordered


def test_a_sequence_goes_with_any_of_its_rows(table):
    samples, drops = table(*long({"time": 1}, {"time": "soon"}, {"time": 3}))
    assert (samples, reasons(drops)) == ([], ["malformed times", "sequence with a dropped row"])


def test_stray_columns_change_nothing(table):
    stray = "sequence order time text score sketch forged statement pose depth points relation"
    plain = {"image": NAMES[0], "state": "ripe"}
    assert table(plain | dict.fromkeys([*stray.split(), "images"], "x")) == table(plain)
    assert table(plain | {"score": 3, "forged": 1}) == table(plain)
    pair = {"before": NAMES[0], "after": NAMES[1], "boxes": "1 2 3 4"}
    assert table(pair | dict.fromkeys(stray.split(), "x")) == table(pair)
    [named], _ = table(plain | {"score": 3, "sequence": "x"}, columns={"score": "score"})
    assert (named.id, named.score) == (NAMES[0], 3)
    assert table({"images": THREE, "pose": "sitting"}, columns={"pose": ""})[1] == []


@pytest.mark.parametrize(
    ("cell", "settings", "score"),
    [
        (0, {}, 0),
        ("3,5", {}, 3.5),
        ("0,125", {}, 0.125),
        ("1.234,5", {}, 1234.5),
        ("1,234.5", {}, 1234.5),
        ("\N{MINUS SIGN}1e-2", {}, -0.01),
        ("1,234", {"decimal": "comma"}, 1.234),
        ("1,234", {"decimal": "point"}, 1234),
        (1.234, {"decimal": "comma"}, 1.234),
        ("2", {"lower_is_better": True}, -2),
        (None, {}, None),
    ],
)
def test_scores(one, cell, settings, score):
    assert one({"image": NAMES[0], "score": cell}, **settings).score == score


@pytest.mark.parametrize(
    ("cell", "forged"), [("TRUE", True), ("no", False), (1.0, True), ("Real", False), ("", None)]
)
def test_truths(one, cell, forged):
    assert one({"image": NAMES[0], "forged": cell}).forged is forged


def test_statements_on_the_same_images_make_one_sample(one):
    rows = [
        {"id": 1, "images": THREE, "statement": "Two are red.", "label": "FALSE"},
        {"id": 2, "images": THREE, "statement": ["One is blue."], "label": [True]},
    ]
    assert one(*rows).statements == (
        Statement(text="Two are red.", true=False),
        Statement(text="One is blue.", true=True),
    )


def test_a_pair_with_a_relation_needs_no_mask(one):
    sample = one({"before": NAMES[0], "after": NAMES[1], "relation": "alike"})
    assert (names(sample), sample.relation, sample.change) == (NAMES[:2], "alike", None)


@pytest.mark.parametrize(
    ("cells", "settings"),
    [
        ({"spans": "jumps: 1 2"}, {"spans_in": "frames_from0"}),
        ({"spans": "jumps: 2-3;"}, {"spans_in": "frames_from1"}),
        ({"spans": [["jumps", 0.4, 9]]}, {"fps": 2}),
        ({"spans": {"jumps": [1, 2]}}, {"fps": 1}),
        ({"spans": {"label": ["jumps"], "start": [1], "end": [2]}}, {"fps": 1}),
        ({"spans": '[{"label": "jumps", "start": 1, "end": 2}]', "times": [0, 1, 2]}, {}),
        ({"spans": "jumps: 0:01,5 to 0:03", "times": "0,5; 1,5; 2,5"}, {}),
        ({"span": "jumps", "start": "0,5", "end": 2, "times": "0,1,2"}, {}),
    ],
)
def test_spans(one, cells, settings):
    sample = one({"images": THREE, **cells}, **{"spans_in": "seconds"} | settings)
    assert (sample.spans, sample.ordered) == ((Span(label="jumps", first=1, last=2),), True)


def test_spans_by_frame_numbers(one):
    rows = long({"order": 10, "spans": "jumps: 15 30"}, {"order": 20}, {"order": 30})
    sample = one(*rows, spans_in="order", fps=10)
    assert (sample.spans[0].first, sample.times) == (1, (1, 2, 3))


@pytest.mark.parametrize(
    "rows",
    [
        [{"images": THREE, "points": cell}]
        for cell in (
            "1,5 2; -; 3 4",
            "nose: 1.5, 2; ; 3,4",
            [[1.5, 2], None, [3, 4]],
            [[[1.5, 2], [None, None], [3, 4]]],
            {"nose": [{"x": 1.5, "y": 2}, None, {"x": 3, "y": 4}], "tail": None},
            '[{"name": "nose", "places": [[1.5, 2], null, [3, 4]]}]',
        )
    ]
    + [
        long({"points": "nose: 1,5 2"}, {}, {"points": {"nose": [3, 4]}}),
        long({"points": [1.5, 2]}, {"points": "-"}, {"points": [{"x": 3, "y": 4}]}),
    ],
)
def test_points(one, rows):
    [point] = one(*rows).points
    assert point.places == ((1.5, 2), None, (3, 4))


def test_tracks(one):
    boxes, words = [[1, 2, 11, 12], None, [3, 4, 13, 14]], "the one that turns"
    listed = [{"id": "car 1", "category": "car", "description": words, "boxes": boxes}]
    expected = one({"images": THREE, "tracks": listed}).tracks
    assert [outline and list(outline.box) for outline in expected[0].outlines] == boxes
    for rows in (
        [{"images": THREE, "tracks": f"car 1 ({words}): 1 2 11 12; -; 3 4 13 14"}],
        [{"images": THREE, "track": {"car 1": boxes}, "description": words}],
        long({"tracks": f"car 1 ({words}): 1 2 11 12"}, {}, {"tracks": "car 1: 3,4,13,14"}),
    ):
        assert one(*rows).tracks == expected
    both = one({"images": THREE, "tracks": boxes}, {"images": THREE, "tracks": boxes[::-1]})
    assert [track.id for track in both.tracks] == ["1", "2"]


def shifted(x):
    return [[1, 0, 0, x], [0, 1, 0, 0], [0, 0, 1, 0]]


def test_cameras_and_depth(one):
    wide = {"images": THREE, "pose": [shifted(x) for x in (0, 0.1, 0.2)]}
    wide |= {"intrinsics": {"fx": 40, "fy": 41, "cx": 19.5, "cy": 14.5}}
    sample = one(wide | {"depth": "depth.png; -; depth.png"}, **POSED)
    assert [camera.position[0] for camera in sample.cameras] == [0, 0.1, 0.2]
    lens = sample.cameras[2].intrinsics
    assert (lens.size, lens.fy, lens.cx, sample.cameras[0].metric) == ((40, 30), 41, 20, True)
    assert [depth and depth.metres_per_unit for depth in sample.depths] == [0.001, None, 0.001]

    typed = {"intrinsics": "40 0 19,5; 0 41 14,5; 0 0 1", "depth": "depth.png"}
    rows = long(*(typed | {"pose": f"1 0 0 -0,{x}; 0 1 0 0; 0 0 1 0; 0 0 0 1"} for x in range(3)))
    assert one(*rows, direction="world_to_camera", axes="opencv").cameras == sample.cameras


@pytest.mark.parametrize(
    ("cell", "up"),
    [
        ("chair 1: 1 0,5 3  2 1 0,8  90", "-y"),
        ("chair 1: 1 -0.5 -3  2 1 0.8  90", "y"),
        ([{"category": "chair", "center": [1, 0.5, 3], "size": [2, 1, 0.8], "yaw": 90}], "-y"),
    ],
)
def test_cuboids_before_a_camera(one, cell, up):
    row = {"image": NAMES[0], "cuboids": cell, "intrinsics": "40 40 20 15"}
    sample = one(row, up=up, angles="degrees")
    [chair] = sample.cuboids
    assert (chair.category, chair.centre, chair.extent) == ("chair", (1, 0.5, 3), (2, 1, 0.8))
    # A quarter turn to the left, from pointing right to pointing away.
    assert np.allclose(np.transpose(chair.rotation), [[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    assert sample.cameras[0].position == (0, 0, 0)


def test_only_a_name_of_its_own_follows_a_cuboid(one):
    cell = "car: 0 0 9 4 2 1 0; cone: 2 0 9 1 1 1 0; cone: 4 0 9 1 1 1 0"
    rows = long(*[{"cuboids": cell, "pose": shifted(0)}] * 2)
    cuboids = one(*rows, up="z", angles="radians", **POSED).cuboids
    assert [one.image for one in cuboids if one.id == "car"] == [0, 1]
    assert len({one.id for one in cuboids}) == 5


@pytest.mark.parametrize(
    ("cells", "reason", "cure"),
    [
        ({"score": "good"}, "malformed score", "such as 2.5"),
        ({"score": "1,234"}, "malformed score", "set `decimal`"),
        ({"score": "1e999"}, "malformed score", "such as 2.5"),
        ({"sketch": "maybe"}, "malformed sketch", "true or false"),
        ({"statement": "It is.", "truth": None}, "malformed statement", "true or false"),
        ({"texts": "a; b"}, "texts and images differ in number", "2 for 3"),
        ({"times": "1 2"}, "malformed times", "each of 3"),
        ({"times": "1 3 2"}, "malformed times", "later"),
        ({"spans": "jumps: 1 3"}, "span outside its images", "spans_in"),
        ({"spans": "1 2"}, "malformed spans", "give a label"),
        ({"points": "1 2; 3 4"}, "points and images differ in number", "2 for 3"),
        ({"points": "1 2; 3 4; 5"}, "malformed points", "x y"),
        ({"points": "1 2; 3 4; 50 6"}, "point outside its image", "out of view"),
        ({"points": ".1 .2; .3 .4; -"}, "malformed points", "pixels"),
        ({"points": "a: 1 2;; | a: 3 4;;"}, "name used twice", "number them"),
        ({"tracks": "9 9 5 5; -; -"}, "malformed box", "x1, y1, x2, y2"),
        ({"tracks": "30 9 90 20; -; -"}, "box outside its image", "out of view"),
        ({"pose": shifted(0)}, "malformed pose", "each image"),
        ({"pose": [2] * 36}, "not a pose", "rotation"),
        ({"intrinsics": "40 40 20 15"}, "missing pose", "their poses"),
        ({"intrinsics": "400 400 320 240"}, "malformed intrinsics", "40x30"),
        ({"depth": "depth.png"}, "depth maps and images differ in number", "1 for 3"),
        ({"depth": THREE}, "unreadable depth map", "16 bits"),
        ({"cuboids": "box: 1 2 3 4 5 6"}, "malformed cuboids", "heading"),
        ({"cuboids": "box: 1 2 3 4 5 0 0"}, "malformed cuboids", "above 0"),
    ],
)
def test_a_bad_cell_names_its_row_and_the_cure(table, cells, reason, cure):
    samples, [drop] = table({"images": THREE, **cells}, spans_in="frames_from0", **POSED, **UPRIGHT)
    assert (samples, drop.reason) == ([], reason)
    assert drop.example.startswith("t.jsonl, row 1 (")
    assert cure in drop.example


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (long({"order": 1}, {"order": "1.0"}), "repeated order"),
        (long({"order": 1}, {}), "missing order"),
        (long({"order": "second"}, {"order": "first"}), "malformed order"),
        (long({"score": 1}, {"score": 2}), "rows of one sample disagree"),
        (
            [{"images": THREE, "statement": "So.", "truth": truth} for truth in (0, 1)],
            "rows of one sample disagree",
        ),
    ],
)
def test_rows_that_do_not_fit_together(table, rows, reason):
    assert reasons(table(*rows)[1]) == [reason]


@pytest.mark.parametrize(
    ("column", "settings", "message"),
    [
        ("pose", {"axes": "opengl"}, r"set `direction` \(camera_to_world"),
        ("spans", {}, "`spans_in`"),
        ("cuboids", {}, "`up` .* and `angles`"),
        ("cuboids", {"up": "z", "angles": "radians"}, "camera's axes"),
    ],
)
def test_conventions_must_be_stated(table, column, settings, message):
    with pytest.raises(InputError, match=message):
        table({"images": THREE, column: "x"}, **settings)


def test_a_dataset_with_lists_and_structs(tmp_path):
    row = {
        "images": [{"bytes": encoded(photo(seed)), "path": None} for seed in range(2)],
        "times": [0.5, 1.5],
        "spans": [{"label": "jumps", "start": 1.0, "end": 2.0}],
        "tracks": [{"id": 0, "boxes": [None, [1, 2, 11, 12]]}],
    }
    (tmp_path / "data").mkdir()
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "data/train.parquet")
    [sample], _ = read("hub", tmp_path, dataset="data", spans_in="seconds")
    assert (sample.spans[0].first, sample.tracks[0].outlines[1].box) == (1, (1, 2, 11, 12))
    assert read("table", tmp_path, path="data/train.parquet", spans_in="seconds")[0] == [sample]


def test_a_sequence_is_not_split_by_how_its_name_is_typed(one):
    rows = long({"order": 1, "sequence": "Tea"}, {"order": 2, "sequence": "tea."})
    assert names(one(*rows)) == NAMES[:2]
