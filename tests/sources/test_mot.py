import pytest

from m4forge import InputError
from m4forge.schemas.geometry import Box
from tests.sources.support import pulled, reasons, save

INFO = "[Sequence]\nname=walk\nimDir=img1\nframeRate=10\nimWidth=40\nimHeight=30\n"
WALK = ["1,7,5,3,10,20,1,1,1", "2,7,6,3,10,20,1,1,0.75"]
WALKED = {"7": [Box(4, 2, 14, 22), Box(5, 2, 15, 22)]}


def sequence(folder, rows=WALK, info=INFO, frames=(1, 2), encoding="utf-8"):
    for number in frames:
        save(folder / f"img1/{number:06d}.jpg")
    (folder / "gt").mkdir(parents=True)
    if rows is not None:
        (folder / "gt/gt.txt").write_text("\n".join(rows), encoding)
    if info:
        (folder / "seqinfo.ini").write_text(info, encoding)


def boxes(sample):
    return {track.id: [one and one.box for one in track.outlines] for track in sample.tracks}


def test_a_sequence_counts_frames_and_pixels_from_one(tmp_path):
    sequence(tmp_path / "walk", [*WALK, "2,8,21,11,5,5,1,3,1"])
    [sample] = pulled("mot", tmp_path, root="walk", clip_frames=None).samples
    assert boxes(sample) == {**WALKED, "8": [None, Box(20, 10, 25, 15)]}
    assert [track.category for track in sample.tracks] == ["pedestrian", "car"]
    assert (sample.id, sample.ordered, sample.times) == ("walk", True, (0, 0.1))


@pytest.mark.parametrize(
    "form",
    [
        {"rows": ["1,7,5,3,10,20,1,-4.1,0.2,0", "2,7,6.2,3,10,20,1,-1,-1,-1"], "info": None},
        {"rows": ["1 7 5 3 10 20", "", "2 7 6 3 10 20"]},
        {"rows": ["1;7;5;3;10;20;1;1;1\r", "2;7;6,1;3;10;20;1;1;0,75\r"], "encoding": "utf-8-sig"},
        {"rows": ["2.0, 7.0, 6, 3, 10, 20, 1, -1, -1", "1, 7, 5, 3, 10, 20, 1, -1, -1"]},
        {"frames": (0, 1)},
    ],
    ids=["MOT15", "bare", "spreadsheet", "unknowns", "files from 0"],
)
def test_other_forms_give_the_same_track(tmp_path, form):
    sequence(tmp_path / "walk", **form)
    found = pulled("mot", tmp_path, root="walk", clip_frames=2)
    assert ([boxes(one) for one in found.samples], found.drops) == ([WALKED], [])


def test_a_folder_of_sequences_is_thinned_and_cut_into_clips(tmp_path):
    rows = [f"{frame},1,{frame},3,10,20,1,1,1" for frame in range(1, 9)]
    sequence(tmp_path / "mot/train/a", rows, frames=range(1, 9))
    sequence(tmp_path / "mot/test/b", None)
    sequence(tmp_path / "mot/train/c", info=INFO.replace("40", "80"))
    sequence(tmp_path / "mot/train/d", frames=())
    found = pulled("mot", tmp_path, root="mot", every=2, clip_frames=2)
    assert [(one.group, one.times) for one in found.samples] == [
        ("train/a", (0, 0.2)),
        ("train/a", (0.4, 0.6)),
    ]
    assert [box.x1 for one in found.samples for box in boxes(one)["1"]] == [0, 2, 4, 6]
    assert reasons(found.drops) == [
        "image size differs from its annotations",
        "sequence without frames",
        "sequence without gt/gt.txt",
    ]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (["1,8,5,3,10,20,0,7,1"], "box marked to be ignored"),
        (["1,8,5,3,10,20,1,1,0.2"], "object mostly hidden"),
        (["1,8,-9,3,12,20,1,1,1"], "box outside its image"),
        (["1,-1,5,3,10,20,1,1,1"], "box without a track id"),
        (["3,8,5,3,10,20,1,1,1"], "box without a frame"),
        (["1,8,5,,10,20,1,1,1"], "malformed annotation"),
        (["1,8,5,3,nan,20,1,1,1"], "malformed annotation"),
        (["frame,id,left,top,width,height"], "malformed annotation"),
        (WALK[:1], "second box for one object in a frame"),
        (["1,8,5,3,9,9,1,1,1", "1,8,20,3,9,9,1,1,1"], "second box for one object in a frame"),
    ],
)
def test_rows_that_cannot_be_used_are_counted(tmp_path, rows, reason):
    sequence(tmp_path / "walk", [*WALK, *rows])
    found = pulled("mot", tmp_path, root="walk", clip_frames=2)
    assert (boxes(found.samples[0]), reasons(found.drops)) == (WALKED, [reason])


def test_classes_are_named_by_the_recipe_or_by_cvat(tmp_path):
    sequence(tmp_path / "walk", [WALK[0], "1,8,21,11,5,5,1,2,1"], frames=[1])
    (tmp_path / "walk/gt/labels.txt").write_text("cow\nsheep\n")
    found = pulled("mot", tmp_path, root="walk", single_frames=True, classes={2: "lamb"})
    assert [thing.category for thing in found.samples[0].objects] == ["cow", "lamb"]


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ({"rows": None}, "no gt/gt.txt"),
        ({"rows": ["1,2,3"]}, "no rows of boxes"),
        ({"rows": ["0,7,5,3,10,20"]}, "line 1 has frame 0"),
        ({"info": "frameRate=10"}, r"needs a line \[Sequence]"),
        ({"info": "[Sequence]\nframeRate=0"}, "'0' is not above 0"),
    ],
)
def test_a_source_that_cannot_be_read_says_why(tmp_path, form, said):
    sequence(tmp_path / "walk", **form)
    with pytest.raises(InputError, match=said):
        pulled("mot", tmp_path, root="walk")
