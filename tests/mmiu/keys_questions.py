import re

import numpy as np

from m4forge.synthetic.colours import HUES, WHITE
from tests.mmiu.checks import key_of


def drawn(layout):
    return {"kind": "scenes", "layout": layout, "count": 10, "size": [320, 240]}


def middle_of(colour, pixels):
    rows, columns = np.nonzero(np.abs(pixels.astype(int) - colour).max(axis=2) < 14)
    return complex(np.median(columns), np.median(rows))


@key_of("casuality_reasoning", source=drawn("collisions"), unanswerable=0.2)
def the_ball_that_touches_the_white_one_before_it_moves(item, tried):
    frames = [tried.pixels(picture) for picture in item.images]
    white = [middle_of(WHITE, frame) for frame in frames]
    last_at_rest = max(at for at, place in enumerate(white) if abs(place - white[0]) < 3)
    return [
        option
        for option in item.options
        if (hue := HUES.get(option.split()[1]))
        and abs(middle_of(hue, frames[last_at_rest]) - white[0]) < 28
    ]


@key_of(
    "Icon_Question_Answering_with_Spatial_Context", source=drawn("icon_questions"), unanswerable=0.2
)
def the_grid_with_the_two_icons_so(item, tried):
    one, side, other = re.search(
        r"the (\w+) \w+ directly (\w+).* the (\w+)", item.question
    ).groups()
    step = {"left": -80, "right": 80, "above": -80j, "below": 80j}[side]
    images = {f"Image {at}": tried.pixels(one) for at, one in enumerate(item.images, 1)}
    return [
        name
        for name, pixels in images.items()
        if name in item.options
        and abs(middle_of(HUES[one], pixels) - middle_of(HUES[other], pixels) - step) < 20
    ]


@key_of("threeD_question_answering", source=drawn("room_questions"), unanswerable=0.2)
def the_quarter_on_the_floor_plan(item, tried):
    places = {one.category: np.array(one.centre) for one in tried.sample(item.images[0]).cuboids}
    named = re.search(r"at the (.+) and face the (.+)\. Where is the (.+)\?", item.question)
    here, faced, sought = (places[name] * (1, 1, 0) for name in named.groups())
    ahead = (faced - here) @ (sought - here) > 0
    left = np.cross(faced - here, sought - here)[2] > 0
    told = f"{'Ahead' if ahead else 'Behind'}, on the {'left' if left else 'right'}"
    return [option for option in item.options if option == told]


@key_of("Egocentric_Video_QuestionAnswering", source=drawn("walk_questions"), unanswerable=0.2)
def the_order_in_which_they_cross_the_middle(item, tried):
    sample = tried.sample(item.images[0])
    places = {one.category.lower(): np.array(one.centre) for one in sample.cuboids}

    def moment(name):
        aside = [(places[name] - c.position) @ np.array(c.rotation)[:, 0] for c in sample.cameras]
        after = next(at for at, x in enumerate(aside) if x * aside[0] < 0)
        return after - aside[after] / (aside[after] - aside[after - 1])

    orders = {one: one.lower().split(", then ") for one in item.options if "then" in one}
    return [option for option, names in orders.items() if names == sorted(names, key=moment)]
