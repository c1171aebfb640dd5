import json

import pytest

from m4forge import Item
from m4forge.llm.client import Reply
from m4forge.llm.structure import find_object
from m4forge.rules import reasoning
from m4forge.rules.option_places import place_named
from m4forge.schemas.record import Picture


def item_with(*options):
    picture = Picture(file="0" * 64 + ".png", size=(8, 8), sample="s", origin="o")
    fields = {"task": "t", "group_id": "g", "source": "s", "license": "MIT", "images": [picture]}
    return Item(question="<image> Which?", options=options, answer=options[0], **fields)


PETS = item_with("A cat", "A dog", "None of these")


def path(conclusion="It is a cat.", answer="cat", type="Logical Reasoning", steps=3):
    listed = [{"type": type, "text": "It purrs."}] * (steps - 1)
    return {"steps": [*listed, {"type": "Draw Conclusion", "text": conclusion}], "answer": answer}


def written(*paths, count=1):
    text = json.dumps({"paths": paths})
    parsed = find_object(text, reasoning.request_for(PETS, [], count).reply)
    return reasoning.paths_in(Reply(text, parsed), PETS, count, "m")


@pytest.mark.parametrize(
    "text",
    [
        "Option B shows a dog.",
        "That rules out options A and C.",
        "I pick (A).",
        "The answer is A.",
        "Answer[A]",
        "Therefore, B.",
        "So A is correct.",
        "A. A cat",
        "The second option fits.",
        "It is choice 2.",
        "It is option b.",
    ],
)
def test_letters_and_places_are_found(text):
    assert place_named(text, PETS)


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("The answer is A cat.", PETS),
        ("So I look at the second image.", PETS),
        ("The option I prefer has 2 ears.", PETS),
        ("The option [10, 20, 30, 40] holds it.", PETS),
        ("The answer is B, the point on the ear.", item_with("Point A", "Point B")),
        ("Only the option 2 is left.", item_with("2", "3")),
    ],
)
def test_words_and_an_items_own_labels_are_no_letters(text, item):
    assert place_named(text, item) is None


def test_a_request_is_blind_to_the_dealing():
    dealt = PETS.changed(options=PETS.options[::-1])
    assert reasoning.request_for(dealt, [], 3) == reasoning.request_for(PETS, [], 3)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (path(answer="A dog"), reasoning.OTHER_ANSWER),
        (path(answer="A"), reasoning.OTHER_ANSWER),
        (path("It is a dog."), reasoning.OTHER_ANSWER),
        (path("It is a cat, option A."), reasoning.NAMES_A_PLACE),
        (path(steps=2), reasoning.TOO_SHORT),
        (path(type="Guessing"), reasoning.BAD_STEP),
        (path(" "), reasoning.BAD_STEP),
        (path(), reasoning.REPEATED),
    ],
)
def test_a_bad_path_is_counted_and_costs_only_itself(bad, reason):
    paths, drops = written(path(), bad, count=3)
    assert (len(paths), drops) == (1, [reason, reasoning.UNWRITTEN])


def test_a_conclusion_may_name_what_it_rules_out_and_surplus_paths_are_ignored():
    paths, drops = written(path("Not a dog, but a cat.\ud800"), path())
    assert ([one.steps[-1].text for one in paths], drops) == (["Not a dog, but a cat.?"], [])
