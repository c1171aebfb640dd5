import json
import shutil
from pathlib import Path

import pytest

from m4forge import InputError
from m4forge.schemas.sample import Question
from tests.sources.support import read, reasons, save

ASKED = {"question_id": 1, "image_id": 42, "question": "What?"}
ANSWERED = {
    "question_id": 1,
    "question_type": "what",
    "multiple_choice_answer": "cat",
    "answers": [{"answer": "kitten"}, {"answer": "cat"}],
}
A_OKVQA = ASKED | {
    "choices": ["1", "0", "2"],
    "correct_choice_idx": 0,
    "direct_answers": ["one", "one", "1"],
}


@pytest.fixture
def vqa(tmp_path):
    save(tmp_path / "val/COCO_val2014_000000000042.jpg")

    def write_and_read(questions, annotations=None, **settings):
        (tmp_path / "q.json").write_text(json.dumps(questions))
        if annotations is not None:
            (tmp_path / "a.json").write_text(json.dumps({"annotations": annotations}))
            settings["annotations"] = "a.json"
        return read("vqa", tmp_path, questions="q.json", **settings)

    return write_and_read


def test_the_vqa_layout(vqa):
    (sample,), drops = vqa({"questions": [ASKED]}, [ANSWERED])
    assert sample.question == Question(
        text="What?", answer="cat", accepted=("kitten",), kind="what"
    )
    assert (sample.id, sample.group, drops) == ("1", "COCO_val2014_000000000042.jpg", [])


def test_the_a_okvqa_layout(vqa):
    (sample,), _ = vqa([A_OKVQA])
    assert sample.question == Question(
        text="What?", answer="1", accepted=("one",), options=("1", "0", "2")
    )


def test_images_are_found_in_several_folders_or_else_by_url(vqa, tmp_path):
    save(tmp_path / "train/000000000007.jpg")
    save(tmp_path / "val/masks/000000000007.png")
    questions = [A_OKVQA | {"question_id": id, "image_id": id} for id in (42, "7", 9)]
    samples, _ = vqa(questions, images=["val", "train"], image_url="http://127.0.0.1/{file_name}")
    assert [sample.images[0].location for sample in samples] == [
        str(tmp_path / "val/COCO_val2014_000000000042.jpg"),
        str(tmp_path / "train/000000000007.jpg"),
        "http://127.0.0.1/000000000009.jpg",
    ]


def test_both_files_may_lie_in_one_zip_at_a_url(vqa, tmp_path, site):
    expected, _ = vqa([ASKED], [ANSWERED])
    archive = shutil.make_archive(tmp_path.with_suffix(".packed"), "zip", tmp_path)
    site.pages["/vqa.zip"] = Path(archive).read_bytes()
    url = f"{site.url}/vqa.zip"
    settings = {"questions": url, "annotations": url, "member": "q.json", "images": "val"}
    with pytest.raises(InputError, match=r"Set `annotations_member` to one of: a.json, q.json"):
        read("vqa", tmp_path, **settings)
    assert read("vqa", tmp_path, annotations_member="a.json", **settings)[0] == expected
    assert site.requests == ["/vqa.zip"]


def test_faulty_entries_are_counted(vqa):
    faults = [{"image_id": 5}, {"correct_choice_idx": 3}, {"choices": None}, {"question": ""}]
    samples, drops = vqa([A_OKVQA, "text", *(A_OKVQA | fault for fault in faults)])
    assert len(samples) == 1
    assert [drop.reason for drop in drops] == [
        "malformed question",
        "missing image",
        "answer is not an option",
        "answer is not an option",
        "blank question",
    ]


def test_entries_without_a_partner_are_counted(vqa):
    _, drops = vqa([ASKED], [ANSWERED | {"question_id": 2}, 7])
    assert reasons(drops) == [
        "annotation without a question",
        "malformed annotation",
        "question without an annotation",
    ]


@pytest.mark.parametrize(
    ("questions", "annotations", "message"),
    [
        ([ASKED], None, "q.json has no answers. Set `annotations`"),
        ([ASKED], [ASKED], "a.json has no answers"),
        ({"annotations": [ANSWERED]}, None, "the list `questions`"),
        ([{"image": "a.jpg", "question": "Q"}], None, "use `kind: table`"),
    ],
)
def test_a_wrong_file_is_explained(vqa, questions, annotations, message):
    with pytest.raises(InputError, match=message):
        vqa(questions, annotations)
