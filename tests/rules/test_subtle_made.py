"""The six subtle differences that are made from one image. Keys are found again in the pixels."""

import math
import re
from collections import Counter, defaultdict
from random import Random

import cv2
import numpy as np
import pytest
from pydantic import ValidationError
from scipy import ndimage

from m4forge import Draw, KeyedRng, Sample, Studio
from m4forge.imaging.degradations import DEGRADATIONS
from m4forge.imaging.masks import bounding_box, encode_mask
from m4forge.imaging.pixels import load_pixels
from m4forge.pipeline.generate import Maker
from m4forge.rules.task import TASKS, Unusable
from m4forge.rules.wording import plural
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Object, SourceImage
from tests.building import build, option_boxes, photo, pixels, right_option, save

OUTCOMES = {
    "attribute": 4,
    "existence": 4,
    "quantity": 3,
    "spatial": 4,
    "quality": 4,
    "viewpoint": 8,
}
ON_OBJECTS = ["attribute", "existence", "quantity", "spatial"]
RNG = KeyedRng(0, "subtle")
GROUND, RED = (190, 190, 170), (170, 60, 50)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    tasks = [
        {"task": f"subtle_{kind}", "source": "s", "count": 16 if kind == "viewpoint" else 12}
        for kind in OUTCOMES
    ]
    source = {"kind": "scenes", "layout": "group", "count": 12}
    return build(tmp_path_factory.mktemp("subtle"), {"s": source}, tasks, audit={"repair": False})


def pairs(built, kind):
    rows = built.rows(f"subtle_{kind}")
    assert len({right_option(row) for row in rows}) >= OUTCOMES[kind]
    return [(row, *map(pixels, row["images"])) for row in rows]


def task_for(kind, **settings):
    entry = {"task": f"subtle_{kind}", "source": "s", "count": 1, **settings}
    return TASKS.get(entry["task"]).model_validate(entry)


def made(workspace, sample, kind, outcomes, **settings):
    draws = [
        Draw(str(turn), (sample,), "g", outcome, turn) for turn, outcome in enumerate(outcomes)
    ]
    maker = Maker(task_for(kind, **settings), RNG, workspace.images)
    return [maker.make(draw)[0] for draw in draws]


def records(*arguments, **settings):
    results = made(*arguments, **settings)
    assert [result.skip for result in results if result.skip] == []
    return [result.records[0] for result in results]


def shown(workspace, record):
    return [load_pixels(workspace.images.path(picture.file)) for picture in record.images]


def sample_of(folder, image, objects=()):
    save(image, folder / "photo.png")
    source = SourceImage(location=str(folder / "photo.png"), name="photo.png", sha256="0" * 64)
    return Sample(id="one", source="s", license="CC0", images=(source,), objects=objects)


def ball(folder, colour=RED, centre=(224, 150), masked=True, category="ball", image=None):
    """One labelled disc on plain ground."""
    image = np.full((336, 448, 3), GROUND, np.uint8) if image is None else image
    mask = cv2.circle(np.zeros((336, 448), np.uint8), centre, 30, 1, -1) > 0
    image[mask] = colour
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    box = Box(x, y, x + width, y + height)
    thing = Object(id="1", category=category, box=box, mask=encode_mask(mask) if masked else None)
    return sample_of(folder, image, (thing,))


def balls(folder, radii=(30, 30, 30)):
    image, things = np.full((480, 720, 3), GROUND, np.uint8), []
    for at, radius in enumerate(radii):
        centre = 130 + at % 3 * 230, 130 + at // 3 * 220
        mask = cv2.circle(np.zeros((480, 720), np.uint8), centre, radius, 1, -1) > 0
        image[mask], box = RED, bounding_box(mask)
        things.append(Object(id=str(at), category="ball", box=box, mask=encode_mask(mask)))
    return sample_of(folder, image, things)


def mottled():
    """Sharp shapes, over shading in which compression blocks show."""
    shading = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    return cv2.addWeighted(photo(1, (448, 336)), 0.6, cv2.resize(shading, (448, 336)), 0.4, 0)


def fit_for(kind, folder):
    if kind in ("existence", "quantity"):
        return balls(folder)
    return ball(folder) if kind in ON_OBJECTS else sample_of(folder, mottled())


def changed(first, second):
    return cv2.absdiff(cv2.blur(first, (3, 3)), cv2.blur(second, (3, 3))).max(axis=2) > 14


def blobs(mask):
    labels, _ = ndimage.label(ndimage.binary_dilation(mask, iterations=1))
    return [found for found in ndimage.find_objects(labels) if mask[found].sum() > 150]


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)


def detail(image):
    return np.abs(cv2.Laplacian(cv2.GaussianBlur(grey(image), (0, 0), 1), cv2.CV_32F))


def fuller(first, second, where):
    """Which image, 1 or 2, shows a drawn thing here, where the other shows backdrop."""
    return 1 + int(detail(second)[where].mean() > detail(first)[where].mean())


def attribute_by_looking(first, second):
    """What differs, and the word for it in image 2."""
    where = changed(first, second)
    if where.sum() < 50:
        return "No difference", "the same"
    one, other = (cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(float) for image in (first, second))
    lighter = (other - one)[..., 0][where]
    if np.median(np.abs(lighter)) < 6:
        return "It is a different colour", "image 1"
    # Other colours move into view at the rim of a thing that grows, but its middle stays put.
    edges = [cv2.Canny(image, 60, 120) > 0 for image in (first, second)]
    near = ndimage.binary_dilation(where, iterations=2)
    spreads = [np.argwhere(edge & near).std(axis=0).sum() for edge in edges]
    if np.corrcoef(detail(first)[where], detail(second)[where])[0, 1] < 0.6:
        return "It is a different size", "is larger" if spreads[1] > spreads[0] else "is smaller"
    return "It is lighter or darker", "is lighter" if lighter.mean() > 0 else "is darker"


def test_the_keyed_attribute_of_the_marked_object_differs(built):
    for row, first, second in pairs(built, "attribute"):
        answer, word = attribute_by_looking(first, second)
        assert right_option(row).startswith(answer)
        assert word in row["caption"]
        assert "in the red box" in row["question"]
        box = row["regions"][0]["box"]
        elsewhere = changed(first, second)
        elsewhere[Box(*box).grown(2).slices] = False
        assert not elsewhere.any()


def test_a_thing_with_only_a_box_is_repainted_within_its_outline(workspace, tmp_path):
    sample = ball(tmp_path, masked=False)
    for record in records(workspace, sample, "attribute", [0] * 4):
        first, second = shown(workspace, record)
        where = changed(first, second)
        [disc] = blobs(where)
        assert where[disc].mean() == pytest.approx(math.pi / 4, abs=0.06)
        assert attribute_by_looking(first, second)[0] == "It is a different colour"
        was_red = np.argmin([np.ptp(image[150, 224, 1:]) for image in (first, second)])
        assert re.search(rf"red in image {1 + was_red}", record.metadata["caption"])


def test_only_the_keyed_object_is_in_one_image_alone(built):
    for row, first, second in pairs(built, "existence"):
        where = changed(first, second)
        boxes = {letter: Box(*box) for letter, box in option_boxes(row, 0).items()}
        hits = [letter for letter, box in boxes.items() if where[box.slices].mean() > 0.1]
        assert (hits or ["ABCD"[len(boxes)]]) == [row["answer"]]
        assert option_boxes(row, 0) == option_boxes(row, 1)
        if hits:
            box = boxes[row["answer"]]
            holder = fuller(first, second, box.slices)
            assert row["caption"].endswith(f"of image {holder} is missing from image {3 - holder}.")
            where[box.grown(1).slices] = False
        assert not where.any()


@pytest.mark.parametrize(
    ("kind", "radii", "yes_if_changed"), [("existence", [30], True), ("quantity", [30, 5], False)]
)
def test_one_removable_object_gives_four_questions_of_yes_or_no_after_the_other_photos(
    workspace, tmp_path, kind, radii, yes_if_changed
):
    results = made(workspace, balls(tmp_path, radii), kind, [0, 1] * 7)
    assert [at for at, result in enumerate(results) if result.records] == [8, 9, 10, 11]
    for [record] in (result.records for result in results[8:12]):
        differs = bool(blobs(changed(*shown(workspace, record))))
        assert record.answer == ("Yes" if differs == yes_if_changed else "No")
        assert not record.regions


@pytest.mark.parametrize(
    "settings", [{"wording": "Which?"}, {"marks": "text"}, {"unanswerable": 0.2}]
)
def test_an_entry_that_needs_boxes_gets_no_question_of_yes_or_no(workspace, tmp_path, settings):
    [result] = made(workspace, ball(tmp_path), "existence", [0], max_draws=4, **settings)
    assert isinstance(result.skip, Unusable)


def test_size_is_offered_only_where_there_is_room_to_grow(workspace, tmp_path):
    for centre, options in (((224, 150), 4), ((32, 150), 3)):
        [record] = records(workspace, ball(tmp_path, centre=centre), "attribute", [2])
        assert len(record.candidates) == options
        assert record.answer.startswith(attribute_by_looking(*shown(workspace, record))[0])


def test_a_small_image_still_takes_the_faintest_setting(workspace, tmp_path):
    image = np.full((168, 224, 3), GROUND, np.uint8)
    mask = cv2.circle(np.zeros((168, 224), np.uint8), (112, 75), 22, 1, -1) > 0
    image[mask] = RED
    thing = Object(id="1", category="ball", box=Box(90, 53, 135, 98), mask=encode_mask(mask))
    sample = sample_of(tmp_path, image, (thing,))
    [record] = records(workspace, sample, "existence", [0], subtlety=1, max_side=224, max_draws=4)
    assert len(blobs(changed(*shown(workspace, record)))) == 1


def test_the_counts_differ_by_the_key(built):
    for row, first, second in pairs(built, "quantity"):
        extra = blobs(changed(first, second))
        assert str(len(extra)) == right_option(row)
        for copy in extra:
            assert row["caption"].startswith(
                f"Image {fuller(first, second, copy)} has {len(extra)} more "
            )


def test_copies_hide_no_unlabelled_thing(workspace, tmp_path):
    image = np.full((336, 448, 3), GROUND, np.uint8)
    centres = [(x, y) for x in range(20, 448, 45) for y in (215, 255, 295)]
    for centre in centres:
        cv2.circle(image, centre, 8, (110, 110, 110), -1)
    drawing = ball(tmp_path, image=image).model_copy(update={"complete": True})
    for record in records(workspace, drawing, "quantity", [0, 1, 2] * 3):
        for picture in shown(workspace, record):
            assert all(abs(int(picture[y, x, 2]) - 110) < 15 for x, y in centres)


def shift_of_what_moved(first, second):
    where = changed(first, second)
    one, other = (detail(image) * where for image in (first, second))
    return np.subtract(ndimage.center_of_mass(other**2), ndimage.center_of_mass(one**2))[::-1]


def test_the_object_moves_the_keyed_way(built):
    for row, first, second in pairs(built, "spatial"):
        x, y = shift_of_what_moved(first, second)
        way = max({"left": -x, "right": x, "up": -y, "down": y}.items(), key=lambda pair: pair[1])
        assert right_option(row).lower() == way[0]
        assert row["caption"].endswith(f"moves {way[0]}.")
        assert not row["regions"]


def test_a_move_is_drawn_alike_for_all_directions_from_far_and_wide(workspace, tmp_path):
    middles = []
    for outcome in (0, 3):
        moves = records(workspace, ball(tmp_path), "spatial", [outcome] * 10)
        middles.append([np.mean(move.evidence["boxes"], axis=0).tolist() for move in moves])
    assert middles[0] == middles[1]
    assert np.ptp(middles[0], axis=0)[0] > 200
    assert [len(blobs(image[..., 1] < 120)) for image in shown(workspace, moves[0])] == [1, 1]


def quality_by_looking(first, second):
    """What differs, and how the caption must begin."""

    def flaws(image):
        lightness = grey(image)
        steps = (
            np.abs(np.diff(cv2.blur(m, (1, 5)))).mean(axis=0) for m in (lightness, lightness.T)
        )
        blocks = sum(np.abs(np.fft.rfft(line, 640))[80::80].sum() / len(line) for line in steps)
        grain = np.median(np.abs(lightness - cv2.blur(lightness, (3, 3))))
        return -lightness.mean(), grain, blocks, -np.quantile(detail(image), 0.995)

    one, other = np.array(flaws(first)), np.array(flaws(second))
    gaps = np.abs(one - other) / [8, 2.5, 0.55, 0.2 * -min(one[3], other[3])]
    words = [
        ("Exposure", "is darker"),
        ("Noise", "is noisier"),
        ("Compression", "has stronger compression"),
        ("Blur", "is blurrier"),
    ]
    for gap, second_is_worse, (answer, word) in zip(gaps, other > one, words, strict=True):
        if gap > 1:
            return answer, f"Image {1 + second_is_worse} {word}"
    return "No difference", "The images are of the same quality"


def test_the_keyed_flaw_is_stronger_in_one_image(built):
    for row, first, second in pairs(built, "quality"):
        answer, caption = quality_by_looking(first, second)
        assert right_option(row).startswith(answer)
        assert row["caption"].startswith(caption)


@pytest.mark.parametrize(
    ("kind", "option"), [("blur", "Blur"), ("compression", "Compression blocks")]
)
def test_only_the_chosen_degradations_are_used(workspace, tmp_path, kind, option):
    sample = fit_for("quality", tmp_path)
    assert task_for("quality", degradations=[kind]).plan([sample], RNG).outcomes == 2
    for record in records(workspace, sample, "quality", [0, 1] * 2, degradations=[kind]):
        assert record.candidates == (option, "No difference")
        assert {edit["op"] for edit in record.images[0].edits} == {kind, "grain"}
        answer, caption = quality_by_looking(*shown(workspace, record))
        assert record.answer.startswith(answer)
        assert record.metadata["caption"].startswith(caption)


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_a_flaws_measure_finds_it_and_not_the_same_flaw_twice(kind):
    flaw, image = DEGRADATIONS[kind], photo(2, (448, 336))
    low, high, again = (
        flaw.apply(image, flaw.base[1] + step, Random(seed))
        for seed, step in enumerate([0, flaw.steps[0], flaw.steps[0]])
    )
    assert flaw.measure(high, again) < 0.3 < 1 < flaw.measure(low, high)


def test_the_length_of_the_files_does_not_tell_which_flaw_differs(workspace, tmp_path):
    sample, lengths = fit_for("quality", tmp_path), set()
    for outcome in range(4):
        found = records(workspace, sample, "quality", [outcome] * 4)
        lengths.add(tuple(workspace.images.path(r.images[0].file).stat().st_size for r in found))
    assert len(lengths) == 1


def test_bad_quality_settings_are_explained():
    with pytest.raises(ValidationError, match="Add exposure or noise"):
        task_for("quality", degradations=["blur", "compression"], unanswerable=0.1)
    with pytest.raises(ValidationError, match="'exposure' or 'noise'"):
        task_for("quality", degradations=["haze"])


def camera_by_looking(first, second):
    """From how the scene moves in the picture, whose y axis points down."""
    one, other = (grey(image).astype(np.uint8) for image in (first, second))
    points = cv2.goodFeaturesToTrack(one, 200, 0.01, 8)
    found, _, _ = cv2.calcOpticalFlowPyrLK(one, other, points, None, winSize=(31, 31), maxLevel=4)
    middle = np.array(one.shape[::-1]) / 2
    (a, _, x), (b, _, y) = cv2.estimateAffinePartial2D(points - middle, found - middle)[0]
    grown, clockwise = math.log(math.hypot(a, b)) * middle[0], math.atan2(b, a) * middle[0]
    moves = {
        "turned left": x,
        "turned right": -x,
        "tilted up": y,
        "tilted down": -y,
        "zoomed in": grown,
        "zoomed out": -grown,
        "rolled clockwise": -clockwise,
        "rolled anticlockwise": clockwise,
    }
    return max(moves, key=moves.get)


def test_the_camera_makes_the_keyed_move(built):
    for row, first, second in pairs(built, "viewpoint"):
        move = camera_by_looking(first, second)
        assert right_option(row) == f"It {move}"
        assert f"the camera {move}," in row["caption"]


def test_the_two_shots_lie_either_side_of_one_random_aim(workspace, tmp_path):
    sample = fit_for("viewpoint", tmp_path)
    lefts, rights = (records(workspace, sample, "viewpoint", [outcome] * 4) for outcome in (0, 1))
    starts = [shown(workspace, left)[0] for left in lefts]
    for start, right in zip(starts, rights, strict=True):
        assert not changed(start, shown(workspace, right)[1]).any()
    assert all(changed(starts[0], start).mean() > 0.3 for start in starts[1:])


def test_one_set_of_camera_moves_can_be_chosen(workspace, tmp_path):
    sample = fit_for("viewpoint", tmp_path)
    assert task_for("viewpoint", motions=["zoom_roll"]).plan([sample], RNG).outcomes == 4
    [record] = records(workspace, sample, "viewpoint", [0], motions=["zoom_roll"])
    assert camera_by_looking(*shown(workspace, record)) == "zoomed in"


@pytest.mark.parametrize("kind", OUTCOMES)
def test_rows_have_the_common_columns_and_files_that_tell_nothing(built, kind):
    found = pairs(built, kind)
    for row, first, second in found:
        assert (row["category"], row["domain"], row["subtlety"]) == (kind, "synthetic", 0.5)
        assert (row["visibility"] < 1) == (right_option(row) in ("No difference", "0"))
        assert first.shape == second.shape
        assert not np.array_equal(first, second)
        assert len({len(image["bytes"]) for image in row["images"]}) == 1
    assert len({row["question"].splitlines()[-1][:12] for row, _, _ in found}) > 1


def look_of(kind, image, record):
    """What one image shows of the state that the answer toggles."""
    if kind == "attribute":
        box = record.regions[0].box
        return int((np.abs(image[box.slices].astype(int) - GROUND).max(axis=2) > 20).mean() > 0.6)
    if kind == "existence":
        x, y = map(int, record.regions[0].box.centre)
        return int(image[y, x, 1] < 120)
    if kind == "quantity":
        return len(blobs(image[..., 1] < 120))
    return int(np.median(np.abs(np.diff(grey(image)))) > 6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "outcome", "states"),
    [("attribute", 2, 2), ("existence", 0, 2), ("quantity", 2, 4), ("quality", 2, 2)],
)
def test_either_image_is_as_likely_in_each_state(workspace, tmp_path, kind, outcome, states):
    seen = defaultdict(Counter)
    for record in records(workspace, fit_for(kind, tmp_path), kind, [outcome] * 16 * states):
        first, second = (look_of(kind, image, record) for image in shown(workspace, record))
        assert first != second
        seen[1][first] += 1
        seen[2][second] += 1
    assert all(len(counts) == states and min(counts.values()) >= 8 for counts in seen.values())


@pytest.mark.parametrize(
    ("kind", "outcome"),
    [
        *(("attribute", outcome) for outcome in range(2)),
        *(("quality", outcome) for outcome in range(3)),
        *(("viewpoint", outcome) for outcome in (0, 4, 6)),
        ("spatial", 1),
    ],
)
def test_subtlety_shrinks_the_difference(workspace, tmp_path, kind, outcome):
    gaps, measures = [], []
    for subtlety in (0.1, 0.9):
        settings = {"degradations": ["blur", "exposure", "noise"]} if kind == "quality" else {}
        found = records(
            workspace, fit_for(kind, tmp_path), kind, [outcome] * 2, subtlety=subtlety, **settings
        )
        images = (shown(workspace, record) for record in found)
        gaps.append(sum(cv2.norm(first, second, cv2.NORM_L2SQR) for first, second in images))
        measures.append(sum(record.scores["visibility"] for record in found))
    assert gaps[0] > 1.3 * gaps[1]
    assert measures[0] > 1.3 * measures[1]


@pytest.mark.parametrize("kind", ["attribute", "existence", "quantity"])
def test_subtlety_changes_a_smaller_area(workspace, tmp_path, kind):
    sample, areas = balls(tmp_path, [48] if kind == "attribute" else [48] * 3 + [20] * 3), []
    for subtlety in (0.1, 0.9):
        found = records(workspace, sample, kind, [2] * 3, subtlety=subtlety)
        areas.append(sum(changed(*shown(workspace, record)).sum() for record in found))
    assert areas[0] > 1.5 * areas[1]


@pytest.mark.parametrize("kind", OUTCOMES)
def test_what_would_not_show_is_skipped_whatever_the_outcome(workspace, tmp_path, kind):
    faint = ball(tmp_path, colour=(182, 184, 166))
    results = made(workspace, faint, kind, range(OUTCOMES[kind]))
    reasons = {result.skip and result.skip.reason for result in results}
    assert not reasons & {None, "the difference is too faint once encoded"}


@pytest.mark.parametrize("kind", OUTCOMES)
def test_the_floor_applies_to_the_released_pixels(workspace, tmp_path, monkeypatch, kind):
    release = Studio.release
    monkeypatch.setattr(Studio, "release", lambda self, views, _=(): release(self, [views[0]] * 2))
    [result] = made(workspace, fit_for(kind, tmp_path), kind, [1])
    assert result.skip.reason == "the difference is too faint once encoded"


@pytest.mark.parametrize(
    ("kind", "thing", "reason"),
    [
        ("existence", {"centre": (10, 150)}, "can be removed cleanly"),
        ("quantity", {"category": "sink"}, "can be removed cleanly"),
        ("quantity", {}, "can be removed cleanly"),
        ("spatial", {"category": "stop sign"}, "no object has room to move"),
        ("attribute", {"category": "RBC"}, "comes in many"),
    ],
)
def test_unfit_objects_are_left_alone(workspace, tmp_path, kind, thing, reason):
    [result] = made(workspace, ball(tmp_path, **thing), kind, [0])
    assert reason in result.skip.reason
    assert isinstance(result.skip, Unusable)


def test_plurals():
    nouns = ["person", "wine glass", "bus", "skis", "strawberry", "toy", "sheep", "RBC"]
    plurals = ["people", "wine glasses", "buses", "skis", "strawberries", "toys", "sheep", "RBCs"]
    assert list(map(plural, nouns)) == plurals
