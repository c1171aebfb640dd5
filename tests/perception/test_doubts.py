"""Labels that their neighbours contradict."""

import numpy as np
import pytest
from PIL import Image

from m4forge.perception.neighbours import Entry, Neighbours
from m4forge.pipeline.recipe_files import bundled_recipes
from m4forge.review.session import ReviewSession
from tests.building import build_one
from tests.perception.test_annotate import weights  # noqa: F401  (a fixture)

PHOTOS = bundled_recipes()["demo"].parent / "photos"


@pytest.fixture
def outvoted(tmp_path):
    def outvoted(places, colours=()):
        """`places` has a category, a state and a cluster for each image."""
        noise = np.random.default_rng(0).normal(0, 0.05, (len(places), 8))
        vectors, entries = np.eye(8)[[cluster for *_, cluster in places]] + noise, []
        for n, (category, state, _) in enumerate(places):
            file = tmp_path / f"{n}.png"
            Image.new("RGB", (8, 8), colours[n] if colours else "grey").save(file)
            entries.append(Entry(str(n), str(file), str(n), category, None, state))
        return list(Neighbours(entries, vectors.astype(np.float32)).outvoted())

    return outvoted


def test_a_state_is_doubted_for_its_colour_where_the_embedder_sees_nothing_amiss(outvoted):
    places = [("banana", "green", 0)] * 6 + [("banana", "black", 1)] * 6
    places.append(("banana", "black", 2))  # As far from both.
    colours = ["green"] * 6 + ["brown"] * 6
    assert ("12", "state", "green") in outvoted(places, [*colours, "green"])


def test_only_the_one_among_another_label_s_is_doubted(outvoted):
    clean = [("banana", "green", 0)] * 6 + [("banana", "black", 1)] * 6
    assert outvoted(clean) == []
    assert outvoted([*clean, ("banana", "black", 0)]) == [("12", "state", "green")]


def test_a_rare_label_is_not_outvoted_and_states_are_compared_within_a_category(outvoted):
    many = [("banana", "green", 0)] * 8
    assert outvoted([*many, *[("banana", "black", 0)] * 3]) == []
    others = [("pear", "cut", 0)] * 2 + [("pear", "cut", 1)] * 2
    assert "state" not in [kind for _, kind, _ in outvoted([*many, *others])]


def test_items_that_show_a_misfiled_photo_are_reviewed_first(tmp_path, weights):  # noqa: F811
    filed = [*[("cat", "cat")] * 6, *[("tulips", "tulips")] * 6, ("tulips", "cat")]
    for number, (state, name) in enumerate(filed):
        with Image.open(PHOTOS / f"{name}.jpg") as whole:
            down, across = divmod(number % 6 if state == name else 7, 4)
            x, y = across * whole.width // 7, down * whole.height // 3
            part = whole.crop((x, y, x + whole.width * 5 // 9, y + whole.height * 3 // 5))
            (tmp_path / "photos" / state).mkdir(parents=True, exist_ok=True)
            part.save(tmp_path / "photos" / state / f"{number}.png")
    source = {"kind": "folders", "root": "photos", "pattern": "{state}/*", "category": "thing"}
    built = build_one(tmp_path, source | {"annotate": ["look_alikes"]}, "state_comparison", 24)
    items = built.items()
    doubted = {
        id for id, item in items.items() if "tulips/12.png" in [p.sample for p in item.images]
    }
    assert doubted
    assert {id for id, item in items.items() if item.flags} == doubted < items.keys()
    assert "looks like those of 'cat'" in items[min(doubted)].flags[0]
    (session := ReviewSession(built.workspace, "ana")).start()
    assert session.card.id in doubted
