"""Each kind of leak is planted in an otherwise fair benchmark."""

import numpy as np
import pytest
from PIL import Image

from m4forge.audit.judging import Terms
from tests.audit.foreign import (
    NOUNS,
    audit,
    boxes,
    finding,
    key_of,
    noise,
    rows_of,
    stored,
    words,
    yes_or_no,
)


def with_right_option(rng, right, wrong):
    key = rng.randrange(4)
    return {"options": [*wrong[:key], right, *wrong[key:]], "answer": "ABCD"[key]}


def favourite_letter(rng, _):
    return words(rng) | {"answer": rng.choice("BBBBACD")}


def letter_never_right(rng, _):
    return words(rng) | {"answer": rng.choice("ABC")}


def favourite_answer(rng, _):
    options = rng.sample(["Yes", "No"], 2)
    return {"options": options, "answer": "AB"[options.index(rng.choice(["Yes"] * 4 + ["No"]))]}


def by_length(which):
    def make(rng, _):
        lengths = rng.sample(range(3, 40), 4)
        options = ["".join(rng.choices("bcdfg", k=length)) for length in lengths]
        return {"options": options, "answer": "ABCD"[lengths.index(which(lengths))]}

    return make


def largest_box(rng, _):
    row = boxes(rng)
    areas = [(x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in row["boxes"]]
    return row | {"answer": "ABCD"[areas.index(max(areas))]}


def second_smallest_number(rng, _):
    lowest, right, *higher = map(str, sorted(rng.sample(range(100, 1000), 4)))
    return with_right_option(rng, right, rng.sample([lowest, *higher], 3))


def distractors_made_from_the_answer(rng, _):
    right = [f"{noun}{rng.choice('xyz')}" for noun in rng.sample(NOUNS, 3)]
    wrong = [[*right[:at], rng.choice(NOUNS) + "q", *right[at + 1 :]] for at in range(3)]
    return with_right_option(rng, " ".join(right), [" ".join(one) for one in wrong])


def telling_word(rng, _):
    row = yes_or_no(rng)
    return row | {"question": f"Is the {rng.choice(NOUNS)} {['still', 'really'][key_of(row)]} it?"}


def subject_decides(rng, _):
    """No one word says much, but each always has the same answer."""
    number = rng.randrange(12)
    subject = "".join(chr(ord("k") + int(digit)) for digit in f"{number:02}")
    return words(rng) | {"question": f"Which {subject}?", "answer": "ABCD"[number % 4]}


def same_folder(rng, row):
    made = yes_or_no(rng)
    return made | {"images": [f"d{row}/1.jpg", f"d{row + 1000 * key_of(made)}/2.jpg"]}


def answer_in_the_name(rng, row):
    made = words(rng)
    return made | {"images": [f"{row}_{made['options'][key_of(made)]}.jpg", f"{row}.jpg"]}


def sorted_rows(rng, row):
    return yes_or_no(rng) | {"answer": "AB"[row >= 80]}


def letters_in_turn(rng, row):
    return words(rng) | {"answer": "ABCD"[row % 4]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "probe", "cue"),
    [
        (favourite_letter, "letter", "the letter B is right"),
        (letter_never_right, "letter", "anything but the letter D"),
        (favourite_answer, "answer_text", "the answer “Yes”"),
        (by_length(max), "longest", "the longest option is right 100%"),
        (by_length(min), "shortest", "the shortest option is right 100%"),
        (largest_box, "text", "the largest box area"),
        (second_smallest_number, "text", "the second smallest first number"),
        (distractors_made_from_the_answer, "text", "in common with the others"),
        (telling_word, "text", "the question has the word"),
        (subject_decides, "text", "is right 100%"),
        (same_folder, "file_names", "“Yes” just when the images are in the same folder"),
        (answer_in_the_name, "file_names", "is named in a path"),
        (sorted_rows, "row_order", "the row number is above 80"),
        (letters_in_turn, "row_order", "is right 100%"),
    ],
)
def test_a_leak_in_the_table_is_found_and_named(tmp_path, make, probe, cue):
    task = audit(tmp_path, rows_of(make))
    assert task.verdict == "leaky"
    assert finding(task, probe) in task.blocking
    assert cue in finding(task, probe).cue


@pytest.mark.parametrize(
    ("second_image", "cue"),
    [
        (lambda rng, first, yes: first if yes else noise(rng), "identical bytes"),
        (lambda rng, first, yes: noise(rng, 64 if yes else 65), "image 2 measures 65 x 65"),
        (lambda rng, first, yes: noise(rng) // (1 if yes else 8), "byte size"),
    ],
)
def test_a_leak_in_the_files_is_found(tmp_path, second_image, cue):
    def make(rng, _):
        row, first = yes_or_no(rng), noise(rng)
        return row | stored(tmp_path, rng, first, second_image(rng, first, not key_of(row)))

    task = audit(tmp_path, rows_of(make, 80))
    assert (found := finding(task, "file_properties")) in task.blocking
    assert cue in found.cue


def test_a_format_that_goes_with_the_answer_is_found_whatever_the_name_says(tmp_path):
    def make(rng, _):
        row = yes_or_no(rng) | stored(tmp_path, rng, noise(rng), noise(rng))
        second = Image.fromarray(noise(rng))
        second.save(tmp_path / row["images"][1], ["PNG", "TIFF"][key_of(row)])
        return row

    assert "is a TIFF file" in finding(audit(tmp_path, rows_of(make, 80)), "file_properties").cue


def pasted_edit(folder, toggled):
    def make(rng, _):
        row, first = boxes(rng), noise(rng)
        if toggled:
            for x1, y1, x2, y2 in row["boxes"]:
                first[y1:y2, x1:x2, 0] ^= 128 * rng.randrange(2)
        second, (x1, y1, x2, y2) = first.copy(), row["boxes"][key_of(row)]
        second[y1:y2, x1:x2, 0] ^= 128
        return row | stored(folder, rng, first, second)

    return make


@pytest.mark.slow
def test_an_edit_that_shows_in_one_image_is_found(tmp_path):
    task = audit(tmp_path, rows_of(pasted_edit(tmp_path, toggled=False)))
    assert [finding.probe for finding in task.blocking] == ["one_image"]
    assert "in image 2" in task.best.cue


@pytest.mark.slow
def test_a_toggled_edit_is_clean_however_well_the_baselines_do(tmp_path):
    task = audit(tmp_path, rows_of(pasted_edit(tmp_path, toggled=True), 400))
    assert task.verdict == "clean"
    assert task.faults == ()
    for probe in ("pixel_difference", "colour_histogram", "edge_matching"):
        assert finding(task, probe).role == "baseline"
        assert finding(task, probe).accuracy > 0.9


def test_one_image_gates_only_a_task_that_claims_to_compare(tmp_path):
    rows = rows_of(pasted_edit(tmp_path, toggled=False), 60)
    task = audit(tmp_path, rows, terms={"items": Terms(compares_images=False)})
    assert finding(task, "one_image").beats_chance
    assert not task.blocking
    alone = audit(tmp_path, [row | {"images": row["images"][1:]} for row in rows])
    assert finding(alone, "one_image").role == "measure"


@pytest.mark.slow
def test_one_image_that_says_where_to_point_in_the_other_is_found(tmp_path):
    def make(rng, _):
        row = boxes(rng)
        is_low = row["boxes"][key_of(row)][1] > 0
        return row | stored(tmp_path, rng, noise(rng) + np.uint8(80 * is_low), noise(rng))

    task = audit(tmp_path, rows_of(make, 300))
    assert (found := finding(task, "one_image")) in task.blocking
    assert "image 1 alone" in found.cue


def test_the_busiest_of_the_option_images_is_found(tmp_path):
    def make(rng, _):
        key = rng.randrange(4)
        candidates = [noise(rng, 16) // (1 if index == key else 2) for index in range(4)]
        images = stored(tmp_path, rng, noise(rng, 16), *candidates)
        return {"question": "<image> Which fits?", "options": ["<image>"] * 4, **images} | {
            "answer": "ABCD"[key]
        }

    task = audit(tmp_path, rows_of(make, 60))
    assert "in its own image" in finding(task, "one_image").cue
    assert finding(task, "one_image").accuracy == 1
    assert task.faults == ()


def test_the_forest_finds_a_cue_in_combination_among_sixteen_options(tmp_path):
    def make(rng, _):
        lengths, wants_longest = rng.sample(range(3, 40), 16), rng.random() < 0.5
        planted = lengths.index((max if wants_longest else min)(lengths))
        return {
            "question": "Which one, really?" if wants_longest else "Which one?",
            "options": ["".join(rng.choices("bcdfg", k=length)) for length in lengths],
            "answer": "ABCDEFGHIJKLMNOP"[planted if rng.random() < 0.3 else rng.randrange(16)],
        }

    found = finding(audit(tmp_path, rows_of(make, 400)), "text")
    assert "a forest" in found.cue
    assert found.accuracy > 0.28
