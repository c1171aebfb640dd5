"""`suggest` recognises a newcomer's files, and writes a recipe that builds."""

import json
import shutil

import numpy as np
import pytest
import yaml
from PIL import Image

from m4forge import InputError
from m4forge.pipeline.recipe import load_recipe
from m4forge.pipeline.recipe_files import bundled_recipes, find_recipe
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.suggest import suggest
from m4forge.pipeline.suggest.report import recipe_text
from tests.building import build_file, command, labelled_folders, photo, save
from tests.hub_double import HubDouble
from tests.sources.support import mask, serving, write_lines
from tests.sources.test_benchmarks import muir_row, parquet

PHOTOS = bundled_recipes()["demo"].parent / "photos"
VOC = (
    "<annotation><filename>0.png</filename><object><name>cat</name><bndbox><xmin>9</xmin>"
    "<ymin>9</ymin><xmax>60</xmax><ymax>60</ymax></bndbox></object></annotation>"
)


def pictures(folder, *names):
    for seed, name in enumerate(names):
        save(photo(seed), folder / name)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def coco(folder):
    pictures(folder, "pics/a.png")
    images = [{"id": 1, "file_name": "a.png", "width": 160, "height": 120}]
    boxes = [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [9, 9, 50, 50]}]
    content = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "cat"}]}
    write(folder / "labels/instances.json", json.dumps(content))
    return {"kind": "coco", "images": folder / "pics"}


def voc(folder):
    pictures(folder, "JPEGImages/0.png")
    write(folder / "Annotations/0.xml", VOC)
    return {"kind": "voc", "root": folder}


def yolo(folder):
    pictures(folder, "images/0.png")
    write(folder / "labels/0.txt", "0 0.5 0.5 0.4 0.4\n")
    write(folder / "data.yaml", "train: images\nnames: [cat]\n")
    return {"kind": "yolo", "path": folder / "data.yaml"}


def table(folder):
    pictures(folder, "shots/a.png", "shots/b.png")
    write(folder / "list.csv", "File name;Species\na.png;cat\nb.png;dog\n")
    columns = {"image": "File name", "category": "Species"}
    return {"kind": "table", "images": folder / "shots", "columns": columns}


def pairs(folder):
    pictures(folder, "A/0.png", "B/0.png")
    (folder / "label").mkdir()
    mask((10, 10, 60, 60), size=(160, 120)).save(folder / "label/0.png")
    return {"kind": "pairs", "before": folder / "A", "masks": folder / "label"}


def frames(folder):
    with Image.open(PHOTOS / "astronaut.jpg") as whole:
        for at in range(8):
            whole.crop((6 * at, 0, 6 * at + 160, 120)).save(folder / f"frame_{at}.png")
    return {"kind": "frames"}


def numbered_photos(folder):
    pictures(folder, *(f"frame_{at}.png" for at in range(8)))
    return {"kind": "folders"}


def identities(folder):
    pictures(folder, "train/dog/d1/0.png", "train/dog/d2/0.png", "train/cat/c1/0.png")
    return {"kind": "folders", "pattern": "*/{category}/{identity}/*"}


def nerf(folder):
    pictures(folder, "0.png", "1.png")
    poses = [[[1, 0, 0, x], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]] for x in range(2)]
    views = [{"file_path": f"{x}.png", "transform_matrix": pose} for x, pose in enumerate(poses)]
    write(folder / "transforms.json", json.dumps({"camera_angle_x": 0.8, "frames": views}))
    return {"kind": "nerf"}


def projections(folder):
    pictures(folder, "001_c.png", "002_c.png")
    for x in (1, 2):
        write(folder / f"00{x}_P.txt", f"100 0 80 {x}00\n0 100 60 0\n0 0 1 0\n")
    return {"kind": "matrices", "poses": "{name}_P.txt", "matrix": "projection"}


def mot(folder):
    pictures(folder, "walk/img1/000001.png", "walk/img1/000002.png")
    write(folder / "walk/gt/gt.txt", "1,1,9,9,40,40,1,1,1\n2,1,12,9,40,40,1,1,1\n")
    return {"kind": "mot"}


def nlvr(folder):
    pictures(folder, "images/0/dev-1-0-0.png")
    Image.fromarray(photo(1, (400, 100))).save(folder / "images/0/dev-1-0-0.png")
    row = {"sentence": "A box.", "label": "true", "identifier": "1-0", "directory": "0"}
    write_lines(folder / "dev.json", row | {"structured_rep": [[], [], []]})
    return {"kind": "nlvr"}


def benchmark(folder):
    parquet(folder / "data/test-0.parquet", muir_row("1", (0, 1, 2), "C"))
    return {"kind": "benchmark", "path": folder}


LAYOUTS = [
    *(coco, voc, yolo, table, pairs, frames, numbered_photos, identities),
    *(nerf, projections, mot, nlvr, benchmark),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_recognises(layout, tmp_path, monkeypatch):
    monkeypatch.setattr("m4forge.pipeline.suggest.variants", list)
    expected = layout(tmp_path)
    [source] = suggest(str(tmp_path), {}, Runner()).sources
    assert {key: source.entry.get(key) for key in expected} == expected


@pytest.mark.slow
def test_its_recipe_builds_all_that_it_asks_for(tmp_path):
    labelled_folders(tmp_path / "my: photos", {"apple/whole": 6, "apple/cut": 6})
    shutil.copytree(tmp_path / "my: photos/apple/cut", tmp_path / "my: photos/pear/cut")
    found = suggest(str(tmp_path / "my: photos"), {}, Runner())
    fits = {fit.task: fit for fit in found.tasks}
    assert "spatial_perception" not in fits
    assert all(bool(fit.items) != bool(fit.why_none) for fit in found.tasks)

    write(tmp_path / "m4forge.yaml", recipe_text(found, "my: photos", tmp_path, count=2))
    built = build_file(tmp_path / "m4forge.yaml", tmp_path / "workspace", until="records")

    assert "state_comparison" in [task.task for task in built.report.tasks]
    assert not [task.name for task in built.report.tasks if task.shortfall]


@pytest.mark.slow
def test_only_the_tasks_that_use_the_labels_are_on_whatever_the_folder_is_called(tmp_path):
    labelled_folders(tmp_path / "pear_ripeness", {"green": 9, "ripe": 9, "Over-ripe": 9})
    found = suggest(str(tmp_path / "pear_ripeness"), {}, Runner())
    text = recipe_text(found, "pears", tmp_path, count=200)
    assert [one["task"] for one in yaml.safe_load(text)["tasks"]] == [
        *("state_comparison", "subtle_state")
    ]
    assert all("Are the pears in the two images" in fit.asks for fit in found.chosen)
    everything = text.replace("# - {", "- {")
    write(tmp_path / "all.yaml", everything)
    assert "masked_patch" in [
        one.task for one in load_recipe(find_recipe(tmp_path / "all.yaml")).tasks
    ]

    shutil.copytree(tmp_path / "pear_ripeness", tmp_path / "other")
    again = suggest(str(tmp_path / "other"), {}, Runner())
    assert [fit.items for fit in again.tasks] == [fit.items for fit in found.tasks]


@pytest.mark.slow
def test_estimates_count_images_and_not_the_questions_about_them(tmp_path):
    def estimate(folder, questions):
        for number in range(3):
            save(photo(number, (320, 240)), folder / f"{number}.png")
        rows = [
            {"image": f"{n % 3}.png", "question": f"Is it {n}?", "answer": ["yes", "no"][n % 2]}
            for n in range(questions)
        ]
        rows[0]["question"] = "Is/Are the lungs clear?"
        write_lines(folder / "rows.jsonl", *rows)
        return {fit.task: fit for fit in suggest(str(folder), {}, Runner()).tasks}

    few, many = estimate(tmp_path / "a", 4), estimate(tmp_path / "b", 60)
    assert 0 < many["transformation"].items == few["transformation"].items
    assert (many["question_answering"].generic, many["transformation"].generic) == (False, True)
    assert many["question_answering"].asks.startswith("Is it ")
    assert many["question_answering"].settings == {"skip": ["is/are"]}
    assert many["question_answering"].items == 58


@pytest.mark.slow
def test_another_mode_is_suggested_where_the_usual_one_makes_nothing(tmp_path):
    pictures(tmp_path, *(f"{at}.png" for at in range(8)))
    said = ("A box is red.", "A ball is red.", "A box is big.", "A ball is big.")
    rows = [
        {"images": [f"{2 * at}.png", f"{2 * at + 1}.png"], "statement": text, "truth": at % 2 == 0}
        for at, text in enumerate(said)
    ]
    write_lines(tmp_path / "said.jsonl", *(row | {"group": "g"} for row in rows))
    [fit] = [fit for fit in suggest(str(tmp_path), {}, Runner()).tasks if fit.task == "statement"]
    assert (fit.settings, fit.items) == ({"unpaired": "balance"}, 4)


@pytest.mark.parametrize(
    "masks",
    [
        ["{}_seg.png", "{}_parts_1.png", "{0}/instance_000_{0}.png"],
        ["masks/{}.png"],
        ["SegmentationClass/{}.png"],
        ["{}.png"],
    ],
)
def test_mask_files_are_not_taken_for_photos(tmp_path, monkeypatch, masks):
    monkeypatch.setattr("m4forge.pipeline.suggest.variants", list)
    for at, name in enumerate(("astronaut", "coffee")):
        shutil.copy(PHOTOS / f"{name}.jpg", tmp_path)
        for number, pattern in enumerate(masks):
            drawn = mask((9, 9, 40 + 30 * at, 40 + 20 * number), size=(160, 120))
            save(np.asarray(drawn), tmp_path / pattern.format(name))
    with Image.open(PHOTOS / "cat.jpg") as cat:
        cat.save(tmp_path / ("cat.bmp" if masks == ["{}.png"] else "cat.png"))
    [source] = suggest(str(tmp_path), {}, Runner()).sources
    assert (source.samples, source.annotations) == (3, ("image",))
    assert [drop.count for drop in source.dropped] == [2 * len(masks)]


def test_it_offers_to_label_plain_photos_and_says_how_long_that_takes(run, tmp_path, monkeypatch):
    monkeypatch.setattr("m4forge.pipeline.suggest.variants", list)
    pictures(tmp_path / "plain", *(f"{name}.png" for name in "abcdefghijklmnopqrst"))
    said = run("suggest", "plain", "--json", code=1)
    assert "up to 2 minutes" in said
    recipe = load_recipe(find_recipe("m4forge-annotated.yaml"))
    assert "objects" in recipe.sources["plain"].annotate
    assert recipe.tasks[0].task == "detailed_difference"
    voc(tmp_path / "labelled")
    assert suggest(str(tmp_path / "labelled"), {}, Runner()).annotate is None


def test_a_setting_goes_before_the_guess_and_settles_its_doubt(tmp_path, monkeypatch):
    monkeypatch.setattr("m4forge.pipeline.suggest.variants", list)
    pictures(tmp_path, "rex/0.png", "tom/0.png")
    [guessed] = suggest(str(tmp_path), {}, Runner()).sources
    [told] = suggest(str(tmp_path), {"pattern": "{identity}/*"}, Runner()).sources
    assert "category" in guessed.annotations
    assert "--set pattern=" in guessed.doubt
    assert ("identity" in told.annotations, told.doubt) == (True, "")


@pytest.mark.parametrize(
    ("target", "says"),
    [
        ("absent", "There is no file or folder"),
        ("empty", "no images, videos or annotations"),
        ("labels/instances.json", "It looks like COCO annotations, but.*--set images=FOLDER"),
    ],
)
def test_it_says_why_nothing_can_be_read(tmp_path, target, says):
    coco(tmp_path)
    shutil.rmtree(tmp_path / "pics")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=says):
        suggest(str(tmp_path / target), {}, Runner())


@pytest.mark.slow
def test_the_command_reads_the_hub_and_overwrites_no_recipe(tmp_path):
    rows = [muir_row(str(seed), (seed, seed + 1, seed + 2), "C") for seed in range(4)]
    parquet(tmp_path / "rows.parquet", *rows)
    double = HubDouble()
    commit = double.commit("org/quiz", {"test.parquet": (tmp_path / "rows.parquet").read_bytes()})
    write(tmp_path / "m4forge.yaml", "mine")
    with serving(double.handler) as url:
        hub = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "0"}
        done = command("suggest", "org/quiz", "--set", "limit=3", "--json", cwd=tmp_path, **hub)

    assert done.returncode == 0, done.stderr
    said = json.loads(done.stdout)
    assert [(fit["task"], fit["items"]) for fit in said["tasks"] if fit["items"]] == [
        ("question_answering", 3)
    ]
    assert (tmp_path / "m4forge.yaml").read_text() == "mine"
    source = yaml.safe_load((tmp_path / said["recipe"]).read_text())["sources"]["quiz"]
    assert (source["kind"], source["path"], source["revision"]) == ("benchmark", "org/quiz", commit)


def test_each_source_of_pairs_has_its_own_doubt_and_none_is_passed_over_silently(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("m4forge.pipeline.suggest.variants", list)
    for site in "abcdefg":
        pairs(tmp_path / site)
    shutil.rmtree(tmp_path / "a/label")
    found = suggest(str(tmp_path), {}, Runner())
    assert ["No labels" in source.doubt for source in found.sources] == [False] * 5
    assert "No labels" in found.unread[0]
    assert "Only the first 6 of 7" in found.unread[1]
