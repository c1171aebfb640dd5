import re
from itertools import combinations

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from m4forge.synthetic.colours import HUES, INK, LEAF, TRIMS, WHITE
from tests.mmiu.checks import key_of


def drawn(layout, count, size=(320, 240)):
    return {"kind": "scenes", "layout": layout, "count": count, "size": size}


CLIPS, LONG_CLIPS = drawn("clips", 4), drawn("long_clips", 3)
PROCEDURES, REPEATED = drawn("procedures", 18), drawn("repeated_procedures", 18)
SCREENS = drawn("screens", 32, (270, 480))

PIECES = HUES | {"white": WHITE, "tomato": HUES["red"], "olive": INK, "basil": LEAF}
PIECES |= {"onion": HUES["purple"], "mushroom": TRIMS[1], "ham": HUES["pink"]}


def changes(one, other):
    """A mask for each spot at which they differ."""
    changed = (cv2.absdiff(one, other).max(axis=2) > 35).astype(np.uint8)
    changed = cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((3, 3)))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(changed)
    return [labels == at for at in range(1, count) if stats[at, cv2.CC_STAT_AREA] > 200]


def gain_a_piece_a_step(steps):
    """`steps` are images by their step's number."""
    return all(len(changes(steps[a], steps[b])) == abs(a - b) for a, b in combinations(steps, 2))


def missing_step(item):
    return int(re.search(r"step (\d)", item.question)[1])


def order_in(option):
    return [int(number) - 1 for number in re.findall(r"\d+", option)]


def place_of(word, screen):
    """How well it matches the screen at best, and the height of its middle there."""
    font = ImageFont.load_default(17)
    stamp = Image.new("L", (round(font.getlength(word)), 16))
    ImageDraw.Draw(stamp).text((0, 8), word, 255, font, "lm")
    grey = cv2.cvtColor(screen, cv2.COLOR_RGB2GRAY)
    fit = np.abs(cv2.matchTemplate(grey, np.array(stamp), cv2.TM_CCOEFF_NORMED))
    return fit.max(), np.unravel_index(fit.argmax(), fit.shape)[0] + 8


@key_of("temporal_ordering", source=CLIPS, unanswerable=0.2)
def the_order_of_the_frames_times(item, tried):
    times = [tried.sample(picture).times[tried.index(picture)] for picture in item.images]
    return [option for option in item.options if order_in(option) == np.argsort(times).tolist()]


@key_of("next_img_prediction", source=LONG_CLIPS, unanswerable=0.2)
def the_frame_one_interval_on(item, tried):
    assert len({picture.sample for picture in item.images}) == 1
    first, second, third, *offered = map(tried.index, item.images)
    assert third - second == second - first > 0
    return [f"Image {at}" for at, one in enumerate(offered, 4) if one == 2 * third - second]


@key_of("visual_ordering", source=PROCEDURES, unanswerable=0.2)
def the_order_in_which_pieces_are_added(item, tried):
    images, told = list(map(tried.pixels, item.images)), tried.sample(item.images[0]).texts
    first = min(map(tried.index, item.images))
    assert re.findall(r"\(\d\) (.+?\.)", item.context) == list(told[first : first + 4])
    return [
        option
        for option in item.options
        if (order := order_in(option))
        and gain_a_piece_a_step({step: images[at] for step, at in enumerate(order)})
    ]


@key_of("visual_cloze", source=REPEATED, unanswerable=0.2)
def the_image_with_one_piece_more_than_the_step_before(item, tried):
    images, gap = list(map(tried.pixels, item.images)), missing_step(item)
    shown = dict(zip((step for step in (1, 2, 3, 4) if step != gap), images, strict=False))
    return [
        f"Image {at}"
        for at, image in enumerate(images[3:], 4)
        if gain_a_piece_a_step(shown | {gap: image})
    ]


@key_of("textual_cloze", source=PROCEDURES, unanswerable=0.2)
def the_text_that_names_the_new_pieces_colour(item, tried):
    gap = missing_step(item)
    before, after = map(tried.pixels, item.images[gap - 2 : gap])
    [new] = changes(before, after)

    def is_seen(text):
        colour = PIECES[[word for word in re.findall(r"\w+", text) if word in PIECES][-1]]
        return (np.abs(after[new].astype(int) - colour).max(axis=1) < 26).mean() > 0.2

    return [option for option in item.options if option.endswith(".") and is_seen(option)]


@key_of("visual_coherence", source=REPEATED, count=20, unanswerable=0.2)
def the_image_without_which_the_others_agree(item, tried):
    steps = dict(enumerate(map(tried.pixels, item.images), 1))
    if gain_a_piece_a_step(steps):
        return []
    return [
        f"Image {out}"
        for out in steps
        if gain_a_piece_a_step({at: image for at, image in steps.items() if at != out})
    ]


@key_of("gui_next_action_prediction", source=SCREENS, unanswerable=0.2)
def the_button_of_the_entry_that_no_notice_names(item, tried):
    screens = list(map(tried.pixels, item.images))
    wanted = set(re.search(r"(\w+), (\w+) and (\w+)\.", item.context).groups())
    done = {max(wanted, key=lambda word: place_of(word, one[425:])[0]) for one in screens[1:]}
    [left] = wanted - done
    _, height = place_of(left, screens[-1][:425, :170])
    accent = screens[-1][8, 135].astype(int)
    buttons = np.abs(screens[-1] - accent).max(axis=2) < 30

    def hits(x, y):
        return abs(y - (height + 8)) < 15 and buttons[height - 4, x]

    taps = {option: re.findall(r"\d+", option) for option in item.options}
    return [option for option, point in taps.items() if point and hits(*map(int, point))]


@key_of("gui_app_recognition", source=SCREENS, unanswerable=0.2)
def the_app_of_the_episode(item, tried):
    assert list(map(tried.index, item.images)) == [0, 1, 2, 3]
    [app] = {tried.sample(picture).category for picture in item.images}
    return [option for option in item.options if option == app]
