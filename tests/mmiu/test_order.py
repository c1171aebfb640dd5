import csv
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from m4forge.rules.catalogue import listing
from m4forge.rules.pools import grouped
from tests.mmiu.checks import try_entry
from tests.mmiu.keys_order import CLIPS, LONG_CLIPS, PROCEDURES, REPEATED, order_in
from tests.sources.support import save, scenery


@pytest.fixture
def build(tmp_path):
    """From a table with a row for each image. A sequence is (images, texts)."""

    def built(task, sequences, count=8, **settings):
        with (tmp_path / "steps.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["image", "sequence", "order", "texts", "caption"])
            for name, (images, texts) in enumerate(sequences):
                for at, (pixels, text) in enumerate(zip(images, texts, strict=True)):
                    save(tmp_path / f"{name}-{at}.png", Image.fromarray(pixels), compress_level=0)
                    table.writerow([f"{name}-{at}.png", name, at, text, f"Goal {name}."])
        source = {"kind": "table", "path": "steps.csv", "columns": {"sequence": "sequence"}}
        return try_entry(tmp_path, source, task, count, **settings)

    return built


def film(places, ground=0):
    """A square at each of these places."""
    frames = [np.full((240, 320, 3), 200 - ground, np.uint8) for _ in places]
    for frame, x in zip(frames, places, strict=True):
        frame[100:140, x : x + 40] = 0
    return frames, ["step"] * len(frames)


def procedure(number, texts=("Wash.", "Peel.", "Chop.", "Fry."), size=(320, 240)):
    return [scenery(10 * number + at, size) for at in range(len(texts))], texts


def episodes(*actions):
    return [procedure(at, ("Home", "Back", one), (240, 400)) for at, one in enumerate(actions)]


@pytest.mark.parametrize(("frames", "options"), [(3, 2), (4, 4), (6, 8), (16, 5)])
def test_no_order_is_anothers_reverse_and_each_is_right_once(build, frames, options):
    tried = build(
        "ordering", [film(range(0, 10 * frames, 10))], options, frames=frames, options=options
    )

    [offered] = {frozenset(item.options) for item in tried.items}
    assert sorted(item.answer for item in tried.items) == sorted(offered)
    assert all(order_in(a) != order_in(b)[::-1] for a, b in combinations(offered, 2))
    for item in tried.items:
        assert [tried.index(item.images[at]) for at in order_in(item.answer)] == [*range(frames)]
        assert "No option plays the video backwards." in item.context


@pytest.mark.parametrize("places", [(0, 1, 2, 3), (0, 30, 60, 25), (0, 40, 41, 80)])
def test_frames_that_stand_still_or_turn_back_have_no_order(build, places):
    tried = build("ordering", [film(places)])

    assert (tried.items, tried.dropped()) == ([], {"no stretch of it shows steady change": 1})


def test_steps_without_texts_or_too_few_are_dropped(build):
    sequences = [procedure(0, ("Wash.", "", "Chop.", "Fry.")), procedure(1, ("Wash.", "Fry."))]

    assert build("visual_ordering", sequences).dropped() == {
        "its steps look alike, or lack their texts": 1,
        "has fewer than 4 images": 1,
    }


def test_the_order_of_real_steps_is_flagged_for_review(build):
    items = build("visual_ordering", [procedure(0)], 4).items

    assert [item.flags for item in items] == [
        ("nothing proves that the images show the order of the steps",)
    ] * 4


def test_steps_that_read_alike_have_no_one_order(build):
    tried = build("visual_ordering", [procedure(0, ("Stir.", "stir", "Chop.", "Fry."))])

    assert (tried.items, tried.dropped()) == ([], {"its steps look alike, or lack their texts": 1})


def test_a_steps_text_cannot_pass_for_an_image(build):
    tried = build("visual_ordering", [procedure(0, ("See <image>", "Peel.", "Chop.", "Fry."))], 4)

    assert len(tried.items) == 4
    assert not any("<image>" in item.context for item in tried.items)


def test_a_video_that_repeats_itself_has_no_one_next_frame(build):
    tried = build("next_img_prediction", [film([0, 20, 40, 60] * 4)])

    assert tried.dropped() == {"has no 4 distinct stretches of steady change": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "source", "count"),
    [
        ("next_img_prediction", LONG_CLIPS, 8),
        ("visual_cloze", REPEATED, 8),
        ("visual_coherence", REPEATED, 16),
    ],
)
def test_each_image_is_right_in_one_of_four_items_that_offer_it(drawn, task, source, count):
    items = try_entry(drawn, source, task, count).items

    offered = Counter(i.images[at].origin for i in items for at in i.option_images.values())
    right = Counter(item.images[item.option_images[item.answer]].origin for item in items)
    assert len(items) == count
    assert offered == {origin: 4 * times for origin, times in right.items()}


def test_each_text_is_right_once_and_the_first_is_never_missing(drawn):
    items = try_entry(drawn, PROCEDURES, "textual_cloze", 12).items

    assert len(items) == 12
    for options, own in grouped(items, lambda item: frozenset(item.options)).items():
        assert Counter(item.answer for item in own) == dict.fromkeys(options, len(own) // 4)
    assert not any("(1) [missing]" in item.context for item in items)


def test_texts_whose_topic_gives_the_step_away_are_asked_only_without_the_others(build):
    steps = ("Wash the {}.", "Peel the {}.", "Chop the {}.", "Fry the {}.")
    foods = enumerate(("leek", "carrot", "potato", "turnip"))
    recipes = [procedure(at, [step.format(food) for step in steps]) for at, food in foods]

    assert build("textual_cloze", recipes).dropped() == {
        "the other steps' words give the missing one away; see `other_texts`": 1
    }
    items = build("textual_cloze", recipes, other_texts=False).items
    assert len(items) == 4
    assert not any("Wash" in item.context for item in items)


def test_procedures_that_part_only_at_the_last_step_make_no_cloze(build):
    shared, texts = procedure(0)
    sequences = [([*shared[:3], procedure(at)[0][3]], texts) for at in range(1, 5)]

    assert build("visual_cloze", sequences).dropped() == {
        "the procedures differ too little at every step": 1
    }


def test_an_intruder_must_differ_from_the_image_that_it_replaces(build):
    (ours, texts), (theirs, _) = procedure(0), procedure(1)
    tried = build("visual_coherence", [(ours, texts), ([ours[0], *theirs[1:]], texts)])

    assert (tried.items, tried.dropped()) == ([], {"an intruder would not stand out": 1})


def test_an_intruding_frame_comes_from_another_video(drawn):
    items = try_entry(drawn, CLIPS, "coherence", 8, sequence="video").items

    assert len(items) == 8
    for item in items:
        counts = Counter(picture.sample for picture in item.images)
        assert counts[item.images[item.option_images[item.answer]].sample] == 1


def test_points_on_a_grid_become_pixels_of_the_released_screen(build):
    actions = [f"CLICK [500, {y}]" for y in (100, 400, 700, 1000)]
    tried = build("next_action", episodes(*actions), 4, grid=1000, max_side=300)

    assert {item.images[0].size for item in tried.items} == {(180, 300)}
    for item in tried.items:
        number = int(item.images[0].sample)
        assert item.answer == f"CLICK (90, {(30, 120, 210, 299)[number]})"
        assert f"Goal {number}." in item.context


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ("Tap (200, 210)", "lie too close together"),
        ("Hold (20, 300)", "worded differently"),
        ("Tap (20, 900)", "check `grid`"),
        ("Type hello", "has no action at a point"),
    ],
)
def test_actions_that_make_no_fair_options_are_dropped(build, last, reason):
    tried = build("next_action", episodes("Tap (20, 20)", "Tap (20, 100)", "Tap (20, 200)", last))

    assert not tried.items
    assert any(reason in dropped for dropped in tried.dropped())


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("ordering", {"frames": 3}, "4 orders take 4 images"),
        ("ordering", {"strategies": ["shuffle"]}, "would not make ordering unanswerable"),
        ("visual_cloze", {"missing": "text"}, r"must be \[remove_option\]"),
        ("cloze", {"wording": ["What is missing?"]}, "needs the blank {step}"),
        ("cloze", {"wording": ["What is step {step:zz}?"]}, "more than a name in a blank"),
        ("next_action", {"context": ""}, "needs the blank {goal}"),
    ],
)
def test_settings_that_leave_no_answer_are_refused(task, settings, message):
    with pytest.raises(ValidationError, match=message):
        listing(task).usual(**settings)
