import re
from itertools import product

import cv2
import numpy as np
from PIL import Image

from m4forge.imaging.pixels import load_pixels
from m4forge.synthetic.colours import FLAME, HUES
from tests.mmiu.checks import key_of
from tests.sources.support import save, write_lines

BLOCKS = {"black": (0, 0, 0), "blue": (0, 153, 255), "yellow": (255, 255, 0)}


def drawn(layout, count=8):
    return {"kind": "scenes", "layout": layout, "count": count, "size": [320, 240]}


def images_of(item, tried):
    return [tried.pixels(picture) for picture in item.images]


def gap(one, other):
    return np.abs(one.astype(int) - other).max(axis=2)


def changed(one, other):
    return cv2.medianBlur((gap(one, other) > 40).astype(np.uint8), 3) > 0


def hue_of(pixels):
    return max(HUES, key=lambda name: (gap(pixels, HUES[name]) < 16).sum())


def arranged(objects, sentence):
    kind, side, beside, level, stacked = re.search(
        r"A (\w+) stands to the (\w+) of a (\w+), directly (\w+) a (\w+)\.", sentence
    ).groups()
    cells = {one.category: (one.box.x1 > 160, one.box.y2 > 160) for one in objects}
    x, y = side == "right", level == "below"
    return cells == {kind: (x, y), beside: (not x, y), stacked: (x, not y)}


@key_of("multiple_image_captioning", source=drawn("outings"), unanswerable=0.2)
def the_caption_of_the_story_that_has_these_pictures(item, tried):
    story = tried.sample(item.images[0])
    for shown, own in zip(images_of(item, tried), story.images, strict=True):
        assert not changed(shown, load_pixels(own.location)).any()
    return [option for option in item.options if option in story.captions]


@key_of("video_captioning", source=drawn("drives"), unanswerable=0.2)
def each_vehicle_goes_towards_its_headlight_or_away(item, tried):
    first, *_, last = images_of(item, tried)
    moves = []
    for thing in tried.sample(item.images[0]).objects:
        box, [light] = thing.box, [part.box for part in thing.parts if part.name == "headlight"]
        misfits = cv2.matchTemplate(last[box.y1 : box.y2], first[box.slices], cv2.TM_SQDIFF)
        ahead = (misfits.argmin() - box.x1) * np.sign(light.x1 + light.x2 - box.x1 - box.x2)
        move = "drives forward" if ahead > 20 else "backs up" if ahead < -20 else "stays"
        moves.append(f"{thing.category} {move}")
    return [option for option in item.options if all(move in option for move in moves)]


@key_of("meme_vedio_understanding", source=drawn("gags"), unanswerable=0.2)
def both_acts_by_their_props_and_motion(item, tried):
    rest, *frames = images_of(item, tried)
    moved = [changed(frame, rest) for frame in frames]
    tops = [np.flatnonzero(mask.any(axis=1))[0] for mask in moved]
    if changed(frames[0], frames[2]).any():
        opening = "swells" if moved[2].sum() > 1.6 * moved[0].sum() else "somersault"
    else:
        opening = "spring" if tops[0] - tops[1] > 30 else "dances"
    if (gap(frames[3], HUES["teal"]) < 16)[moved[3]].sum() > 200:
        ending = "balloons"
    elif (gap(frames[4], FLAME) < 16)[moved[4]].sum() > 200:
        ending = "rocket"
    else:
        ending = "wings" if tops[3] - tops[5] > 20 else "wheels"
    return [option for option in item.options if opening in option and ending in option]


@key_of("Image_Captioning_with_Spatial_Context", source=drawn("arrangements", 16), unanswerable=0.2)
def each_sentence_fits_the_boxes_of_its_image(item, tried):
    objects = [tried.sample(picture).objects for picture in item.images]
    halves = {option: option.split("Second:") for option in item.options if "First:" in option}
    return [option for option, told in halves.items() if all(map(arranged, objects, told))]


@key_of(
    "Image_text_retrieval_with_Spatial_Context", source=drawn("arrangements", 16), unanswerable=0.2
)
def the_image_whose_boxes_fit_the_sentence(item, tried):
    return [
        f"Image {number}"
        for number, picture in enumerate(item.images, 1)
        if arranged(tried.sample(picture).objects, item.question)
    ]


def block_strips(folder):
    """In NLVR's layout, with one block in each box."""
    rows = []
    for number, (colour, least) in enumerate(product(BLOCKS, (1, 2))):
        other = next(name for name in BLOCKS if name != colour)
        for example, count in enumerate((least - 1, least)):
            strip = Image.new("RGB", (400, 100), "lightgrey")
            for box in range(3):
                left, top = 150 * box + 10 * number + 5, 20 + 50 * example
                strip.paste(
                    BLOCKS[colour if box < count else other], (left, top, left + 20, top + 20)
                )
            save(folder / f"dev-{number}-{example}-0.png", strip)
            sentence = f"at least {least} of the boxes have a {colour} block"
            rows.append(
                {"identifier": f"{number}-{example}", "sentence": sentence, "label": count >= least}
            )
    write_lines(folder / "dev.json", *rows)
    return {"kind": "nlvr", "path": str(folder / "dev.json")}


@key_of("visually_grounded_reasoning", source=block_strips)
def the_boxes_with_that_colour_are_counted(item, tried):
    least, colour = re.search(r"At least (\d) of the boxes have a (\w+)", item.question).groups()
    count = sum((gap(box, BLOCKS[colour]) < 30).sum() > 500 for box in images_of(item, tried))
    return [str(count >= int(least))]


@key_of("spot_the_diff", source=drawn("differences"), unanswerable=0.2)
def the_toy_whose_pixels_changed_and_how(item, tried):
    first, second = images_of(item, tried)
    objects, mask = tried.sample(item.images[0]).objects, changed(first, second)
    columns = np.flatnonzero(mask.any(axis=0))
    toy = max(
        objects, key=lambda one: cv2.dilate(mask * 1.0, np.ones((9, 9)))[one.box.slices].sum()
    )
    before, after = first[toy.box.slices], second[toy.box.slices]
    if gap(after, np.median(after, axis=(0, 1))).mean() < 20:
        way = "another place"
    elif hue_of(before) != hue_of(after):
        way = "different colour"
    else:
        around = second[toy.box.y1 : toy.box.y2, max(0, columns[0] - 40) : columns[-1] + 40]
        turned = cv2.matchTemplate(around, before[:, ::-1].copy(), cv2.TM_CCOEFF_NORMED).max()
        way = "faces" if turned > 0.9 else "Only one image"
    return [option for option in item.options if toy.category in option and way in option]


@key_of("spot_the_similarity", source=drawn("likenesses"), unanswerable=0.2)
def colour_and_number_by_pixels_and_the_rest_by_label(item, tried):
    def toys(pixels):
        painted = gap(pixels, HUES[hue_of(pixels)]) < 16
        return (painted.reshape(2, 120, 2, 160).sum(axis=(1, 3)) > 60).sum()

    first, second = images_of(item, tried)
    relation = tried.sample(item.images[0]).relation
    shared = {word: word in relation for word in ("kind", "pattern")}
    shared |= {"colour": hue_of(first) == hue_of(second), "number": toys(first) == toys(second)}
    return [one for one in item.options if any(shared[word] for word in shared if word in one)]
