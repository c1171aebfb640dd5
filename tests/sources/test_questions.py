import json

import datasets
import pytest

from m4forge import InputError
from m4forge.schemas.sample import Question
from tests.sources.support import encoded, photo, read, reasons, save, write_lines

COLOURS = ["red", "green", "blue"]


@pytest.fixture
def csv(tmp_path):
    def write_and_read(text, **settings):
        (tmp_path / "q.csv").write_text(text)
        return read("table", tmp_path, path="q.csv", **settings)

    return write_and_read


@pytest.fixture
def rows(tmp_path):
    def write_and_read(*rows, **settings):
        usual = {"image": "a.jpg", "question": "What?", "answer": "red"}
        write_lines(tmp_path / "q.jsonl", *(usual | row for row in rows))
        return read("table", tmp_path, path="q.jsonl", **settings)

    return write_and_read


def names(sample):
    return [image.name for image in sample.images]


def answers(samples):
    return [sample.question.answer for sample in samples]


def test_a_row_becomes_a_question(csv):
    text = "Image,Question,Answer,Accepted,Context,type\na.jpg,What?, A cat. ,cat; kitten,Look.,pet"
    (sample,), _ = csv(text, columns={"kind": "type"})
    assert sample.question == Question(
        text="What?", answer="A cat.", accepted=("cat", "kitten"), context="Look.", kind="pet"
    )
    assert (sample.group, sample.ordered) == ("a.jpg", False)


def test_the_vqa_rad_layout(tmp_path):
    row = {"qid": 1, "image_name": "s.jpg", "answer": 4, "question": "How many?"}
    (tmp_path / "trainset.json").write_text(json.dumps([row]))
    columns = {"image": "image_name", "id": "qid"}
    (sample,), _ = read("table", tmp_path, path="trainset.json", images="images", columns=columns)
    assert (sample.id, sample.question.answer) == ("1", "4")
    assert sample.images[0].location == str(tmp_path / "images/s.jpg")


@pytest.mark.parametrize("kind", ["table", "hub"])
def test_answers_in_a_csv_file_stay_as_written(tmp_path, kind):
    written = ["None", "NA", "007", "0", "1.50", "[2, 0, 1]", "(a, b)", "a; b", "TRUE"]
    lines = [f'{number:03d},a.jpg,Q,"{answer}"' for number, answer in enumerate(written)]
    (tmp_path / "data").mkdir()
    (tmp_path / "data/test.csv").write_text("\n".join(["id,image,question,answer", *lines]))
    settings = {"path": "data/test.csv"} if kind == "table" else {"dataset": "data"}
    samples, _ = read(kind, tmp_path, **settings)
    assert answers(samples) == written
    assert samples[1].id == "001"


@pytest.mark.parametrize(
    ("cell", "answer", "accepted"),
    [
        (0, "0", ()),
        (2.5, "2.5", ()),
        (False, "false", ()),
        (["a", "b", " b", ""], "b", ("a",)),
        (["a", "b"], "a", ("b",)),
        ([{"answer": "x"}, {"answer": "y"}, {"answer": "y"}], "y", ("x",)),
        ({"answer": ["x", "y", "y"], "answer_id": [1, 2, 3]}, "y", ("x",)),
        ("['a', 'b', 'b']", "b", ("a",)),
        ([3, 2, 2], "2", ("3",)),
        ([0, 0, 30, 40], "[0, 0, 30, 40]", ()),
        ([2, 0, 1], "[2, 0, 1]", ()),
        ("half \ud83d", "half ?", ()),
    ],
)
def test_json_answers(rows, cell, answer, accepted):
    (sample,), _ = rows({"answer": cell})
    assert (sample.question.answer, sample.question.accepted) == (answer, accepted)


@pytest.mark.parametrize(
    "options",
    [
        {"options": COLOURS},
        {"choices": json.dumps(COLOURS)},
        {"options": "A. red\nB. green\nC. blue"},
        {"options": ["(A) red", "(B) green", "(C) blue"]},
        {"options": "red|green|blue"},
        {"options": "red, green, blue"},
        {"A": "red", "B": "green", "C": "blue", "D": None},
        {"option_3": "blue", "option_1": "red", "option_2": "green"},
        {"question": "What?\nA. red\nB. green\nC. blue"},
        {"question": "What?\nA. red\nB. green\nC. blue", "options": COLOURS},
    ],
)
def test_options_in_every_form(rows, options):
    (sample,), _ = rows({**options, "answer": "B"})
    assert sample.question == Question(text="What?", answer="green", options=tuple(COLOURS))


@pytest.mark.parametrize("given", [["A", "(c)"], ["Red", "blue."], [0, 2], [1, 3], ["A", "blue"]])
def test_an_answer_becomes_its_options_text(rows, given):
    samples, _ = rows(*({"options": COLOURS, "answer": answer} for answer in given))
    assert answers(samples) == ["red", "blue"]


@pytest.mark.parametrize(
    ("options", "answer_is", "answer"),
    [(COLOURS, "from1", "red"), (["2", "0", "1"], "text", "1"), (["2", "0", "1"], "from0", "0")],
)
def test_an_answer_with_two_meanings_is_not_guessed(rows, options, answer_is, answer):
    row = {"options": options, "answer": 1}
    with pytest.raises(InputError, match=rf"q.jsonl, row 1.*answer_is: {answer_is}"):
        rows(row)
    assert answers(rows(row, answer_is=answer_is)[0]) == [answer]


def test_a_letter_among_texts_counts_unless_the_options_are_letters(rows):
    given = [
        (COLOURS, "red"),
        (COLOURS, "blue"),
        (COLOURS, "green"),
        (COLOURS, "B"),
        ("A|C|D", "B"),
    ]
    samples, drops = rows(*({"options": options, "answer": one} for options, one in given))
    assert answers(samples) == ["red", "blue", "green", "green"]
    assert reasons(drops) == ["answer is not an option"]


def test_blank_and_repeated_options_keep_their_letters_but_are_left_out(rows):
    (sample,), _ = rows({"options": ["red", "", "red", "blue"], "answer": "D"})
    assert (sample.question.answer, sample.question.options) == ("blue", ("red", "blue"))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"question": " "}, "blank question"),
        ({"answer": None}, "blank answer"),
        ({"answer": [""]}, "blank answer"),
        ({"question": ["a"]}, "question is not text"),
        ({"answer": {"x": 1}}, "answer is not text"),
        ({"options": COLOURS, "answer": "pink"}, "answer is not an option"),
        ({"options": COLOURS, "answer": "A, C"}, "several right options"),
        ({"options": COLOURS, "answer": ["A", "C"]}, "several right options"),
        ({"image": []}, "missing image"),
        ({"image": ["a.jpg", None]}, "missing image"),
    ],
)
def test_a_faulty_row_is_dropped_by_number(rows, row, reason):
    samples, (drop,) = rows({"options": COLOURS, "answer": "A"}, row)
    assert (len(samples), drop.reason) == (1, reason)
    assert drop.example.startswith("q.jsonl, row 2")


@pytest.mark.parametrize(
    "cells",
    [
        {"image": ["b.jpg", "a.jpg"]},
        {"image": None, "images": '["b.jpg", "a.jpg"]'},
        {"image": "b.jpg; a.jpg;"},
        {"image": "b.jpg|a.jpg"},
        {"image": "b.jpg, a.jpg"},
        {"image": None, "image_10": "a.jpg", "image_2": "b.jpg", "image_11": ""},
    ],
)
def test_several_images_keep_their_order(rows, cells):
    (sample,), _ = rows(cells, ordered=True)
    assert (names(sample), sample.group, sample.ordered) == (["b.jpg", "a.jpg"], "b.jpg", True)


def test_a_separator_within_a_name_splits_nothing(rows, tmp_path):
    save(tmp_path / "a;b.jpg")
    urls = ["http://127.0.0.1/a;v=1", "http://127.0.0.1/b"]
    samples, _ = rows({"image": "a;b.jpg"}, {"image": ";".join(urls)})
    assert list(map(names, samples)) == [["a;b.jpg"], urls]


def test_images_and_options_can_be_mapped_to_several_columns(csv):
    columns = {"images": ["right", "left"], "options": ["one", "two"]}
    (sample,), _ = csv("left,right,question,one,two,answer\nl,r,Q,x,y,B", columns=columns)
    assert (names(sample), sample.question.answer) == (["r", "l"], "y")


def test_an_answer_image_goes_last(csv):
    (sample,), drops = csv("answer_image,images,question\nz,a;b,Which?\n,a,Which?")
    assert (names(sample), sample.question.answer) == (["a", "b", "z"], None)
    assert reasons(drops) == ["blank answer"]


def test_ids_depend_on_no_other_row(rows):
    changes = [{"context": "C"}, {"question": "Why?"}, {"image": "a.jpg;b"}, {"options": COLOURS}]
    samples, _ = rows(*changes, {})
    (alone,), _ = rows({})
    assert len({sample.id for sample in samples}) == 5
    assert samples[-1].id == alone.id


def test_a_hub_dataset_with_lists_of_embedded_images(tmp_path):
    files = [{"bytes": encoded(photo(seed)), "path": None} for seed in range(2)]
    features = {
        "images": datasets.List(datasets.Image()),
        "question": datasets.Value("string"),
        "choices": datasets.List(datasets.Value("string")),
        "label": datasets.Value("int64"),
    }
    table = {
        "images": [files, files[::-1]],
        "question": ["Q", "Q"],
        "choices": [COLOURS, COLOURS],
        "label": [0, 2],
    }
    datasets.Dataset.from_dict(table, datasets.Features(features)).save_to_disk(tmp_path / "data")
    samples, _ = read("hub", tmp_path, dataset="data", columns={"answer": "label"})
    assert answers(samples) == ["red", "blue"]
    assert len(set(names(samples[0]))) == 2
    assert names(samples[0]) == names(samples[1])[::-1]


def test_labelled_images_with_a_stray_question_column_stay_labelled_images(csv):
    (sample,), _ = csv("image,state,question\na.jpg,ripe,sure?")
    assert (sample.id, sample.state, sample.question) == ("a.jpg", "ripe", None)


@pytest.mark.parametrize(
    ("header", "columns", "absent"),
    [
        ("image_name,question,answer", {}, "image"),
        ("images,question,reply", {}, "answer"),
        ("image,query,reply", {"answer": "reply"}, "question"),
    ],
)
def test_an_absent_column_is_explained(csv, header, columns, absent):
    with pytest.raises(InputError, match=rf"q.csv has no .*columns: \{{{absent}: NAME"):
        csv(f"{header}\na,b,c", columns=columns)
