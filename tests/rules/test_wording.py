"""Every task takes a recipe's own words."""

import pytest

from m4forge import InputError
from tests.building import build, build_one

OBJECTS = {"kind": "scenes", "count": 16, "size": [448, 336]}
PHOTOS = {"kind": "demo_photos"}


@pytest.mark.parametrize(
    ("task", "source", "wording", "asked"),
    [
        ("detailed_difference", PHOTOS, "Where is {change}?", "Where is a difference?"),
        ("masked_patch", PHOTOS, "Fill the {mask}.", "Fill the grey rectangle."),
        ("subtle_viewpoint", PHOTOS, "What moved?", "What moved?"),
    ],
)
def test_wording_and_context_replace_the_usual(tmp_path, task, source, wording, asked):
    entry = {"task": task, "source": "s", "count": 4, "wording": wording, "context": "Look well."}
    items = build(tmp_path, {"s": source}, [entry]).items().values()
    assert items
    assert all(asked in item.question and item.context.startswith("Look well.") for item in items)


def test_a_twin_swaps_the_category_wherever_the_wording_has_it(tmp_path):
    wording = "{{Same}} {category} or another {category}?"
    source = OBJECTS | {"count": 48, "size": [320, 240]}
    built = build_one(tmp_path, source, "state_invariance", 20, wording=wording, unanswerable=0.2)
    items = built.items()
    twins = [item for item in items.values() if not item.answerable]
    assert twins
    for twin in twins:
        first, second = twin.question.splitlines()[-1].split(" or another ")
        assert first == f"{{Same}} {second[:-1]}"
        assert second not in items[twin.counterpart_id].question


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("detailed_difference", {"options": 5}, "fixed number of options"),
        ("spatial_perception", {"wording": "Which {thing}?"}, "cannot fill in {thing}"),
        ("state_comparison", {"wording": "Same?", "unanswerable": 0.2}, "needs that blank"),
        ("state_comparison", {"context": "A {category}."}, "not in the `context`"),
        ("subtle_state", {"wording": "Is it {label}?"}, "only `ask: which`"),
    ],
)
def test_words_that_would_spoil_the_key_are_refused(tmp_path, task, settings, message):
    with pytest.raises(InputError) as refusal:
        build_one(tmp_path, OBJECTS, task, 4, **settings)
    assert message in str(refusal.value)
