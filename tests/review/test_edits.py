import pytest

from m4forge import InputError
from m4forge.review.authoring import blank_on_files
from m4forge.review.drafts import Draft
from tests.building import release, right_option
from tests.quiz import build_quiz, colour_and_animal_rows, picture
from tests.reviewing import queue_of

UNREVIEWED = {"review": {"policy": "none"}}


@pytest.fixture
def rebuilt(tmp_path):
    def rebuilt(**settings):
        return build_quiz(tmp_path, colour_and_animal_rows(32), UNREVIEWED, count=20, **settings)

    return rebuilt


def changed(item, **fields):
    return Draft.of(item).model_copy(update=fields)


def wrong_letter(item):
    return "B" if item.letter == "A" else "A"


def test_an_edit_keeps_its_history_is_reviewed_anew_and_survives_rebuilds(rebuilt):
    built = rebuilt()
    first = next(iter(built.items().values()))
    built.queue.decide([first.id], "one", "reject", "wrong key")
    second = built.queue.edit(first.id, changed(first, key=wrong_letter(first)), "one", "new key")
    third = built.queue.edit(second.id, changed(second, question="<image> Well?"), "two")
    with pytest.raises(InputError, match=f"is now {third.id}"):
        built.queue.edit(first.id, changed(first, question="<image> Late?"), "three")
    assert built.queue.dossier(third.id).status == "pending"
    built.queue.decide([third.id], "two", "accept")

    rows = {row["id"]: row for row in rebuilt().rows("quiz")}
    assert len(rows) == 20
    assert not {first.id, second.id} & rows.keys()
    assert rows[third.id]["question"] == "<image> Well?"
    assert built.queue.dossier(third.id).status == "accepted"
    assert right_option(rows[third.id]) == second.answer != first.answer
    history = built.queue.dossier(third.id).edits
    assert [(e.editor, e.before.id, e.after.id) for e in history] == [
        ("one", first.id, second.id),
        ("two", second.id, third.id),
    ]
    assert built.queue.dossier(first.id).verdicts[0].reason == "wrong key"


def test_rejecting_an_edited_item_refills_the_count_without_any_of_its_versions(rebuilt):
    built = rebuilt()
    first = next(iter(built.items().values()))
    edited = built.queue.edit(first.id, changed(first, context="Look."), "one")
    built.queue.decide([edited.id], "one", "reject")
    ids = {row["id"] for row in rebuilt().rows("quiz")}
    assert len(ids) == 20
    assert not {first.id, edited.id} & ids
    assert built.queue.entries()[-1][::2] == (edited.id, "rejected")


def test_editing_back_restores_the_item_and_its_verdict(rebuilt):
    built = rebuilt()
    first = next(iter(built.items().values()))
    built.queue.decide([first.id], "one", "accept")
    edited = built.queue.edit(first.id, changed(first, context="Look."), "one")
    assert built.queue.edit(edited.id, Draft.of(first), "one").id == first.id
    assert rebuilt().queue.entries()[0][::2] == (first.id, "accepted")


@pytest.mark.slow
def test_a_twin_follows_a_rewording_of_its_original_but_not_a_new_key(rebuilt):
    built = rebuilt(unanswerable=0.2)
    reworded, rekeyed, *_ = (i for i in built.items().values() if i.answerable and i.counterpart_id)
    kept = built.queue.edit(reworded.id, changed(reworded, question="<image> Well?"), "one")
    alone = built.queue.edit(rekeyed.id, changed(rekeyed, key=wrong_letter(rekeyed)), "one")
    release(built, "1")
    for found in (built.rows("quiz", version="1"), rebuilt(unanswerable=0.2).rows("quiz")):
        rows = {row["id"]: row for row in found}
        assert rows[reworded.counterpart_id]["counterpart_id"] == kept.id
        assert rekeyed.counterpart_id not in rows
        assert rows[alone.id]["counterpart_id"] is None


def test_a_moved_box_is_a_structured_region(in_text, tmp_path):
    items = list(in_text.items("detailed_difference").values())
    queue = queue_of(items[:1], tmp_path, in_text.workspace)
    [(item, _)] = queue.items()
    draft = Draft.of(item).with_options(
        {"A": "[1, 2, 9, 8] in image 1 and [1, 2, 9, 8] in image 2"}
    )
    edited = queue.edit(item.id, draft, "one")
    boxes = [(r.image, r.box) for letter, r in edited.option_regions() if letter == "A"]
    assert boxes == [(0, (1, 2, 9, 8)), (1, (1, 2, 9, 8))]
    assert (len(edited.option_regions()), edited.options_by) == (
        len(item.option_regions()),
        "person",
    )
    assert Draft.of(edited) == draft


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"options": ("3", "three"), "key": "A"}, "means the same"),
        ({"options": ("cat", "cat"), "key": "A"}, "blank or repeated"),
        ({"options": ("cat",), "key": "A"}, "from 2 to 26 options"),
        ({"key": "Z"}, "a letter from A to"),
        ({"question": " "}, "blank"),
        ({"question": "<image> Which?"}, "image marks"),
        ({"options": ("[0, 0, 9000, 9] in image 1", "no"), "key": "A"}, "outside image 1"),
        ({"options": ("[0, 0, 9, 9] in image 3", "no"), "key": "A"}, "no image 3"),
        (
            {"options": ("[0, 0, 90, 90] in image 1", "[1, 1, 90, 90] in image 1"), "key": "A"},
            "overlap",
        ),
        ({}, "Nothing was changed"),
    ],
)
def test_an_edit_is_checked_like_a_new_item(queued, fields, message):
    queue = queued(count=1)
    [(item, _)] = before = queue.items()
    with pytest.raises(InputError, match=message):
        queue.edit(item.id, changed(item, **fields), "one")
    assert queue.items() == before


@pytest.mark.slow
def test_written_items_are_queued_built_and_released_as_a_task_of_their_own(rebuilt, tmp_path):
    built = rebuilt()
    base, store = next(iter(built.items().values())), built.workspace.images
    draft = Draft(
        question="Which is lighter?", options=("[1, 1, 9, 9] in image 1", "Neither"), key="b"
    )
    on_item = built.queue.author(base, draft, "one", "authored")
    files = [tmp_path / picture(tmp_path, number) for number in (70, 71)]
    on_files = built.queue.author(blank_on_files(files, "CC0", store), draft, "one", "authored")
    for task, message in [
        ("quiz", "is taken"),
        ("../x", "becomes a folder"),
        ("authored", "the same as"),
    ]:
        with pytest.raises(InputError, match=message):
            built.queue.author(base, draft, "one", task)

    release(built, "1", waived=dict.fromkeys(("quiz", "authored"), "A small test."))
    for found in (built.rows("authored", version="1"), rebuilt().rows("authored")):
        rows = {row["id"]: row for row in found}
        assert rows.keys() == {on_item.id, on_files.id}
        assert {(row["options_by"], right_option(row)) for row in found} == {("person", "Neither")}
        assert rows[on_item.id]["group_id"] == base.group_id
        assert (rows[on_files.id]["license"], rows[on_files.id]["question"].count("<image>")) == (
            "CC0",
            2,
        )
    built.queue.decide([on_item.id], "two", "reject")
    assert [row["id"] for row in rebuilt().rows("authored")] == [on_files.id]


@pytest.mark.slow
def test_a_drawn_box_stays_under_its_own_letter(demo, tmp_path):
    item = next(i for i in demo.items("spatial_perception").values() if i.letter == "B")
    queue, draft = queue_of([item], tmp_path, demo.workspace), Draft.of(item)
    for changes in ({"A": ""}, {"C": ""}, {"A": "Box C", "C": "Box A"}):
        with pytest.raises(InputError, match="must begin Box A, Box B, Box C"):
            queue.edit(item.id, draft.with_options(changes), "one")
    assert queue.edit(item.id, changed(item, key="A"), "one").shows_its_boxes
