"""Leaks that only meaning reveals, with the real encoders."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from m4forge.audit.judging import Terms
from m4forge.imaging.pixels import load_pixels
from m4forge.perception import encoders as module
from m4forge.perception.checkpoints import has_vision
from m4forge.pipeline.recipe_files import find_recipe
from tests.audit.foreign import audit, finding, rows_of, stored
from tests.building import build, build_file, release

pytestmark = pytest.mark.slow

PHOTOS = find_recipe("demo").path.parent / "photos"
PRETRAINED = {"text_embedding", "one_image_embedding", "embedding_matching"}
QUARTERS = [[x, y, x + 96, y + 96] for x in (0, 96) for y in (0, 96)]
ANIMALS = """
    otter lynx heron bison gecko llama moose raven squid tapir viper walrus badger beaver camel
    cobra coyote donkey falcon ferret gibbon hyena iguana jackal koala lemur lizard monkey ocelot
    ostrich panda parrot pelican puma rabbit salmon sloth sparrow spider tiger toad trout turtle
    weasel whale wolf wombat yak zebra crab deer eagle frog goat goose hawk mole owl rat swan
"""
THINGS = """
    ladder anvil kettle wagon sofa piano wallet napkin hammer lamp bridge pencil bucket mirror
    tower candle carpet drawer engine fence funnel guitar helmet jacket kitchen laptop magnet
    needle oven pillow radio saddle shovel sock spoon stapler table teapot tent tractor trumpet
    tunnel valve violin wheel window wrench zipper bell boat book coin desk door flag fork key
    map rug van
"""


@pytest.fixture(scope="session")
def downloaded():
    """In another process, as this one's Hub client is offline."""
    if not has_vision():
        pytest.skip("It needs the extra `vision`.")
    fetch = "from m4forge.perception.encoders import *; assert fetch_encoders() == (True, [])"
    online = os.environ | {"HF_HUB_OFFLINE": "0", "M4FORGE_PRETRAINED_PROBES": "1"}
    subprocess.run([sys.executable, "-c", fetch], env=online, check=True)


@pytest.fixture(autouse=True)
def switched_on(downloaded, monkeypatch):
    monkeypatch.delenv("M4FORGE_PRETRAINED_PROBES")


def piece(rng, pixels):
    """Of a photo, with colours, contrast and grain that say nothing of which."""
    height, width, _ = pixels.shape
    side = round(min(height, width) * rng.uniform(0.55, 1))
    top, left = rng.randint(0, height - side), (width - side) // 2
    grey = cv2.cvtColor(pixels[top : top + side, left : left + side], cv2.COLOR_RGB2GRAY)
    grey = cv2.equalizeHist(cv2.resize(grey, (96, 96), interpolation=cv2.INTER_AREA))
    grey = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.3, 1.3)) * rng.uniform(0.4, 0.8)
    grain = np.random.default_rng(rng.getrandbits(32)).normal(0, rng.uniform(0, 8), (96, 96))
    tint = [rng.uniform(0, 50) for _ in range(3)]
    return ((grey + grain)[..., None] + tint).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("leaks", [True, False])
def test_a_right_region_that_always_holds_an_animal_is_found(tmp_path, leaks):
    cat, *others = (
        load_pixels(PHOTOS / f"{name}.jpg")
        for name in ("cat", "coffee", "coins", "rocket", "brushes", "tulips", "hopper")
    )

    def make(rng, _):
        image, animal = np.zeros((192, 192, 3), np.uint8), rng.randrange(4)
        for at, (x1, y1, x2, y2) in enumerate(QUARTERS):
            image[y1:y2, x1:x2] = piece(rng, cat if at == animal else rng.choice(others))
        options = [f"{box} in image 1" for box in QUARTERS]
        key = animal if leaks else rng.randrange(4)
        return {"options": options, "answer": "ABCD"[key], **stored(tmp_path, rng, image)}

    task = audit(tmp_path, rows_of(make, 110), terms={"items": Terms(compares_images=True)})
    found = finding(task, "one_image_embedding")
    assert (found.role, found.beats_chance, task.verdict == "leaky") == ("gate", leaks, leaks)
    if leaks:
        assert found.accuracy > 0.95 > 0.7 > finding(task, "one_image").accuracy
        assert task.lead_bound > 0.7


def test_a_right_option_that_is_always_an_animal_is_found_although_no_word_recurs(tmp_path):
    animals, things = ANIMALS.split(), THINGS.split()

    def make(rng, row):
        """Each word is in one group, so that none can be learned by heart."""
        options = [animals[row % 60], things[row % 60]][:: (key := rng.choice([1, -1]))]
        return {"options": options, "answer": "AB"[key < 0], "group_id": str(row % 60)}

    task = audit(tmp_path, rows_of(make, 120))
    assert [leak.probe for leak in task.leaks] == ["text_embedding"]


def test_matching_embeddings_is_a_baseline_and_never_gates(tmp_path):
    photos = list(map(load_pixels, sorted(PHOTOS.glob("*.jpg"))))

    def make(rng, row):
        one, other = rng.sample(photos, 2)
        images = stored(tmp_path, rng, piece(rng, one), piece(rng, one if row % 2 else other))
        return {"options": ["Yes", "No"], "answer": "BA"[row % 2], **images}

    found = finding(audit(tmp_path, rows_of(make, 40)), "embedding_matching")
    assert (found.role, found.accuracy > 0.85) == ("baseline", True)


def test_a_build_and_its_release_run_them_once_and_the_card_lists_them(tmp_path, monkeypatch):
    source = {"kind": "scenes", "count": 60, "size": [320, 240]}
    task = {"task": "state_invariance", "source": "s", "count": 100, "waive": {"too_few": "Test."}}
    built = build(tmp_path, {"s": source}, [task], review={"policy": "none"})
    assert {one.probe for one in built.report.audit.tasks[0].findings} >= PRETRAINED

    from m4forge.perception.networks import ImageEncoder

    monkeypatch.setattr(ImageEncoder, "__call__", None)
    card = (release(built).folder / "neutral/README.md").read_text()
    [listed] = [line for line in card.splitlines() if line.startswith("These probes ran")]
    assert all(probe in listed for probe in PRETRAINED)

    monkeypatch.setattr(module, "_TEXTS", f"nobody/nothing@{'0' * 40}")
    report = build_file(tmp_path / "recipe.yaml", built.workspace.root).report.audit
    assert "The pretrained probes did not run" in report.notes[0]
    assert PRETRAINED.isdisjoint(one.probe for one in report.tasks[0].findings)
    card = (built.workspace.release("draft") / "neutral/README.md").read_text()
    assert "None of them has learned features." in card
