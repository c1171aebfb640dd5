import hashlib
import io
import json
import re
import shutil
from collections import Counter
from itertools import chain

import datasets
import pytest
from PIL import Image

from m4forge.exports import dataset
from m4forge.exports.naming import folder_name
from tests.building import build, build_one, labelled_folders, option_boxes, photo, right_option

COLUMNS = (
    "id task question context options answer images regions answerable counterpart_id strategy "
    "options_by options_model options_prompt group_id "
    "source license reviewed difficulty"
)
STATES = {"kind": "folders", "root": "in", "pattern": "{category}/{state}/*"}


def all_rows(built, naming="neutral"):
    return list(chain.from_iterable(built.rows(task.name, naming) for task in built.report.tasks))


def load(folder, name, tmp_path):
    return datasets.load_dataset(str(folder), name, split="test", cache_dir=tmp_path / "cache")


def test_the_demo_has_300_items_of_all_five_tasks(demo):
    assert len({task.task for task in demo.report.tasks}) == 5
    assert not any(task.shortfall for task in demo.report.tasks)
    assert len({row["id"] for row in all_rows(demo)}) >= 300
    for task in demo.report.tasks:
        wordings = {row["question"].splitlines()[-1][:20] for row in demo.rows(task.name)}
        assert len(wordings) >= 3


@pytest.mark.parametrize("naming", ["neutral", "path-named"])
def test_a_draft_opens_with_datasets_wherever_it_is_copied(demo, naming, tmp_path):
    copy = shutil.copytree(demo.folder(naming), tmp_path / "copy")
    for task in demo.report.tasks:
        rows = load(copy, task.name, tmp_path)
        assert (len(rows), rows.column_names) == (task.built, COLUMNS.split())
        assert rows[0]["question"].count("<image>") == len(rows[0]["images"]) == 2
        assert isinstance(rows[0]["images"][0], Image.Image)


def test_the_versions_differ_only_in_their_paths(demo):
    files = {}
    pairs = zip(all_rows(demo), all_rows(demo, "path-named"), strict=True)
    for number, (neutral, named) in enumerate(pairs, start=1):
        assert [image.pop("path") for image in neutral["images"]] == [
            f"img{number}_1.jpg",
            f"img{number}_2.jpg",
        ]
        for image in named["images"]:
            assert files.setdefault(image.pop("path"), image["bytes"]) == image["bytes"]
        assert neutral == named
    assert any(re.fullmatch(r"state_comparison/lamp/on/\d+\.jpg", path) for path in files)


def test_boxes_in_the_text_are_the_regions(in_text):
    for row in all_rows(in_text):
        for letter, option in zip("ABCD", row["options"], strict=False):
            boxes = [option_boxes(row, image).get(letter) for image in (0, 1)]
            assert re.findall(r"\[.*?\]", option) == [str(box) for box in boxes if box]


def test_yes_and_no_take_each_letter_equally_often(demo):
    counts = Counter((right_option(row), row["answer"]) for row in demo.rows("state_invariance"))
    assert sorted(counts.values()) == [18] * 4


def test_the_manifest_hashes_every_file_and_names_no_local_path(demo):
    folder = demo.workspace.release("draft")
    text = (folder / "manifest.json").read_text()
    files = {p for p in folder.rglob("*") if p.is_file() and p.name != "manifest.json"}
    assert json.loads(text)["files"] == {
        p.relative_to(folder).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest() for p in files
    }
    assert str(demo.workspace.root) not in text + (demo.folder() / "README.md").read_text()


def test_the_card_reports_reuse_credit_and_the_leak_in_paths(demo):
    neutral, named = ((demo.folder(n) / "README.md").read_text() for n in ("neutral", "path-named"))
    assert re.search(
        r"photo_difference . detailed_difference . photos . 24 . \d+% . 5 . 5 . 4.8,", neutral
    )
    assert "Rachel Michetti" in neutral
    assert "give answers away" in named
    assert "give answers away" not in neutral
    assert "reconstruction" not in neutral


def test_large_tasks_are_split_into_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "_SHARD_BYTES", 100_000)
    labelled_folders(tmp_path / "in", {"egg/raw": 4, "egg/fried": 4})
    built = build_one(tmp_path, STATES, "state_comparison", 12)
    assert len(list(built.folder().glob("*/*.parquet"))) > 1
    assert load(built.folder(), "state_comparison", tmp_path)["id"] == list(built.items())


def test_labels_stay_text_and_exif_is_left_behind(tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "Secret camera"
    lines = ["image,category,state,Site"]
    for index in range(8):
        Image.fromarray(photo(index)).save(tmp_path / f"{index}.jpg", exif=exif)
        lines.append(f"{index}.jpg,../../<image>{{0}},{['/etc/up', 'None'][index % 2]},007")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    source = {"kind": "table", "path": "t.csv", "metadata": ["Site"], "credit": "<b>|x](y)"}

    built = build(
        tmp_path, {"s": source}, [{"task": "state_comparison", "source": "s", "count": 8}]
    )

    for row in built.rows("state_comparison", "path-named"):
        assert row["question"].count("<image>") == 2
        assert row["Site"] == "007"
        for image in row["images"]:
            assert re.fullmatch(r"state_comparison/image_0/(etc_up|none)/\d\.jpg", image["path"])
            assert not Image.open(io.BytesIO(image["bytes"])).getexif()
            assert b"Secret" not in image["bytes"]
    assert r"\<b\>\|x\](y)" in (built.folder() / "README.md").read_text()
    assert load(built.folder(), "state_comparison", tmp_path)[0]["Site"] == "007"


@pytest.mark.parametrize(
    ("label", "folder"),
    [("..", "unnamed"), ("C:\\x", "c_x"), ("NUL", "nul_"), ("Crème brûlée", "crème_brûlée")],
)
def test_any_label_becomes_one_harmless_folder(label, folder):
    assert folder_name(label) == folder
