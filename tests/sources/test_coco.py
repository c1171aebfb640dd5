import hashlib
import json
import zipfile

import numpy as np
import pytest

from m4forge import InputError
from m4forge.imaging.masks import decode_mask, encode_mask
from m4forge.schemas.geometry import Size
from m4forge.sources.readers.coco.masks import read_segmentation
from tests.sources.support import mask, pulled, read, reasons, save, source

SIZE = Size(40, 30)
IMAGE = {"id": 1, "file_name": "a.jpg", "width": 40, "height": 30}
CUP = {"id": 1, "name": "cup", "supercategory": "kitchen"}
SQUARE = [[4, 5, 14, 5, 14, 20, 4, 20]]
SQUARE_PIXELS = np.asarray(mask((4, 5, 14, 20))) > 0


def annotation(**fields):
    return {"id": 1, "image_id": 1, "category_id": 1, "bbox": [4, 5, 10, 15]} | fields


def document(*annotations, images=(IMAGE,), categories=(CUP,), **tables):
    content = {"images": images, "annotations": annotations, "categories": categories}
    return json.dumps(content | tables, ensure_ascii=False)


@pytest.fixture
def coco(tmp_path):
    def write_and_read(text, encoding="utf-8", **settings):
        (tmp_path / "a.json").write_text(text, encoding)
        return read("coco", tmp_path, annotations="a.json", **settings)

    return write_and_read


def test_an_annotation_becomes_an_object(coco, tmp_path):
    (sample,), drops = coco(document(annotation(iscrowd=1)), upright=False)
    (cup,), (image,) = sample.objects, sample.images
    assert (cup.category, cup.supercategory, cup.crowd) == ("cup", "kitchen", True)
    assert cup.box == (4, 5, 14, 20)
    assert (image.location, image.name, image.size) == (str(tmp_path / "a.jpg"), "a.jpg", SIZE)
    assert (sample.id, sample.upright, drops) == ("1", False, [])


@pytest.mark.parametrize("image", [IMAGE, {"id": 1, "file_name": "a.jpg"}])
@pytest.mark.parametrize(
    "segmentation",
    [
        SQUARE,
        SQUARE[0],
        [[1, 1, 30, 25], *SQUARE],
        {"size": [30, 40], "counts": [125, *[15, 15] * 9, 15, 790]},
        {"size": [30, 40], "counts": encode_mask(SQUARE_PIXELS).counts},
    ],
)
def test_every_form_of_segmentation_gives_the_same_mask_and_box(coco, image, segmentation):
    (sample,), _ = coco(document(annotation(segmentation=segmentation, bbox=None), images=[image]))
    assert np.array_equal(decode_mask(sample.objects[0].mask, SIZE), SQUARE_PIXELS)
    assert sample.objects[0].box == (4, 5, 14, 20)


@pytest.mark.parametrize("density", [0.002, 0.5, 0.998])
def test_any_compressed_rle_passes_the_checks(density):
    stored = encode_mask(np.random.default_rng(0).random((300, 400)) < density)
    assert read_segmentation({"size": [300, 400], "counts": stored.counts}, None) == stored


@pytest.mark.parametrize(
    "fields",
    [
        {"segmentation": [[1, 2, 3, 4, 5, 6, 7]]},
        {"segmentation": [[0, 0, 1e12, 0, 5, 5]]},
        {"segmentation": [[0, 0, float("nan"), 0, 5, 5]]},
        {"segmentation": [["a", 0, 9, 0, 5, 5]]},
        {"segmentation": "polygon"},
        {"segmentation": 7},
        {"segmentation": {"counts": [1200]}},
        {"segmentation": {"size": [30, 40], "counts": [5, 5000]}},
        {"segmentation": {"size": [30, 40], "counts": [-5, 1205]}},
        {"segmentation": {"size": [30, 40], "counts": "05"}},
        {"segmentation": {"size": [30, 40], "counts": "é~"}},
        {"segmentation": {"size": [10**6, 10**6], "counts": [0, 10**12]}},
        {"segmentation": {"size": [3, 4], "counts": [0, 12]}},
        {"bbox": [1, 2, 3]},
        {"bbox": [1, 2, -3, 4]},
        {"bbox": [1, 2, float("inf"), 4]},
        {"bbox": None},
        {"keypoints": [1, 2]},
        {"category_id": None},
    ],
    ids=str,
)
def test_a_malformed_annotation_is_dropped_alone(coco, fields):
    (sample,), (drop,) = coco(document(annotation(id=7, **fields), annotation(id=8)))
    assert [thing.id for thing in sample.objects] == ["8"]
    assert drop.reason == "malformed annotation"
    assert drop.example.startswith("annotation 7 of image 1")


def test_references_to_nothing_are_dropped_and_the_image_stays(coco):
    annotations = annotation(category_id=9), annotation(image_id=9), annotation(category_id=0), 5
    background = {"id": 0, "name": "_background_"}
    (sample,), drops = coco(document(*annotations, categories=[background, CUP]))
    assert sample.objects == ()
    assert reasons(drops) == [
        "background annotation",
        "malformed annotation",
        "unknown category id",
        "unknown image id",
    ]


def test_ids_may_be_text_mixed_or_repeated(coco):
    annotations = annotation(image_id="1", category_id=1.0), annotation(), annotation(image_id="b")
    images = [IMAGE, IMAGE, {"id": "b", "file_name": "b.jpg"}]
    samples, drops = coco(document(*annotations, images=images))
    assert [[thing.id for thing in sample.objects] for sample in samples] == [["1", "1#2"], ["1"]]
    assert drops == []


def test_two_images_with_one_id_get_no_annotations(coco):
    samples, drops = coco(document(annotation(), images=[IMAGE, IMAGE | {"file_name": "b.jpg"}]))
    assert (samples, reasons(drops)) == ([], ["repeated image id", "unknown image id"])


def test_keypoints_are_visible_hidden_or_absent(coco):
    person = CUP | {"keypoints": ["nose", "eye", "ear"]}
    text = document(annotation(keypoints=[5, 6, 2, 7, 8, 1, 0, 0, 0]), categories=[person])
    (sample,), _ = coco(text)
    points = [(p.name, p.x, p.y, p.visible) for p in sample.objects[0].keypoints]
    assert points == [("nose", 5, 6, True), ("eye", 7, 8, False)]


def test_captions_come_from_either_file(coco, tmp_path):
    captions = document({"id": 1, "image_id": 1, "caption": "A cup. "}, categories=None)
    (tmp_path / "captions.json").write_text(captions)
    (alone,), _ = coco(captions)
    (added,), _ = coco(document(annotation()), captions="captions.json")
    assert alone.captions == added.captions == ("A cup.",)
    assert len(added.objects) == 1


def test_paco_parts_join_their_objects(coco):
    categories = [
        {"id": 35, "name": "handbag", "supercategory": "OBJECT"},
        {"id": 2001, "name": "handbag:zip", "supercategory": "PART"},
    ]
    text = document(
        annotation(id=3, obj_ann_id=2, category_id=2001, bbox=[22, 2, 4, 4]),
        annotation(id=1, obj_ann_id=1, category_id=35),
        annotation(id=2, obj_ann_id=2, category_id=35, bbox=[20, 0, 15, 15]),
        annotation(id=4, obj_ann_id=99, category_id=2001),
        categories=categories,
    )
    (sample,), drops = coco(text)
    plain, zipped = sample.objects
    assert (plain.parts, plain.supercategory) == ((), None)
    assert [(part.name, part.box) for part in zipped.parts] == [("zip", (22, 2, 26, 6))]
    assert reasons(drops) == ["part without its object"]


def test_parts_of_makes_one_object_around_the_parts(coco):
    boxes = [4, 5, 10, 15], [20, 2, 5, 5], [300, 0, 5, 5]
    (sample,), drops = coco(document(*(annotation(bbox=box) for box in boxes)), parts_of="car")
    (car,) = sample.objects
    assert (car.category, car.box, len(car.parts)) == ("car", (4, 2, 25, 20), 2)
    assert reasons(drops) == ["box outside its image"]


def test_each_image_has_its_own_licence_and_credit(coco):
    licenses = [{"id": 3, "name": "?", "url": "http://creativecommons.org/licenses/by-nc-nd/2.0/"}]
    images = [IMAGE | {"license": "3", "flickr_url": "flickr/1"}, IMAGE | {"id": 2, "license": 4}]
    samples, _ = coco(document(images=images, licenses=licenses), license="own")
    expected = [("CC BY-NC-ND 2.0", "flickr/1"), ("own", None)]
    assert [(sample.license, sample.credit) for sample in samples] == expected


@pytest.mark.parametrize("folder", ["coco", "coco/train2017"])
@pytest.mark.parametrize("file_name", ["x.jpg", "train2017/x.jpg", "train2017\\x.jpg", None])
def test_an_image_on_disk_is_not_downloaded(coco, tmp_path, folder, file_name):
    path = save(tmp_path / "coco/train2017/x.jpg")
    image = {"id": 1, "file_name": file_name, "coco_url": "http://host.invalid/train2017/x.jpg"}
    (sample,), _ = coco(document(images=[image]), images=folder)
    assert sample.images[0].location == str(path)


def test_an_absent_image_is_named_by_its_url(coco):
    images = [IMAGE | {"coco_url": "http://own.invalid/a.jpg"}, {"id": 2, "file_name": "v/b c.jpg"}]
    samples, _ = coco(document(images=images), image_url="http://host.invalid/{file_name}")
    locations = [sample.images[0].location for sample in samples]
    assert locations == ["http://own.invalid/a.jpg", "http://host.invalid/v/b%20c.jpg"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_named_encoding_reads_like_utf8(coco, tmp_path, encoding):
    text = document(annotation(), categories=[CUP | {"name": "café"}])
    clean = coco(text)
    (tmp_path / "a.json").write_text(text, encoding)
    named = {} if encoding == "utf-8-sig" else {"encoding": encoding}
    assert read("coco", tmp_path, annotations="a.json", **named) == clean
    if named:
        with pytest.raises(InputError, match=r"a\.json is not UTF-8 text.*`encoding`"):
            coco(text, encoding)


def test_a_remote_zip_is_downloaded_once_for_objects_and_captions(tmp_path, site):
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("annotations/instances.json", document(annotation()))
        archive.writestr("annotations/captions.json", document({"image_id": 1, "caption": "Hi"}))
        archive.writestr("__MACOSX/annotations/instances.json", "")
    data = site.pages["/all.zip"] = (tmp_path / "all.zip").read_bytes()
    url = f"{site.url}/all.zip"
    settings = {"annotations": url, "sha256": hashlib.sha256(data).hexdigest(), "images": "."}
    members = {"member": "instances.json", "captions": url, "captions_member": "captions.json"}

    (sample,), _ = read("coco", tmp_path, **settings, **members)

    assert (len(sample.objects), sample.captions, len(site.requests)) == (1, ("Hi",), 1)
    with pytest.raises(InputError, match=r"several JSON files.*annotations/captions\.json"):
        read("coco", tmp_path, **settings)
    with pytest.raises(InputError, match=r"Did you mean 'annotations/instances\.json'"):
        read("coco", tmp_path, **settings, member="instance.json")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ('{\n"images": [', {}, r"a\.json, line 2"),
        ("[]", {}, "not a COCO file"),
        ('{"images": 3}', {}, "`images` should be a list"),
        ('{"annotations": []}', {}, "lists no `images`"),
        ("PK cut short", {}, "Cannot unpack"),
        (document(), {"sha256": "0" * 64}, "checksum"),
        (document(), {"captions": "a.json"}, "has no captions"),
    ],
)
def test_a_bad_file_is_explained(coco, text, settings, message):
    with pytest.raises(InputError, match=message):
        coco(text, **settings)


def test_absent_paths_are_listed_before_reading(tmp_path):
    missing = source("coco", tmp_path, annotations="a.json", images="photos").missing()
    assert [line.split(":")[0] for line in missing] == ["annotations", "images"]


@pytest.mark.parametrize("settings", [{}, {"images": "."}])
def test_a_local_source_counts_an_absent_image_and_fetches_nothing(tmp_path, site, settings):
    save(tmp_path / "1.jpg")
    site.pages["/2.jpg"] = (tmp_path / "1.jpg").read_bytes()
    images = [{"id": n, "file_name": f"{n}.jpg", "coco_url": f"{site.url}/{n}.jpg"} for n in (1, 2)]
    (tmp_path / "a.json").write_text(document(images=images))

    found = pulled("coco", tmp_path, annotations="a.json", **settings)

    assert [sample.images[0].location for sample in found.samples] == [str(tmp_path / "1.jpg")]
    assert (reasons(found.drops), site.requests) == (["missing image"], [])
    assert "image_url" in found.drops[0].example


@pytest.mark.parametrize(
    ("name", "url", "ids", "expected"),
    [
        ("x.jpg", "http://images.cocodataset.org/val2017/x.jpg", [1, 1], ["CC BY-NC-SA 2.0"] * 2),
        ("train2017/000000000009.jpg", None, [3, 6], ["CC BY-NC-ND 2.0", "CC BY-ND 2.0"]),
        ("train2017/000000000009.jpg", None, [1, 1], ["own", "own"]),
        ("train2017/000000000009.jpg", None, [0, 9], ["own", "own"]),
        ("000000000009.jpg", None, [1, 4], ["own", "own"]),
    ],
)
def test_without_a_table_only_cocos_photographs_get_its_licences(
    coco, tmp_path, name, url, ids, expected
):
    save(tmp_path / name)
    images = [
        {"id": n, "file_name": name, "coco_url": url, "license": id} for n, id in enumerate(ids)
    ]
    samples, _ = coco(document(images=images), license="own")
    assert [sample.license for sample in samples] == expected


@pytest.mark.parametrize(
    ("rotation", "segmentation", "box"),
    [
        (90.0, [], (14, 4, 18, 24)),
        ("45", None, (7, 5, 25, 23)),
        (180, [], (6, 12, 26, 16)),
        ("left", [], (6, 12, 26, 16)),
        (90, [[6, 12, 26, 12, 26, 16]], (6, 12, 26, 16)),
    ],
)
def test_a_rotated_box_covers_its_object(coco, rotation, segmentation, box):
    fields = {"bbox": [6, 12, 20, 4], "attributes": {"rotation": rotation}}
    (sample,), _ = coco(document(annotation(**fields, segmentation=segmentation)))
    assert sample.objects[0].box == box


RUNS = {"iscrowd": 1, "segmentation": {"size": [30, 40], "counts": [125, *[15, 15] * 9, 15, 790]}}
BRUSHED = RUNS | {"attributes": {"occluded": False}}


@pytest.mark.parametrize(
    ("annotations", "crowds"),
    [
        ([RUNS, RUNS], [False, False]),
        ([BRUSHED, {"category_id": 2}], [False, False]),
        ([BRUSHED, {}], [True, False]),
        ([RUNS, {"category_id": 2}], [True, False]),
    ],
)
def test_a_flag_that_only_says_rle_makes_no_crowd(coco, annotations, crowds):
    listed = [annotation(id=n, **fields) for n, fields in enumerate(annotations)]
    (sample,), _ = coco(document(*listed, categories=[CUP, {"id": 2, "name": "jug"}]))
    assert [thing.crowd for thing in sample.objects] == crowds


def test_a_source_of_nothing_but_crowds_says_so(tmp_path):
    save(tmp_path / "a.jpg")
    (tmp_path / "a.json").write_text(document(annotation(iscrowd=1)))
    (drop,) = pulled("coco", tmp_path, annotations="a.json").drops
    assert "marked as a crowd; set `iscrowd`" in drop.reason
