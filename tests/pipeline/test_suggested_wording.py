from types import SimpleNamespace

import pytest

from m4forge.pipeline.suggest.wording import wording_for


def in_states(*states, category="banana"):
    return [SimpleNamespace(category=category, state=state) for state in states]


def asking(*texts):
    return [SimpleNamespace(question=SimpleNamespace(text=text)) for text in texts]


@pytest.mark.parametrize(
    ("states", "ending"),
    [
        (("ripe", "green", "ripe", "cut_up"), " (cut up, green or ripe)?"),
        (("{raw}", "ripe"), " (ripe or {{raw}})?"),
        ("abcdefg", "?"),
    ],
)
def test_a_state_question_names_the_thing_and_a_few_states(states, ending):
    assert wording_for("state_comparison", in_states(*states)) == {
        "wording": "Are the bananas in the two images in the same state" + ending
    }


def test_several_categories_keep_the_usual_wording():
    assert not wording_for("state_comparison", in_states("a") + in_states("b", category="pear"))


def test_unfilled_templates_are_skipped_unless_they_are_how_the_source_asks():
    odd, plain = "What is/are shown?", "What is shown?"
    assert wording_for("question_answering", asking(odd, plain, plain)) == {"skip": ["is/are"]}
    assert not wording_for("question_answering", asking(odd, odd, plain))
