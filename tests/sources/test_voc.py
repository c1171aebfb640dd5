import os

import pytest

from m4forge import InputError
from m4forge.imaging.masks import mask_box
from m4forge.schemas.geometry import Box
from m4forge.store.workspace import Workspace
from tests.sources.support import numbered, on_its_side, pulled, read, reasons, save, take_in


def shape(name="cat", corners=(5, 7, 16, 20), inside="", tag="object"):
    tags = zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=False)
    box = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)
    return f"<{tag}>{inside}<name>{name}</name><bndbox>{box}</bndbox></{tag}>"


def xml(*shapes, size=(40, 30), filename="gone.jpg"):
    stated = "<size><width>{}</width><height>{}</height></size>".format(*size) if size else ""
    return f"<annotation><filename>{filename}</filename>{stated}{''.join(shapes)}</annotation>"


def add(folder, name, content, image=True, **options):
    (folder / "Annotations").mkdir(exist_ok=True)
    data = content.encode() if isinstance(content, str) else content
    (folder / f"Annotations/{name}.xml").write_bytes(data)
    if image:
        save(folder / f"JPEGImages/{name}.jpg", **options)


def taken_in(folder, **settings):
    (sample,), _ = read("voc", folder, root=".", **settings)
    return take_in(sample, Workspace(folder / "workspace"))


@pytest.mark.parametrize(
    ("corners", "box"),
    [
        ((1, 1, 40, 30), (0, 0, 40, 30)),
        ((0, 0, 3, 3), (0, 0, 3, 3)),
        ((9, 9, 9, 9), (8, 8, 9, 9)),
        ((5.5, " 7.0\n", "15,2", "2e1"), (4, 6, 16, 20)),
    ],
)
def test_corners_count_from_one_and_include_both_ends(tmp_path, corners, box):
    add(tmp_path, "a", xml(shape(corners=corners)))
    assert taken_in(tmp_path).sample.objects[0].box == box


def test_parts_keep_their_own_boxes_and_difficult_objects_are_crowds(tmp_path):
    head = shape("head", (6, 8, 9, 10), shape("eye", (7, 9, 8, 9), tag="part"), "part")
    difficult = shape("Person", inside="<difficult>1</difficult>")
    add(tmp_path, "a", xml(shape("person", inside=head), difficult))
    person, other = taken_in(tmp_path).sample.objects
    assert (person.category, person.box, person.crowd) == ("person", (4, 6, 16, 20), False)
    assert {p.name: p.box for p in person.parts} == {"head": (5, 7, 9, 10), "eye": (6, 8, 8, 9)}
    assert (other.category, other.crowd) == ("person", True)


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ("", "utf-16"),
        ('\n<?xml version="1.0" encoding="utf-8"?>', "utf-8-sig"),
        ('<?xml version="1.0" encoding="GBK"?>', "gbk"),
        ('<?xml version="1.0" encoding="macintosh"?>', "mac-roman"),
        ('<!DOCTYPE annotation SYSTEM "voc.dtd">', "utf-8"),
    ],
)
def test_files_are_read_as_editors_save_them(tmp_path, start, encoding):
    add(tmp_path, "a", (start + xml(shape("café &amp; bar"))).encode(encoding))
    assert taken_in(tmp_path).sample.objects[0].category == "café & bar"


def test_faults_are_counted_and_spare_the_rest(tmp_path):
    bad = [(9, 9, 3, 3), (1, 2, 3), ("nan", 2, 3, 4), (0.1, 0.1, 0.5, 0.5), (2, 2, "1,050", 9)]
    add(tmp_path, "a", xml(*(shape(corners=one) for one in bad), shape(""), shape("dog")))
    add(tmp_path, "cut", xml(shape())[:-20])
    add(tmp_path, "entity", '<!DOCTYPE a [<!ENTITY e "cat">]>' + xml(shape("&e;")))
    add(tmp_path, "other", "<svg/>")
    add(tmp_path, "imageless", xml(filename="a.jpg"), image=False)
    save(tmp_path / "JPEGImages/bare.jpg")
    (sample,), drops = read("voc", tmp_path, root=".")
    assert [thing.category for thing in sample.objects] == ["dog"]
    assert reasons(drops) == [
        "image without annotations",
        *["malformed annotation"] * 6,
        *["malformed annotation file"] * 3,
        "missing image",
    ]
    assert ("malformed annotation", "a.xml, object 2 (no <bndbox/ymax>)") in drops


def test_an_image_is_found_by_the_files_name_and_else_by_filename(tmp_path):
    add(tmp_path, "a", xml(filename="b.jpg"))
    add(tmp_path, "b", xml(filename="a.jpg"))
    add(tmp_path, "c", xml(filename=r"C:\photos\IMG 1.jpg"), image=False)
    save(tmp_path / "JPEGImages/IMG 1.PNG")
    samples, drops = read("voc", tmp_path, root=".")
    assert ([one.images[0].name for one in samples], drops) == (["a.jpg", "b.jpg", "IMG 1.PNG"], [])


def test_files_may_lie_beside_their_images(tmp_path):
    for folder in ("cats", "dogs"):
        save(tmp_path / folder / "1.jpg")
        (tmp_path / folder / "1.xml").write_text(xml(shape(folder)))
    samples, _ = read("voc", tmp_path, root=".")
    found = {one.images[0].name: one.objects[0].category for one in samples}
    assert found == {"cats/1.jpg": "cats", "dogs/1.jpg": "dogs"}


@pytest.mark.parametrize(
    ("size", "settings", "box"),
    [
        (None, {}, (4, 6, 16, 20)),
        ((0, 0), {}, (4, 6, 16, 20)),
        ((80, 60), {}, None),
        ((80, 60), {"wrong_size": "ignore"}, (4, 6, 16, 20)),
        ((80, 60), {"wrong_size": "rescale"}, (2, 3, 8, 10)),
    ],
)
def test_a_wrong_size_is_believed_only_as_told(tmp_path, size, settings, box):
    add(tmp_path, "a", xml(shape(), size=size))
    sample, drops, _ = taken_in(tmp_path, **settings)
    assert (sample and sample.objects[0].box) == box
    assert reasons(drops) == ([] if box else ["image size differs from its annotations"])


def test_masks_go_to_the_objects_that_they_lie_on(tmp_path):
    cat, dog = Box(4, 6, 16, 20), Box(20, 2, 30, 12)
    add(tmp_path, "a", xml(shape(), shape("dog", (21, 3, 30, 12)), shape("ant", (1, 25, 3, 28))))
    numbers = {2: cat, 1: dog, 3: Box(35, 20, 40, 25), 255: Box(0, 24, 3, 28)}
    save(tmp_path / "SegmentationObject/a.png", numbered(numbers))
    (sample,), drops = read("voc", tmp_path, root=".")
    assert [thing.mask and mask_box(thing.mask) for thing in sample.objects] == [cat, dog, None]
    assert drops == [("mask without its object", "a.xml, value 3")]


def test_labels_on_the_stored_image_turn_with_it(tmp_path):
    add(tmp_path, "a", xml(shape()), exif=on_its_side())
    save(tmp_path / "SegmentationObject/a.png", numbered({1: Box(4, 6, 16, 20)}))
    (thing,) = taken_in(tmp_path).sample.objects
    assert thing.box == mask_box(thing.mask) == (10, 4, 24, 16)


def test_lists_choose_the_images(tmp_path):
    for name in ("a", "b", "c", "photo 1"):
        add(tmp_path, name, xml())
    lists = tmp_path / "ImageSets/Main"
    lists.mkdir(parents=True)
    (lists / "cat_val.txt").write_text("a  1\nb -1\n\nz 1\n")
    (lists / "test.txt").write_bytes(b"\xef\xbb\xbfphoto 1\r\n.\\JPEGImages\\c.jpg\r\n")
    samples, drops = read("voc", tmp_path, root=".", split=["cat_val", "test"])
    assert [sample.id for sample in samples] == ["a", "photo 1", "c"]
    assert drops == [("listed without annotations", "z in cat_val")]
    with pytest.raises(InputError, match="Did you mean 'test'"):
        read("voc", tmp_path, root=".", split="tset")


def test_a_source_with_nothing_usable_says_why(tmp_path):
    with pytest.raises(InputError, match="no XML files"):
        read("voc", tmp_path, root=".")
    add(tmp_path, "a", "<annotations/>")
    with pytest.raises(InputError, match=r"a\.xml \(it starts with <annotations>"):
        read("voc", tmp_path, root=".")


def test_a_box_larger_than_any_image_is_dropped_alone(tmp_path):
    add(tmp_path, "a", xml(shape(corners=(5, 7, "1e308", 20)), shape("dog")))
    (sample,), (drop,) = read("voc", tmp_path, root=".")
    assert [thing.category for thing in sample.objects] == ["dog"]
    assert "larger than any image" in drop.example


def test_files_are_read_again_only_when_one_has_changed(tmp_path, monkeypatch):
    def category():
        return pulled("voc", tmp_path, root=".").samples[0].objects[0].category

    add(tmp_path, "a", xml(shape("cat")))
    assert category() == "cat"
    with monkeypatch.context() as patch:
        patch.setattr("m4forge.sources.readers.voc.reader.read_voc_file", None)
        assert category() == "cat"
    add(tmp_path, "a", xml(shape("horse")), image=False)
    assert category() == "horse"


def test_a_folder_that_is_not_needed_need_not_be_listable(tmp_path, monkeypatch):
    def scandir(folder, real=os.scandir):
        if str(folder).endswith("lost+found"):
            raise PermissionError(13, "Permission denied")
        return real(folder)

    add(tmp_path, "a", xml(shape("cat")))
    (tmp_path / "lost+found").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    assert len(pulled("voc", tmp_path, root=".").samples) == 1


@pytest.mark.parametrize(
    ("start", "cure"), [("", "`encoding`"), ('<?xml version="1.0" encoding="utf-8"?>', "declares")]
)
def test_an_encoding_that_is_not_declared_is_not_guessed(tmp_path, start, cure):
    add(tmp_path, "a", (start + xml(shape("jabłko"))).encode("cp1250"))
    with pytest.raises(InputError, match=cure):
        read("voc", tmp_path, root=".")


def test_the_sources_encoding_is_for_files_that_declare_none(tmp_path):
    add(tmp_path, "a", xml(shape("jabłko")).encode("cp1250"))
    add(tmp_path, "b", ('<?xml version="1.0" encoding="UTF-8"?>' + xml(shape("jabłko"))).encode())
    samples, _ = read("voc", tmp_path, root=".", encoding="cp1250")
    assert [sample.objects[0].category for sample in samples] == ["jabłko"] * 2


def test_a_rotated_box_covers_its_object(tmp_path):
    turn = (
        "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    )
    add(tmp_path, "a", xml(shape(corners=(7, 13, 26, 16)).replace("</object>", f"{turn}</object>")))
    assert taken_in(tmp_path).sample.objects[0].box == (14, 4, 18, 24)
