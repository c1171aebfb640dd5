"""Benchmarks in a dataset folder or on the Hub."""

import io
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from m4forge import InputError
from m4forge.audit.targets import Reading, read_benchmark
from m4forge.errors import PullError
from tests.audit.test_targets import JPEG, PNG, keys, pictures, questions, row
from tests.building import right_option
from tests.hub_double import HubDouble
from tests.sources.support import serving


def parquet(*rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(list(rows)), file)
    return file.getvalue()


def jsonl(*rows):
    return "\n".join(map(json.dumps, rows)).encode()


def card(*configs):
    return f"---\nconfigs: {json.dumps(configs)}\n---\n# A benchmark\n".encode()


def blink_files():
    def table(name, answer):
        cells = {"idx": f"{name}_1", "question": "Which?", "choices": ["a", "b"], "answer": answer}
        images = {"image_1": {"bytes": PNG, "path": f"{name}.png"}, "image_2": None}
        return parquet(cells | images | {"prompt": "Which?\n(A) a\n(B) b"})

    def config(name):
        splits = [{"split": split, "path": f"{name}/{split}-*"} for split in ("val", "test")]
        return {"config_name": name, "data_files": splits}

    return {"README.md": card(config("Jigsaw"), config("Depth"))} | {
        f"{name}/{split}-00000-of-00001.parquet": table(name, answer)
        for name in ("Depth", "Jigsaw")
        for split, answer in (("val", "(B)"), ("test", "hidden"))
    }


@pytest.fixture
def read(tmp_path):
    def write_and_read(files, **settings):
        for name, content in files.items():
            (tmp_path / "bench" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "bench" / name).write_bytes(content)
        return read_benchmark(str(tmp_path / "bench"), Reading(**settings), tmp_path / "scratch")

    return write_and_read


def splits(benchmark):
    return {task: [one.split for one in found] for task, found in benchmark.tasks.items()}


@pytest.mark.parametrize("naming", ["neutral", "path-named"])
def test_our_own_release_is_read_whole_and_left_alone(demo, tmp_path, naming):
    folder = demo.folder(naming)
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}

    benchmark = read_benchmark(str(folder), Reading(), tmp_path)

    assert list(benchmark.tasks) == [task.name for task in demo.report.tasks]
    for task, found in benchmark.tasks.items():
        for question, cells in zip(found, demo.rows(task, naming), strict=True):
            assert (question.id, question.group) == (cells["id"], cells["group_id"])
            assert question.text == cells["question"]
            assert question.options[question.key] == right_option(cells)
            assert pictures(question) == [(one["path"], one["bytes"]) for one in cells["images"]]
            assert [(at.image, list(at.box)) for own in question.places for at in own] == [
                (region["image"], region["box"]) for region in cells["regions"] if region["option"]
            ]
    assert (benchmark.faults, benchmark.notes) == ({}, ())
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_the_blink_layout(read):
    benchmark = read(blink_files())
    assert list(splits(benchmark).items()) == [("Jigsaw", ["val"]), ("Depth", ["val"])]
    assert pictures(benchmark.tasks["Depth"][0]) == [("Depth.png", PNG)]
    assert benchmark.notes == ("Left out 2 rows of split 'test', whose answers are withheld.",)
    narrowed = read({}, config="Depth", split="val")
    assert (splits(narrowed), narrowed.notes) == ({"Depth": ["val"]}, ())


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["data/test-00000-of-00002", "data/test-00001-of-00002"], {"bench": ["test", "test"]}),
        (["a/test/0000", "a/train-0", "b/dev"], {"a": ["test", "train"], "b": ["dev"]}),
        (["level-1", "contest"], {"level-1": [None], "contest": [None]}),
    ],
)
def test_without_a_card_paths_name_configs_and_splits(read, paths, expected):
    files = {f"{path}.parquet": parquet(row()) for path in paths}
    assert splits(read(files | {"all.json": b"[]", "README.md": b"# Notes"})) == expected


def test_image_paths_are_tried_beside_the_table_and_at_the_root(read):
    files = {"data/val.jsonl": jsonl(row(images=["a.png", "images/b.jpg"]))}
    [question] = questions(read(files | {"data/a.png": PNG, "images/b.jpg": JPEG}))
    assert pictures(question) == [("a.png", PNG), ("images/b.jpg", JPEG)]


def test_a_split_may_lack_the_answer_column(read):
    benchmark = read({"val.jsonl": jsonl(row()), "test.jsonl": jsonl(row(answer=...))})
    assert splits(benchmark) == {"bench": ["val"]}
    assert "withheld" in benchmark.notes[0]


def test_a_config_that_repeats_the_others_is_not_counted_twice(read):
    configs = {"config_name": "a", "data_dir": "a"}, {"config_name": "all", "data_files": "*/*"}
    files = {f"{task}/test.jsonl": jsonl(row(task=task), row(task=task)) for task in "ab"}
    benchmark = read(files | {"README.md": card(*configs)})
    assert splits(benchmark) == {"a": ["test", "test"], "b": ["test", "test"]}
    assert benchmark.notes == ("Left out 2 rows that an earlier config also holds.",)


@pytest.mark.parametrize("form", ["arrow", "parquet"])
def test_what_datasets_saves_with_class_labels(read, tmp_path, form):
    import datasets

    rows = [row(answer=0, images=[{"bytes": PNG, "path": "p.png"}])]
    labels = datasets.ClassLabel(names=["eel", "cat"])
    dataset = datasets.Dataset.from_list(rows).cast_column("answer", labels)
    if form == "arrow":
        datasets.DatasetDict(test=dataset).save_to_disk(tmp_path / "bench")
    else:
        dataset.to_parquet(tmp_path / "bench/test.parquet")
    benchmark = read({})
    assert (splits(benchmark), keys(benchmark)) == ({"bench": ["test"]}, [2])
    assert pictures(questions(benchmark)[0]) == [("p.png", PNG)]


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        ({"images.zip": b""}, {}, "holds no table"),
        ({"test.parquet": b"junk"}, {}, "not a readable Parquet"),
        ({"test.arrow": b"junk"}, {}, "not a readable Arrow"),
        ({"test.csv": b"question,answer\n"}, {}, "has no rows"),
        ({"README.md": b"---\nconfigs: [\n---\n"}, {}, "invalid YAML"),
        ({"README.md": card("a")}, {}, "malformed"),
        ({"README.md": card({"config_name": "a"})}, {}, "lacks the tables of its config 'a'"),
        (blink_files(), {"config": "depth"}, "Did you mean 'Depth'"),
        (blink_files(), {"split": "vall"}, "Did you mean 'val'"),
    ],
)
def test_a_bad_folder_is_explained(read, files, settings, message):
    with pytest.raises(InputError, match=message):
        read(files, **settings)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """The double, and a process to call it from: the client fixes its endpoint on import."""
    double = HubDouble()
    spawn = multiprocessing.get_context("spawn")
    with serving(double.handler) as url, ProcessPoolExecutor(1, spawn) as client:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HF_ENDPOINT", url)
            patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hf")))
            patch.setenv("HF_HUB_OFFLINE", "0")
            patch.delenv("HF_TOKEN", raising=False)
            assert client.submit(os.getenv, "HF_ENDPOINT").result() == url

        def read(target, scratch, **settings):
            return client.submit(read_benchmark, target, Reading(**settings), scratch).result()

        yield SimpleNamespace(commit=double.commit, broken=double.broken, read=read)


def test_every_config_on_the_hub(hub, tmp_path):
    hub.commit("org/blink", blink_files())
    benchmark = hub.read("org/blink", tmp_path)
    assert (benchmark.name, list(benchmark.tasks)) == ("org/blink", ["Jigsaw", "Depth"])
    assert pictures(benchmark.tasks["Depth"][0]) == [("Depth.png", PNG)]
    assert not list(tmp_path.rglob("*.parquet"))
    narrowed = hub.read("org/blink", tmp_path, config="Depth", split="val")
    assert (splits(narrowed), narrowed.notes) == ({"Depth": ["val"]}, ())


def test_a_revision_on_the_hub(hub, tmp_path):
    first = hub.commit("org/quiz", {"test.jsonl": jsonl(row(answer="A"))})
    hub.commit("org/quiz", {"test.jsonl": jsonl(row(answer="C"))})
    assert keys(hub.read("org/quiz", tmp_path, revision=first)) == [0]
    assert keys(hub.read("org/quiz", tmp_path)) == [2]


def test_only_named_images_of_the_repository_are_fetched(hub, tmp_path):
    (tmp_path / "a.png").write_bytes(JPEG)
    table = jsonl(row(images=["a.png", str(tmp_path / "a.png")]))
    hub.commit("org/loose", {"data/test.jsonl": table, "a.png": PNG, "unused.png": PNG})

    [question] = questions(hub.read("org/loose", tmp_path / "first"))
    assert [data for _, data in pictures(question)] == [PNG, None]
    assert [path.name for path in (tmp_path / "first").rglob("*.png")] == ["a.png"]

    [question] = questions(hub.read("org/loose", tmp_path / "second", images=tmp_path))
    assert pictures(question)[0] == ("a.png", JPEG)
    assert not list((tmp_path / "second").rglob("*.png"))


def test_what_goes_wrong_on_the_hub_is_explained(hub, tmp_path):
    hub.commit("org/known", {"test.jsonl": jsonl(row())})
    hub.broken.add("org/down")
    with pytest.raises(InputError, match="HF_TOKEN"):
        hub.read("org/absent", tmp_path)
    with pytest.raises(InputError, match="no such revision"):
        hub.read("org/known", tmp_path, revision="v9")
    with pytest.raises(PullError, match="503"):
        hub.read("org/down", tmp_path)
