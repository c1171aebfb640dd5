"""Builds with the real models, which the first run downloads."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from m4forge import InputError, M4ForgeError
from m4forge.imaging.masks import decode_mask
from m4forge.perception.checkpoints import Checkpoint, has_vision
from m4forge.pipeline.collecting import collect_garbage
from m4forge.pipeline.recipe_files import bundled_recipes
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_table import open_tables
from m4forge.review.session import ReviewSession
from m4forge.schemas.geometry import Box
from m4forge.schemas.recipe import Recipe, VisionSettings
from m4forge.schemas.record import UNCONFIRMED
from m4forge.store.workspace import Workspace
from tests.building import build, build_one, release, save
from tests.reviewing import judge
from tests.sources.support import source

PHOTOS = bundled_recipes()["demo"].parent / "photos"
CUP = Box(170, 16, 412, 286)
USUAL = VisionSettings()
DETECTOR, SEGMENTER = (str(Checkpoint.named(one)) for one in (USUAL.detector, USUAL.segmenter))
FETCH = """
import sys
from m4forge.perception.checkpoints import Checkpoint
for name in sys.argv[1:]:
    print(Checkpoint.named(name).folder())
"""


@pytest.fixture(scope="session")
def weights():
    """In another process, as this one's Hub client is offline."""
    if not has_vision():
        pytest.skip("It needs the extra `vision`.")
    names = [USUAL.detector, USUAL.segmenter, USUAL.embedder]
    online = os.environ | {"HF_HUB_OFFLINE": "0"}
    folders = subprocess.check_output([sys.executable, "-c", FETCH, *names], env=online, text=True)
    return dict(zip(("detector", "segmenter", "embedder"), folders.splitlines(), strict=True))


@pytest.fixture
def runs(weights, monkeypatch):
    """The networks that ran, once for each image."""
    from m4forge.perception import networks

    ran = []
    for network in (networks.Detector, networks.Segmenter, networks.Embedder):

        def counted(self, prompts, call=network.__call__):
            ran.extend([type(self).__name__] * len(prompts))
            return call(self, prompts)

        monkeypatch.setattr(network, "__call__", counted)
    return ran


def annotated(folder, kind="folders", vision=USUAL, **settings):
    recipe, workspace = Recipe.model_construct(vision=vision), Workspace.at(folder / "workspace")
    workspace.create()
    table = open_tables({"s": source(kind, folder, **settings)}, recipe, workspace, Runner())["s"]
    return {sample.id: sample for sample in table}


def assert_it_is_the_cup(thing):
    """Whether the coffee and the handle belong to it is a matter of taste."""
    cup = decode_mask(thing.mask, thing.mask.size)
    rim, wall = [(290, 27), (181, 110), (400, 110), (290, 200)], [(290, 70), (290, 230)]
    saucer, spoon, table = [(180, 250), (400, 215)], [(365, 275)], [(180, 30), (405, 25)]
    assert all(cup[y, x] for x, y in rim + wall)
    assert not any(cup[y, x] for x, y in saucer + spoon + table)


def test_a_photo_is_labelled_once_and_a_new_one_costs_only_itself(tmp_path, runs):
    (tmp_path / "p").mkdir()
    shutil.copy(PHOTOS / "coffee.jpg", tmp_path / "p")
    first = annotated(tmp_path, root="p", annotate=["objects"])["coffee.jpg"]
    [cup] = [thing for thing in first.objects if thing.category == "cup"]
    assert_it_is_the_cup(cup)
    assert (first.labelled_by, cup.mask.by) == (
        {"objects": DETECTOR, "masks": SEGMENTER},
        SEGMENTER,
    )
    assert runs == ["Detector", "Segmenter"]

    patches = {"kind": "folders", "root": "p", "annotate": ["objects"]}
    built = build_one(tmp_path, patches, "masked_patch", 4)
    assert not any(i.flags or "model_labelled" in i.metadata for i in built.items().values())
    collect_garbage(built.workspace)
    shutil.copy(PHOTOS / "cat.jpg", tmp_path / "p")
    both = annotated(tmp_path, root="p", annotate=["objects"])
    assert (both["coffee.jpg"], runs) == (first, ["Detector", "Segmenter"] * 2)
    assert [t.doubt for t in both["cat.jpg"].objects if t.category == "cat"] == ["truncated"]


def test_boxes_get_masks_and_keep_their_labels(tmp_path, runs):
    box = [CUP.x1, CUP.y1, CUP.width, CUP.height]
    labels = {
        "images": [{"id": 1, "file_name": "coffee.jpg"}],
        "categories": [{"id": 1, "name": "demitasse"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": box}],
    }
    (tmp_path / "a.json").write_text(json.dumps(labels))
    settings = {"annotations": "a.json", "images": PHOTOS, "annotate": ["objects"]}
    [sample] = annotated(tmp_path, "coco", **settings).values()
    [thing] = sample.objects
    assert (thing.category, thing.box, runs) == ("demitasse", CUP, ["Segmenter"])
    assert_it_is_the_cup(thing)
    assert sample.labelled_by == {"masks": SEGMENTER}


def test_a_crop_and_a_mirror_image_share_their_original_s_pool(tmp_path, runs):
    shutil.copytree(PHOTOS, tmp_path / "p")
    with Image.open(PHOTOS / "astronaut.jpg") as photo:
        photo.crop((60, 0, 440, 380)).save(tmp_path / "p/crop.jpg")
    with Image.open(PHOTOS / "coffee.jpg") as photo:
        ImageOps.mirror(photo).save(tmp_path / "p/mirrored.jpg")
    samples = annotated(tmp_path, root="p", annotate=["look_alikes"])
    assert {id: sample.group for id, sample in samples.items() if sample.group} == {
        **dict.fromkeys(["astronaut.jpg", "crop.jpg"], "astronaut.jpg"),
        **dict.fromkeys(["coffee.jpg", "mirrored.jpg"], "coffee.jpg"),
    }
    assert set(runs) == {"Embedder"}


def test_items_from_a_model_s_tracks_wait_for_a_person(tmp_path, weights, runs):
    # The detector from a folder, at a size that takes a fifth of the time.
    shutil.copytree(weights["detector"], tmp_path / "small", copy_function=os.symlink)
    settings = json.loads((file := tmp_path / "small/preprocessor_config.json").read_text())
    file.unlink()
    file.write_text(json.dumps(settings | {"size": {"shortest_edge": 360, "longest_edge": 640}}))

    with Image.open(PHOTOS / "coffee.jpg") as photo:
        cutout = photo.crop(CUP).resize((90, 100))
    for at in range(3):
        frame = Image.new("RGB", (640, 360), (90, 110, 130))
        frame.paste(cutout, (40 + 60 * at, 40 + 20 * at))
        save(np.asarray(frame), tmp_path / f"clip/{at}.png")
    sources = {"s": {"kind": "frames", "root": "clip", "annotate": ["objects"]}}
    tasks = [{"task": "track_object", "source": "s", "count": 2, "options": 2, "doubles": True}]
    built = build(tmp_path, sources, tasks, review={"policy": "none"}, vision={"detector": "small"})

    items = built.items()
    assert [UNCONFIRMED in item.flags for item in items.values()] == [True, True]
    built.queue.decide(list(items), "a script", "accept")
    with pytest.raises(M4ForgeError, match="No item has passed review"):
        release(built)
    built.queue.undo("a script"), built.queue.undo("a script")
    session = ReviewSession(built.workspace, "a person")
    session.start()
    judge(session), judge(session)
    release(built)
    told = built.rows("track_object", version="1.0.0")[0]["model_labelled"]
    assert f"masks by {SEGMENTER}; tracks by small@" in told
    assert str(tmp_path) not in told
    assert f"{told} (2) | 2 |" in (built.folder(version="1.0.0") / "README.md").read_text()


@pytest.mark.parametrize(
    ("role", "given", "message"),
    [
        ("detector", "embedder", "cannot serve as the detector"),
        ("embedder", "detector", "cannot serve as the embedder"),
        ("embedder", "org/absent", "org/absent cannot be downloaded"),
        ("detector", "empty", "holds no model"),
    ],
)
def test_a_model_that_cannot_serve_is_refused(tmp_path, weights, role, given, message):
    vision = VisionSettings.model_validate(
        {role: weights.get(given, given)}, context={"folder": tmp_path}
    )
    kind = "objects" if role == "detector" else "look_alikes"
    with pytest.raises(InputError, match=message):
        annotated(tmp_path, vision=vision, root=PHOTOS, annotate=[kind])


def test_without_the_extra_the_error_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    photos = {"kind": "folders", "root": str(PHOTOS), "annotate": ["objects"]}
    with pytest.raises(InputError, match=r'pip install "\.\[vision\]"'):
        build_one(tmp_path, photos, "detailed_difference", 4)
