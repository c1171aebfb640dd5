"""An edit keeps the structure of what it leaves alone."""

import pytest

from m4forge import InputError
from m4forge.exports.dialects import worded
from m4forge.review.authoring import blank_on_files
from m4forge.review.drafts import Draft, corrected
from m4forge.schemas.record import NONE_OF_THESE, Region
from tests.quiz import picture

BOXES = [(2, 2, 12, 12), (20, 2, 30, 12), (40, 2, 50, 12)]


@pytest.fixture
def blank(tmp_path, workspace):
    files = [tmp_path / picture(tmp_path, number) for number in range(2)]
    return blank_on_files(files, "CC0", workspace.images)


@pytest.fixture
def tracked(blank):
    """As `track_object` asks: no text says in which image a box lies."""
    start = Region(name="start", image=0, box=BOXES[0], role="object")
    ends = [Region(name=f"r{at}", image=1, box=box) for at, box in enumerate(BOXES)]
    return blank.changed(
        question=f"Where has the thing at {start.mark} gone?",
        options=[end.mark for end in ends],
        answer=ends[0].mark,
        regions=[start, *ends],
    )


@pytest.fixture
def numbered(blank):
    """As `masked_patch` asks: the numbers are drawn in the image."""
    patches = [Region(name=f"p{n}", image=0, box=BOXES[n - 1], option=str(n)) for n in (1, 2, 3)]
    return blank.changed(options=("1", "2", "3"), answer="1", regions=patches)


@pytest.fixture
def edit(workspace):
    def edit(item, options=None, first=None, **fields):
        draft = Draft.of(item).model_copy(update=fields).with_options(options or {})
        return corrected(item, first or item, draft, workspace.images)

    return edit


def places(item):
    return [(letter, region.image, region.box) for letter, region in item.option_regions()]


def test_a_new_key_leaves_every_box_a_box(tracked, edit):
    edited = edit(tracked, key="B")
    assert places(edited) == places(tracked)
    assert worded(edited, "qwen2vl") == worded(tracked, "qwen2vl")


def test_a_reworded_question_keeps_its_box(tracked, edit):
    edited = edit(tracked, question="Follow [2, 2, 12, 12].")
    assert worded(edited, "internvl2").question == "Follow <box>[[31, 42, 188, 250]]</box>."


def test_a_box_that_names_no_image_lies_where_the_others_do(tracked, edit):
    moved = edit(tracked, {"B": "[20, 20, 30, 30]"})
    again = edit(moved, {"A": "", "D": "[40, 20, 50, 30]"}, first=tracked, key="B")
    assert places(again) == [
        ("A", 1, (20, 20, 30, 30)),
        ("B", 1, BOXES[2]),
        ("C", 1, (40, 20, 50, 30)),
    ]


@pytest.mark.parametrize("text", ["7", "0", "Patch 3"])
def test_an_option_names_no_number_that_is_not_shown(numbered, edit, text):
    with pytest.raises(InputError, match=f"'{text}' .* 1, 2, 3"):
        edit(numbered, {"C": text})


def test_an_option_names_no_image_that_is_not_on_offer(blank, edit):
    item = blank.changed(
        options=("Image 2", NONE_OF_THESE), answer="Image 2", option_images={"Image 2": 1}
    )
    with pytest.raises(InputError, match="'Image 1'"):
        edit(item, {"B": "Image 1"})


def test_a_number_that_was_removed_comes_back_with_its_box(numbered, edit):
    without = edit(numbered, {"C": NONE_OF_THESE})
    assert places(without) == places(numbered)[:2]
    assert places(edit(without, {"C": "3"}, first=numbered, key="C")) == places(numbered)
