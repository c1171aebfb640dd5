import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from m4forge import InputError
from m4forge.imaging.masks import decode_mask
from tests.sources.support import cut_out, encoded, mask, photo, read, reasons, save, source

BOX = (5, 6, 19, 17)
FOLDERS = {"before": "A", "after": "B"}


def add_pairs(folder, *names):
    for name in names:
        save(folder / f"A/{name}.jpg")
        save(folder / f"B/{name}.png")


def paletted(*colours):
    image = mask(BOX, value=1)
    image.putpalette([channel for colour in colours for channel in colour])
    return image


def overlay():
    image = Image.new("RGBA", (40, 30))
    image.paste((255, 0, 0, 128), BOX)
    return image


MASKS = {
    "0-255.png": mask(BOX),
    "0-1.png": mask(BOX, value=1),
    "one-bit.png": mask(BOX).convert("1"),
    "16-bit.png": Image.fromarray(np.asarray(mask(BOX, value=1)).astype(np.uint16) * 256),
    "palette.png": paletted((0, 0, 0), (0, 0, 128)),
    "palette-without-black.png": paletted((68, 1, 84), (253, 231, 36)),
    "noisy.jpg": mask(BOX),
    "opaque-alpha.png": mask(BOX).convert("RGBA"),
    "cut-out.png": cut_out(BOX),
    "larger-cut-out.png": cut_out(tuple(2 * side for side in BOX), (80, 60)),
    "overlay.png": overlay(),
}


@pytest.mark.parametrize("name", MASKS)
def test_every_kind_of_mask_gives_the_same_change(tmp_path, name):
    add_pairs(tmp_path, name.partition(".")[0])
    save(tmp_path / "M" / name, MASKS[name])
    (sample,), _ = read("pairs", tmp_path, **FOLDERS, masks="M", change="roofs")
    change = sample.change
    assert (change.label, change.size, change.boxes) == ("roofs", (40, 30), (BOX,))
    assert np.array_equal(decode_mask(change.mask, change.size), np.asarray(mask(BOX)) > 0)


def test_a_mask_may_mark_the_change_in_black(tmp_path):
    add_pairs(tmp_path, "a")
    save(tmp_path / "M/a.png", ImageOps.invert(mask(BOX)))
    (sample,), _ = read("pairs", tmp_path, **FOLDERS, masks="M", mask_marks="dark")
    assert sample.change.boxes == (BOX,)


def test_a_thin_change_survives_shrinking(tmp_path):
    add_pairs(tmp_path, "a")
    save(tmp_path / "M/a.png", mask((80, 0, 81, 300), size=(400, 300)))
    (sample,), _ = read("pairs", tmp_path, **FOLDERS, masks="M")
    assert sample.change.boxes == ((8, 0, 9, 30),)


def test_a_mask_drawn_on_the_stored_image_turns_with_it(tmp_path):
    add_pairs(tmp_path, "a")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save(tmp_path / "A/a.jpg", exif=exif)
    save(tmp_path / "M/a.png", mask(BOX))
    (sample,), _ = read("pairs", tmp_path, **FOLDERS, masks="M")
    assert (sample.change.size, sample.change.boxes) == ((30, 40), ((13, 5, 24, 19),))


def test_empty_means_unchanged_but_missing_means_unknown(tmp_path):
    add_pairs(tmp_path, "x/two", "empty", "missing", "corrupt")
    save(tmp_path / "A/alone.jpg")
    save(tmp_path / "M/x/two.png", mask(BOX, (30, 1, 33, 4)))
    save(tmp_path / "M/empty.png", mask())
    save(tmp_path / "M/stray.png", mask())
    (tmp_path / "M/corrupt.png").write_bytes(encoded(photo())[:99])

    samples, drops = read("pairs", tmp_path, **FOLDERS, masks="M")

    changes = {sample.id: sample.change.boxes for sample in samples}
    assert changes == {"empty": (), "x/two": (BOX, (30, 1, 33, 4))}
    assert sorted((reason, example.split()[0]) for reason, example in drops) == [
        ("corrupt mask", "corrupt"),
        ("image without a partner", "A/alone.jpg"),
        ("mask without a pair", "stray"),
        ("missing mask", "missing"),
    ]


def test_one_folder_can_hold_everything(tmp_path):
    for name in ("n_1", "n_2"):
        for suffix in ("", "_2", "_mask"):
            save(tmp_path / f"all/{name}{suffix}.png", mask(BOX))
    folders = dict.fromkeys(("before", "after", "masks"), "all")
    samples, drops = read("pairs", tmp_path, **folders, after_suffix="_2", mask_suffix="_mask")
    names = [[image.name for image in sample.images] for sample in samples]
    assert names == [["all/n_1.png", "all/n_1_2.png"], ["all/n_2.png", "all/n_2_2.png"]]
    assert drops == []


def test_the_deeppcb_layout(tmp_path):
    save(tmp_path / "pcb/g/41/410_temp.jpg")
    save(tmp_path / "pcb/g/41/410_test.jpg")
    (tmp_path / "pcb/g/41_not").mkdir()
    (tmp_path / "pcb/g/41_not/410.txt").write_text("5 6 19 17 3\r\n\n1,2,3,4,1\n")
    folders = dict.fromkeys(("before", "after", "boxes"), "pcb")
    (sample,), _ = read("pairs", tmp_path, **folders, before_suffix="_temp", after_suffix="_test")
    assert (sample.id, sample.change.boxes) == ("g/41/410", ((1, 2, 3, 4), BOX))


def test_a_table_of_boxes(tmp_path):
    add_pairs(tmp_path, "007", "same", "outside", "backwards", "shares", "unlisted")
    (tmp_path / "boxes.csv").write_text(
        "Name;X1;Y1;X2;Y2\n007.jpg;5;6;18,5;17\n007;1;2;3;4\nsame;;;;\nstray;1;2;3;4\n"
        "outside;1;2;3;4\noutside;35;5;90;9\nbackwards;9;9;3;3\nshares;0.1;0.1;0.5;0.5\n"
    )
    samples, drops = read("pairs", tmp_path, **FOLDERS, boxes="boxes.csv")
    changes = {sample.id: sample.change.boxes for sample in samples}
    assert changes == {"007": ((1, 2, 3, 4), BOX), "same": ()}
    assert reasons(drops) == [
        "box outside its image",
        "boxes without a pair",
        "malformed box",
        "malformed box",
        "missing boxes",
    ]


@pytest.mark.parametrize("corners", ["1,050;5;1,200;9", "1.050;5;1.200;9"])
def test_a_number_that_may_have_a_thousands_separator_is_not_guessed(tmp_path, corners):
    add_pairs(tmp_path, "a")
    (tmp_path / "boxes.csv").write_text(f"name;x1;y1;x2;y2\na;{corners}\n")
    samples, (drop,) = read("pairs", tmp_path, **FOLDERS, boxes="boxes.csv")
    assert samples == []
    assert "thousands" in drop.example


def test_folders_with_no_name_in_common_are_explained(tmp_path):
    for name in ("A/a_1.png", "B/a_2.png", "M/a.png"):
        save(tmp_path / name)
    with pytest.raises(InputError, match="before_suffix"):
        read("pairs", tmp_path, **FOLDERS, masks="M")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (FOLDERS, "either `masks` or `boxes`"),
        (FOLDERS | {"masks": "M", "boxes": "b.csv"}, "either `masks` or `boxes`"),
        (FOLDERS | {"masks": "A"}, "different folders"),
    ],
)
def test_contradictory_settings_are_refused(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        source("pairs", tmp_path, **settings)
