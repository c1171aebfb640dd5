import io
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from m4forge import InputError, Reading
from m4forge.errors import PullError
from tests.hub_double import HubDouble
from tests.sources.support import cut_out, encoded, photo, read, reasons, save, serving, source

JPEG = encoded(photo(), "JPEG")
FRUIT = {"image": datasets.Image(), "label": datasets.ClassLabel(names=["green", "ripe"])}
TWO_CONFIGS = b"""---
configs:
- {config_name: pears, data_files: [{split: test, path: pears.parquet}]}
- {config_name: plums, data_files: [{split: test, path: plums.parquet}]}
---
"""


def parquet(features, *rows):
    def cell(value):
        return {"bytes": value, "path": None} if isinstance(value, bytes) else value

    records = [dict(zip(features, map(cell, row), strict=True)) for row in rows]
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records, datasets.Features(features).arrow_schema), file)
    return file.getvalue()


@pytest.fixture
def local(tmp_path):
    def write_and_read(files, **settings):
        (tmp_path / "data").mkdir(exist_ok=True)
        for name, content in files.items():
            (tmp_path / "data" / name).write_bytes(content)
        return read("hub", tmp_path, dataset="data", **settings)

    return write_and_read


def test_images_keep_their_bytes_and_labels_get_their_names(local):
    rows = (JPEG, 1), (b"junk", 0), (None, 0), (encoded(photo(1)), -1), (encoded(photo(2)), 0)
    files = {"test.parquet": parquet(FRUIT, *rows)}
    samples, drops = local(files, columns={"state": "label"}, metadata=["label"], limit=4)
    assert [sample.state for sample in samples] == ["ripe", None]
    assert samples[0].metadata == {"label": "ripe"}
    assert Path(samples[0].images[0].location).read_bytes() == JPEG
    assert reasons(drops) == ["corrupt image", "missing image"]
    assert drops[0].example.startswith("data (test), row 2")


def test_the_magicbrush_layout(local):
    features = {"img_id": datasets.Value("string"), "turn_index": datasets.Value("int32")}
    features |= dict.fromkeys(("source_img", "mask_img", "target_img"), datasets.Image())
    mask = encoded(cut_out((10, 12, 38, 34), (80, 60)))
    turns = [("42", turn, encoded(photo(turn)), mask, encoded(photo(turn + 1))) for turn in (1, 2)]
    columns = {"before": "source_img", "after": "target_img", "mask": "mask_img", "group": "img_id"}

    samples, _ = local({"dev.parquet": parquet(features, *turns)}, columns=columns)

    assert len({sample.id for sample in samples}) == 2
    changes = {(sample.group, sample.change.size, sample.change.boxes) for sample in samples}
    assert changes == {("42", (40, 30), ((5, 6, 19, 17),))}


def test_an_image_folder(local, tmp_path):
    for seed, label in enumerate(["green", "ripe"]):
        save(tmp_path / f"data/{label}/a.png", photo(seed))
    samples, _ = local({}, columns={"state": "label"})
    assert [sample.state for sample in samples] == ["green", "ripe"]


def test_a_saved_dataset(local, tmp_path):
    rows = {"image": [{"bytes": JPEG, "path": None}], "label": [1]}
    datasets.Dataset.from_dict(rows, datasets.Features(FRUIT)).save_to_disk(tmp_path / "data")
    (sample,), _ = local({}, columns={"state": "label"})
    assert sample.state == "ripe"


def test_a_file_that_declares_no_features(local):
    (sample,), _ = local({"train.jsonl": b'{"image": "http://host.invalid/a.jpg", "state": "x"}'})
    assert (sample.images[0].location, sample.state) == ("http://host.invalid/a.jpg", "x")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "one of: pears, plums"),
        ({"config": "pear"}, "Did you mean 'pears'"),
        ({"config": "pears", "split": "tests"}, "Did you mean 'test'"),
        ({"config": "pears", "columns": {"state": "lable"}}, "Did you mean 'label'"),
        ({"config": "plums"}, "cannot read"),
    ],
)
def test_a_wrong_name_or_file_is_explained(local, settings, message):
    files = {"pears.parquet": parquet(FRUIT, (JPEG, 0)), "plums.parquet": b"junk"}
    with pytest.raises(InputError, match=message):
        local(files | {"README.md": TWO_CONFIGS}, **settings)


def test_what_needs_no_network(tmp_path):
    pinned = source("hub", tmp_path, dataset="org/fruit", revision="a" * 40)
    absent = source("hub", tmp_path, dataset="./fruit")
    assert (pinned.revision(), pinned.missing()) == ("a" * 40, [])
    assert (absent.revision(), len(absent.missing())) == (None, 1)
    assert type(pinned).model_validate(pinned.model_dump()) == pinned


def test_being_offline_is_a_passing_fault(tmp_path):
    with pytest.raises(PullError, match="org/fruit"):
        read("hub", tmp_path, dataset="org/fruit", revision="a" * 40)


def read_at(commit, workspace, **settings):
    hub = source("hub", workspace.root, **settings)
    return list(hub.read(Reading("test", workspace, revision=commit)))


def revision_of(folder, **settings):
    return source("hub", folder, **settings).revision()


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """The double, and a process to call it from: the clients fix their endpoint on import."""
    double = HubDouble()
    spawn = multiprocessing.get_context("spawn")
    with serving(double.handler) as url, ProcessPoolExecutor(1, spawn) as client:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HF_ENDPOINT", url)
            patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hf")))
            patch.setenv("HF_HUB_OFFLINE", "0")
            patch.delenv("HF_TOKEN", raising=False)
            assert client.submit(os.getenv, "HF_ENDPOINT").result() == url

        def call(function, *arguments, **settings):
            return client.submit(function, *arguments, **settings).result()

        yield SimpleNamespace(commit=double.commit, broken=double.broken, call=call)


@pytest.mark.slow
@pytest.mark.parametrize("streaming", [True, False])
def test_the_resolved_commit_is_read_although_the_branch_moves(hub, workspace, streaming):
    settings = {
        "dataset": f"org/{streaming}",
        "streaming": streaming,
        "columns": {"state": "label"},
    }
    first = hub.commit(settings["dataset"], {"data/train-0.parquet": parquet(FRUIT, (JPEG, 0))})
    assert hub.call(revision_of, workspace.root, **settings) == first
    second = hub.commit(settings["dataset"], {"data/train-0.parquet": parquet(FRUIT, (JPEG, 1))})

    for commit, state in [(first, "green"), (second, "ripe")]:
        (sample,) = hub.call(read_at, commit, workspace, **settings)
        assert (sample.state, Path(sample.images[0].location).read_bytes()) == (state, JPEG)


@pytest.mark.parametrize("streaming", [True, False])
def test_an_image_folder_on_the_hub(hub, workspace, streaming):
    files = {"green/a.jpg": JPEG, "ripe/a.png": encoded(photo(1))}
    commit = hub.commit("org/folder", files)
    samples = hub.call(read_at, commit, workspace, dataset="org/folder", streaming=streaming)
    assert [Path(one.images[0].location).read_bytes() for one in samples] == list(files.values())


@pytest.mark.parametrize("streaming", [True, False])
def test_no_type_is_guessed_in_a_csv_file_on_the_hub(hub, workspace, streaming):
    text = b"image,question,answer\nhttp://127.0.0.1/a,Q,007\nhttp://127.0.0.1/b,Q,None\n"
    commit = hub.commit("org/csv", {"test.csv": text})
    samples = hub.call(read_at, commit, workspace, dataset="org/csv", streaming=streaming)
    assert [sample.question.answer for sample in samples] == ["007", "None"]


def test_only_a_failing_hub_is_worth_another_try(hub, workspace):
    hub.commit("org/fruit", {"train.parquet": parquet(FRUIT, (JPEG, 0))})
    hub.broken.add("org/down")
    with pytest.raises(PullError, match="503"):
        hub.call(revision_of, workspace.root, dataset="org/down")
    with pytest.raises(InputError, match="HF_TOKEN"):
        hub.call(revision_of, workspace.root, dataset="org/absent")
    with pytest.raises(InputError, match="HF_TOKEN"):
        hub.call(read_at, "a" * 40, workspace, dataset="org/absent")
    with pytest.raises(InputError, match="no such revision"):
        hub.call(revision_of, workspace.root, dataset="org/fruit", revision="v9")


@pytest.mark.parametrize("streaming", [True, False])
def test_no_type_is_guessed_in_an_image_folders_table(hub, workspace, streaming):
    answers = ["None", "NA", "007"]
    rows = "".join(f"{n}.png,Q,{answer}\n" for n, answer in enumerate(answers))
    files = {f"train/{n}.png": encoded(photo(n)) for n in range(3)}
    files["train/metadata.csv"] = f"file_name,question,answer\n{rows}".encode("utf-8-sig")
    commit = hub.commit("org/signs", files)
    samples = hub.call(read_at, commit, workspace, dataset="org/signs", streaming=streaming)
    assert [sample.question.answer for sample in samples] == answers


@pytest.mark.parametrize(("name", "column"), [("metadata.csv", "file_name"), ("a.csv", "image")])
def test_a_table_in_another_encoding_needs_it_named(local, name, column):
    files = {name: f"{column},category\na.jpg,jabłko\n".encode("cp1250")}
    files |= {"a.jpg": JPEG} if name == "metadata.csv" else {}
    with pytest.raises(InputError, match=r"not UTF-8 text.*`encoding`"):
        local(files)
    (sample,), _ = local(files, encoding="cp1250")
    assert sample.category == "jabłko"
