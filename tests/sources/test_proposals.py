import cv2
import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from m4forge import M4ForgeError
from m4forge.imaging.masks import bounding_box
from m4forge.imaging.pixels import load_pixels
from m4forge.review.session import ReviewSession
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import NO_DIFFERENCE, UNCONFIRMED
from m4forge.sources.labels import proposals
from m4forge.sources.labels.alignment import align
from m4forge.sources.labels.differences import find_differences
from tests.building import build, build_one, release
from tests.reviewing import judge
from tests.sources.support import pulled, save, scenery, source

SIZE = (320, 240)
SETTINGS = {"before": "A", "after": "B", "propose_changes": True}


def scene(seed=0):
    return 40 + scenery(seed, SIZE, 8) // 3 + scenery(seed, SIZE, 40) // 3


def with_a_thing(pixels, x=140, y=100):
    pixels = pixels.copy()
    pixels[y : y + 36, x : x + 36] = (230, 0, 230)
    return pixels


def where_it_is(pixels):
    return bounding_box((pixels[..., 1] < 25) & (pixels[..., 0] > 150))


def retaken(pixels, gain=0.8):
    """From a slightly other place, and darker."""
    matrix = np.array([[1.12, 0.04, -26], [-0.03, 1.13, -9], [6e-5, 0, 1]])
    return (cv2.warpPerspective(pixels, matrix, SIZE) * gain).astype(np.uint8)


def add(folder, name, before, after):
    save(folder / f"A/{name}.jpg", Image.fromarray(before), quality=90)
    save(folder / f"B/{name}.jpg", Image.fromarray(after), quality=90)


def is_near(box, other, slack=6):
    return np.abs(np.subtract(box, other)).max() <= slack


def sharpness(pixels):
    return cv2.Laplacian(pixels, cv2.CV_32F).std()


@pytest.mark.parametrize(
    "saved",
    [lambda photo: photo, np.rot90, lambda photo: cv2.resize(photo, None, fx=2, fy=2)],
    ids=["alike", "turned", "larger"],
)
def test_a_handheld_pair_is_aligned_and_its_change_proposed(tmp_path, saved):
    add(tmp_path, "x", scene(), saved(retaken(with_a_thing(scene()))))
    (sample,) = pulled("pairs", tmp_path, change="things", **SETTINGS).samples
    before, after = (load_pixels(image.location) for image in sample.images)
    assert before.shape[1::-1] == after.shape[1::-1] == sample.change.size
    assert before.shape[1] / before.shape[0] == pytest.approx(4 / 3, abs=0.01)
    assert np.median(np.abs(before * 0.8 - after)) < 3
    assert min(before.max(axis=2).min(), after.max(axis=2).min()) > 25, "an empty corner"
    (box,) = sample.change.boxes
    assert is_near(box, where_it_is(after))
    assert (sample.change.proposed, sample.change.label) == (True, "things")


def test_neither_image_is_the_one_that_looks_resampled():
    grain = np.random.default_rng(0).integers(0, 12, (2, 240, 320, 3), np.uint8)
    first, second = align(scene() + grain[0], retaken(scene(), 1) + grain[1])
    assert sharpness(first) / sharpness(second) == pytest.approx(1, abs=0.1)
    assert sharpness(first) < 0.9 * sharpness(scene() + grain[0])


def test_light_and_parallax_are_no_change():
    x, y = np.meshgrid(np.arange(320, dtype=np.float32), np.arange(240, dtype=np.float32))
    spot = np.exp(-((x - 160) ** 2 + (y - 120) ** 2) / 3000)
    sharp = cv2.resize(scene()[::8, ::8], SIZE, interpolation=cv2.INTER_NEAREST)
    blown_out = (scene() * np.array([1.7, 1.5, 1.4]) * (0.9 + x[..., None] / 1600)).clip(max=255)
    assert find_differences(scene(), blown_out.astype(np.uint8)).boxes == ()
    assert find_differences(sharp, cv2.remap(sharp, x + 6 * spot, y, cv2.INTER_LINEAR)).boxes == ()

    shaded = find_differences(
        scene(), (scene() * (1 - 0.45 * spot[..., None] ** 2)).astype(np.uint8)
    )
    assert (shaded.boxes, shaded.suspect[120, 160], shaded.suspect[10, 10]) == ((), True, False)


def test_pairs_that_prove_nothing_are_counted(tmp_path):
    strewn = scene()
    for place in range(8):
        strewn = with_a_thing(strewn, 30 + 70 * (place % 4), 50 + 100 * (place // 4))
    afters = {
        "same": (retaken(scene()), "no change found"),
        "unrelated": (scene(1), "photos cannot be aligned"),
        "blank": (np.zeros_like(strewn), "photos cannot be aligned"),
        "aside": (np.hstack([scene()[:, 200:], scene(1)[:, :200]]), "photos cannot be aligned"),
        "strewn": (strewn, "photos differ all over"),
        "broken": (strewn, "corrupt image"),
    }
    for name, (after, _) in afters.items():
        add(tmp_path, name, scene(), after)
    (tmp_path / "B/broken.jpg").write_text("no")
    save(tmp_path / "A/lone.jpg")
    found = pulled("pairs", tmp_path, **SETTINGS)
    expected = [(name, reason) for name, (_, reason) in afters.items()]
    expected.append(("A/lone.jpg", "image without a partner"))
    assert found.samples == []
    assert sorted((drop.example.split()[0], drop.reason) for drop in found.drops) == sorted(
        expected
    )


def test_a_rebuild_aligns_only_when_a_photo_has_changed(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(proposals, "align", lambda *pair: calls.append(pair) or align(*pair))
    add(tmp_path, "x", scene(), with_a_thing(scene()))
    first = pulled("pairs", tmp_path, **SETTINGS)
    assert (pulled("pairs", tmp_path, **SETTINGS), len(calls)) == (first, 1)
    add(tmp_path, "x", scene(), with_a_thing(scene(), 40, 40))
    (sample,) = pulled("pairs", tmp_path, **SETTINGS).samples
    assert is_near(sample.change.boxes[0], Box(37, 37, 73, 73))


@pytest.mark.parametrize("labels", [{}, {"masks": "M", "propose_changes": True}])
def test_proposing_must_be_asked_for_and_excludes_labels(tmp_path, labels):
    with pytest.raises(ValidationError, match="propose_changes: true"):
        source("pairs", tmp_path, before="A", after="B", **labels)


def test_items_from_proposals_wait_for_a_person_even_with_no_review(tmp_path):
    for seed, place in enumerate([(60, 40), (220, 40), (60, 150), (220, 150)]):
        add(tmp_path, str(seed), scene(seed), retaken(with_a_thing(scene(seed), *place)))
    task = {"task": "detailed_difference", "source": "s", "count": 4}
    sources = {"s": {"kind": "pairs", **SETTINGS}}
    built = build(tmp_path, sources, [task], review={"policy": "none"})
    items = built.items()
    assert [UNCONFIRMED in item.flags for item in items.values()] == [True] * 4
    assert NO_DIFFERENCE not in {o for row in built.rows(task["task"]) for o in row["options"]}
    with pytest.raises(M4ForgeError, match="review"):
        release(built)
    built.queue.decide(list(items)[:1], "a script", "accept")
    session = ReviewSession(built.workspace, "someone")
    session.start()
    seen = {judge(session) for _ in range(3)}
    assert {row.item.id for row in release(built).rows} == seen == set(list(items)[1:])


def test_a_proposal_is_still_one_when_its_records_are_read_back(tmp_path):
    for seed, place in enumerate([(60, 40), (220, 40), (60, 150), (220, 150)]):
        add(tmp_path, str(seed), scene(seed), retaken(with_a_thing(scene(seed), *place)))
    task = {"task": "detailed_difference", "source": "s", "count": 4}
    first = build(tmp_path, {"s": {"kind": "pairs", **SETTINGS}}, [task], until="records")
    records = {"kind": "records", "path": str(first.workspace.records)}
    items = build_one(tmp_path / "again", records, "question_answering", 4).items()
    assert [UNCONFIRMED in item.flags for item in items.values()] == [True] * 4
