"""Benchmarks in one table file."""

import base64
import csv
import json
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from m4forge import Drop, InputError
from m4forge.audit.benchmark import Place, Shown
from m4forge.audit.targets import Reading, read_benchmark
from m4forge.schemas.geometry import Box
from tests.sources.support import encoded, photo

PNG, JPEG = encoded(photo(1, (300, 200))), encoded(photo(2), "JPEG")
PNG64, JPEG64 = (base64.b64encode(data).decode() for data in (PNG, JPEG))
PETS = ("cat", "dog", "eel")


def row(**cells):
    usual = {"question": "Which?", "options": list(PETS), "answer": "B", "images": ["a.png"]}
    return {column: cell for column, cell in (usual | cells).items() if cell is not ...}


def write(path, rows):
    columns = list(dict.fromkeys(column for one in rows for column in one))
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("".join(f"{json.dumps(one)}\n" for one in rows))
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for line in (columns, *([str(one[column]) for column in columns] for one in rows)):
            book.active.append(line)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, columns, delimiter="\t" if path.suffix == ".tsv" else ",")
            writer.writeheader()
            writer.writerows(rows)


@pytest.fixture
def read(tmp_path):
    def write_and_read(*rows, suffix=".jsonl", **settings):
        path = tmp_path / f"quiz{suffix}"
        write(path, list(rows))
        return read_benchmark(str(path), Reading(**settings), tmp_path / "scratch")

    return write_and_read


def questions(benchmark):
    return [question for task in benchmark.tasks.values() for question in task]


def keys(benchmark):
    return [question.key for question in questions(benchmark)]


def pictures(question):
    return [(name, file and file.read_bytes()) for name, file in question.images]


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".parquet", ".csv", ".tsv", ".xlsx"])
def test_every_format_gives_the_same_question(read, tmp_path, suffix):
    (tmp_path / "a.png").write_bytes(PNG)
    options = ["[1, 2, 30, 40] in image 2", "None", "NA"]
    cells = row(ID="q1", Hint="Look.", options=options, images=["a.png", "b.png"], group_id="g")

    benchmark = read(cells, suffix=suffix)

    [question] = benchmark.tasks["quiz"]
    assert (question.id, question.text, question.context) == ("q1", "Which?", "Look.")
    assert (question.options, question.key, question.group) == (tuple(options), 1, "g")
    assert question.images == (Shown("a.png", tmp_path / "a.png"), Shown("b.png", None))
    assert question.places == ((Place(1, Box(1, 2, 30, 40)),), (), ())
    assert (benchmark.name, benchmark.faults, benchmark.notes) == ("quiz", {}, ())


@pytest.mark.parametrize(
    "cells",
    [
        {"options": ["A. cat", "B. dog", "C. eel"]},
        {"options": ["(a) cat", "(b) dog", "(c) eel"]},
        {"options": {"B": "dog", "A": "cat", "C": "eel", "D": None}},
        {"options": {"label": ["A", "B", "C"], "text": list(PETS)}},
        {"options": [{"text": pet} for pet in PETS]},
        {"options": json.dumps(PETS)},
        {"options": "['cat' 'dog'\n 'eel']"},
        {"options": "{'A': 'cat', 'B': 'dog', 'C': 'eel'}"},
        {"options": "A: cat\nB: dog\nC: eel"},
        {"options": "(A) cat, (B) dog, (C) eel"},
        {"options": "cat | dog | eel"},
        {"options": ..., "A": "cat", "B": "dog", "C": "eel", "D": "", "x": 3},
        {"options": ..., "option_a": "cat", "Option B": "dog", "option_c": "eel"},
        {"options": ..., "choice1": "cat", "choice2": "dog", "choice3": "eel"},
        {"options": ..., "question": "Which?\n(A) cat\n(B) dog\n(C) eel"},
        {"options": None, "question": "Which? A. cat B. dog C. eel"},
        {"question": "Which?\nA. cat\nB. dog\nC. eel"},
    ],
)
def test_ways_to_write_options(read, cells):
    [question] = questions(read(row(**cells)))
    assert (question.text, question.options, question.key) == ("Which?", PETS, 1)


@pytest.mark.parametrize(
    "options",
    [["A. thaliana", "C. elegans"], ["A. cat", "dog"], ["(A)", "(B)"], ["cat", "", "cat", ""]],
)
def test_options_that_stay_as_they_are(read, options):
    assert questions(read(row(options=options)))[0].options == tuple(options)


def test_text_around_inline_options_stays_in_the_question(read):
    text = "A: <image>\nB: <image>\nWhich?\nA. cat\nB. dog\nGive a letter."
    [question] = questions(read(row(question=text, options=...)))
    assert question.text == "A: <image>\nB: <image>\nWhich?\nGive a letter."
    assert question.options == ("cat", "dog")


def test_a_cell_is_never_run(read, tmp_path):
    cell = f"[open({str(tmp_path / 'ran')!r}, 'w'), 'dog']"
    assert keys(read(row(), row(options=cell, images=cell))) == [1]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "answer", ["B", "(B)", "b.", ["B"], "B. dog", "Answer: B", "dog", " Dog. ", ["dog"]]
)
def test_ways_to_write_the_answer(read, answer):
    assert keys(read(row(answer=answer))) == [1]


@pytest.mark.parametrize(
    ("options", "answers", "expected", "note"),
    [
        (PETS, [0, 1, 2], [0, 1, 2], "counted from 0"),
        (PETS, ["1", "2.0", "3"], [0, 1, 2], "counted from 1"),
        (["2", "1", "7"], ["1", "2", 7.0], [1, 0, 2], None),
        (["2", "1", "7"], [0, 1, 2], [0, 1, 2], "counted from 0"),
        (["B", "A", "neither"], ["A", "B", "C"], [0, 1, 2], None),
        (["B", "A", "neither"], ["A", "B", "neither"], [1, 0, 2], None),
        (["B", "A"], ["A", "B"], [0, 1], "answer=answer:text"),
        (["2", "1"], ["1", "2"], [1, 0], "answer=answer:from1"),
        (["cat", "cat", "hidden"], ["cat", "hidden"], [0, 2], None),
    ],
)
def test_the_whole_column_decides_what_an_answer_is(read, options, answers, expected, note):
    benchmark = read(*(row(options=options, answer=answer) for answer in answers))
    assert keys(benchmark) == expected
    assert [note in one for one in benchmark.notes] == ([True] if note else [])


def test_tasks_may_differ_in_kind_but_count_from_the_same_number(read):
    answers = [("a", "C"), ("b", "eel"), ("c", 0), ("c", 2), ("d", 2)]
    assert keys(read(*(row(task=task, answer=one) for task, one in answers))) == [2, 2, 0, 2, 2]


def test_positions_that_may_count_from_either_number_must_be_declared(read):
    rows = row(answer=..., label=1), row(answer=..., label=2)
    with pytest.raises(InputError, match=r"quiz.jsonl, row 1.*--column answer=label:from0"):
        read(*rows)
    assert keys(read(*rows, columns={"answer": "label:from0"})) == [1, 2]
    assert keys(read(*rows, columns={"answer": "label:from1"})) == [0, 1]


def test_rows_without_one_right_option_are_faults(read):
    none = [row(id=f"n{n}", answer=one) for n, one in enumerate(["D", None, "B. cat", "BAD"])]
    several = [row(id="s", task="odd", answer=one) for one in ["A, C", "AB", ["A", "B"]]]
    benchmark = read(row(), *none, *several)
    assert {task: len(found) for task, found in benchmark.tasks.items()} == {"quiz": 1, "odd": 0}
    assert benchmark.faults == {
        "quiz": [Drop("no right option", f"n{n}") for n in range(4)],
        "odd": [Drop("several right options", id) for id in ("s", "s#2", "s#3")],
    }


def test_ids_are_unique_in_a_task(read):
    benchmark = read(row(id="a"), row(id="a"), row(id="a#2"), row(), row(id="a", task="other"))
    assert [question.id for question in questions(benchmark)] == ["a", "a#3", "a#2", "4", "a"]


def test_open_questions_and_withheld_splits_are_counted(read):
    rows = [row(split="val"), row(split="test", answer="hidden"), row(split="test", answer=None)]
    rows.append(row(split="val", options=[], question="Image A: <image> Image B: <image> Why?"))
    benchmark = read(*rows)
    assert [question.split for question in questions(benchmark)] == ["val"]
    assert benchmark.faults == {}
    assert benchmark.notes == (
        "Left out 1 row with fewer than two options, such as quiz.jsonl, row 4.",
        "Left out 2 rows of split 'test', whose answers are withheld.",
    )
    with pytest.raises(InputError, match="--split"):
        read(*rows, split="test")


def test_a_vlmevalkit_tsv(read):
    def line(index, image, image_path="", split="dev"):
        options = {"A": "None", "B": "NA", "C": "", "answer": "A", "category": "count"}
        cells = {"index": index, "question": "How many?", "split": split, **options}
        return cells | {"image": image, "image_path": image_path}

    benchmark = read(
        line(0, "3.0"),
        line(1, PNG64, "x/one.png"),
        line(2, "1", "x/again.png"),
        line(3, str([JPEG64, PNG64]), str(["l.jpg", "r.png"]), split="test"),
        line(4, PNG64[:32765]),
        line(5, "99", "gone.png"),
        suffix=".tsv",
        split="dev",
    )

    assert {question.options for question in benchmark.tasks["count"]} == {("None", "NA")}
    assert {question.id: pictures(question) for question in questions(benchmark)} == {
        "0": [("l.jpg", JPEG), ("r.png", PNG)],
        "1": [("x/one.png", PNG)],
        "2": [("x/again.png", PNG)],
        "4": [(None, PNG[:24573])],
        "5": [("gone.png", None)],
    }


def test_vlmevalkits_m4bench_tsv(read):
    cells = {"index": 7, "query": "Same?\n(A) Yes\n(B) No", "response": "B"}
    cells |= {"image1": PNG64, "image2": JPEG64, "image1_path": "1.png", "image2_path": "2.jpg"}
    [question] = questions(read(cells, suffix=".tsv"))
    assert (question.id, question.options, question.key) == ("7", ("Yes", "No"), 1)
    assert pictures(question) == [("1.png", PNG), ("2.jpg", JPEG)]


def test_the_mmiu_layout(read, tmp_path):
    (tmp_path / "unzipped").mkdir()
    (tmp_path / "unzipped/0.jpg").write_bytes(JPEG)
    choices = "A: The second image\nB: The third image"
    cells = {"task": "retrieval", "question": "Which?", "context": f"Select from:\n{choices}"}
    cells |= {"options": choices, "input_image_path": ["./0.jpg", "1.jpg", "2.jpg"], "output": "A"}
    [question] = read(cells, suffix=".json", images=tmp_path / "unzipped").tasks["retrieval"]
    assert (question.context, question.places) == ("Select from:", ((Place(1),), (Place(2),)))
    assert pictures(question)[:2] == [("./0.jpg", JPEG), ("1.jpg", None)]


def test_the_muirbench_layout(read):
    images = [{"bytes": data, "path": f"{n}.img"} for n, data in enumerate([PNG, JPEG, b"junk"])]
    cells = row(idx="5", question="<image> fits?", options=["<image>", "<image>", "None"])
    del cells["images"]
    [question] = questions(read(cells | {"image_list": images}, suffix=".parquet"))
    assert question.places == ((Place(1),), (Place(2),), ())
    assert pictures(question) == [("0.img", PNG), ("1.img", JPEG), ("2.img", b"junk")]


def test_options_that_are_pictures(read):
    cells = row(options=[{"bytes": PNG, "path": "l"}, {"bytes": JPEG, "path": "r"}])
    [question] = questions(read(cells, suffix=".parquet"))
    assert (question.options, question.places) == (("<image>",) * 2, ((Place(1),), (Place(2),)))
    assert pictures(question) == [("a.png", None), ("l", PNG), ("r", JPEG)]


def test_the_subtlebench_layout_is_shuffled(read):
    cells = {"question": "Which?", "answer": "dog", "distractors": ["cat", "eel"]}
    rows = [cells | {"image_2": "0_2.png", "image_1": "0.png", "category": "state"}] * 90
    benchmark = read(*rows)
    assert {one.options[one.key] for one in benchmark.tasks["state"]} == {"dog"}
    assert min(map(keys(benchmark).count, range(3))) > 15
    assert [image.name for image in questions(benchmark)[0].images] == ["0.png", "0_2.png"]
    assert "shuffled" in benchmark.notes[0]
    assert read(*rows) == benchmark


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("http://127.0.0.1:9/a.png", [("http://127.0.0.1:9/a.png", None)]),
        ("in\\a.png; b, c.png", [("in\\a.png", PNG), ("b, c.png", None)]),
        (f"data:image/jpeg;base64,{JPEG64}", [(None, JPEG)]),
        ({"bytes": None, "path": "in/a.png"}, [("in/a.png", PNG)]),
        ("x_" * 200, [("x_" * 200, None)]),
        (None, []),
    ],
    ids=["url", "paths", "data url", "dict", "long name", "blank"],
)
def test_ways_to_write_images(read, tmp_path, cell, expected):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.png").write_bytes(PNG)
    assert pictures(questions(read(row(images=cell)))[0]) == expected


def test_mapped_columns_win_and_a_role_can_be_switched_off(read):
    cells = row(ask="Is it?", yes="Yes", no="No", right="No", l="l.png", r="r.png", category="c")
    columns = {"question": "ask", "options": "yes,no", "answer": "Right", "images": "l, r"}
    [question] = read(cells, columns=columns | {"task": ""}).tasks["quiz"]
    assert (question.text, question.options, question.key) == ("Is it?", ("Yes", "No"), 1)
    assert [image.name for image in question.images] == ["l.png", "r.png"]


def test_regions_are_used_only_if_they_are_ours(read):
    ours = [{"role": "option", "option": "B", "image": 1, "box": [1, 2, 3, 4]}]
    first, second = questions(read(row(regions=ours), row(regions=["Europe"])))
    assert first.places == ((), (Place(1, Box(1, 2, 3, 4)),), ())
    assert second.places == ((), (), ())


def test_a_table_without_an_image_column_says_how_to_name_it(read):
    assert "--column images=COLUMN" in read(row(images=..., photo="a.png")).notes[0]


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        ({"question": ...}, {}, "quiz.jsonl has no question column.*--column question="),
        ({"answer": ...}, {}, "--column answer=COLUMN. Its columns: question, options, images"),
        ({"options": ...}, {}, "quiz.jsonl, row 1 has no options.*--column options="),
        ({}, {"columns": {"anser": "answer"}}, "Did you mean 'answer'"),
        ({}, {"columns": {"images": "imgs"}}, "Did you mean 'images'"),
        ({"split": "test"}, {"split": "tests"}, "Did you mean 'test'"),
        ({}, {"config": "a"}, "Omit --config"),
        ({}, {"revision": "v1"}, "Omit --revision"),
    ],
)
def test_bad_input_is_explained(read, cells, settings, message):
    with pytest.raises(InputError, match=message):
        read(row(**cells), **settings)


def test_a_wrong_images_folder_is_explained(read, tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        read(row(), images=tmp_path / "absent")


@pytest.mark.parametrize(
    "target", ["quiz.jsonl", "org/quiz.tsv", "here/quiz", "./a/b", "a/b/c", "quiz", "", "x" * 300]
)
def test_a_mistyped_path_is_not_taken_for_a_hub_id(tmp_path, monkeypatch, target):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_benchmark(target, Reading(), tmp_path / "scratch")


def test_a_text_file_loads_no_heavy_library(tmp_path):
    write(tmp_path / "quiz.jsonl", [row()])
    script = (
        "import pathlib, sys; from m4forge.audit.targets import Reading, read_benchmark;"
        "read_benchmark('quiz.jsonl', Reading(), pathlib.Path('scratch'));"
        "print(sorted({'datasets', 'huggingface_hub', 'pyarrow', 'openpyxl'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"[]"
