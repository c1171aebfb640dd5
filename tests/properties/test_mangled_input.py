"""A sound source with one file mangled gives samples, drops or an InputError, and nothing else."""

import json
import shutil
import zipfile
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from m4forge import InputError
from m4forge.imaging.pixels import UnreadableImage, decode
from m4forge.pipeline.recipe import load_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.sources.image_checks import check_images
from m4forge.store.workspace import Workspace
from tests.properties.support import damaged, mangled, scratch, tried
from tests.sources import test_mot, test_posed, test_voc, test_vqa, test_yolo
from tests.sources.support import encoded, on_its_side, photo, pulled, save, write_lines
from tests.sources.test_coco import CUP, SQUARE, annotation, document

QUIZ = {"question": "Which?", "images": ["a.jpg", "b.jpg"], "options": ["x", "y"], "answer": "A"}
_PACKED = (".zip", ".xlsx", ".parquet")
randoms = st.randoms(use_true_random=True)


def coco(folder):
    text = document(
        annotation(segmentation=SQUARE, keypoints=[5, 6, 2], iscrowd=0),
        annotation(id=2, obj_ann_id=1, segmentation={"size": [30, 40], "counts": [100, 1100]}),
        {"id": 3, "image_id": 1, "caption": "A cup."},
        categories=[CUP | {"keypoints": ["rim"]}],
        licenses=[{"id": 1, "name": "own"}],
    )
    (folder / "a.json").write_text(text)
    return "coco", {"annotations": "a.json"}


def zipped_coco(folder):
    coco(folder)
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.json"), (folder / "a.json").read_text(), 8)
    (folder / "a.json").unlink()
    return "coco", {"annotations": "a.zip"}


def voc(folder):
    test_voc.add(folder, "a", test_voc.xml(test_voc.shape(inside=test_voc.shape(tag="part"))))
    return "voc", {"root": "."}


def yolo(folder):
    config = "train: images\nnc: 2\nnames: [cat, dog]\n"
    labels = f"{test_yolo.LINE}\n1 0.1 0.2 0.9 0.2 0.1 0.8\n"
    test_yolo.write(folder, {"data.yaml": config, "images/a.jpg": None, "labels/a.txt": labels})
    return "yolo", {"path": "data.yaml"}


def mot(folder):
    test_mot.sequence(folder / "walk")
    return "mot", {"root": "walk", "clip_frames": 2}


def vqa(folder):
    save(folder / "val/COCO_val2014_000000000042.jpg")
    (folder / "q.json").write_text(json.dumps({"questions": [test_vqa.ASKED]}))
    (folder / "a.json").write_text(json.dumps({"annotations": [test_vqa.ANSWERED]}))
    return "vqa", {"questions": "q.json", "annotations": "a.json"}


def nlvr(folder):
    write_lines(folder / "dev.json", {"sentence": "A.", "label": "true", "identifier": "dev-1-0-0"})
    for side in range(2):
        save(folder / f"images/dev-1-0-img{side}.png")
    return "nlvr", {"path": "dev.json"}


def pairs_table(folder):
    (folder / "t.csv").write_text('before,after,boxes\na.jpg,b.jpg,"[[1, 2, 13, 14]]"\n')
    return "table", {"path": "t.csv"}


def questions_table(folder):
    write_lines(folder / "t.jsonl", QUIZ | {"id": 1, "license": "own"})
    return "table", {"path": "t.jsonl"}


def workbook(folder):
    book = openpyxl.Workbook()
    book.active.append(["image", "category"])
    book.active.append(["a.jpg", "cat"])
    book.save(folder / "t.xlsx")
    with zipfile.ZipFile(folder / "t.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    # Without the time of saving, which would move the damage.
    with zipfile.ZipFile(folder / "t.xlsx", "w") as archive:
        for name in sorted(parts.keys() - {"docProps/core.xml"}):
            archive.writestr(zipfile.ZipInfo(name), parts[name], zipfile.ZIP_DEFLATED)
    return "table", {"path": "t.xlsx"}


def parquet(folder):
    pq.write_table(pa.Table.from_pylist([QUIZ]), folder / "t.parquet")
    return "table", {"path": "t.parquet"}


def benchmark(folder):
    write_lines(folder / "test.jsonl", QUIZ | {"id": 1, "answerable": True, "group_id": "g"})
    card = "configs:\n- config_name: pairs\n  data_files:\n  - {split: test, path: test.jsonl}\n"
    (folder / "README.md").write_text(f"---\n{card}---\n")
    return "benchmark", {"path": "."}


def posed(write):
    def source(folder):
        for image in folder.glob("*.jpg"):
            image.unlink()
        kind, settings = write(folder)
        return kind, {"root": ".", **settings}

    source.__name__ = write.__name__
    return source


SOURCES = [coco, zipped_coco, voc, yolo, mot, vqa, nlvr, benchmark]
SOURCES += [pairs_table, questions_table, workbook, parquet]
SOURCES += map(posed, [test_posed.matrices, test_posed.nerf, test_posed.colmap, test_posed.tum])


@pytest.fixture(scope="module", params=SOURCES, ids=lambda write: write.__name__)
def sound(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    save(folder / "a.jpg", photo(1))
    save(folder / "b.jpg", photo(2))
    kind, settings = request.param(folder)
    files = sorted(path for path in folder.rglob("*.*") if path.suffix not in (".jpg", ".png"))
    assert pulled(kind, folder, **settings).samples
    return folder, kind, settings, files


@pytest.mark.slow
@tried(20)
@given(random=randoms)
def test_a_mangled_source_is_read_counted_or_refused(sound, random):
    folder, kind, settings, files = sound
    shutil.rmtree(folder / "workspace", ignore_errors=True)
    file = random.choice(files)
    data = file.read_bytes()
    file.write_bytes(changed := (damaged if file.suffix in _PACKED else mangled)(data, random))
    try:
        found = pulled(kind, folder, **settings)
        intakes = check_images(Workspace(folder / "workspace"), found.samples)
    except InputError:
        return
    except Exception as error:
        error.add_note(f"{file.name}: {changed[:700]!r}")
        raise
    finally:
        file.write_bytes(data)
    assert all(checked.sample or checked.drops for checked in intakes)
    # Both end up in a JSON report.
    for drop in (*found.drops, *(drop for checked in intakes for drop in checked.drops)):
        assert (drop.reason + drop.example).encode()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM"])
@tried(25)
@given(random=randoms)
def test_a_damaged_image_is_decoded_or_unreadable(format, random):
    data = damaged(encoded(photo(size=(4, 3)), format, exif=on_its_side()), random)
    with suppress(UnreadableImage):
        pixels = decode(data).pixels
        assert (pixels.dtype, pixels.shape[2:]) == ("uint8", (3,))


@tried(40)
@given(random=randoms)
def test_a_mangled_recipe_is_loaded_or_refused(random):
    recipe = (
        b"name: own\nseed: 1\nsources:\n  s: {kind: scenes, count: 20}\n"
        b"tasks:\n- {task: state_invariance, source: s, count: 10, unanswerable: 0.2}\n"
    )
    with scratch() as folder, suppress(InputError):
        (folder / "r.yaml").write_bytes(mangled(recipe, random))
        assert load_recipe(find_recipe(folder / "r.yaml"))
