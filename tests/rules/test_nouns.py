"""An entry's own wording and nouns."""

import pytest

from m4forge import InputError
from tests.building import build, build_one, labelled_folders

SOURCE = {"kind": "folders", "root": "photos", "pattern": "{category}/{state}/*"}


@pytest.fixture
def folder(tmp_path):
    labelled_folders(tmp_path / "photos", {"APL/s0": 8, "APL/s1": 8})
    return tmp_path


def test_questions_use_the_recipe_s_words_and_keys_stay_right(folder):
    words = {"wording": "Is the {noun} as ripe in both?", "nouns": {"APL": "apple", "s0": "green"}}
    items = build_one(folder, SOURCE, "subtle_state", 8, **words).items().values()
    assert len(items) == 8
    for item in items:
        assert "Is the apple as ripe in both (green or s1)?" in item.question
        first, second = (picture.sample.split("/")[1] for picture in item.images)
        assert (item.answer == "Yes") == (first == second)


def test_entries_with_other_nouns_split_the_source_alike(folder):
    entry = {"task": "masked_patch", "source": "s", "count": 16, "grid": "4x4"}
    tasks = [entry, entry | {"name": "other", "nouns": {"APL": "apple", "s0": "s1"}}]
    built = build(folder, {"s": SOURCE}, tasks, splits={"train": 0.5, "test": 0.5})
    placed = {(item.images[0].sample, item.split) for item in built.items().values()}
    assert len(placed) == len(dict(placed)) > 8


@pytest.mark.parametrize(
    ("nouns", "said"),
    [
        ({"apl": "apple"}, "no such label. Did you mean 'APL'"),
        ({"APL": "<image>"}, "plain words on one line"),
        ({"APL": "12"}, "plain words on one line"),
        ({"APL": " "}, "at least 1 character"),
    ],
)
def test_a_slip_is_named(folder, nouns, said):
    with pytest.raises(InputError, match=said):
        build_one(folder, SOURCE, "subtle_state", 8, nouns=nouns)
