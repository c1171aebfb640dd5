import random

import cv2
import pytest

from m4forge.audit.benchmark import Place
from m4forge.audit.places import places_in
from m4forge.rules.equivalence import plain_form
from m4forge.schemas.geometry import Box
from tests.audit.foreign import audit, audit_all, noise, stored
from tests.building import photo, save


def faults(task):
    return {fault.reason: fault.examples for fault in task.faults}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"answer": "E"}, "no right option"),
        ({"answer": "A, B"}, "several right options"),
        ({"options": ["cat", " ", "dog"]}, "a blank option"),
        ({"options": ["cat", "3", "Three."]}, "repeated or equivalent options"),
        (
            {"options": ["cat", "The Cat", "dog"]},
            "a second option that means the same as the right one",
        ),
        ({"options": ["[0, 0, 30, 30]", "[2, 2, 31, 30]"]}, "options whose boxes mostly overlap"),
        ({"options": ["[0, 0, 9, 9]", "[40, 40, 90, 60]"]}, "a box that reaches outside its image"),
        ({"options": ["[0, 0, 9, 9]", "[40, 40, 40, 60]"]}, "an empty box"),
        (
            {"options": ["image 1", "image 3"]},
            "an option that refers to an image that is not there",
        ),
        ({"question": "<image> Which?"}, "more or fewer image marks than images"),
        ({"images": ["items.jsonl"]}, "an image that cannot be read"),
        ({}, "the same as another item"),
    ],
)
def test_each_fault_is_named_with_its_item(tmp_path, change, reason):
    rng = random.Random(0)
    sound = {"question": "<image><image> Which?", "options": ["cat", "dog", "owl"], "answer": "A"}
    sound |= stored(tmp_path, rng, noise(rng), noise(rng))
    if "images" in change:
        sound["question"] = "Which?"
    rows = [sound | {"id": "sound"}, sound | {"id": "faulty"} | change]
    assert faults(audit(tmp_path, rows)) == {reason: ("faulty",)}


def test_a_task_with_no_usable_row_is_reported(tmp_path):
    row = {"question": "?", "options": ["cat", "dog"]}
    tasks = audit_all(
        tmp_path, [row | {"task": "a", "answer": "A"}, row | {"task": "b", "answer": "F"}]
    )
    assert (tasks["b"].n, tasks["b"].verdict, list(faults(tasks["b"]))) == (
        0,
        "too_few",
        ["no right option"],
    )


def test_a_resized_copy_of_a_training_image_is_found_in_the_test_split(tmp_path):
    save(photo(1, (320, 240)), tmp_path / "train.png")
    save(
        cv2.resize(photo(1, (320, 240)), (240, 180), interpolation=cv2.INTER_AREA),
        tmp_path / "copy.jpg",
    )
    save(photo(2), tmp_path / "new.png")
    row = {"question": "?", "options": ["cat", "dog"], "answer": "A"}
    rows = [
        row | {"id": name, "split": split, "images": [name]}
        for name, split in [("train.png", "train"), ("copy.jpg", "test"), ("new.png", "test")]
    ]
    assert list(faults(audit(tmp_path, rows)).values()) == [("copy.jpg",)]


@pytest.mark.parametrize(
    "same",
    [
        ("3", "three", "3.", "3.0", " Three! "),
        ("21", "twenty-one"),
        ("1,200", "1200"),
        (".5", "0.50"),
        ("a red car", "Red car."),
    ],
)
def test_forms_of_one_answer_are_equal(same):
    assert len(set(map(plain_form, same))) == 1


@pytest.mark.parametrize(
    "different",
    [
        ("3", "-3", "0.3", "3%", "30"),
        ("C", "C++", "C#"),
        ("A B C", "B C", "C B A"),
        ("1, 2", "2, 1", "12"),
        ("?", "!"),
        ("猫", "犬"),
    ],
)
def test_different_answers_stay_different(different):
    assert len(set(map(plain_form, different))) == len(different)


@pytest.mark.parametrize(
    ("option", "places"),
    [
        (
            "[1, 2, 3, 4] in figure 2 and [5, 6, 7, 8] in image-1",
            [(1, (1, 2, 3, 4)), (0, (5, 6, 7, 8))],
        ),
        ("(1,2),(3,4)", [(0, (1, 2, 3, 4)), (1, (1, 2, 3, 4))]),
        ("In the second image, [1.5, 2, 3, 4]", [(1, (1, 2, 3, 4))]),
        ("Image 2", [(1, None)]),
        ("Image 1, then image 2", []),
        ("No difference", []),
    ],
)
def test_what_an_option_points_at(option, places):
    assert places_in("", [option], 2) == (tuple(Place(i, box and Box(*box)) for i, box in places),)


@pytest.mark.parametrize("lead", ["<image> Which?", "Which?"])
def test_option_marks_take_the_images_after_the_questions(lead):
    assert places_in(lead, ["<image>", "None", "<image>"], 3) == ((Place(1),), (), (Place(2),))
