"""A sketch, a forgery or a scored variant is no copy of the image that it was made from."""

import shutil

import pytest

from tests.building import save
from tests.sources.support import checked_table, read, reasons, scenery, write_lines


@pytest.fixture
def table(tmp_path):
    for name in ("a.png", "b.jpg", "c.bmp"):
        save(scenery(0, (192, 128), 64), tmp_path / name)
    shutil.copy(tmp_path / "a.png", tmp_path / "d.png")
    save(scenery(1), tmp_path / "e.png")

    def of(field, *labels):
        names = ("a.png", "b.jpg", "c.bmp", "d.png", "e.png")
        rows = ({"image": name, field: label} for name, label in zip(names, labels, strict=True))
        write_lines(tmp_path / "t.jsonl", *rows)
        return checked_table("table", tmp_path, path="t.jsonl")

    return of


@pytest.mark.parametrize("field", ["sketch", "forged", "score"])
def test_versions_stay_in_one_group_and_copies_go(table, field):
    taken = table(field, 0, 1, 1, 1, 0)
    groups = {sample.id: sample.group for sample in taken}
    assert groups == {"a.png": "a.png", "b.jpg": "a.png", "e.png": None}
    [copies] = taken.report().dropped
    assert copies.examples == ("c.bmp (of b.jpg)", "d.png (of a.png)")


def test_folders_say_what_is_a_sketch_or_forged(tmp_path):
    for folder in ("Sketches/0_real", "photo/1_FAKE", "photo/2_unsure"):
        save(scenery(), tmp_path / "in" / folder / "a.png")
    samples, drops = read("folders", tmp_path, root="in", pattern="{sketch}/*_{forged}/*")
    assert [(one.sketch, one.forged) for one in samples] == [(True, False), (False, True)]
    assert reasons(drops) == ["path does not match the pattern"]
