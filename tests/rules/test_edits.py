"""Which edits a thing in a photo may get, and what they leave alone."""

from random import Random

import cv2
import numpy as np
import pytest

from m4forge import Sample
from m4forge.imaging.edits import colours_in, lab_of
from m4forge.imaging.masks import bounding_box, encode_mask
from m4forge.imaging.paints import Paint
from m4forge.imaging.views import View
from m4forge.rules.editing.edits import visible_edit
from m4forge.rules.editing.slots import find_slots
from m4forge.rules.editing.things import Inventory
from m4forge.schemas.sample import Object, SourceImage

GROUND, RED, GLASS = (170, 165, 140), (180, 40, 35), (25, 28, 30)
BODY, WINDOW, SHADOW = np.s_[120:170, 150:250], np.s_[126:140, 180:220], np.s_[170:176, 146:256]


def scene(colour=RED):
    """A shaded block with a window and a shadow, on plain ground."""
    image = np.full((336, 448, 3), GROUND, np.uint8)
    image[SHADOW] = np.multiply(GROUND, 0.6)
    image[BODY] = np.linspace(1, 0.65, 50)[:, None, None] * colour
    image[WINDOW] = GLASS
    return image


def inventory(image, **places):
    objects = []
    for category, place in places.items():
        mask = np.zeros(image.shape[:2], bool)
        mask[place] = True
        box = bounding_box(mask)
        objects.append(Object(id=category, category=category, box=box, mask=encode_mask(mask)))
    source = SourceImage(location="", name="")
    sample = Sample(id="one", source="s", license="CC0", images=(source,), objects=objects)
    view = View(image, sample, source)
    return Inventory(view, view.size)


def edited(kind, image, many_coloured=(), seed=0, **places):
    things = inventory(image, **places)
    edit = visible_edit(things, [kind], many_coloured, Random(seed), things.things[0])
    return edit and edit.on(things.view).pixels


@pytest.mark.parametrize("seed", range(4))
def test_new_paint_keeps_the_shading_and_spares_glass_and_ground(seed):
    before, after = scene(), edited("recolour", scene(), seed=seed, car=BODY)
    changed = cv2.absdiff(before, after).max(axis=2) > 12
    assert changed[145:168, 152:248].all()
    assert not changed[128:138, 182:218].any()
    changed[118:172, 148:252] = False
    assert not changed.any()
    shades = after[122:168, 160].max(axis=1)
    assert shades[0] > 1.25 * shades[-1]


def redness(image):
    return image[..., 0].astype(int) - image[..., 1:].max(axis=2)


def painted_blue(image, outline):
    paint = Paint(44, 44, 277)
    return inventory(image, suitcase=outline).things[0].coat.dyed(paint).on(image)


def test_paint_goes_on_to_the_edge_where_the_mask_falls_short():
    assert redness(painted_blue(scene(), np.s_[120:170, 150:241])).max() < 30


def test_a_piece_that_a_strap_cuts_off_is_painted_too():
    image = scene()
    image[120:170, 241:245] = GLASS
    assert redness(painted_blue(image, BODY)).max() < 30


def test_a_blurred_edge_keeps_no_rim_of_the_old_colour():
    image = np.full((336, 448, 3), (40, 130, 60), np.uint8)
    image[BODY] = RED
    image = cv2.GaussianBlur(image, (0, 0), 1)
    assert painted_blue(image, BODY)[124:166, ..., 0].max() < 75


def test_paint_that_would_end_in_the_middle_of_a_surface_is_not_laid():
    image = scene()
    image[120:170, 250:330] = image[120:170, 249:250]
    assert edited("recolour", image, suitcase=BODY) is None


def test_a_stem_of_the_vase_s_colour_keeps_it():
    image = scene()
    image[60:120, 198:201] = RED
    painted = painted_blue(image, BODY)
    assert redness(painted[122:170]).max() < 30 < redness(painted[60:116, 198:201]).min()


@pytest.mark.parametrize(
    ("colour", "person", "is_painted"),
    [
        (RED, np.s_[20:320, 60:151], False),
        (RED, np.s_[20:320, 20:110], True),
        ((40, 70, 170), np.s_[20:320, 60:151], True),
    ],
)
def test_what_a_person_holds_is_not_painted_if_skin_may_pass_for_it(colour, person, is_painted):
    painted = edited("recolour", scene(colour), skateboard=BODY, person=person)
    assert (painted is not None) == is_painted


def test_new_paint_has_the_cast_of_the_light():
    def lit_blue(ground):
        image = scene()
        image[(image == GROUND).all(axis=2)] = ground
        return inventory(image, suitcase=BODY).things[0].coat.lit(Paint(44, 44, 277)).colour

    assert abs(lit_blue((200, 200, 200)) - Paint(44, 44, 277).colour) < 1
    assert lit_blue((215, 200, 170)).imag > lit_blue((200, 200, 200)).imag + 6


@pytest.mark.parametrize("kind", ["suitcase", "person"])
def test_nothing_is_made_grey_nor_clothes_the_colour_of_skin(kind):
    for seed in range(12):
        painted = edited("recolour", scene((40, 70, 170)), seed=seed, **{kind: BODY})
        paint = Paint.of(50, colours_in(lab_of(painted[150:160, 160:240])).mean())
        assert paint.chroma > 15
        assert kind != "person" or not 50 < paint.degrees < 110


@pytest.mark.parametrize(("trousers", "is_painted"), [(GLASS, True), ((60, 85, 140), False)])
def test_a_shirt_is_not_painted_along_with_the_jeans(trousers, is_painted):
    image, upright = scene(), np.s_[60:260, 320:380]
    image[upright], image[60:95, 320:380], image[170:260, 320:380] = (40, 70, 170), GLASS, trousers
    assert (edited("recolour", image, person=upright) is not None) == is_painted


def test_a_flag_keeps_its_colours_and_a_near_animal_its_fur():
    image = scene()
    image[120:170, 150:180] = 30, 60, 190
    assert edited("recolour", image, umbrella=BODY) is None
    image, near = scene(), np.s_[100:220, 140:300]
    image[near] = RED
    assert edited("recolour", image, cat=near) is None
    assert edited("recolour", image, suitcase=near) is not None


def test_a_few_thin_spines_are_too_little_to_notice():
    image = scene()
    image[120:170, 150:250][:, np.arange(100) % 9 > 5] = GLASS
    assert edited("recolour", image, book=BODY) is None


def test_what_is_burnt_out_is_not_painted():
    image = np.full((336, 448, 3), GLASS, np.uint8)
    image[BODY] = 255, 250, 180
    assert edited("recolour", image, cup=BODY) is None


def test_a_car_gets_only_colours_that_cars_have():
    colours = [edited("recolour", scene(), seed=seed, car=BODY)[150, 200] for seed in range(12)]
    assert not any(green > max(red, blue) + 20 for red, green, blue in np.array(colours, int))
    assert len({tuple(colour) for colour in colours}) > 1


@pytest.mark.parametrize("category", ["orange", "RBC", "stop sign"])
def test_what_has_one_colour_keeps_it_unless_the_recipe_says_otherwise(category):
    assert edited("recolour", scene(), **{category: BODY}) is None
    assert edited("recolour", scene(), [category], **{category: BODY}) is not None


def test_skin_is_not_painted_nor_a_red_that_a_portrait_s_face_may_share():
    assert edited("recolour", scene((205, 150, 125)), person=BODY) is None
    image, upright = scene(), np.s_[60:160, 320:360]
    image[upright], image[60:84, 320:360], image[120:132, 150:250] = RED, GLASS, GLASS
    image[125:160, 320:360] = GLASS
    assert edited("recolour", image, person=BODY) is None
    assert edited("recolour", image, person=upright) is not None


def test_a_thin_arm_across_a_green_shirt_keeps_its_colour():
    image, upright, arm = scene(), np.s_[60:290, 320:380], np.s_[140:145, 330:370]
    image[upright], image[60:90, 320:380], image[arm] = (60, 150, 70), GLASS, (205, 175, 130)
    image[200:290, 320:380] = GLASS
    after = edited("recolour", image, person=upright)
    assert cv2.absdiff(image, after)[170, 350].max() > 40
    assert cv2.absdiff(image, after)[142, 335:365].max() < 12


def test_a_removal_takes_the_shadow_too():
    assert np.abs(edited("remove", scene(), car=BODY).astype(int) - GROUND).max() < 8


def test_nothing_is_removed_that_would_leave_a_reflection_or_a_rider():
    wet = scene()
    wet[176:226, 150:250] = np.add(GROUND, RED) / 2
    assert edited("remove", wet, car=BODY) is None
    assert edited("remove", scene(), horse=BODY, person=np.s_[80:120, 190:210]) is None


def test_a_photo_gets_no_copies():
    things = inventory(scene(), suitcase=BODY)
    assert [one.kind for one in find_slots(things, things.things, 3, 70, 1, Random(0))] == [
        "remove"
    ]


def test_nothing_is_removed_from_stripes_nor_a_vase_from_under_its_flowers():
    striped = scene()
    bands = (np.arange(448) // 5 % 2 * 16).astype(np.uint8)[None, :, None]
    striped += bands * (striped == GROUND).all(axis=2, keepdims=True)
    assert edited("remove", striped, car=BODY) is None
    assert edited("remove", scene(), vase=BODY) is None


def test_what_is_grey_is_not_painted():
    assert edited("recolour", scene((120, 120, 120)), suitcase=BODY) is None


def test_a_hot_dog_is_no_dog():
    image = scene()
    assert edited("recolour", image, dog=BODY) is not None
    assert edited("recolour", image, **{"hot dog": BODY}) is None


@pytest.mark.parametrize(
    ("one", "other", "may"), [("car", "van", True), ("car", "banana", False), ("ox", "cup", False)]
)
def test_without_supercategories_only_a_known_relative_takes_a_thing_s_place(one, other, may):
    image, beside = scene(), np.s_[120:170, 320:400]
    image[beside] = (30, 60, 190)
    assert (edited("replace", image, **{one: BODY, other: beside}) is not None) == may
