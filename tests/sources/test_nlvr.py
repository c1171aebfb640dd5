import numpy as np
import pytest

from m4forge import InputError
from m4forge.imaging.pixels import load_pixels
from tests.sources.support import photo, read, reasons, save, source, write_lines

STRIP = photo(size=(400, 100))


def row(identifier="12-0", label="true", sentence="There is a tower."):
    return {"sentence": sentence, "label": label, "identifier": identifier}


def nlvr(folder, rows, files, **settings):
    write_lines(folder / "dev.json", *rows)
    for name in files:
        save(folder / f"images/{name}.png", photo() if "img" in name else STRIP)
    return read("nlvr", folder, path="dev.json", **settings)


def said(sample):
    return [(statement.text, statement.true) for statement in sample.statements]


def test_a_strip_is_cut_into_its_three_panels(tmp_path):
    [sample], drops = nlvr(tmp_path, [row()], ["7/dev-12-0-0"])
    assert (sample.id, said(sample), drops) == ("dev-12-0-0", [("There is a tower.", True)], [])
    for image, left in zip(sample.images, (0, 150, 300), strict=True):
        assert np.array_equal(load_pixels(image.location), np.array(STRIP)[:, left : left + 100])


def test_other_orders_of_the_panels_are_read_on_request_into_one_group(tmp_path):
    files = ["dev-12-0-0", "dev-12-0-1", "dev-12-0-2"]
    samples, drops = nlvr(tmp_path, [row()], files, permutations=2)
    assert [(one.id, one.group) for one in samples] == [(name, "12-0") for name in files[:2]]
    assert reasons(drops) == ["another order of the same panels"]


def test_an_nlvr2_pair_keeps_left_before_right_and_all_its_sentences(tmp_path):
    rows = [row("test1-5-0-0", "True", "Two dogs."), row("test1-5-0-1", False, "A cat.")]
    [sample], _ = nlvr(tmp_path, rows, ["test1-5-0-img1", "test1-5-0-img0"])
    assert [image.name for image in sample.images] == ["test1-5-0-img0.png", "test1-5-0-img1.png"]
    assert said(sample) == [("Two dogs.", True), ("A cat.", False)]


def test_pairs_that_share_a_sentence_or_a_set_of_images_are_one_group(tmp_path):
    told = {"dev-1-0": "Two dogs.", "dev-1-1": "A cat.", "dev-2-0": "a cat", "dev-3-0": "A hen."}
    rows = [row(f"{name}-0", sentence=sentence) for name, sentence in told.items()]
    samples, _ = nlvr(tmp_path, rows, [f"{name}-img{at}" for name in told for at in (0, 1)])
    assert [sample.group for sample in samples] == ["dev-1", "dev-1", "dev-1", "dev-3"]


@pytest.mark.parametrize(
    ("bad", "files", "reason"),
    [
        (row("13-0", label="maybe"), [], "label is neither true nor false"),
        (row("13-0", sentence=" "), [], "no sentence"),
        (row("Dec-00"), [], "identifier is not like 12-0 or dev-12-0-1"),
        (row(label="false"), [], "listed twice"),
        (row("13-0"), [], "missing image"),
        (row("dev-13-0-0"), ["dev-13-0-img0"], "missing image"),
        (row("13-0"), ["dev-13-0-0", "test-13-0-0"], "has images in several splits"),
    ],
)
def test_a_bad_row_is_dropped_with_its_cause(tmp_path, bad, files, reason):
    samples, drops = nlvr(tmp_path, [row(), bad], ["dev-12-0-0", *files])
    assert [said(sample) for sample in samples] == [[("There is a tower.", True)]]
    assert reasons(drops) == [reason]


def test_a_strip_that_cannot_be_cut_is_dropped(tmp_path):
    save(tmp_path / "dev-1-0-0.png", photo(size=(200, 50)))
    (tmp_path / "dev-2-0-0.png").write_text("not an image")
    samples, drops = nlvr(tmp_path, [row("1-0"), row("2-0")], [])
    assert (samples, reasons(drops)) == ([], ["corrupt image", "image is not 400 x 100"])


def test_a_file_without_labels_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"dev\.json has no column 'label'"):
        nlvr(tmp_path, [{"identifier": "12-0", "sentence": "There is a tower."}], [])


def test_absent_paths_are_named_before_reading(tmp_path):
    missing = source("nlvr", tmp_path, path="dev.json", images="pictures").missing()
    assert [line.partition(":")[0] for line in missing] == ["path", "images"]
