import json
import re

import cv2
import numpy as np

from m4forge.imaging.pixels import load_pixels, size_of
from m4forge.imaging.views import covering, resize
from m4forge.schemas.record import NONE_OF_THESE
from tests.mmiu.checks import key_of

GROUPS = {"kind": "scenes", "layout": "group", "count": 16, "size": [320, 240]}
PERFORMANCES = {"kind": "scenes", "layout": "performances", "count": 24, "size": [320, 240]}


def shown(item, tried):
    return [tried.pixels(picture) for picture in item.images]


def offered(item):
    return [option for option in item.options if option != NONE_OF_THESE]


@key_of("jigsaw_puzzle_solving", source=GROUPS, unanswerable=0.2)
def arrangements_that_restore_the_photo(item, tried):
    """Or its mirror image. Only the window that was cut up is taken from the log of edits."""
    tiles, first = shown(item, tried), item.images[0]
    x1, y1, x2, y2 = first.edits[0]["box"]
    photo = load_pixels(tried.sample(first).images[0].location)[y1:y2, x1:x2]

    def restores(option):
        rows = [[tiles[int(n) - 1] for n in re.findall(r"\d+", row)] for row in option.split(";")]
        laid = resize(np.vstack([np.hstack(row) for row in rows]), size_of(photo))
        return any(cv2.PSNR(one, photo) > 30 for one in (laid, cv2.flip(laid, 1)))

    return list(filter(restores, offered(item)))


def lines_up(first, second, matrix):
    side = len(first)
    known = cv2.warpPerspective(np.ones((side, side), np.float32), matrix, (side, side)) > 0.99
    gaps = cv2.absdiff(cv2.warpPerspective(first, matrix, (side, side)), second).max(axis=2)
    return (gaps[known] > 40).mean() < 0.03


STEPS = {
    "turn it a quarter turn clockwise": [[0, -1, 0], [1, 0, 0]],
    "turn it a quarter turn anticlockwise": [[0, 1, 0], [-1, 0, 0]],
    "turn it a half turn": [[-1, 0, 0], [0, -1, 0]],
    "mirror it left to right": [[-1, 0, 0], [0, 1, 0]],
    "mirror it top to bottom": [[1, 0, 0], [0, -1, 0]],
    "enlarge it": [[1.3, 0, 0], [0, 1.3, 0]],
    "shrink it": [[1 / 1.3, 0, 0], [0, 1 / 1.3, 0]],
    "slide it left": [[1, 0, -0.25], [0, 1, 0]],
    "slide it right": [[1, 0, 0.25], [0, 1, 0]],
    "slide it up": [[1, 0, 0], [0, 1, -0.25]],
    "slide it down": [[1, 0, 0], [0, 1, 0.25]],
}


@key_of("Image_Spatial_Transformation_Estimation", source=GROUPS, unanswerable=0.2)
def instructions_that_give_the_second_image(item, tried):
    first, second = shown(item, tried)
    side, middle = len(first), (len(first) - 1) / 2
    frame = np.array([[side, 0, middle], [0, side, middle], [0, 0, 1]])

    def followed(option):
        matrix = np.linalg.inv(frame)
        for step in option.lower().split(", then "):
            matrix = np.array([*STEPS[step], [0, 0, 1]]) @ matrix
        return frame @ matrix

    return [option for option in offered(item) if lines_up(first, second, followed(option))]


@key_of("Homography_estimation", source=GROUPS, unanswerable=0.2)
def matrices_that_give_the_second_image(item, tried):
    first, second = shown(item, tried)
    assert f"{len(first)} pixels wide and high" in item.context
    return [one for one in offered(item) if lines_up(first, second, np.array(json.loads(one)))]


def read_panel(pixels, picture):
    """Object, count, size and tone. Only the object is not read from the pixels."""
    tone = np.median(pixels[:3])
    inked = np.abs(pixels - tone).max(axis=2) > 40
    _, _, pieces, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(inked.astype(np.uint8), np.ones((5, 5)))
    )
    sides = pieces[1:, 2:4].max(axis=1)
    count, size = (sides > 0.75 * sides.max()).sum(), np.digitize(sides.max(), [72, 110])
    return (picture.sample, picture.edits[0]["object"]), count, size, np.digitize(tone, [150, 210])


def follows_a_rule(nine):
    rows = [nine[:3], nine[3:6], nine[6:]]
    if all(len(set(row)) == 1 for row in rows):
        return True
    if all(len(set(row)) == 3 and set(row) == set(rows[0]) for row in rows):
        return True
    laws = (lambda a, b: 2 * b - a, lambda a, b: a + b, lambda a, b: a - b)
    numbers = not isinstance(nine[0], tuple)
    return numbers and any(all(law(a, b) == c for a, b, c in rows) for law in laws)


@key_of("ravens_progressive_matrices", source=GROUPS, unanswerable=0.2)
def panels_that_follow_the_rules(item, tried):
    panels = list(map(read_panel, shown(item, tried), item.images))
    return [
        option
        for option, index in item.option_images.items()
        if all(map(follows_a_rule, zip(*panels[:8], panels[index], strict=True)))
    ]


def original(picture, tried):
    return covering(load_pixels(tried.sample(picture).images[0].location), picture.size)


def altered_share(picture, tried):
    return (cv2.absdiff(tried.pixels(picture), original(picture, tried)).max(axis=2) > 25).mean()


@key_of("forensic_detection", source=GROUPS, unanswerable=0.2)
def images_that_differ_from_their_source(item, tried):
    sought = "genuine" not in item.question
    return [
        option
        for option, index in item.option_images.items()
        if (altered_share(item.images[index], tried) > 0.01) == sought
    ]


def extremes(item, merits):
    top = (min if "worst" in item.question else max)(merits.values())
    return [option for option, merit in merits.items() if merit == top and option in item.options]


@key_of("visual_quality_assessment", source=GROUPS)
def the_image_nearest_to_or_farthest_from_its_source(item, tried):
    clean = original(item.images[0], tried)
    merits = [cv2.PSNR(pixels, clean) for pixels in shown(item, tried)]
    return extremes(item, {option: merits[at] for option, at in item.option_images.items()})


@key_of("action_quality_assessment", source=PERFORMANCES, unanswerable=0.2)
def the_clip_with_the_extreme_score(item, tried):
    merits = {}
    for number, first in enumerate(range(0, len(item.images), 4), 1):
        frames = item.images[first : first + 4]
        assert [tried.index(frame) for frame in frames] == [0, 1, 2, 3]
        [score] = {tried.sample(frame).score for frame in frames}
        merits[f"Clip {number} (images {first + 1} to {first + 4})"] = score
    assert len({tried.sample(frame).action for frame in item.images}) == 1
    return extremes(item, merits)
