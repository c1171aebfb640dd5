"""Encodings, ids and paths as other programs write them, in the readers where they occur."""

import json

import numpy as np
import pytest

from m4forge import InputError
from m4forge.audit.targets import Reading, read_benchmark
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.suggest import suggest
from tests.sources.support import mask, photo, pulled, read, reasons, save, source

APPLE = "jabłko"
ASKED = {"question": "What?", "image_id": "a", "direct_answers": [APPLE]}
TEXT_FILES = {
    "table": ({"t.csv": f"image,category\nx/a.jpg,{APPLE}"}, {"path": "t.csv"}),
    "folders": (
        {"t.csv": f"identity,category\nx,{APPLE}"},
        {"root": ".", "pattern": "{identity}/*", "categories": "t.csv"},
    ),
    "yolo": ({"classes.txt": APPLE, "x/a.txt": "0 .5 .5 .2 .2"}, {"path": "."}),
    "vqa": ({"t.json": json.dumps([ASKED], ensure_ascii=False)}, {"questions": "t.json"}),
    "records": (
        {"t.jsonl": f'{{"images": ["x/a.jpg"], "question": "What?", "answer": "{APPLE}"}}'},
        {"path": "t.jsonl"},
    ),
    "benchmark": (
        {"t.csv": f"image_1,image_2,question,answer,distractors\nx/a.jpg,x/a.jpg,Q,{APPLE},no"},
        {"path": "t.csv"},
    ),
    "mot": (
        {"gt/labels.txt": APPLE, "gt/gt.txt": "1,1,5,5,9,9", "seqinfo.ini": "[Sequence]\nimDir=y"},
        {"root": ".", "single_frames": True},
    ),
}


def write(folder, kind, encoding):
    files, settings = TEXT_FILES[kind]
    save(folder / ("y/1.jpg" if kind == "mot" else "x/a.jpg"))
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding)
    return settings


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("kind", TEXT_FILES)
def test_text_is_utf8_unless_its_encoding_is_named(tmp_path, kind, encoding):
    settings = write(tmp_path, kind, encoding)
    with pytest.raises(InputError, match=r"is not UTF-8 text\. Save it as UTF-8, or.*`encoding`"):
        read(kind, tmp_path, **settings)
    (sample,), _ = read(kind, tmp_path, **settings, encoding=encoding)
    assert APPLE in sample.model_dump_json()


@pytest.mark.parametrize("encoding", ["polish", "hex"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(ValueError, match="should name an encoding"):
        source("table", tmp_path, path="t.csv", encoding=encoding)


def test_an_audit_guesses_no_encoding(tmp_path):
    write(tmp_path, "benchmark", "cp1250")
    with pytest.raises(InputError, match=r"t\.csv is not UTF-8 text\. Save it as UTF-8\.$"):
        read_benchmark(str(tmp_path / "t.csv"), Reading(), tmp_path / "scratch")


@pytest.mark.slow
def test_suggest_says_that_a_table_needs_its_encoding(tmp_path):
    write(tmp_path, "table", "cp1250")
    assert "`encoding`" in suggest(str(tmp_path), {}, Runner()).unread[0]
    (found,) = suggest(str(tmp_path), {"encoding": "cp1250"}, Runner()).sources
    assert (found.entry["kind"], found.entry["encoding"]) == ("table", "cp1250")


def coco_file(folder, *names, **annotation):
    images = [{"id": n, "file_name": name} for n, name in enumerate(names, 1)]
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [4, 5, 9, 9]} | annotation]
    content = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "cup"}]}
    (folder / "a.json").write_text(json.dumps(content))
    return {"annotations": "a.json"}


@pytest.mark.parametrize("one", [1.0, "1.0", "1"])
def test_cocos_ids_and_flags_may_have_a_point(tmp_path, one):
    settings = coco_file(tmp_path, "a.jpg", image_id=one, category_id=one, iscrowd=one)
    (sample,), _ = read("coco", tmp_path, **settings)
    assert [(thing.category, thing.crowd) for thing in sample.objects] == [("cup", True)]


def test_a_tables_ids_may_have_a_point(tmp_path):
    rows = "image,id,identity,group,category\na.jpg,1,7,3,2\nb.jpg,2.0,7.0,3.0,2.0\n"
    (tmp_path / "t.csv").write_text(f"{rows}c.jpg,1.000,007,1.10,2.5")
    samples, _ = read("table", tmp_path, path="t.csv")
    assert [(one.id, one.identity, one.group, one.category) for one in samples] == [
        ("1", "7", "3", "2"),
        ("2", "7", "3", "2"),
        ("1.000", "007", "1.10", "2.5"),
    ]


def test_a_sequences_name_may_have_a_point(tmp_path):
    (tmp_path / "t.csv").write_text("sequence,order,image\n1,1,a.jpg\n1.0,2.0,b.jpg")
    (sample,), _ = read("table", tmp_path, path="t.csv")
    assert [image.name for image in sample.images] == ["a.jpg", "b.jpg"]


def test_an_id_with_a_point_finds_its_files(tmp_path):
    for name in ("A/1.png", "B/1.png", "things/1/a.png", "dev-1-0-img0.png", "dev-1-0-img1.png"):
        save(tmp_path / name)
    (tmp_path / "boxes.csv").write_text("name,x1,y1,x2,y2\n1.0,1,2,3,4")
    (tmp_path / "kinds.csv").write_text("identity,category\n1.0,cup")
    (tmp_path / "asked.csv").write_text("scene,question,answer\n1.0,What?,cup")
    (tmp_path / "said.csv").write_text("identifier,sentence,label\ndev-1-0-0,Two cups.,1.0")
    (tmp_path / "vqa.json").write_text(json.dumps([ASKED | {"image_id": "1.0"}]))
    sources = {
        "pairs": {"before": "A", "after": "B", "boxes": "boxes.csv"},
        "folders": {"root": "things", "pattern": "{identity}/*", "categories": "kinds.csv"},
        "table": {"path": "asked.csv", "frames": {"key": "scene", "root": "things"}},
        "nlvr": {"path": "said.csv"},
        "vqa": {"questions": "vqa.json", "images": "A"},
    }
    found = {kind: len(read(kind, tmp_path, **settings)[0]) for kind, settings in sources.items()}
    assert found == dict.fromkeys(sources, 1)


def listing(folder, kind, *paths):
    if kind == "coco":
        return coco_file(folder, *paths)
    if kind == "table":
        (folder / "t.csv").write_text("\n".join(["image", *paths]))
        return {"path": "t.csv"}
    frames = [{"file_path": path, "transform_matrix": np.eye(4).tolist()} for path in paths]
    (folder / "transforms.json").write_text(json.dumps({"frames": frames}))
    return {"root": "."}


@pytest.mark.parametrize("kind", ["coco", "table", "nerf"])
@pytest.mark.parametrize(
    "path",
    ["..\\..\\studio\\upload\\2\\ab-1.png", "/studio/upload/2/ab-1.png", "C:\\studio\\ab-1.png"],
)
def test_a_path_from_the_labelling_machine_is_found_by_its_end(tmp_path, kind, path):
    file = save(tmp_path / "images/ab-1.png")
    (sample,) = pulled(kind, tmp_path, **listing(tmp_path, kind, path)).samples
    assert (sample.images[0].location, sample.images[0].name) == (str(file), "images/ab-1.png")


@pytest.mark.parametrize("kind", ["coco", "table"])
def test_a_namesake_is_not_taken_for_another_picture(tmp_path, kind):
    folder = save(tmp_path / "train/1.png").parent
    save(tmp_path / "val/2.png")
    found = pulled(kind, folder, **listing(folder, kind, "../val/1.png", "val/1.png"))
    assert reasons(found.drops) == ["missing image"] * 2
    with pytest.raises(InputError, match=r"Both .*a/1\.png and .*b/1\.png"):
        read(kind, folder, **listing(folder, kind, "/studio/a/1.png", "/studio/b/1.png"))


def test_a_picture_in_an_unsupported_format_is_counted(tmp_path):
    for name in ("A/1.png", "A/2.png", "B/1.png", "B/2.png", "M/1.png", "M/2.png"):
        save(tmp_path / name, mask((1, 1, 9, 9)) if "M" in name else photo())
    (tmp_path / "A/3.HEIC").write_bytes(b"")
    sources = {
        "pairs": {"before": "A", "after": "B", "masks": "M"},
        "frames": {"root": "A"},
        "rgbd": {"root": "A", "depths": "{name}.npy"},
    }
    for kind, settings in sources.items():
        assert ("unsupported image format", "3.HEIC") in read(kind, tmp_path, **settings)[1]
