import json
import random
from collections import Counter, defaultdict

import pytest

from m4forge.exports.release import Release
from m4forge.rules.distractors.forms import alternative
from m4forge.rules.distractors.numbers import Quantity
from tests.building import build, command, photo, pixels, right_option, save, write_recipe
from tests.quiz import (
    ANIMALS,
    COLOURS,
    THINGS,
    build_quiz,
    colour_and_animal_rows,
    picture,
    write_quiz,
)


def asked(question, *answers, **more):
    return [{"question": question, "answer": answer, **more} for answer in answers]


def options_by_answer(built):
    return {right_option(row): set(row["options"]) for row in built.rows("quiz")}


@pytest.mark.slow
def test_labels_come_from_their_own_kind_of_question_and_each_is_right_as_often(tmp_path):
    built = build_quiz(tmp_path, colour_and_animal_rows(192))
    rows, shown, right = built.rows("quiz"), Counter(), Counter()
    assert len(rows) == 192
    for row in rows:
        assert set(row["options"]) <= set(COLOURS if "colour" in row["question"] else ANIMALS)
        assert (row["question"].count("<image>"), row["options_by"]) == (1, "rule")
        shown.update(row["options"])
        right[right_option(row)] += 1
    assert all(0.2 < right[label] / shown[label] < 0.3 for label in shown)
    assert Counter(row["answer"] for row in rows) == dict.fromkeys("ABCD", 48)
    assert built.report.audit.tasks[0].verdict != "leaky"


def test_an_answer_that_is_too_common_is_used_last(tmp_path):
    rows = asked("What colour is it?", *["white"] * 60, *COLOURS * 6)
    answers = Counter(map(right_option, build_quiz(tmp_path, rows, count=56).rows("quiz")))
    assert answers["white"] <= 56 / 4


def test_a_few_labels_are_all_the_options(tmp_path):
    rows = asked("How ripe is it?", *["green", "ripe", "rotten"] * 5) + colour_and_animal_rows(16)
    assert options_by_answer(build_quiz(tmp_path, rows))["ripe"] == {"green", "ripe", "rotten"}


def test_nothing_that_may_be_right_too_is_a_distractor(tmp_path):
    rivals = ["Left", "lungs", "the left lung", "chest", "thorax", "left lunge"]
    rows = asked("Where is it?", *rivals, "liver", "brain", "spine")
    rows += asked("Where is it?", "Left lung.", accepted=["thorax"], image=picture(tmp_path, 99))
    rows += asked("Where else?", "chest", image=picture(tmp_path, 99))
    options = options_by_answer(build_quiz(tmp_path, rows))
    assert options["Left lung."] == {"Left lung.", "liver", "brain", "spine"}


def test_yes_and_no_are_even_for_each_kind_of_question(tmp_path):
    rows = asked("Is it raining?", *["Yes"] * 9, *["no"] * 3) + asked(
        "Can it fly?", *["True", "False"] * 2
    )
    built = build_quiz(tmp_path, rows)
    found = Counter((right_option(row), *sorted(row["options"])) for row in built.rows("quiz"))
    assert found == {
        ("Yes", "No", "Yes"): 3,
        ("No", "No", "Yes"): 3,
        ("True", "False", "True"): 2,
        ("False", "False", "True"): 2,
    }
    assert built.dropped()["left out to keep the answers balanced"].count == 6


@pytest.mark.slow
@pytest.mark.parametrize("values", [range(12), range(100, 5000, 7)])
def test_the_rank_of_a_number_is_uniform(tmp_path, values):
    rng = random.Random(0)
    subjects = ["".join(rng.choices("bcdfg", k=5)) for _ in range(200)]
    rows = [{"question": f"What {s} has it?", "answer": rng.choice(values)} for s in subjects]
    ranks = Counter()
    for row in build_quiz(tmp_path, rows).rows("quiz"):
        numbers = sorted(map(int, row["options"]))
        assert numbers[0] >= 0
        ranks[numbers.index(int(right_option(row)))] += 1
    assert all(34 <= ranks[rank] <= 66 for rank in range(4))


@pytest.mark.parametrize(
    ("answer", "neighbours"),
    [
        ("Three.", ["Two.", "Four."]),
        ("2.50 cm", ["2.00 cm", "3.00 cm"]),
        ("$1,200", ["$1,100", "$1,300"]),
        ("35%", ["30%", "40%"]),
        ("347", ["312", "382"]),
        ("1999", ["1998", "2000"]),
        ("007", ["006", "008"]),
        ("-3", ["-4", "-2"]),
    ],
)
def test_wrong_numbers_are_written_like_the_right_one(answer, neighbours):
    assert Quantity.parse(answer).neighbours(2, 1) == neighbours


def test_a_question_on_which_people_disagreed_is_flagged(tmp_path):
    rows = asked("Is it raining?", "yes", accepted=["No", "Yes."]) + asked("Is it raining?", "no")
    items = build_quiz(tmp_path, rows).items().values()
    assert {item.answer: len(item.flags) for item in items} == {"Yes": 1, "No": 0}


def test_orders_alternatives_and_image_numbers(tmp_path):
    three = [picture(tmp_path, number) for number in (50, 51, 52)]
    rows = asked("In which order?", "[2, 0, 1]") + asked("Is it a CT or an MRI?", "MRI")
    rows += asked("Which is darkest?", "Image 2", image=three)
    options = options_by_answer(build_quiz(tmp_path, rows))
    assert [sorted(json.loads(order)) for order in options["[2, 0, 1]"]] == [[0, 1, 2]] * 4
    assert options["MRI"] == {"CT", "MRI"}
    assert options["Image 2"] == {"Image 1", "Image 2", "Image 3"}


def test_no_accepted_order_image_or_box_is_a_distractor(tmp_path):
    three = [picture(tmp_path, number) for number in (50, 51, 52)]
    rows = asked("In which order?", "2, 0, 1", accepted=["0, 2, 1", "2, 1, 0", "1, 2, 0"])
    rows += asked("Which is dark?", "Image 2", accepted=["image 3"], image=three)
    rows += asked("Where is a cat?", "[0, 0, 10, 10]", accepted=["[20, 0, 64, 48]"])
    options = options_by_answer(build_quiz(tmp_path, rows))
    assert options["2, 0, 1"] == {"2, 0, 1", "0, 1, 2", "1, 0, 2"}
    assert options["Image 2"] == {"Image 1", "Image 2"}
    assert [json.loads(box)[2] <= 22 for box in options["[0, 0, 10, 10]"]] == [True] * 4


def test_an_ordinal_is_not_the_only_one_that_is_spelt_rightly(tmp_path):
    places = {"1st", "2nd", "3rd", "4th", "12th"}
    rows = [
        row for at, one in enumerate(sorted(places)) for row in asked(f"What {THINGS[at]}?", one)
    ]
    assert set().union(*options_by_answer(build_quiz(tmp_path, rows)).values()) == places


def test_wrong_boxes_lie_in_the_image_which_keeps_its_size(tmp_path):
    save(photo(1, (1000, 800)), tmp_path / "large.png")
    rows = asked("Where is it?", "[800, 600, 950, 780]", image="large.png")
    rows += asked("Where is it?", "[2, 2, 20, 20]", "[30, 20, 50, 40]")
    built = build_quiz(tmp_path, rows)
    for row in built.rows("quiz"):
        height, width, _ = pixels(row["images"][0]).shape
        boxes = [json.loads(option) for option in row["options"]]
        assert len(boxes) == 4
        assert all(x2 <= width and y2 <= height for _, _, x2, y2 in boxes)
    assert "[2, 2, 20, 20]" in options_by_answer(built)["[800, 600, 950, 780]"]
    assert built.report.audit.tasks[0].faults == ()


def answer_image_rows(folder, count):
    return [
        {"question": "Which one goes with the kite?", "answer_image": picture(folder, 100 + row)}
        for row in range(count)
    ]


def test_an_image_answer_stands_among_other_questions_answer_images(tmp_path):
    built = build_quiz(tmp_path, answer_image_rows(tmp_path, 18))
    samples, items = built.samples(), built.items().values()
    assert len(items) == 18
    for item in items:
        query, *offered = item.images
        assert item.question.count("<image>") == 5
        assert item.images[int(item.answer.removeprefix("Image ")) - 1].sample == query.sample
        assert len({picture.origin for picture in offered}) == 4
        assert all(
            picture.folders[0] + ".png" == samples[picture.sample].images[1].name
            for picture in offered
        )


def test_a_sources_options_are_kept_unless_told_otherwise(tmp_path):
    own = ["None of the above", "None", "NA", "cat"]
    rows = asked("Which?", "None", options=own) + asked(
        "Which?", "dog", options=["dog", "ox", "Both A and B"]
    )
    built = build_quiz(tmp_path, rows)
    [row] = built.rows("quiz")
    assert (sorted(row["options"]), row["options"][-1]) == (sorted(own), "None of the above")
    assert (right_option(row), row["options_by"]) == ("None", "source")
    assert any("by their letters" in reason for reason in built.dropped())
    assert options_by_answer(build_quiz(tmp_path, rows, keep_options=False))["dog"] == {
        "dog",
        "None",
    }


def test_frames_of_a_scene_become_ordered_views_with_the_context(tmp_path):
    lines = []
    for scene, colour in enumerate(COLOURS[:4]):
        for frame in range(1, 12):
            save(photo([scene, frame], (64, 48)), tmp_path / f"scans/scene{scene}/{frame}.png")
        row = {"scene": f"scene{scene}", "question": "What colour is the sofa?", "answer": colour}
        lines.append(json.dumps(row | {"context": "I face the window."}))
    (tmp_path / "scanqa.jsonl").write_text("\n".join(lines))
    frames = {"key": "scene", "root": "scans", "views": 3}
    source = {"kind": "table", "path": "scanqa.jsonl", "frames": frames}
    built = build(
        tmp_path, {"s": source}, [{"task": "question_answering", "source": "s", "count": 4}]
    )
    assert len(built.items()) == 4
    for item in built.items().values():
        numbers = [int(picture.folders[0]) for picture in item.images]
        assert (len(numbers), numbers) == (3, sorted(numbers))
        assert (item.context, item.question.count("<image>")) == ("I face the window.", 3)


@pytest.mark.slow
def test_one_more_question_changes_few_items_and_images_stay_in_one_group(tmp_path):
    rows = [
        row | {"image": picture(tmp_path, n // 2)}
        for n, row in enumerate(colour_and_animal_rows(201))
    ]
    before = build_quiz(tmp_path, rows[:200]).items()
    after = build_quiz(tmp_path, rows).items()
    assert len(before.keys() & after.keys()) >= 170
    groups = defaultdict(set)
    for item in after.values():
        groups[item.images[0].origin].add(item.group_id)
    assert {len(found) for found in groups.values()} == {1}


@pytest.mark.parametrize(
    ("question", "answer", "other"),
    [
        ("Is this a PA or AP film?", "PA", "AP"),
        ("Is the pathologic part the small bowel or colon?", "Small bowel", "Colon"),
        ("Is it in the upper lobe or the lower lobe?", "lower lobe", "upper lobe"),
        ("Which liver lobe is the lesion in?", "Right lobe", "Left lobe"),
        ("Which hand holds the cup?", "the left hand", "the right hand"),
        ("Which lobe is it in?", "left_lobe", "right_lobe"),
        ("Where is the lesion?", "Right lobe", None),
        (
            "Is the contrast in the bowels or the vasculature?",
            "In the bowels",
            "In the vasculature",
        ),
        ("Is this CT or plain film?", "plain film", "CT"),
        ("Which kidney has fluid around it?", "Right", "Left"),
        ("Is it broken or not?", "broken", None),
        ("Is it a cat or a dog?", "both", None),
    ],
)
def test_the_other_alternative_is_the_one_that_the_question_names(question, answer, other):
    assert alternative(question, answer) == other


def test_a_yes_or_no_question_gets_no_other_options(tmp_path):
    rows = asked("Is there contrast present in the bowel?", "In the bowel", "yes.", "NO")
    rows += asked("Can you name the organ?", "liver", "brain", "heart", "spleen")
    built = build_quiz(tmp_path, rows)
    options = options_by_answer(built)
    assert options["Yes"] == options["No"] == {"Yes", "No"}
    assert options["liver"] == {"liver", "brain", "heart", "spleen"}
    assert built.dropped()["asks yes or no, or one of two, and its answer is neither"].count == 1


def test_neither_an_abbreviation_nor_an_ordinal_stands_beside_words(tmp_path):
    rows = asked("Which view is it?", "PA", "Posterior-Anterior", "4th and 5th", "axial", "oblique")
    rows += asked("Which view is it?", "sagittal")
    options = options_by_answer(build_quiz(tmp_path, rows))
    assert options["PA"] == {"PA", "axial", "oblique", "sagittal"}


@pytest.mark.slow
def test_the_sentence_encoder_finds_like_questions_and_answers_that_mean_the_same(tmp_path):
    pytest.importorskip("torch")
    rows = asked("What room is this?", "restroom") + asked("Which room is shown?", "bathroom")
    rows += asked("Name the room.", "kitchen") + asked("What part of the house is this?", "attic")
    rows += asked("What sport is this?", "tennis") + asked("Which game is being played?", "soccer")
    rows += asked("What can cause a flat tyre?", "a nail")
    task = {"task": "question_answering", "source": "s", "count": 7, "by_meaning": True}
    recipe = write_recipe(tmp_path, {"s": write_quiz(tmp_path, rows)}, [task])
    # In another process, as this one's Hub client is offline.
    command("build", recipe, "--workers", 1, cwd=tmp_path, HF_HUB_OFFLINE="0")
    released = Release.at(tmp_path / "workspace/releases/draft")
    options = {row.item.answer: set(row.item.options) for row in released.rows}
    assert {"kitchen"} <= options["restroom"] <= {"restroom", "kitchen", "attic"}
    assert options["tennis"] == {"tennis", "soccer"}
    assert "a nail" not in options
