import random
from collections import Counter

import pytest

from m4forge.rules.distractors.model_choice import choose
from m4forge.rules.distractors.model_filters import sift


def sifted(answer, *proposed, accepted=()):
    return sift(proposed, question="What is shown", answer=answer, accepted=accepted)


@pytest.mark.parametrize(
    ("answer", "forms"),
    [
        ("3", ["three", "3.", "3.0", "Three dogs", "many", "", " ", "..."]),
        ("cat", ["Cats", "the cat", "CAT!", '"cat"', "black cat", "7", "false"]),
        ("left lung", ["left", "the left lungs", "left upper lung"]),
        ("gray", ["grey"]),
        ("X-ray", ["xray", "x rays"]),
        ("bus", ["buses"]),
        ("horses", ["horse"]),
        ("glass", ["glasses"]),
        ("puppy", ["puppies"]),
        ("cookie", ["cookies"]),
        ("tie", ["ties"]),
        ("women", ["woman"]),
        ("run", ["running"]),
        ("0", ["none", "zero"]),
        ("no", ["false", "No, it isn't"]),
        ("black and white", ["white & black", "black"]),
        ("a small dog", ["None of the above", "all of these", "N/A", "Cannot be determined"]),
        ("a small dog", ["<image>", "cow in [image 2]", "co\x00w", "co\u202ew", "a\nb", "\ud83d"]),
        (
            "a small dog",
            ["What is shown", "Is it a cow?", "a cow that grazes on a wide green hill"],
        ),
    ],
)
def test_what_cannot_stand_beside_the_answer_is_dropped(answer, forms):
    assert [form for form in forms if sifted(answer, form)] == []


@pytest.mark.parametrize(
    ("answer", "other"),
    [
        ("left lung", "right lung"),
        ("enlarged", "not enlarged"),
        ("cup left of plate", "plate left of cup"),
        ("vitamin a", "vitamin c"),
        ("3", "13"),
        ("3", "-3"),
        ("cat", "cattle"),
        ("on the table", "under the table"),
        ("yes", "no"),
        ("posterior-anterior", "anterior-posterior"),
        ("猫", "狗"),
    ],
)
def test_a_different_answer_is_kept(answer, other):
    assert sifted(answer, other) == [other]


def test_repeats_and_other_accepted_answers_are_dropped():
    proposed = ["Pillow", "pillows", "purse", "box"]
    assert sifted("bag", *proposed, accepted=["a purse", ""]) == ["pillow", "box"]


@pytest.mark.parametrize(
    ("answer", "written", "shown"),
    [
        ("cat", "A Dog.", "dog"),
        ("Left lung.", "Right Kidney", "Right kidney."),
        ("Left Lung", "right kidney", "Right Kidney"),
        ("Ultrasound", "MRI", "MRI"),
        ("Axial", "CORONAL", "Coronal"),
        ("CT", "mri", "MRI"),
        ("The small intestines", "liver", "The liver"),
        ("the kitchen", "in a car", "in a car"),
        ("liver", "left_lobe", "left lobe"),
        (" cat ", "dog", " dog "),
        ("3", "twenty-one", "21"),
        ("Three", "21", "Twenty-one"),
        ("two dogs", "3 cats", "three cats"),
        ("2.50 cm", "3 cm", "3.00 cm"),
        ("1,200", "1500", "1,500"),
        ("10:30", "09:15", "09:15"),
        ("1 cm", "one-sided", "one-sided"),
    ],
)
def test_a_candidate_takes_the_style_of_the_answer(answer, written, shown):
    assert sifted(answer, written) == [shown]


def test_the_letters_of_a_list_go_but_an_initial_stays():
    assert sifted("cat", "A. dog", "B. fox") == ["dog", "fox"]
    assert sifted("Candida", "E. coli", "Listeria", "Giardia")[0] == "E. coli"


@pytest.mark.parametrize(
    ("texts", "size"),
    [(["x" * n for n in range(1, 10)], len), ([str(n) for n in range(6, 15)], int)],
)
@pytest.mark.parametrize("central", [True, False])
def test_the_answer_takes_every_rank_equally_often(texts, size, central):
    ranks = Counter()
    for item in range(800):
        answer = texts[4] if central else random.Random(item).choice(texts)
        chosen = choose(answer, [text for text in texts if text != answer], [], 3, str(item))
        assert len(set(chosen)) == 3
        ranks[sum(size(text) < size(answer) for text in chosen)] += 1
    assert all(160 < ranks[rank] < 240 for rank in range(4))


def test_unsure_candidates_only_fill_a_gap():
    for salt in map(str, range(20)):
        assert set(choose("mmm", ["a", "bb"], ["cccc"], 2, salt)) == {"a", "bb"}
        assert set(choose("mmm", ["a"], ["bb", "cccc"], 2, salt)) > {"a"}
