import numpy as np
import pytest

from m4forge import InputError
from m4forge.sources.io.path_pattern import PathPattern
from tests.sources.support import read, reasons, source


def add_files(folder, *names):
    for name in names:
        (folder / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "root" / name).touch()


@pytest.mark.parametrize(
    ("pattern", "path", "labels"),
    [
        ("{category}/{state}/*", "a b/ripe/1.jpg", {"category": "a b", "state": "ripe"}),
        ("{category}/{state}/*", "pear/1.jpg", None),
        ("{category}/*", "pear/ripe/1.jpg", None),
        ("{category}\\**", "pear/ripe/1.jpg", {"category": "pear"}),
        ("**/{state}/*.jpg", "ripe/1.JPG", {"state": "ripe"}),
        ("**/{state}/*.jpg", "x/y/ripe/1.jpg", {"state": "ripe"}),
        ("train (1)/{group}", "train (1)/v1.2.png", {"group": "v1.2"}),
        ("{identity}_*", "red_mug_01.jpg", {"identity": "red_mug"}),
        ("{group}/{group}_*", "a/b_1.jpg", None),
        (
            "{category}/*/*_{state}/*",
            "apple/Peeling/2_half_peeled/3.png",
            {"category": "apple", "state": "half_peeled"},
        ),
    ],
)
def test_a_pattern_reads_labels(pattern, path, labels):
    assert PathPattern(pattern).labels(path) == labels


def test_words_are_one_label_whatever_joins_them(tmp_path):
    states = ("half ripe", "half-ripe", "half_ripe", "-1", "1")
    add_files(tmp_path, *(f"{state}/a.png" for state in states))
    samples, _ = read("folders", tmp_path, root="root", pattern="{state}/*")
    assert {sample.state for sample in samples} == {"half ripe", "-1", "1"}


def test_without_a_pattern_every_visible_image_is_a_sample(tmp_path):
    add_files(tmp_path, "b.PNG", "a/c.jpg", "notes.txt", "._b.PNG", ".git/x.png", "__MACOSX/y.png")
    (tmp_path / "root/a/loop").symlink_to(tmp_path / "root")
    samples, drops = read("folders", tmp_path, root="root", category="pear")
    assert [(one.id, one.category) for one in samples] == [("a/c.jpg", "pear"), ("b.PNG", "pear")]
    assert (samples[0].images[0].location, drops) == (str(tmp_path / "root/a/c.jpg"), [])


def test_images_that_cannot_be_used_are_dropped(tmp_path):
    add_files(tmp_path, "pear/ripe/1.jpg", "pear/ripe/2.HEIC", "cover.jpg")
    (sample,), drops = read("folders", tmp_path, root="root", pattern="{category}/{state}/*")
    assert (sample.category, sample.state) == ("pear", "ripe")
    assert reasons(drops) == ["path does not match the pattern", "unsupported image format"]


def categories_from(folder, file, objects=("0", "01", "2")):
    add_files(folder, *(f"{split}/{name}/1.jpg" for split in ("train", "test") for name in objects))
    samples, drops = read("folders", folder, root="root", pattern="*/{identity}/*", categories=file)
    return {sample.identity: sample.category for sample in samples}, reasons(drops)


@pytest.mark.parametrize(
    "array",
    [
        np.array([5, 5, 8]),
        np.array([[5.0], [5.0], [8.0]]),
        np.array([b"5", b"5", b"8"]),
        np.array([[2, 8], [0, 5], [1, 5]]),
        np.array([[2, 0, 1], [8, 5, 5]]),
    ],
)
def test_the_objects_with_state_change_layout(tmp_path, array):
    np.save(tmp_path / "train_o2c.npy", array)
    assert categories_from(tmp_path, "train_o2c.npy") == ({"0": "5", "01": "5", "2": "8"}, [])


def test_objects_may_be_numbered_from_one(tmp_path):
    np.save(tmp_path / "o2c.npy", np.array(["bag", "book"]))
    assert categories_from(tmp_path, "o2c.npy", ("1", "2"))[0] == {"1": "bag", "2": "book"}


@pytest.mark.parametrize("text", ["name,class\n0,bag\n1,book", "Category,id\nbag,0\nbook,1"])
def test_categories_may_come_from_a_table(tmp_path, text):
    (tmp_path / "classes.csv").write_text(text)
    found, dropped = categories_from(tmp_path, "classes.csv")
    assert (found, dropped) == ({"0": "bag", "01": "book"}, ["identity without a category"] * 2)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array({0: 5}), "pickled objects are never loaded"),
        (np.zeros((3, 3)), r"shape \(3, 3\)"),
        (np.array([[0, 5], [0, 6]]), "both '5' and '6'"),
    ],
)
def test_other_arrays_are_explained(tmp_path, array, message):
    np.save(tmp_path / "o2c.npy", array)
    with pytest.raises(InputError, match=message):
        categories_from(tmp_path, "o2c.npy")


def test_a_pattern_that_matches_nothing_is_shown_a_path(tmp_path):
    add_files(tmp_path, "pear/1.jpg")
    with pytest.raises(InputError, match=r"such as pear/1\.jpg"):
        read("folders", tmp_path, root="root", pattern="{category}/{state}/*")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pattern": "{catgory}/*"}, "Did you mean 'category'"),
        ({"pattern": "{category/*"}, "brace"),
        ({"pattern": "{category}/*", "category": "pear"}, "only one"),
        ({"categories": "classes.csv"}, "needs {identity}"),
    ],
)
def test_bad_settings_are_refused(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        source("folders", tmp_path, root="root", **settings)
