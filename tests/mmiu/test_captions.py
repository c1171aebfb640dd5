import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from m4forge import InputError, Sample
from m4forge.rules.pools import grouped
from m4forge.rules.tasks.text.caption_clash import captions_clash
from m4forge.rules.wording import as_sentence
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import SourceImage
from m4forge.synthetic.drawing import LAYOUTS
from tests.mmiu.checks import try_entry
from tests.mmiu.keys_captions import hue_of
from tests.sources.support import save, scenery, write_lines

SIZE = Size(320, 240)
ANIMALS = ("zebra", "giraffe", "elephant", "horse", "bear", "sheep", "cow", "dog")


def table(folder, rows):
    """A row's `images` are seeds."""
    for seed in {seed for row in rows for seed in row["images"]}:
        save(folder / f"{seed}.png", Image.fromarray(scenery(seed)))
    named = [row | {"images": [f"{seed}.png" for seed in row["images"]]} for row in rows]
    write_lines(folder / "rows.jsonl", *named)
    return {"kind": "table", "path": "rows.jsonl"}


def captioned(*captions, complete=False):
    images = [SourceImage(location="a.jpg", name="a.jpg")]
    return Sample(
        id="a", source="s", license="", images=images, captions=captions, complete=complete
    )


def animals(images=lambda at: [at], told="A {}."):
    return [{"images": images(at), "caption": told.format(one)} for at, one in enumerate(ANIMALS)]


def claim(images, statement, truth):
    return {"images": images, "statement": statement, "truth": truth}


def origins(item):
    return [picture.origin for picture in item.images]


@pytest.mark.parametrize(
    ("one", "other", "complete", "clash"),
    [
        ("A jet on a runway.", "Two planes in the sky.", False, True),
        ("A white toilet.", "A clean bathroom with a mirror.", False, True),
        ("A man rides a horse.", "A man slices a pizza on a plate.", False, False),
        ("A car and a lamp.", "A lamp, a robot and a car.", True, True),
        ("A car and a lamp.", "A car and a robot.", True, False),
        ("It spins, then flies.", "It flies, then it spins.", True, False),
    ],
)
def test_captions_clash_if_one_could_describe_the_other(one, other, complete, clash):
    samples = [captioned(text, complete=complete) for text in (one, other)]
    assert captions_clash(*samples) == captions_clash(*samples[::-1]) == clash


@pytest.mark.parametrize("written", ["a red  bus", "A RED BUS .", "A red bus,\n"])
def test_a_writers_habits_do_not_show(written):
    assert as_sentence(written) == "A red bus."


@pytest.mark.parametrize(("set_size", "options"), [(2, 4), (3, 4), (2, 6)])
def test_each_image_of_a_composed_set_leaves_two_options_open(tmp_path, set_size, options):
    source = table(tmp_path, animals())
    tried = try_entry(
        tmp_path, source, "caption_matching", options, set_size=set_size, options=options
    )
    assert sorted(item.answer for item in tried.items) == sorted(tried.items[0].options)
    for item in tried.items:
        for place, picture in enumerate(item.images):
            [caption] = tried.sample(picture).captions
            told = [re.findall(r"A \w+\.", option)[place] for option in item.options]
            assert (told.count(caption), re.findall(r"A \w+\.", item.answer)[place]) == (2, caption)


def test_composed_sets_need_an_even_number_of_options(tmp_path):
    with pytest.raises(InputError, match="Set `options` to 4, 6 or 8"):
        try_entry(tmp_path, table(tmp_path, animals()), "caption_matching", 4, options=3)


def test_captions_that_all_clash_are_counted(tmp_path):
    tried = try_entry(
        tmp_path, table(tmp_path, animals(told="A {} and a kite.")), "caption_matching", 4
    )
    assert tried.dropped() == {"no 4 of its pool have answers that exclude each other": 8}


def test_spatial_captioning_takes_only_captions_that_place_things(tmp_path):
    rows = animals(told="Here is a {} on the left of it.")
    rows[0]["caption"] = "A zebra hears thunder."
    tried = try_entry(tmp_path, table(tmp_path, rows), "Image_Captioning_with_Spatial_Context", 4)
    assert tried.dropped() == {"no caption has a phrase of `containing`": 1}
    assert len(tried.items) == 4


def test_the_number_of_images_does_not_tell_the_caption(tmp_path):
    rows = animals(lambda at: [10 * at + more for more in range(2 + at % 2)])
    tried = try_entry(tmp_path, table(tmp_path, rows), "caption_matching", 8)
    counts = {item.answer: len(item.images) for item in tried.items}
    assert len(counts) == 8
    assert all(counts[one] == len(item.images) for item in tried.items for one in item.options)


def test_a_sentence_is_asked_once_true_and_once_false_in_one_spelling(tmp_path):
    rows = [
        claim([0, 1], "two dogs run", True),
        claim([2, 3], "Two dogs run!", False),
        claim([4, 5], "Two dogs run.", True),
        claim([6, 7, 8], "Two dogs run.", False),
    ]
    tried = try_entry(tmp_path, table(tmp_path, rows), "statement", 4)
    assert sorted(item.answer for item in tried.items) == ["False", "True"]
    assert len({item.question for item in tried.items}) == 1
    assert list(tried.dropped().values()) == [2]


def test_a_statement_is_not_asked_of_a_thinned_sequence(tmp_path):
    rows = [
        claim(list(range(at, at + 65)), "A dog enters.", not at) | {"ordered": True}
        for at in (0, 1)
    ]
    tried = try_entry(tmp_path, table(tmp_path, rows), "statement", 2)
    assert (tried.items, tried.dropped()) == ([], {"has more than 64 images": 2})


def test_unpaired_statements_can_be_balanced_instead(tmp_path):
    rows = [claim([at, 10 + at], f"A {one}.", at < 3) for at, one in enumerate(ANIMALS)]
    source = table(tmp_path, rows)
    assert not try_entry(tmp_path, source, "statement", 8).items
    tried = try_entry(tmp_path, source, "statement", 8, unpaired="balance")
    assert Counter(item.answer for item in tried.items) == {"True": 3, "False": 3}
    assert tried.dropped() == {"left out to keep the answers balanced": 2}


def test_statements_have_no_twins(tmp_path):
    with pytest.raises(InputError, match="has no twins"):
        try_entry(tmp_path, {"kind": "scenes"}, "statement", 10, unanswerable=0.2)


def test_nothing_at_an_edge_is_cropped_away(tmp_path):
    source = table(tmp_path, [claim([0, 1], "A dog.", True), claim([2, 3], "A dog.", False)])
    wide = Image.new("RGB", (300, 100), "white")
    wide.paste("red", (0, 0, 10, 100))
    save(tmp_path / "0.png", wide)
    tried = try_entry(tmp_path, source, "statement", 2)
    [item] = [item for item in tried.items if item.answer == "True"]
    pixels = tried.pixels(item.images[0])
    assert np.allclose(pixels[len(pixels) // 2, 2], (255, 0, 0), atol=30)


def test_a_first_image_that_comes_with_every_label_is_shown_with_each(tmp_path):
    rows = [
        {"images": [first, 10 * first + at], "relation": label}
        for first in (1, 2, 3, 4)
        for at, label in enumerate(("alike", "unlike"))
    ]
    tried = try_entry(tmp_path, table(tmp_path, rows), "spot_the_similarity", 6)
    by_first = grouped(tried.items, lambda item: origins(item)[0]).values()
    assert [sorted(item.answer for item in own) for own in by_first] == [["alike", "unlike"]] * 3


def test_two_labels_are_too_few_for_twins(tmp_path):
    rows = [{"images": [at, 10 + at], "relation": "ab"[at % 2]} for at in range(4)]
    with pytest.raises(InputError, match="only 2 answers to offer"):
        try_entry(tmp_path, table(tmp_path, rows), "spot_the_similarity", 5, unanswerable=0.2)


def test_sentences_that_may_mean_the_same_change_are_never_rivals(tmp_path):
    told = ("the car is gone", "a truck has left", "a dog appears")
    rows = [{"images": [at, 10 + at], "relation": one} for at, one in enumerate(told)]
    rows.append({"images": [5, 6, 7], "relation": "a tree falls"})
    tried = try_entry(tmp_path, table(tmp_path, rows), "spot_the_diff", 4, options=2)
    assert tried.items
    assert all("A dog appears." in item.options for item in tried.items)
    assert tried.dropped()["has more than 2 images"] == 1


def test_every_option_of_a_drawn_difference_names_a_toy_in_sight(drawn):
    source = {"kind": "scenes", "layout": "differences", "count": 8, "size": list(SIZE)}
    tried = try_entry(drawn, source, "spot_the_diff", 8)
    assert len(tried.items) == 8
    for item in tried.items:
        kinds = [thing.category for thing in tried.sample(item.images[0]).objects]
        assert all(any(kind in option for kind in kinds) for option in item.options)


def test_two_stories_share_a_picture_where_their_captions_agree():
    stories = [LAYOUTS.get("outings")(0, number, SIZE) for number in range(4)]
    for at in range(3):
        told = grouped(stories, lambda one, at=at: one.fields["captions"][0].split(", then ")[at])
        pictures = [{story.images[at].tobytes() for story in own} for own in told.values()]
        assert [len(own) for own in told.values()] == [2, 2]
        assert [len(own) for own in pictures] == [1, 1]
        assert pictures[0] != pictures[1]


def shows(drawing, fact):
    """Of its first picture. None for a state, which is not annotated."""
    toys = [(one.category, one.box.y2 > 160, one.box) for one in drawing.fields["objects"]]
    match fact.split():
        case ["precisely", number, kind]:
            count = sum(kind.removesuffix("s") == name for name, *_ in toys)
            return count == ("one", "two").index(number) + 1
        case ["a", colour, kind]:
            pixels = drawing.images[0]
            return (kind, colour) in [(name, hue_of(pixels[box.slices])) for name, _, box in toys]
        case ["a", kind, "on", "the", shelf, "shelf"]:
            return (kind, shelf == "lower") in [toy[:2] for toy in toys]
        case ["a", kind, "on", *_, other]:
            return any({(kind, low), (other, low)} <= {toy[:2] for toy in toys} for low in (0, 1))
        case ["a", kind, "directly", *_, other]:
            cells = {(name, low, (box.x1 + box.x2) * 3 // 640) for name, low, box in toys}
            return any({(kind, 0, at), (other, 1, at)} <= cells for at in range(3))


def test_a_drawn_claim_turns_with_either_picture():
    checked = 0
    for family in range(5):
        four = [LAYOUTS.get("claims")(0, 4 * family + member, SIZE) for member in range(4)]
        [text] = {one.fields["statements"][0].text for one in four}
        truths = [one.fields["statements"][0].true for one in four]
        assert truths == [text.startswith("Exactly") == differ for differ in (0, 1, 1, 0)]
        facts = [shows(one, re.search(r"shows? (.+?)[,.]", text)[1]) for one in four]
        assert facts in ([False, False, True, True], [None] * 4)
        checked += None not in facts
    assert checked >= 3
