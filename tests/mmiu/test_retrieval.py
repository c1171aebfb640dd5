import csv
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageFilter

from m4forge import InputError
from m4forge.schemas.geometry import Size
from m4forge.synthetic.crowds import CROWD, VIEWS, Member
from m4forge.synthetic.drawing import LAYOUTS
from tests.mmiu.checks import try_entry

GREY = (128, 128, 128)
WALLS = [(230, 30, 30), (30, 200, 30), (30, 30, 230), (240, 240, 30), (20, 20, 20)]
KINDS = ["cat", "kettle", "boat", "tulip"]


def photo(seed, wall=GREY, size=(96, 96)):
    """Blotches that no other seed has, before a plain wall."""
    blotches = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    image = Image.new("RGB", size, wall)
    image.paste(Image.fromarray(blotches).resize((64, 64), Image.NEAREST), (16, 16))
    return image


def table(folder, rows):
    """A source of these rows. One that brings no `image` gets a photo of its own."""
    for at, row in enumerate(rows):
        (row.get("image") or photo(at)).save(folder / f"{at}.png")
    names = sorted({"image"}.union(*rows))
    with (folder / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, names)
        writer.writeheader()
        writer.writerows(row | {"image": f"{at}.png"} for at, row in enumerate(rows))
    return {"kind": "table", "path": "rows.csv", "columns": {name: name for name in names}}


def individuals(count, views=2):
    return [{"identity": f"pet {at}"} for at in range(count) for _ in range(views)]


def try_rows(folder, rows, task="retrieval", count=8, **settings):
    return try_entry(folder, table(folder, rows), task, count, **settings)


def shown(item, tried, field):
    return [getattr(tried.sample(picture), field) for picture in item.images]


def right_image(item):
    return item.images[item.option_images[item.answer]]


def test_each_image_and_each_place_is_right_as_often_as_any_other(tmp_path):
    items = try_rows(tmp_path, individuals(8), count=16).items

    right = Counter(right_image(item).sample for item in items)
    offered = Counter(picture.sample for item in items for picture in item.images[1:])
    assert offered == {sample: 4 * times for sample, times in right.items()}
    assert Counter(item.letter for item in items) == dict.fromkeys("ABCD", 4)


@pytest.mark.parametrize(
    ("strategy", "keeps_query"), [("replace_answer_image", True), ("replace_other_images", False)]
)
def test_a_twin_swaps_one_image_for_one_that_answerable_items_show(tmp_path, strategy, keeps_query):
    tried = try_rows(tmp_path, individuals(5), count=10, unanswerable=0.2, strategies=[strategy])

    by_id = {item.id: item for item in tried.items}
    twins = [item for item in tried.items if not item.answerable]
    elsewhere = {one.sample for item in tried.items if item.answerable for one in item.images}
    assert len(twins) == 2
    for twin in twins:
        original = by_id[twin.counterpart_id]
        [swapped] = [one for one in twin.images if one not in original.images]
        query, *options = shown(twin, tried, "identity")
        assert query not in options
        assert swapped.sample in elsewhere
        assert (twin.images[0] == original.images[0]) == keeps_query


@pytest.mark.parametrize(("hardness", "mixes_kinds"), [(1, False), (0, True)])
def test_hard_wrong_options_are_of_the_querys_category(tmp_path, hardness, mixes_kinds):
    rows = [row | {"category": KINDS[at // 8]} for at, row in enumerate(individuals(8))]

    tried = try_rows(tmp_path, rows, hardness=hardness)

    assert len(tried.items) == 8
    assert any(len(set(shown(item, tried, "category"))) > 1 for item in tried.items) == mixes_kinds


def test_the_question_names_a_category_only_if_all_images_have_it(tmp_path):
    rows = [row | {"category": "cat"} for row in individuals(4)]
    rows += [{"identity": kind, "category": kind} for kind in [*KINDS[1:], "hat"] for _ in "ab"]

    tried = try_rows(tmp_path, rows, count=16, wording="Find this {noun}.")

    nouns = {(shown(one, tried, "category")[0], one.question.split()[-1]) for one in tried.items}
    assert nouns == {("cat", "cat."), *((kind, "subject.") for kind in [*KINDS[1:], "hat"])}


def test_individuals_that_are_numbered_within_each_category_are_not_taken_for_one(tmp_path):
    rows = [row | {"category": kind} for kind in KINDS[:2] for row in individuals(4)]

    tried = try_rows(tmp_path, rows, count=16)

    assert len(tried.items) == 16
    for item in tried.items:
        assert tried.sample(right_image(item)).category == shown(item, tried, "category")[0]


def test_a_mirror_image_of_the_query_is_no_match(tmp_path):
    mirrored = [photo(99), photo(99).transpose(Image.FLIP_LEFT_RIGHT)]
    rows = individuals(4) + [{"identity": "copied", "image": image} for image in mirrored]

    tried = try_rows(tmp_path, rows)

    assert len(tried.items) == 8
    assert not any("copied" in shown(item, tried, "identity") for item in tried.items)


@pytest.mark.parametrize(("fair", "built"), [(True, 0), (False, 8)])
def test_individuals_that_each_keep_to_one_background_are_skipped(tmp_path, fair, built):
    rows = [row | {"image": photo(at, WALLS[at // 2])} for at, row in enumerate(individuals(4))]

    tried = try_rows(tmp_path, rows, fair_backgrounds=fair)

    assert len(tried.items) == built
    assert any("backgrounds" in reason for reason in tried.dropped()) == fair


@pytest.mark.parametrize(
    ("rows", "settings", "dropped"),
    [
        (individuals(4, views=1), {}, {"no second image of its identity": 4}),
        (individuals(3), {}, {"fewer than 4 different answers among its kind": 6}),
        (
            individuals(4),
            {"unanswerable": 0.2},
            {"fewer than 5 different answers among its kind": 8},
        ),
        (individuals(4), {"by": "sketch"}, {"there are no sketches, and `trace` is off": 8}),
        (
            [{"identity": kind, "category": kind} for kind in KINDS * 2],
            {"by": "category"},
            {"no second individual of its category": 8},
        ),
        (
            [{"category": name} for name in [*KINDS[:3], "1234"] * 2],
            {"task": "labelling", "frames": 2},
            {"its category names nothing": 2, "fewer than 4 different answers among its kind": 6},
        ),
        (
            [{"category": kind} for kind in KINDS * 2],
            {"task": "labelling", "frames": 3},
            {"too few images of its category for a set of 3": 8},
        ),
    ],
)
def test_a_source_that_cannot_feed_the_task_is_told_why(tmp_path, rows, settings, dropped):
    tried = try_rows(tmp_path, rows, **settings)

    assert not tried.items
    assert dropped.items() <= tried.dropped().items()


@pytest.mark.parametrize("settings", [{"by": "category"}, {"task": "labelling", "frames": 2}])
def test_a_label_never_meets_one_that_only_adds_detail_to_it(tmp_path, settings):
    rows = [{"category": kind} for kind in [*KINDS, "black cat"] * 2]

    tried = try_rows(tmp_path, rows, **settings)

    assert len(tried.items) == 8
    for item in tried.items:
        assert not {"cat", "black cat"} <= {*shown(item, tried, "category"), *item.options}


def test_a_traced_sketch_has_no_colour_and_is_of_another_photo(tmp_path):
    tried = try_rows(tmp_path, individuals(4), by="sketch", trace=True)

    assert len(tried.items) == 8
    for item in tried.items:
        sketch, match = item.images[0], right_image(item)
        pixels = tried.pixels(sketch)
        assert np.ptp(pixels, axis=2).max() < 4
        assert 0.01 < (pixels < 128).mean() < 0.2
        assert sketch.sample != match.sample
        assert tried.sample(sketch).identity == tried.sample(match).identity


def test_a_photo_that_would_trace_to_a_blank_page_is_skipped(tmp_path):
    blur = ImageFilter.GaussianBlur(8)
    rows = [row | {"image": photo(at).filter(blur)} for at, row in enumerate(individuals(4))]

    tried = try_rows(tmp_path, rows, by="sketch", trace=True)

    assert not tried.items
    assert "a photograph has too few edges to trace" in tried.dropped()


def test_sketches_without_identities_are_matched_by_category(tmp_path):
    rows = [{"category": kind, "sketch": sketch} for kind in KINDS for sketch in ("yes", "no")]

    tried = try_rows(tmp_path, rows, count=4, by="sketch")

    assert len(tried.items) == 4
    for item in tried.items:
        assert "particular" not in item.context
        assert shown(item, tried, "sketch") == [True, False, False, False, False]
        assert tried.sample(right_image(item)).category == shown(item, tried, "category")[0]


def test_images_that_one_caption_could_describe_are_never_offered_together(tmp_path):
    captions = ["A cat asleep.", "A sleepy cat on a rug.", "A kettle.", "Two boats.", "A tulip."]

    tried = try_rows(tmp_path, [{"caption": one} for one in captions], count=4, by="text")

    assert len(tried.items) == 4
    for item in tried.items:
        assert sum("cat" in caption for (caption,) in shown(item, tried, "captions")) == 1
        assert tried.sample(right_image(item)).captions[0] in item.question


def test_a_search_by_text_crops_nothing_that_a_caption_may_name(tmp_path):
    wide = photo(9, size=(192, 96))
    wide.paste(WALLS[0], (184, 0, 192, 96))
    rows = [{"caption": f"A {kind}."} for kind in KINDS[:3]]
    rows.append({"caption": "A red stripe.", "image": wide})

    tried = try_rows(tmp_path, rows, count=4, by="text")

    [item] = [item for item in tried.items if "stripe" in item.question]
    pixels = tried.pixels(right_image(item))
    assert np.allclose(pixels[len(pixels) // 2, -2], WALLS[0], atol=20)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "text", "wording": "Which one?"}, "must have {caption}"),
        ({"wording": "Find {caption}."}, "and only then"),
        ({"trace": True}, "Only sketches are traced"),
        ({"strategies": ["key_word"]}, "does not apply to `by: identity`"),
        ({"strategies": ["remove_option"]}, "would not make retrieval unanswerable"),
    ],
)
def test_settings_that_do_not_fit_the_query_are_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        try_rows(tmp_path, individuals(1), **settings)


def test_labels_keep_the_signs_that_tell_them_apart(tmp_path):
    rows = [{"category": age} for age in ("<1 year", ">1 year") * 2]

    tried = try_rows(tmp_path, rows, "labelling", count=2, frames=2, options=2)

    assert {item.answer for item in tried.items} == {"<1 year", ">1 year"}


def test_each_label_is_right_as_often_as_any_other_however_common_it_is(tmp_path):
    rows = [{"category": kind} for kind in KINDS * 4 + ["cat"] * 12]

    tried = try_rows(tmp_path, rows, "labelling", count=12, frames=2)

    assert Counter(item.answer for item in tried.items) == dict.fromkeys(KINDS, 3)
    assert all(shown(item, tried, "category") == [item.answer] * 2 for item in tried.items)


@pytest.mark.parametrize(("one_identity", "in_a_set"), [(True, 1), (False, 2)])
def test_a_set_shows_one_individual_or_each_another(tmp_path, one_identity, in_a_set):
    rows = [{"category": kind, "identity": kind + own} for kind in KINDS for own in "1122"]

    tried = try_rows(tmp_path, rows, "labelling", frames=2, one_identity=one_identity)

    assert {len(set(shown(item, tried, "identity"))) for item in tried.items} == {in_a_set}


def test_a_clips_length_does_not_tell_its_label_and_its_ends_are_shown(tmp_path):
    lengths = {"rowing": 3, "diving": 5, "skating": 7, "fencing": 9}
    rows = [
        {"sequence": action, "order": at, "action": action}
        for action, length in lengths.items()
        for at in range(length)
    ]

    tried = try_rows(tmp_path, rows, "labelling", count=4, label="action", frames=8)

    frames = {item.answer: [*map(tried.index, item.images)] for item in tried.items}
    assert frames == {action: [0, length // 2, length - 1] for action, length in lengths.items()}
    assert all(item.ordered for item in tried.items)


def test_members_of_a_drawn_crowd_differ_in_at_least_two_traits():
    traits = [Member.numbered(0, "any", at * VIEWS).traits() for at in range(CROWD)]

    assert min(np.not_equal(*two).sum() for two in combinations(traits, 2)) == 2


def test_the_place_does_not_tell_a_drawn_move_from_its_partner():
    one, other = (LAYOUTS.get("moves")(0, number, Size(240, 240)) for number in (0, 1))

    assert one.fields["action"] != other.fields["action"]
    assert np.array_equal(one.images[0][:20], other.images[0][:20])
