import pytest

from m4forge import InputError
from m4forge.imaging.masks import decode_mask
from m4forge.schemas.geometry import Size
from m4forge.store.workspace import Workspace
from tests.sources.support import on_its_side, read, reasons, save, take_in

LINE, BOX = "0 0.25 0.433333 0.3 0.466667", (4, 6, 16, 20)


def write(folder, files):
    for name, text in files.items():
        if text is None:
            save(folder / name)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8", newline="")


def labelled(folder, labels, config="names: [cat, dog]", **settings):
    write(folder, {"data.yaml": config, "images/a.jpg": None, "labels/a.txt": labels})
    (sample,), drops = read("yolo", folder, path="data.yaml", **settings)
    return sample.objects, drops


@pytest.mark.parametrize(
    "line",
    [
        LINE,
        f"\ufeff{LINE}  # a cat\r\n\r\n",
        f"{LINE} 0.91",
        LINE.replace(" ", "\t"),
        LINE.replace(" ", ", "),
        LINE.replace(".", ","),
        LINE.replace(".", ",").replace(" ", ";"),
        "0.0 2.5e-1 .433333 .3 .466667",
    ],
)
def test_a_box_is_read_however_it_is_written(tmp_path, line):
    (thing,), drops = labelled(tmp_path, line)
    assert (thing.category, thing.box, thing.mask, drops) == ("cat", BOX, None, [])


@pytest.mark.parametrize("confidence", ["", " 0.8"])
def test_a_polygon_gives_a_mask_and_a_box(tmp_path, confidence):
    (thing,), _ = labelled(tmp_path, f"1 0.1 0.2 0.9 0.2 0.1 0.8{confidence}")
    bitmap = decode_mask(thing.mask, Size(40, 30))
    assert (thing.category, thing.box) == ("dog", (4, 6, 36, 24))
    assert (bitmap[8, 6], bitmap[22, 34]) == (True, False)
    assert bitmap.sum() == pytest.approx(32 * 18 / 2, rel=0.05)


def test_a_pose_is_not_taken_for_a_polygon(tmp_path):
    config = "names: [cat]\nkpt_shape: [3, 3]"
    (thing,), drops = labelled(tmp_path, f"{LINE} .1 .2 2 0 0 0 .5 .5 1\n{LINE}", config)
    assert (thing.box, thing.mask, reasons(drops)) == (BOX, None, ["malformed annotation"])
    assert [(p.name, p.x, p.y, p.visible) for p in thing.keypoints] == [
        ("point_1", 4, 6, True),
        ("point_3", 20, 15, False),
    ]


def test_bad_lines_are_counted_and_spare_the_rest(tmp_path):
    lines = {
        "7 .5 .5 .1 .1": "unknown category id",
        "0.5 .5 .5 .1 1": "unknown category id",
        "0 .5 .5 .1 .1 .2": "confidence too low",
        "0 10 13 12 14": "malformed annotation",
        "0 .5 .5 .1": "malformed annotation",
        "0 .5 .5 0 .1": "malformed annotation",
        "0 nan .5 .1 .1": "malformed annotation",
        LINE: "repeated annotation",
    }
    objects, drops = labelled(tmp_path, "\n".join([LINE, *lines]))
    assert [thing.box for thing in objects] == [BOX]
    assert [drop.reason for drop in drops] == list(lines.values())
    assert drops[0].example == "labels/a.txt, line 2 (class 7)"


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ("names: [a, b, no]", "no"),
        ("names:\n\t0: a\n\t'2': 007", "007"),
        ("names: my.names", "café"),
        ("nc: 3", "café"),
    ],
)
def test_class_names_stay_as_written(tmp_path, config, name):
    write(tmp_path, {"my.names": "a\r\nb\r\ncafé \r\n\r\n"})
    (thing,), _ = labelled(tmp_path, "2 .5 .5 .2 .2", config)
    assert thing.category == name


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ("nc: 2", "has no class names"),
        ("nc: 3\nnames: [a, b]", "`nc` is 3"),
        ("names:\n  0: a\n  0: b", "line 3.*0 is repeated"),
        ("names: a, b", "not a list"),
        ("names: {cat: 0}", "'cat: 0'"),
        ("names: gap.txt", r"gap\.txt, line 2 is empty"),
        ("names: [a]\ntrain: elsewhere", "'train: elsewhere'"),
    ],
)
def test_a_doubtful_config_stops_the_build(tmp_path, config, problem):
    write(tmp_path, {"gap.txt": "a\n\nb"})
    with pytest.raises(InputError, match=problem):
        labelled(tmp_path, LINE, config)


@pytest.mark.parametrize(
    ("config", "images", "labels"),
    [
        ("path: ../datasets/pets\ntrain: images/train\nval: images/val", "images/{}", "labels/{}"),
        ("train: ../train/images\nval: ../val/images", "{}/images", "{}/labels"),
        ("train: C:\\pets\\images\\train\nval: [/old/images/val]", "images/{}", "labels/{}"),
        ("path: d\ntrain: train\nval: val\ntest:", "d/{}", "d/{}"),
        ("train: train.txt\nval: val.txt", "obj/{}", "obj/{}"),
        ("", "images/{}", "labels/{}"),
        ("", "{}/images", "{}/labels"),
    ],
)
def test_the_usual_layouts_are_found(tmp_path, config, images, labels):
    for number, split in enumerate(("train", "val")):
        files = {
            f"{images.format(split)}/a.v1.jpg": None,
            f"{labels.format(split)}/a.v1.txt": f"{number} .5 .5 .2 .2",
            f"{split}.txt": f"data/obj/{split}/a.v1.jpg\n",
        }
        write(tmp_path, {"data.yaml": f"{config}\nnames: [cat, dog]", **files})
    for settings, expected in (({}, ["cat", "dog"]), ({"split": "val"}, ["dog"])):
        samples, drops = read("yolo", tmp_path, path=".", **settings)
        assert ([one.objects[0].category for one in samples], drops) == (expected, [])
        assert samples[-1].id == f"{images.format('val')}/a.v1.jpg"
    with pytest.raises(InputError, match="Did you mean 'val'"):
        read("yolo", tmp_path, path=".", split="vall")


def test_images_labels_and_names_may_lie_anywhere(tmp_path):
    write(tmp_path, {"x/pics/1/a.jpg": None, "y/run/1/a.txt": LINE, "y/n.txt": "cat"})
    settings = {"path": "y", "images": "x/pics", "names": "y/n.txt"}
    (sample,), _ = read("yolo", tmp_path, labels="y/run", **settings)
    assert (sample.id, sample.objects[0].box) == ("1/a.jpg", BOX)
    with pytest.raises(InputError, match="Set `labels`"):
        read("yolo", tmp_path, **settings)


def test_unlabelled_images_stay_and_what_is_lost_is_counted(tmp_path):
    images = {f"train/images/{name}.jpg": None for name in ("empty", "bare")}
    labels = {f"train/labels/{name}.txt": LINE for name in ("stray", "broken")}
    config = "train: train/images\ntest: test/images\nnames: [cat]"
    others = {"train/labels/empty.txt": "", "train/images/broken.jpg": "no", "images/x.jpg": None}
    write(tmp_path, {"data.yaml": config, "train/labels/classes.txt": "cat"})
    write(tmp_path, images | labels | others)
    samples, drops = read("yolo", tmp_path, path=".")
    assert {one.id: one.objects for one in samples} == dict.fromkeys(images, ())
    assert reasons(drops) == ["corrupt image", "labels without an image", "missing split"]


@pytest.mark.parametrize(("upright", "box"), [(True, (0, 0, 15, 8)), (False, (24, 0, 30, 20))])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_shares_are_of_the_photo_as_displayed_unless_told(tmp_path, name, upright, box):
    write(tmp_path, {"classes.txt": "cat", "a.txt": "0 .25 .1 .5 .2"})
    save(tmp_path / name, exif=on_its_side())
    (sample,), _ = read("yolo", tmp_path, path=".", upright=upright)
    assert take_in(sample, Workspace(tmp_path / "w")).sample.objects[0].box == box
