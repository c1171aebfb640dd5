"""Two objects of one category. Keys are worked out again from the released pixels."""

import json
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from m4forge.imaging.masks import bounding_box, decode_mask, encode_mask, resize_mask
from m4forge.rules.rng import KeyedRng
from m4forge.rules.tasks.m4bench.instance_comparison import InstanceComparison
from m4forge.rules.tasks.m4bench.landmarks import Landmark
from m4forge.rules.tasks.m4bench.part_colours import Colour, sole_difference
from m4forge.rules.tasks.m4bench.parts import kind_of
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import UNCONFIRMED
from m4forge.schemas.sample import Object, Part, Sample, SourceImage
from tests.building import build_one, photo, pixels, right_option, save

NAME = "instance_comparison"
PARTS, THREE_BOXES = ("rim", "body", "handle"), ("Box A", "Box B", "Box C")


def colour_of(kind, image, picture, sample):
    parts = (part for part in sample.objects[0].parts if kind_of(part.name) == kind)
    mask = np.logical_or.reduce([decode_mask(part.mask, sample.images[0].size) for part in parts])
    shown = resize_mask(mask[Box(*picture.edits[0]["box"]).slices], picture.size)
    return pixels(image)[shown].mean(axis=0)


def test_only_the_keyed_part_has_another_colour_on_the_other_object(demo):
    items, samples = demo.items(NAME), demo.samples()
    for row in demo.rows(NAME):
        item = items[row["id"]]
        one, other = objects = [samples[picture.sample] for picture in item.images]
        assert (one.category, one.identity != other.identity) == (other.category, True)
        shown = list(zip(row["images"], item.images, objects, strict=True))
        differing = [
            option
            for option, kind in zip(row["options"], item.evidence["parts"], strict=False)
            if np.abs(colour_of(kind, *shown[0]) - colour_of(kind, *shown[1])).max() > 30
        ]
        assert (differing or ["No difference"]) == [right_option(row)]
        assert [[edit["op"] for edit in p.edits] for p in item.images] == [
            ["crop", "marks"],
            ["crop"],
        ]


def test_each_option_is_right_once_on_one_first_image(demo):
    winners = defaultdict(list)
    for item in demo.items(NAME).values():
        winners[item.images[0].file, item.options].append(item.answer)
    whole = [sorted(won) == sorted(options) for (_, options), won in winners.items()]
    assert whole.count(False) <= 1 < len(whole)


def mugs(folder, names, broken=(), drift=0, **settings):
    """Sixteen, of three parts. Their pixels come in two greys, whatever `names` says of them.

    With `drift` there are eight, and of any two that differ in one part, one is so much lighter.
    """
    parts = {"rim": (60, 40, 200, 40), "body": (60, 100, 130, 150), "handle": (210, 110, 50, 110)}
    images, annotations = [], []
    for number, shades in enumerate(list(product((0, 1), (0, 1), (0, 1))) * (1 if drift else 2)):
        image, own = photo(number, (320, 320)), {"image_id": number, "obj_ann_id": 10 * number}
        annotations.append(own | {"id": 10 * number, "category_id": 9, "bbox": [60, 40, 200, 210]})
        for at, ((x, y, width, height), shade) in enumerate(
            zip(parts.values(), shades, strict=True)
        ):
            grey = 128 if names else 20 + 180 * shade + drift * (sum(shades) % 2)
            image[y : y + height, x : x + width] = grey
            outline = [[x, y, x + width, y, x + width, y + height, x, y + height]]
            part = {"id": 10 * number + at + 1, "category_id": at, "segmentation": outline}
            annotations.append(own | part | {"attribute_ids": [shade, 2]})
        save(image, folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": 320, "height": 320})
    for number in broken:
        (folder / f"{number}.png").write_bytes(b"no image")
    categories = [{"id": at, "name": f"mug:{name}"} for at, name in enumerate(parts)]
    document = {
        "images": images,
        "annotations": annotations,
        "categories": [*categories, {"id": 9, "name": "mug"}],
        "attributes": [{"id": at, "name": name} for at, name in enumerate([*names, "ceramic"])],
    }
    (folder / "mugs.json").write_text(json.dumps(document))
    return build_one(folder, {"kind": "coco", "annotations": "mugs.json"}, NAME, 16, **settings)


def test_the_source_s_attributes_go_before_pixels_and_need_no_flag(tmp_path):
    built = mugs(tmp_path, ["dark_red", "light_blue"])
    items, samples = built.items().values(), built.samples()
    assert len(items) == 16
    for item in items:
        one, other = (
            {part.name: part.attributes for part in samples[picture.sample].objects[0].parts}
            for picture in item.images
        )
        kinds = zip(item.options, item.evidence["parts"], strict=False)
        differing = [option for option, kind in kinds if one[kind] != other[kind]]
        assert ((differing or ["No difference"]), item.flags) == ([item.answer], ())


def test_colours_that_people_confuse_are_not_asked_about(tmp_path):
    assert mugs(tmp_path, ["dark_red", "brown"]).report.tasks[0].built == 0


def test_a_key_that_was_measured_on_a_photo_waits_for_a_person(tmp_path):
    flags = [item.flags for item in mugs(tmp_path, []).items().values()]
    assert flags == [(UNCONFIRMED,)] * 16


def test_without_a_clear_match_it_asks_only_which_part_differs_most(tmp_path):
    built = mugs(tmp_path, [], drift=42)
    winners = defaultdict(list)
    for item in built.items().values():
        assert (item.options, "most in colour" in item.question) == (THREE_BOXES, True)
        one, other = (int(picture.sample.partition(".")[0]) for picture in item.images)
        [place] = (at for at in range(3) if (one ^ other) >> (2 - at) & 1)
        assert item.evidence["parts"][item.options.index(item.answer)] == PARTS[place]
        winners[item.images[0].file].append(item.answer)
    assert Counter(len(set(won)) for won in winners.values()) == {3: 5, 1: 1}


@pytest.mark.parametrize("settings", [{"wording": "Which part differs?"}, {"marks": "text"}])
def test_a_recipe_s_own_form_is_never_asked_without_no_difference(tmp_path, settings):
    assert mugs(tmp_path, [], drift=42, **settings).report.tasks[0].built == 0


def colour(*rows):
    """Of a part that has a tenth of its pixels in each row's colour."""
    image = np.repeat(np.array(rows, np.uint8), 10, axis=0)[:, None].repeat(20, axis=1)
    part = Landmark(None, "part", 0, 0, True, Box(0, 0, 20, 100), np.ones((100, 20), bool))
    return Colour.of(part, image)


BLACK, GREY, WHITE, RED = (15, 15, 15), (130, 130, 130), (235, 235, 235), (190, 25, 30)


@pytest.mark.parametrize(
    ("one", "other", "is_plain"),
    [
        ([BLACK] * 10, [WHITE] * 10, True),
        ([BLACK] * 6 + [RED] * 4, [BLACK] * 10, True),  # a red bumper with a grille
        ([WHITE] * 9 + [RED], [WHITE] * 10, False),  # a number plate
        ([BLACK] * 7 + [WHITE] * 3, [BLACK] * 10, False),  # a reflection of the sky
        ([RED] * 10, [(120, 30, 30)] * 10, False),  # shade
    ],
)
def test_only_another_paint_is_a_plain_difference(one, other, is_plain):
    assert colour(*one).gap_to(colour(*other)).is_plain == is_plain


SILVER = 190, 190, 190


@pytest.mark.parametrize(
    ("hood", "glass", "mirror", "key"),
    [
        (WHITE, BLACK, WHITE, ""),
        (SILVER, BLACK, WHITE, None),
        (SILVER, WHITE, WHITE, "glass"),
        (GREY, WHITE, WHITE, None),
        (BLACK, BLACK, BLACK, "hood"),
        (RED, BLACK, BLACK, "hood"),
        # The unmarked mirror shows that this may be a black car whose hood reflects the sky.
        (SILVER, WHITE, BLACK, None),
        (WHITE, BLACK, BLACK, None),
    ],
)
def test_the_key_against_a_white_car_with_dark_glass(hood, glass, mirror, key):
    pairs = {"hood": (WHITE, hood), "glass": (BLACK, glass), "mirror": (WHITE, mirror)}
    gaps = {kind: colour(*[a] * 10).gap_to(colour(*[b] * 10)) for kind, (a, b) in pairs.items()}
    assert sole_difference(gaps, ["hood", "glass"]) == key


def test_a_measured_part_casts_no_doubt_on_named_ones():
    white, black = colour(*[WHITE] * 10), colour(*[BLACK] * 10)
    named = white._replace(names=frozenset({"white"}))
    gaps = {"rim": named.gap_to(named), "body": named.gap_to(named), "handle": white.gap_to(black)}
    assert sole_difference(gaps, ["rim", "body"]) == ""


def test_an_image_that_proves_broken_after_planning_costs_its_pool_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("m4forge.pipeline.sample_table._CHECKED_IN_ADVANCE", 0)
    built = mugs(tmp_path, ["dark_red", "light_blue"], broken=[3])
    assert (built.report.sources[0].samples, built.report.tasks[0].built) == (15, 16)


def test_the_views_of_one_object_share_a_pool():
    def view(number, door):
        sides = {"door": door, "hood": 60}
        masks = {name: np.pad(np.ones((n, n), bool), (0, 200 - n)) for name, n in sides.items()}
        parts = [Part(name=n, box=bounding_box(m), mask=encode_mask(m)) for n, m in masks.items()]
        car = Object(id="1", category="car", box=Box(0, 0, 200, 200), parts=parts)
        own = {"id": f"{number} {door}", "identity": str(number), "objects": [car]}
        return Sample(source="s", license="CC0", images=[SourceImage(location="", name="")], **own)

    samples = [view(number, door) for number in range(30) for door in (30, 90)]
    plan = InstanceComparison(task=NAME, source="s", count=4).plan(samples, KeyedRng(0, "x"))
    homes = {(draw.samples[0].identity, draw.group_id) for draw in next(plan.rounds)}
    assert len(homes) == 30
