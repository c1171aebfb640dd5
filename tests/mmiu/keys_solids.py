import cmath
import math
import re
from functools import cache
from random import Random

import cv2
import numpy as np

from m4forge.imaging.depth_maps import load_depth
from tests.mmiu.checks import key_of
from tests.sources.support import photo, save, write_lines

CONVENTIONS = {"direction": "camera_to_world", "axes": "opencv", "up": "z", "angles": "degrees"}
LENS = "30 30 19.5 14.5"
SOFA = (1.6, 0.8, 0.9)
EYE_HEIGHT = 1.2


def drawn(layout, count):
    return {"kind": "scenes", "layout": layout, "count": count, "size": [320, 240]}


def numbers_in(text):
    """x, y and z, three sides, and the heading."""
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


def pose(place, bearing):
    """Of a level camera. A place is x + iy, and a bearing is in degrees from x toward y."""
    cos, sin = math.cos(math.radians(bearing)), math.sin(math.radians(bearing))
    return [[sin, 0, cos, place.real], [-cos, 0, sin, place.imag], [0, -1, 0, EYE_HEIGHT]]


def box(name, place, heading=0, size=SOFA):
    numbers = (place.real, place.imag, size[2] / 2, *size, heading)
    return f"{name}: {' '.join(map(str, numbers))}"


@cache
def survey(number):
    """A camera that turns on the spot: its place and bearings, and a sofa's place and heading."""
    random = Random(number)
    eye, start = complex(random.uniform(-9, 9), random.uniform(-9, 9)), random.uniform(0, 360)
    way, aside = (-1) ** number, (60, 130)[number // 2 % 2] + random.uniform(-4, 4)
    sofa = eye + cmath.rect(random.uniform(3.5, 4.5), math.radians(start + way * aside))
    return eye, [start + way * 26 * at for at in range(6)], sofa, random.uniform(0, 360)


def survey_rows(folder, count=12):
    rows = []
    for number in range(count):
        eye, bearings, sofa, heading = survey(number)
        names = [f"{number}/{at}.png" for at in range(len(bearings))]
        for at, name in enumerate(names):
            save(folder / name, photo(number * 10 + at))
        poses = [pose(eye, bearing) for bearing in bearings]
        rows.append({"images": names, "pose": poses, "cuboids": box("sofa", sofa, heading)})
    return rows


def table(folder, rows, **settings):
    write_lines(path := folder / "boxes.jsonl", *({"intrinsics": LENS, **row} for row in rows))
    return {"kind": "table", "path": str(path), **CONVENTIONS, **settings}


@key_of(
    "threeD_Object_Detection",
    source=lambda folder: table(folder, survey_rows(folder)),
    unanswerable=0.2,
)
def the_box_in_the_table_from_where_image_1_was_taken(item, tried):
    first = item.images[0]
    name = tried.sample(first).images[tried.index(first)].name
    number, at = map(int, re.findall(r"\d+", name))
    eye, bearings, sofa, heading = survey(number)
    # Turned so that the camera looks along y, which the options call z.
    turn = 90 - bearings[at]
    seen = (sofa - eye) * cmath.rect(1, math.radians(turn))
    lengths = (seen.real, EYE_HEIGHT - SOFA[2] / 2, seen.imag, *SOFA)
    return [
        option
        for option in item.options
        if (told := numbers_in(option))
        and np.allclose(told[:6], lengths, atol=0.051)
        and abs((told[6] - heading - turn + 90) % 180 - 90) <= 0.5
    ]


def pixel_from_words(told, context, image):
    """Where a box's centre lies in a 4:3 image, going by nothing but what the item says."""
    said = rf"Image {image} is (\d+) pixels wide.*? (\d+) pixels.*? (\d+) degrees down"
    width, focal, tilt = map(int, re.search(said, context).groups())
    x, y, z = numbers_in(told)[:3]
    tilted = complex(z, y) * cmath.rect(1, -math.radians(tilt))
    return np.array([x, tilted.imag]) / tilted.real * focal + (width / 2, width * 3 / 8)


def pixel_of(cuboid, camera):
    x, y, z = np.subtract(cuboid.centre, camera.position) @ np.array(camera.rotation)
    lens = camera.intrinsics
    return np.array([x / z * lens.fx + lens.cx, y / z * lens.fy + lens.cy])


@key_of("threeD_Object_Tracking", source=drawn("yard", 5), count=8, unanswerable=0.25)
def the_box_over_the_vehicle_that_was_outlined(item, tried):
    first, sample = item.images[0], tried.sample(item.images[0])
    plain = cv2.imread(sample.images[0].location, cv2.IMREAD_COLOR)[..., ::-1]
    outline = np.argwhere(np.abs(tried.pixels(first).astype(int) - plain).max(2) > 70)[:, ::-1]
    middle = (outline.min(0) + outline.max(0)) / 2
    given = re.search(r"\((centre.*?)\)", item.question)[1]
    assert math.dist(pixel_from_words(given, item.context, 1), middle) < 6
    last = tried.index(item.images[-1])
    boxes = {(one.id, one.image): one for one in sample.cuboids}
    (followed,) = (
        id
        for (id, image), one in boxes.items()
        if image == 0 and math.dist(pixel_of(one, sample.cameras[0]), middle) < 6
    )
    end = pixel_of(boxes[followed, last], sample.cameras[last])
    return [
        option
        for option in item.options
        if numbers_in(option)
        and math.dist(pixel_from_words(option, item.context, len(item.images)), end) < 6
    ]


def floor_plan(points):
    """Which cells of a grid over them the points fall in. It is blind to scale on each axis."""
    reach = np.percentile(points, (0.2, 99.8), axis=0).T
    return np.histogram2d(*points.T, bins=28, range=reach)[0] > 0


def floor_in_views(pictures, tried):
    sample, points, ahead = tried.sample(pictures[0]), [], 0
    for at in map(tried.index, pictures):
        camera, depth = sample.cameras[at], load_depth(sample.depths[at])[::2, ::2]
        lens, rotation = camera.intrinsics, np.array(camera.rotation)
        rows, columns = np.indices(depth.shape) * 2 + 0.5
        rays = np.dstack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, depth**0])
        world = (rays * depth[..., None]).reshape(-1, 3) @ rotation.T + camera.position
        points.append(world[world[:, 2] < 0.01, :2] @ (1, 1j))
        ahead += rotation[:2, 2] @ (1, 1j)
    turned = np.concatenate(points) / ahead
    return floor_plan(-np.column_stack([turned.real, turned.imag]))


@key_of(
    "threeD_Scene_Reconstruction", source=drawn("rooms", 6), unanswerable=0.2, same_category=False
)
def the_cloud_whose_floor_has_the_shape_that_the_views_see(item, tried):
    seen = floor_in_views(item.images[:4], tried)

    def fit(picture):
        grey = np.abs(tried.pixels(picture).astype(int) - (159, 168, 187)).max(2) < 10
        solid = cv2.morphologyEx(grey.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        shown = floor_plan(np.argwhere(solid))
        return (seen & shown).sum() / (seen | shown).sum()

    fits = {f"Image {at}": fit(picture) for at, picture in enumerate(item.images[4:], 5)}
    return [option for option in item.options if fits.get(option, 0) > 0.78]


def labels_of(item, tried, label):
    """All views are of one sample, and none comes twice."""
    assert len({picture.sample for picture in item.images}) == 1
    assert len({picture.origin for picture in item.images}) == len(item.images)
    return [one for one in item.options if one == getattr(tried.sample(item.images[0]), label)]


@key_of("threed_cad_recognition", source=drawn("models", 8), unanswerable=0.2)
@key_of("threed_indoor_recognition", source=drawn("scans", 8), unanswerable=0.2)
def the_category_of_what_is_shown(item, tried):
    return labels_of(item, tried, "category")


@key_of("Multiview_Action_Recognition", source=drawn("exercises", 8), unanswerable=0.2)
def the_action_that_was_filmed(item, tried):
    return labels_of(item, tried, "action")
