"""Published benchmarks as sources: their layouts, merging, and the way to a new release."""

import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from pydantic import ValidationError

from m4forge import InputError
from m4forge.audit.targets import Reading, read_benchmark
from m4forge.sources.benchmarks.recognition import layout_of
from tests.mmiu.checks import try_entry
from tests.sources.support import encoded, read, reasons, save, scenery, source, write_lines

NONE = "None of the choices provided"
ASKED = "Which point matches?"


def picture(seed):
    return Image.fromarray(scenery(seed, (96, 64), 32))


def embedded(*seeds):
    return [{"bytes": encoded(picture(seed)), "path": "same.png"} for seed in seeds]


def parquet(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(list(rows)), path)


def seeds_of(sample):
    known = [np.asarray(picture(seed), float) for seed in range(8)]
    shown = [np.asarray(Image.open(one.location).resize((96, 64))) for one in sample.images]
    return [int(np.argmin([np.abs(one - other).mean() for other in known])) for one in shown]


def mmiu_row(*seeds, options="A: Point A\nB: Point B", output="B", **cells):
    return {
        "task": "matching_blink",
        "visual_input_component": "natural image",
        "source": "blink",
        "options": options,
        "question": ASKED,
        "context": f"REF is circled. {ASKED}\nSelect from the following choices.\n{options}\n",
        "input_image_path": [f"./2D-spatial/m/{seed}.jpg" for seed in seeds],
        "output": output,
    } | cells


def blink_row(*seeds, answer="(B)"):
    listed = "Select from the following choices.\n(A) Point A\n(B) Point B"
    return {
        "idx": "val_1",
        "sub_task": "Matching",
        "question": ASKED,
        "choices": ["Point A", "Point B"],
        "prompt": f"REF is circled. {ASKED}\n{listed}",
        "answer": answer,
        **dict(zip(("image_1", "image_2", "image_3"), [*embedded(*seeds), None], strict=False)),
    }


def muir_row(idx, seeds, answer, twin=None, **cells):
    return {
        "idx": idx,
        "task": "Retrieval",
        "image_relation": "Partial Similarity",
        "image_type": "Photography",
        "question": "Which shows the place in <image> again?",
        "options": ["<image>", NONE, "<image>"],
        "answer": answer,
        "image_list": embedded(*seeds),
        "counterpart_idx": twin,
    } | cells


@pytest.fixture
def folder(tmp_path):
    for seed in range(8):
        save(tmp_path / f"mmiu/2D-spatial/m/{seed}.jpg", picture(seed).resize((144, 96)))
    return tmp_path


@pytest.fixture
def mmiu(folder):
    def write_and_read(*rows, **settings):
        (folder / "mmiu/all.json").write_text(json.dumps(rows))
        return read("benchmark", folder, **(settings or {"path": "mmiu"}))

    return write_and_read


def test_mmiu(mmiu, folder):
    matrices = "A: [1 0\n0 1]\nB: [2 0\n0 2]"
    [sample], drops = mmiu(mmiu_row(2, 1, options=matrices), path="mmiu", license="MIT")
    question = sample.question
    assert (seeds_of(sample), sample.license, drops) == ([2, 1], "MIT", [])
    assert (question.context, question.text) == (f"REF is circled. {ASKED}", ASKED)
    assert (question.options, question.answer) == (("[1 0\n0 1]", "[2 0\n0 2]"), "[2 0\n0 2]")
    assert sample.metadata == {
        "benchmark": "mmiu",
        "source_task": "matching_blink",
        "relationship": "2D-spatial",
        "domain": "natural image",
        "origin": "blink",
    }
    assert layout_of(folder / "mmiu") == layout_of(folder / "mmiu/all.json") == "mmiu"


@pytest.mark.parametrize("top", ["", "3D-spatial/"])
def test_mmius_images_are_taken_out_of_its_archives(mmiu, folder, top):
    with zipfile.ZipFile(folder / "mmiu/3D-spatial.zip", "w") as archive:
        archive.writestr(f"{top}t/a.png", encoded(picture(3)))
    rows = [mmiu_row(input_image_path=[f"./3D-spatial/t/{name}.png"]) for name in "ab"]
    [sample], drops = mmiu(*rows)
    assert (seeds_of(sample), reasons(drops)) == ([3], ["missing image"])


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"output": "E"}, "answer is not an option"),
        ({"output": "A, B"}, "several right options"),
        ({"output": None}, "answer withheld"),
        ({"context": "A: hot\nB: red"}, "its text lists other options than its own"),
        ({"question": "Is option (B) it?"}, "its text names an option by its letter"),
        ({"question": "<image> <image> <image>?"}, "more or fewer image marks than images"),
    ],
)
def test_rows_that_cannot_be_kept(mmiu, cells, reason):
    fine = mmiu_row(3, 4, options="A: hot\nB: cold", question="Take option A or B.")
    samples, [drop] = mmiu(fine, mmiu_row(1, 2, options="A: hot\nB: cold") | cells)
    assert len(samples) == 1
    assert drop.reason.startswith(reason)
    assert drop.example.startswith("mmiu: all.json, row 2")


def test_muirbench(tmp_path):
    rows = muir_row("1", (0, 1, 2), "C", "2"), muir_row("2", (3, 1, 4), "B", "1")
    parquet(tmp_path / "muir/data/test-00000-of-00001.parquet", *rows)
    (original, twin), _ = read("benchmark", tmp_path, path="muir")
    question = original.question
    assert (question.options, question.answer) == (("Image 2", NONE, "Image 3"), "Image 3")
    assert question.text.endswith("in <image> again?\nImage 2: <image>\nImage 3: <image>")
    assert (seeds_of(original), seeds_of(twin)) == ([0, 1, 2], [3, 1, 4])
    assert (twin.group, twin.metadata["counterpart_id"]) == (original.group, original.id)
    assert ("answerable" in original.metadata, twin.metadata["answerable"]) == (False, "false")
    assert original.metadata["relationship"] == "Partial Similarity"
    assert layout_of(tmp_path / "muir") == "muirbench"


def test_blink(tmp_path):
    parquet(tmp_path / "blink/Matching/val-0.parquet", blink_row(1, 0))
    parquet(tmp_path / "blink/Matching/test-0.parquet", blink_row(2, 3, answer="hidden"))
    parquet(tmp_path / "blink/Matching/train-0.parquet", blink_row(4, 5))
    [sample], drops = read("benchmark", tmp_path, path="blink")
    assert (sample.question.context, sample.question.text) == ("REF is circled.", ASKED)
    assert (seeds_of(sample), sample.question.answer) == ([1, 0], "Point B")
    assert reasons(drops) == ["answer withheld", "in a training split"]
    [sample], drops = read("benchmark", tmp_path, path="blink", split="train")
    assert (seeds_of(sample), drops, layout_of(tmp_path / "blink")) == ([4, 5], [], "blink")


@pytest.mark.parametrize("nested", [False, True])
def test_subtlebench(folder, nested):
    labels = {"category": "state", "domain": "natural", "source": "kitchens"}
    row = {f"image_{n}": f"2D-spatial/m/{n}.jpg" for n in (2, 1)}
    row |= {"question": "Which is riper?", "answer": "B", "distractors": ["A"]}
    write_lines(folder / "mmiu/data/val.jsonl", row | ({"metadata": labels} if nested else labels))
    [sample], _ = read("benchmark", folder, path="mmiu/data/val.jsonl", tasks="state")
    assert (seeds_of(sample), sample.question.answer) == ([1, 2], "B")
    assert (sample.metadata["category"], sample.metadata["domain"]) == ("state", "natural")
    assert layout_of(folder / "mmiu") == "subtlebench"


def test_mmrb(mmiu, folder):
    steps = [[{"reasoning step": 1, "reasoning type": "Draw Conclusion", "rationale": "So."}]]
    shared = {"index": 0, "subtask": "story", "reasoning_steps": steps}
    shared |= {"image_paths": [f"2D-spatial/m/{seed}.jpg" for seed in (3, 2, 1)]}
    chosen = shared | {"question_type": "multi-choice", "answer": "B"}
    (pictured, backwards, free), drops = mmiu(
        chosen
        | {"question": "After {image#1}? A. {image#2} B. {image#3}"}
        | {"options": ["A. <image>", "B. <image>"]},
        chosen
        | {"question": "Is {image#3} like {image#1}? A. Yes B. No", "options": ["Yes", "No"]},
        shared
        | {"question": "{image#1}{image#2}{image#3}\nA: Where?\nB: Here.\nWho?"}
        | {"question_type": "free-form", "options": None, "answer": "none"},
    )
    assert (seeds_of(pictured), pictured.question.answer, drops) == ([3, 2, 1], "Image 3", [])
    assert pictured.question.text == "After <image>?\nImage 2: <image>\nImage 3: <image>"
    assert (backwards.question.text, backwards.question.answer) == (
        "Is Image 3 like Image 1?",
        "No",
    )
    assert (free.question.options, free.question.answer) == ((), "none")
    assert free.question.text == "<image><image><image>\nA: Where?\nB: Here.\nWho?"
    assert json.loads(free.metadata["reasoning_steps"]) == steps
    assert layout_of(folder / "mmiu") == "mmrb"


def test_a_question_on_reencoded_images_is_kept_once_unless_its_keys_conflict(mmiu, folder):
    dotted = np.array(picture(7))
    dotted[30:34, 40:44] ^= 128
    marked = blink_row(6, 7) | {"image_2": {"bytes": encoded(Image.fromarray(dotted)), "path": ""}}
    rows = blink_row(0, 1), blink_row(2, 3, answer="(A)"), blink_row(5, 4), marked
    parquet(folder / "blink.parquet", *rows)
    paths = [{"path": "blink.parquet", "name": "blink", "license": "Apache-2.0"}, "mmiu"]
    samples, drops = mmiu(*(mmiu_row(seed, seed + 1) for seed in (0, 2, 4, 6)), paths=paths)
    assert [(seeds_of(sample), sample.license) for sample in samples] == [
        *((seeds, "Apache-2.0") for seeds in ([0, 1], [5, 4], [6, 7])),
        *((seeds, "unknown") for seeds in ([4, 5], [6, 7])),
    ]
    conflict = "copies of a question differ in their answers"
    assert reasons(drops) == [conflict, conflict, "copy of another question"]
    assert all(part in drops[0].example for part in ("row 2 ('Point A')", "row 2 ('Point B')"))


def test_image_options_are_compared_by_their_pixels_and_twins_are_no_conflict(tmp_path):
    worded = {"question": "How many in <image>?"}
    rows = [
        muir_row("1", (0, 1, 2), "A"),
        muir_row("2", (0, 2, 1), "C"),
        muir_row("3", (3,), "A", options=["2", "3", NONE], **worded),
        muir_row("4", (3,), "C", options=["4", "3", NONE], **worded),
    ]
    parquet(tmp_path / "muir.parquet", *rows)
    samples, drops = read("benchmark", tmp_path, path="muir.parquet")
    assert [sample.metadata["source_id"] for sample in samples] == ["1", "3", "4"]
    assert reasons(drops) == ["copy of another question"]


def test_a_sharp_and_a_soft_version_in_either_order_are_two_questions(tmp_path):
    sharp = picture(0)
    soft = {"bytes": encoded(sharp.point(lambda value: value * 0.97)), "path": ""}
    rows = [blink_row(0, 0) | {"image_2": soft}, blink_row(0, 0, answer="(A)") | {"image_1": soft}]
    parquet(tmp_path / "blink.parquet", *rows)
    assert read("benchmark", tmp_path, path="blink.parquet")[1] == []


def test_bad_settings_and_unknown_layouts(mmiu, folder):
    with pytest.raises(InputError, match="Did you mean 'matching_blink'"):
        mmiu(mmiu_row(1), path="mmiu", tasks=["matching"])
    with pytest.raises(InputError, match="Omit `config`"):
        mmiu(mmiu_row(1), path="mmiu/all.json", config="all")
    with pytest.raises(InputError, match=r"none of the known layouts.*`kind: table`"):
        mmiu({"image": "a.png", "question": "Why?", "answer": "So."})
    with pytest.raises(ValidationError, match="give each a `name`"):
        source("benchmark", folder, paths=["mmiu/all.json", "other/all.json"])
    assert source("benchmark", folder, path="mmiu/absent").missing()
    assert [layout_of(folder / name) for name in ("mmiu", "absent", "mmiu/2D-spatial")] == [
        None
    ] * 3


def audited_files(folder, target):
    benchmark = read_benchmark(str(folder / target), Reading(), folder / "scratch")
    [questions] = benchmark.tasks.values()
    return [[shown.file and shown.file.read_bytes() for shown in one.images] for one in questions]


@pytest.mark.parametrize("unpacked", [True, False])
def test_mmius_zips_lack_the_first_folder_of_its_paths(mmiu, folder, unpacked):
    with zipfile.ZipFile(folder / "mmiu/High-level-obj-semantic.zip", "w") as archive:
        archive.writestr("t/a.png", encoded(picture(3)))
        if unpacked:
            archive.extractall(folder / "mmiu")
    if unpacked:
        (folder / "mmiu/High-level-obj-semantic.zip").unlink()

    [sample], _ = mmiu(mmiu_row(input_image_path=["./High-level-obj-semantic/t/a.png"]))

    assert (seeds_of(sample), sample.metadata["relationship"]) == ([3], "High-level-obj-semantic")
    assert audited_files(folder, "mmiu") == [[encoded(picture(3))]]


def test_mmius_longest_question_becomes_an_item(mmiu, folder):
    for seed in range(62):
        save(folder / f"mmiu/2D-spatial/m/{seed}.jpg", picture(seed))
    mmiu(mmiu_row(*range(62)))
    tried = try_entry(folder, {"kind": "benchmark", "path": "mmiu"}, "question_answering", 1)
    assert [len(item.images) for item in tried.items] == [62]


def test_subtlebenchs_urls_are_read_from_the_local_copy(tmp_path, site):
    def row(first, second):
        url = f"{site.url}/datasets/org/bench/resolve/main/images/a%20b"
        images = {"image_1": f"{url}/{first}.png", "image_2": f"{url}/{second}.png"}
        return images | {"question": f"Q{second}?", "answer": "up", "distractors": ["down"]}

    write_lines(tmp_path / "bench/data/test.jsonl", row(1, 2), row(1, 3))
    samples, _ = read("benchmark", tmp_path, path="bench")
    assert [sample.images[0].location.startswith(site.url) for sample in samples] == [True, True]

    files = [save(tmp_path / f"bench/images/a b/{n}.png", picture(n)) for n in (1, 2)]
    [sample], drops = read("benchmark", tmp_path, path="bench")
    assert [image.location for image in sample.images] == list(map(str, files))
    assert (reasons(drops), site.requests) == (["missing image"], [])
    assert audited_files(tmp_path, "bench")[0] == [file.read_bytes() for file in files]
