"""What is written in a source's format reads back, through the shards and the intake."""

import csv
import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle

from m4forge.schemas.geometry import Size
from m4forge.store.workspace import Workspace
from tests.properties.support import boxes, scratch, tried
from tests.sources import test_voc, test_yolo
from tests.sources.support import pulled, save, take_in, write_lines
from tests.sources.test_coco import CUP, IMAGE, annotation, document

SIZE = Size(40, 30)
NAMES = ["cat", "no", "007", "é & <ü>", 'a "b", c', "猫"]
# VOC takes a box of ones for shares of the image, and drops it.
in_pixels = boxes(SIZE).filter(lambda box: max(box) > 1)
labelled = st.lists(
    st.tuples(st.sampled_from(NAMES), in_pixels), min_size=1, max_size=4, unique=True
)
texts = st.text("ab1 ,;\t|\"'\\\n=é猫", min_size=1, max_size=12).map(lambda text: f"x{text}.")


def as_coco(folder, things):
    categories = [{"id": id, "name": name} for id, name in enumerate(NAMES)]
    annotations = [
        annotation(id=id, category_id=NAMES.index(name), bbox=[*box[:2], box.width, box.height])
        for id, (name, box) in enumerate(things)
    ]
    (folder / "a.json").write_text(document(*annotations, categories=categories), "utf-8")
    save(folder / "a.jpg")
    return pulled("coco", folder, annotations="a.json")


def as_voc(folder, things):
    shapes = [test_voc.shape(escape(name), (b.x1 + 1, b.y1 + 1, b.x2, b.y2)) for name, b in things]
    test_voc.add(folder, "a", test_voc.xml(*shapes))
    return pulled("voc", folder, root=".")


def as_yolo(folder, things):
    lines = [
        f"{NAMES.index(name)} {box.centre[0] / 40:.6f} {box.centre[1] / 30:.6f} "
        f"{box.width / 40:.6f} {box.height / 30:.6f}\n"
        for name, box in things
    ]
    config = json.dumps({"names": NAMES}, ensure_ascii=False)
    files = {"data.yaml": config, "images/a.jpg": None, "labels/a.txt": "".join(lines)}
    test_yolo.write(folder, files)
    return pulled("yolo", folder, path="data.yaml")


@pytest.mark.slow
@pytest.mark.parametrize("through", [as_coco, as_voc, as_yolo])
@tried(20)
@given(things=labelled)
def test_boxes_and_their_names_read_back(through, things):
    with scratch() as folder:
        found = through(folder, things)
        [sample] = found.samples
        sample, drops, _ = take_in(sample, Workspace(folder))
    assert [(thing.category, thing.box) for thing in sample.objects] == things
    assert found.drops == drops == []


points = st.tuples(st.integers(-500, 4500), st.integers(-500, 3500))
polygons = st.lists(points, min_size=3, max_size=6).map(lambda p: [n / 100 for n in sum(p, ())])


@tried(25)
@given(st.lists(polygons, min_size=1, max_size=2), st.sampled_from([None, 1]))
def test_polygons_become_the_mask_that_pycocotools_draws(outlines, indent):
    # The first samples of a shard are written another way than the rest.
    images = [IMAGE | {"id": id} for id in range(12)]
    annotations = [annotation(image_id=id, segmentation=outlines) for id in (0, 11)]
    content = {"images": images, "annotations": annotations, "categories": [CUP]}
    with scratch() as folder:
        (folder / "a.json").write_text(json.dumps(content, indent=indent))
        save(folder / "a.jpg")
        first, *_, last = pulled("coco", folder, annotations="a.json").samples
        [thing] = take_in(last, Workspace(folder)).sample.objects
    expected = rle.merge(rle.frPyObjects(outlines, 30, 40))
    assert first.objects[0].mask == last.objects[0].mask
    drawn = thing.mask and (thing.mask.size, thing.mask.counts.encode(), thing.mask.polygons)
    assert drawn == ((SIZE, expected["counts"], "") if rle.area(expected) else None)


@pytest.mark.parametrize("form", [",", ";", "\t", "jsonl"])
@tried(12)
@given(captions=st.lists(texts, min_size=1, max_size=3))
def test_a_tables_text_reads_back(form, captions):
    rows = [{"image": f"{at}.jpg", "caption": caption} for at, caption in enumerate(captions)]
    with scratch() as folder:
        path = folder / ("t.jsonl" if form == "jsonl" else "t.csv")
        if form == "jsonl":
            write_lines(path, *rows)
        else:
            with path.open("w", encoding="utf-8", newline="") as file:
                lines = [rows[0], *(row.values() for row in rows)]
                csv.writer(file, delimiter=form).writerows(lines)
        for row in rows:
            (folder / row["image"]).touch()
        samples = pulled("table", folder, path=path.name).samples
    assert [sample.captions for sample in samples] == [(caption,) for caption in captions]
