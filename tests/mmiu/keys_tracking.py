import math
import re

import cv2
import numpy as np
from PIL import Image

from m4forge.imaging.masks import decode_mask
from m4forge.rules.tasks.m4bench.parts import kind_of
from m4forge.schemas.geometry import Box
from tests.mmiu.checks import key_of
from tests.sources.support import save, scenery

SMALL = {"kind": "scenes", "size": [320, 240]}
TRAFFIC = {**SMALL, "layout": "traffic", "count": 4}
THINGS = {**SMALL, "count": 32, "kinds": ["car", "house", "lamp", "locomotive"]}
SAME_JOB = [
    {"headlight", "bulb"},
    {"wheel", "base"},
    {"window"},
    {"door"},
    {"chimney"},
    {"roof"},
    {"bumper", "cowcatcher"},
]


def edit(picture, op):
    return next(one for one in picture.edits if one["op"] == op)


def ringed(item, tried, region):
    """The region's centre, once the pixels are seen to have a red ring there."""
    (x, y), radius = region.box.centre, region.box.width / 2
    pixels = tried.pixels(item.images[region.image]).astype(int)
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    rim = pixels[(y + radius * np.sin(turns)).astype(int), (x + radius * np.cos(turns)).astype(int)]
    assert np.median(rim[:, 0] - rim[:, 1]) > 120
    return x, y


def rings(item, tried):
    """The one that is asked about, and the options'."""
    places = {region.option: ringed(item, tried, region) for region in item.regions}
    return places.pop(None), places


def textured_photos(folder):
    """Drawings are too flat for features to be matched in them."""
    for number in range(3):
        save(folder / f"things/{number}.png", Image.fromarray(scenery(number, (320, 240), 8)))
    return {"kind": "folders", "root": str(folder), "pattern": "{category}/*"}


@key_of("visual_correspondence", source=textured_photos, unanswerable=0.2)
def same_spot(item, tried):
    asked, offered = rings(item, tried)
    sift, half = cv2.SIFT_create(), (256, 256)
    (ours, one), (theirs, other) = (
        sift.detectAndCompute(cv2.resize(tried.pixels(picture), half), None)
        for picture in item.images
    )
    pairs = cv2.BFMatcher().knnMatch(one, other, 2)
    good = [best for best, second in pairs if best.distance < 0.75 * second.distance]
    starts = np.float32([ours[match.queryIdx].pt for match in good])
    ends = np.float32([theirs[match.trainIdx].pt for match in good])
    homography, _ = cv2.findHomography(2 * starts, 2 * ends, cv2.RANSAC, 3)
    [[landed]] = cv2.perspectiveTransform(np.float32([[asked]]), homography)
    return [option for option, place in offered.items() if math.dist(place, landed) < 8]


def part_at(place, picture, tried):
    column, row = map(int, uncropped(place, picture))
    sample = tried.sample(picture)
    parts = sample.objects[0].parts
    [name] = [p.name for p in parts if decode_mask(p.mask, sample.images[0].size)[row, column]]
    return name


def parts_ringed(item, tried):
    asked, offered = rings(item, tried)
    names = {option: part_at(place, item.images[1], tried) for option, place in offered.items()}
    return part_at(asked, item.images[0], tried), names


@key_of("semantic_correspondence", source=THINGS, unanswerable=0.2)
def same_part(item, tried):
    one, other = map(tried.sample, item.images)
    assert one.category == other.category
    assert one.identity != other.identity
    asked, offered = parts_ringed(item, tried)
    return [option for option, name in offered.items() if kind_of(name) == kind_of(asked)]


@key_of("functional_correspondence", source=THINGS, unanswerable=0.2)
def same_job(item, tried):
    assert len({tried.sample(picture).category for picture in item.images}) == 2
    asked, offered = parts_ringed(item, tried)
    [job] = [names for names in SAME_JOB if asked.split("_")[-1] in names]
    return [option for option, name in offered.items() if name.split("_")[-1] in job]


def uncropped(place, picture):
    window = Box(*edit(picture, "crop")["box"])
    return np.array(place) / picture.size * (window.width, window.height) + window[:2]


@key_of("point_tracking", source=TRAFFIC, unanswerable=0.2)
def tracked_point(item, tried):
    asked, offered = rings(item, tried)
    first, *_, last = item.images
    [end] = [
        point.places[tried.index(last)]
        for point in tried.sample(first).points
        if math.dist(point.places[tried.index(first)], uncropped(asked, first)) < 2
    ]
    return [one for one, place in offered.items() if math.dist(uncropped(place, last), end) < 2]


def holds(box, track, picture, tried):
    corners = [*uncropped(box[:2], picture), *uncropped(box[2:], picture)]
    return Box(*map(round, corners)).iou(track.outlines[tried.index(picture)].box) > 0.7


def options_on(track, item, tried):
    boxes = (one for one in item.regions if one.option)
    return [one.option for one in boxes if holds(one.box, track, item.images[-1], tried)]


@key_of("single_object_tracking", source=TRAFFIC, unanswerable=0.2)
def tracked_object(item, tried):
    [given], first = [one.box for one in item.regions if one.image == 0], item.images[0]
    assert edit(first, "marks")["boxes"] == [["", *given]]
    [track] = [one for one in tried.sample(first).tracks if holds(given, one, first, tried)]
    return options_on(track, item, tried)


@key_of("mevis", source=TRAFFIC, unanswerable=0.2)
def described_object(item, tried):
    tracks = tried.sample(item.images[0]).tracks
    [track] = [one for one in tracks if one.description and one.description in item.question]
    return options_on(track, item, tried)


@key_of("temporal_localization", source=TRAFFIC, unanswerable=0.2)
def span_of_the_event(item, tried):
    spans = [one for one in tried.sample(item.images[0]).spans if f'"{one.label}"' in item.question]
    times = map(float, re.findall(r"image \d+ at (?:frame )?([\d.]+)", item.context))
    happens = {
        time: any(span.first <= tried.index(picture) <= span.last for span in spans)
        for time, picture in zip(times, item.images, strict=True)
    }
    right = []
    for option in item.options:
        if ends := [float(number) for number in re.findall(r"[\d.]+", option)]:
            [shows] = {seen for time, seen in happens.items() if ends[0] <= time <= ends[1]}
            right += [option] * shows
    return right
