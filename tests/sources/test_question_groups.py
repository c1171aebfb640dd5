"""Questions on their way through the stage `ingest`."""

import shutil

import pytest

from m4forge.sources import image_checks
from m4forge.sources.readers.table import TableFile
from tests.building import photo, save
from tests.sources.support import checked_table, write_lines


@pytest.fixture
def table(tmp_path):
    for seed, name in enumerate("abc"):
        save(photo(seed), tmp_path / f"{name}.png")

    def ingested(*rows, **settings):
        write_lines(tmp_path / "q.jsonl", *({"question": "Q", "answer": "x"} | row for row in rows))
        return checked_table("table", tmp_path, path="q.jsonl", **settings)

    return ingested


def dropped(table):
    return {drop.reason: drop.count for drop in table.report().dropped}


@pytest.mark.parametrize("step", [1, -1])
def test_questions_on_copies_of_an_image_are_kept_in_one_group(table, tmp_path, step):
    shutil.copy(tmp_path / "b.png", tmp_path / "same.png")
    save(photo(1), tmp_path / "near.jpg")
    cells = ["a.png;b.png", "a.png;b.png", "b.png", "b.png", "same.png", "near.jpg", "c.png"]
    rows = [{"id": id, "images": cell} for id, cell in enumerate(cells)]
    groups = [sample.group for sample in sorted(table(*rows[::step]), key=lambda one: one.id)]
    assert groups == ["a.png"] * 2 + ["b.png"] * 4 + ["c.png"]


def test_named_groups_that_share_an_image_are_joined_whole(table):
    pairs = [("a.png", "y"), ("b.png", "y"), ("b.png", "x"), ("c.png", "z")]
    rows = [{"id": id, "image": image, "group": group} for id, (image, group) in enumerate(pairs)]
    assert [sample.group for sample in table(*rows)] == ["x", "x", "x", "z"]


def test_a_shared_image_is_decoded_about_once(table, tmp_path, monkeypatch):
    (tmp_path / "bad.png").write_text("junk")
    decoded, decode = [], image_checks.decode
    monkeypatch.setattr(image_checks, "decode", lambda data: decoded.append(1) or decode(data))
    files = ["a.png", "b.png", "c.png", "bad.png"] * 150
    taken = table(*({"id": id, "image": file} for id, file in enumerate(files)))
    assert (len(taken), dropped(taken)) == (450, {"corrupt image": 150})
    assert len(decoded) <= 6


def test_a_repeated_question_is_listed_twice_and_its_answer_accepted(table):
    taken = table({"image": "a.png"}, {"image": "a.png"}, {"image": "a.png", "answer": "y"})
    (sample,) = taken
    assert (sample.question.answer, sample.question.accepted) == ("x", ("y",))
    assert dropped(taken) == {"listed twice": 2}


def test_frames_are_looked_for_afresh_when_the_rows_have_a_revision(table, tmp_path, monkeypatch):
    monkeypatch.setattr(TableFile, "revision", lambda self: "fixed")
    for count in (1, 2):
        save(photo(count), tmp_path / f"scans/s/{count}.png")
        (sample,) = table({"scene": "s"}, frames={"key": "scene", "root": "scans"})
        assert len(sample.images) == count
