from collections import Counter

import pytest

from m4forge import InputError
from tests.building import build_one, labelled_folders, release, right_option
from tests.quiz import build_quiz, colour_and_animal_rows, picture
from tests.rules.test_question_answering import answer_image_rows

NONE = "None of these"


def pairs(built, name=None):
    items = built.items(name)
    return [(items[item.counterpart_id], item) for item in items.values() if not item.answerable]


def check_families(rows, twins):
    by_id = {row["id"]: row for row in rows}
    assert sum(not row["answerable"] for row in rows) == twins
    for row in rows:
        assert (right_option(row) == NONE) == (not row["answerable"]) == bool(row["strategy"])
        assert not {NONE, "No difference"} <= set(row["options"])
        assert NONE not in row["options"][:-1]
        if other := by_id.get(row["counterpart_id"]):
            assert other["counterpart_id"] == row["id"]
            assert other["answerable"] != row["answerable"]
            for column in ("group_id", "context"):
                assert other[column] == row[column]
            assert len(other["options"]) == len(row["options"])
        else:
            assert (row["answerable"], row["counterpart_id"]) == (True, None)
    showing = Counter(len(row["options"]) for row in rows if NONE in row["options"])
    right = Counter(len(row["options"]) for row in rows if not row["answerable"])
    assert showing == {options: options * count for options, count in right.items()}


@pytest.mark.parametrize(
    "name",
    [
        "state_invariance",
        "state_comparison",
        "detailed_difference",
        "spatial_perception",
        "instance_comparison",
    ],
)
@pytest.mark.slow
def test_none_of_these_is_right_in_one_of_k_items_that_show_it(twinned, name):
    [report] = [task for task in twinned.report.tasks if task.name == name]
    rows = twinned.rows(name)
    assert len(rows) == report.requested
    assert report.twins == report.requested / 8
    check_families(rows, report.twins)
    for options in (3, 4):
        alike = (row for row in rows if row["options"][options - 1 :] == ["No difference"])
        unchanged = [right_option(row) == "No difference" for row in alike]
        assert abs(sum(unchanged) - len(unchanged) / options) <= 1


@pytest.mark.slow
def test_a_removed_option_was_the_right_one_and_leaves_no_box_behind(twinned):
    removed = [pair for pair in pairs(twinned) if pair[1].strategy == "remove_option"]
    assert len(removed) > 20
    for original, twin in removed:
        for ours, theirs in zip(twin.images, original.images, strict=True):
            unmarked = ([e for e in one.edits if e["op"] != "marks"] for one in (ours, theirs))
            assert (ours.origin, next(unmarked)) == (theirs.origin, next(unmarked))
        [right] = {region.box for region in original.regions if region.option == original.answer}
        offered = [region for region in twin.regions if region.role == "option"]
        assert {region.option for region in offered} == set(twin.options[:-1])
        assert right not in [region.box for region in offered]


@pytest.mark.slow
def test_a_changed_key_word_is_as_common_as_before_and_names_nothing_shown(twinned):
    samples = twinned.samples()
    changed = [
        pair for pair in pairs(twinned, "state_comparison") if pair[1].strategy == "key_word"
    ]
    assert len(changed) >= 6
    named = Counter()
    for original, twin in changed:
        shown = samples[twin.images[0].sample].category
        before, after = (
            original.question.replace("?", " ").split(),
            twin.question.replace("?", " ").split(),
        )
        [(old, new)] = [(a, b) for a, b in zip(before, after, strict=True) if a != b]
        assert (old, twin.flags) == (shown, ())
        named.update({old: 1, new: -1})
    assert (+named).total() == len(changed) % 2  # Words are swapped in twos.


def test_a_key_word_that_photos_cannot_prove_absent_is_flagged(tmp_path):
    labelled_folders(
        tmp_path / "p", {f"{c}/{s}": 4 for c in ("apple", "pear") for s in ("raw", "cut")}
    )
    source = {"kind": "folders", "root": "p", "pattern": "{category}/{state}/*"}
    built = build_one(tmp_path, source, "state_comparison", 30, unanswerable=0.2)
    check_families(built.rows("state_comparison"), 6)
    changed = {twin.id for _, twin in pairs(built) if twin.strategy == "key_word"}
    assert changed
    assert {entry.id for entry in built.queue.entries(flagged=True)} == changed
    card = (built.folder() / "README.md").read_text()
    assert f"{len(changed)} unreviewed items were flagged" in card


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["remove_option", "key_word", "unrelated", "shuffle"])
def test_open_questions_take_each_strategy(tmp_path, strategy):
    rows = [
        row | {"image": [picture(tmp_path, 3 * n + view) for view in range(3)]}
        for n, row in enumerate(colour_and_animal_rows(40))
    ]
    built = build_quiz(
        tmp_path, rows, source={"ordered": True}, unanswerable=0.2, strategies=[strategy]
    )
    check_families(built.rows("quiz"), 8)
    for original, twin in pairs(built):
        before, after = ([picture.origin for picture in item.images] for item in (original, twin))
        assert (twin.strategy, bool(twin.flags)) == (strategy, strategy != "remove_option")
        assert (twin.question != original.question) == (strategy == "key_word")
        assert (after != before) == (strategy in ("unrelated", "shuffle"))
        assert set(after).isdisjoint(before) == (strategy == "unrelated")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strategy", "flagged"), [("replace_answer_image", False), ("replace_other_images", True)]
)
def test_image_answers_take_the_replacing_strategies(tmp_path, strategy, flagged):
    built = build_quiz(
        tmp_path, answer_image_rows(tmp_path, 30), unanswerable=0.2, strategies=[strategy]
    )
    check_families(built.rows("quiz"), 6)
    for original, twin in pairs(built):
        query, *offered = twin.images
        assert query.sample not in {picture.sample for picture in offered}
        assert sum(a != b for a, b in zip(original.images, twin.images, strict=True)) == 1
        assert bool(twin.flags) == flagged


def test_images_without_an_order_are_never_shuffled(tmp_path):
    three = [picture(tmp_path, number) for number in (50, 51, 52)]
    rows = [
        row | {"image": [picture(tmp_path, n), *three]}
        for n, row in enumerate(colour_and_animal_rows(20))
    ]
    built = build_quiz(tmp_path, rows, unanswerable=0.2, strategies=["shuffle"])
    check_families(built.rows("quiz"), 0)
    assert built.dropped()["a twin that no strategy could make"].count == 4


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("spatial_perception", {"unanswerable": 0.3}, "at most 0.25"),
        ("state_comparison", {"unanswerable": 0.4}, "at most 0.33"),
        ("question_answering", {"unanswerable": 0.25, "strategies": ["unrelated"]}, "at most 0.2,"),
        ("detailed_difference", {"strategies": ["shuffle"]}, "would not make detailed_difference"),
        ("detailed_difference", {"distractors": "llm"}, "a model has none to make"),
        ("question_answering", {"distractors": "llm"}, "needs a top-level `llm"),
    ],
)
def test_impossible_settings_are_refused(tmp_path, task, settings, message):
    with pytest.raises(InputError, match=message):
        build_one(tmp_path, {"kind": "scenes"}, task, 40, **settings)


def test_the_largest_share_is_filled(tmp_path):
    check_families(
        build_quiz(tmp_path, colour_and_animal_rows(40), unanswerable=0.25).rows("quiz"), 10
    )


@pytest.mark.slow
def test_a_twin_is_released_only_with_its_original_and_rejected_items_are_replaced(tmp_path):
    def rebuilt():
        recipe = {"review": {"policy": "none"}}
        return build_quiz(tmp_path, colour_and_animal_rows(60), recipe, count=40, unanswerable=0.2)

    built = rebuilt()
    (bad_original, orphan), (bereft, bad_twin), *_ = pairs(built)
    built.queue.decide([bad_original.id, bad_twin.id], "r", "reject")
    release(built, "1")
    released = {row["id"]: row for row in built.rows("quiz", version="1")}
    assert len(released) == 40 - 3 - 1  # With two twins fewer, "None of these" has one to spare.
    assert orphan.id not in released
    assert released[bereft.id]["counterpart_id"] is None

    rows = rebuilt().rows("quiz")
    check_families(rows, 8)
    assert len(rows) == 40
    assert not {bad_original.id, bad_twin.id, orphan.id} & {row["id"] for row in rows}
    drawn_on = [
        item.images[0].sample for item, status in built.queue.items() if status == "pending"
    ]
    assert bad_original.images[0].sample not in drawn_on


@pytest.mark.slow
@pytest.mark.parametrize("categories", [("teddy", "toys"), ("sports_car", "car")])
def test_a_key_word_that_may_name_the_same_thing_is_never_swapped_in(tmp_path, categories):
    labelled_folders(tmp_path / "p", {f"{c}/{s}": 4 for c in categories for s in ("old", "new")})
    source = {"kind": "folders", "root": "p", "pattern": "{category}/{state}/*"}
    built = build_one(tmp_path, source, "state_comparison", 30, unanswerable=0.2)
    assert not pairs(built)
    assert built.dropped()["a twin that no strategy could make"].count == 6


@pytest.mark.parametrize("options", [["Yes", "No"], ["left", "right"], ["Yes", "No", "Maybe"]])
def test_a_closed_question_loses_no_option_and_open_ones_give_the_twins(tmp_path, options):
    closed = [
        {"question": f"Is case {row} clear?", "options": options, "answer": options[row % 2]}
        for row in range(20)
    ]
    (tmp_path / "mixed").mkdir()
    built = build_quiz(tmp_path, closed, unanswerable=0.2)
    assert {frozenset(row["options"]) for row in built.rows("quiz")} == {frozenset(options)}
    assert built.dropped()["a twin that no strategy could make"].count == 4

    mixed = build_quiz(tmp_path / "mixed", closed + colour_and_animal_rows(20), unanswerable=0.1)
    rows = mixed.rows("quiz")
    check_families(rows, 4)
    assert not any(NONE in row["options"] for row in rows if "case" in row["question"])
