import pytest

from m4forge import InputError, Record
from m4forge.schemas.record import Picture, Region
from m4forge.schemas.sample import Question
from m4forge.store.workspace import Workspace
from tests.sources.support import encoded, photo, read, reasons, write_lines

PLAIN = {"task": "count", "question": "Q", "answer": 2, "context": "C", "images": ["b", "a"]}


@pytest.fixture
def built(tmp_path):
    """A Record whose picture is in the workspace `first`."""
    file = Workspace(tmp_path / "first").images.put(encoded(photo()), "png")
    return Record(
        task="where",
        question="<image> Where?",
        context="Not in <box:b>.",
        answer="<box:a>",
        candidates=("<box:b>", "<box:a>"),
        images=(Picture(file=file, size=(40, 30), sample="s", origin="0" * 64),),
        regions=(
            Region(name="a", image=0, box=(1, 2, 3, 4)),
            Region(name="b", image=0, box=(5, 6, 7, 8)),
        ),
        group_id="pool",
        source="s",
        license="CC0",
        credits=("Ann", "Bo"),
    ).model_dump(mode="json")


def test_plain_records_read_as_a_table_does(tmp_path):
    write_lines(tmp_path / "r.jsonl", PLAIN)
    (sample,), _ = read("records", tmp_path, path="r.jsonl")
    assert sample.question == Question(text="Q", answer="2", context="C", kind="count")
    assert [image.name for image in sample.images] == ["b", "a"]
    assert read("table", tmp_path, path="r.jsonl") == ([sample], [])


def test_built_records_are_rendered_and_find_their_pictures(tmp_path, built):
    write_lines(tmp_path / "first/records/where.jsonl", built)
    (sample,), _ = read("records", tmp_path, path="first/records")
    assert sample.question == Question(
        text="<image> Where?",
        context="Not in [5, 6, 7, 8].",
        answer="[1, 2, 3, 4]",
        options=("[5, 6, 7, 8]", "[1, 2, 3, 4]"),
        kind="where",
    )
    assert (sample.group, sample.license, sample.credit) == ("pool", "CC0", "Ann; Bo")
    assert sample.images[0].location.startswith(str(tmp_path / "first/images"))


def test_built_records_keep_their_accepted_answers_and_their_order(tmp_path, built):
    write_lines(tmp_path / "r.jsonl", built | {"accepted": ["left"], "ordered": True})
    (sample,), _ = read("records", tmp_path, path="r.jsonl", images="first/images")
    assert (sample.question.accepted, sample.ordered) == (("left",), True)


def test_built_records_that_were_moved_need_their_image_store_named(tmp_path, built):
    write_lines(tmp_path / "r.jsonl", built)
    _, (drop,) = read("records", tmp_path, path="r.jsonl")
    assert drop.reason == "missing image"
    assert "set `images`" in drop.example
    assert len(read("records", tmp_path, path="r.jsonl", images="first/images")[0]) == 1


def test_faulty_built_records_are_counted(tmp_path, built):
    outside = [built["images"][0] | {"file": "../r.jsonl"}]
    faults = [{"images": outside}, {"question": ""}, {"answer": "neither"}]
    write_lines(tmp_path / "r.jsonl", *(built | fault for fault in faults))
    _, drops = read("records", tmp_path, path="r.jsonl", images="first/images")
    assert reasons(drops) == ["answer is not an option", "malformed record", "malformed record"]


def test_records_are_filtered_by_task(tmp_path, built):
    write_lines(tmp_path / "r.jsonl", PLAIN, built, PLAIN | {"task": "other"})

    def tasks(task):
        samples, _ = read("records", tmp_path, path="r.jsonl", images="first/images", task=task)
        return sorted(sample.question.kind for sample in samples)

    assert tasks("count") == ["count"]
    assert tasks(["where", "other"]) == ["other", "where"]
    with pytest.raises(InputError, match="Did you mean 'count'"):
        tasks("counts")
