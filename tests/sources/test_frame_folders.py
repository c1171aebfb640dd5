import numpy as np
import pytest
from PIL import Image, ImageFilter

from m4forge import InputError
from m4forge.imaging.masks import decode_mask
from m4forge.schemas.geometry import Box, Size
from tests.sources.support import mask, numbered, on_its_side, photo, pulled, reasons, save

LEFT, RIGHT, RIM = Box(4, 6, 16, 20), Box(24, 8, 36, 24), Box(0, 27, 40, 30)


def with_masks(folder, *masks, suffix="png", **settings):
    for index, image in enumerate(masks):
        save(folder / f"frames/walk/{index}.jpg")
        if image:
            save(folder / f"masks/walk/{index}.{suffix}", image)
    return pulled("frames", folder, root="frames", masks="masks", **settings)


def boxes(sample):
    return {track.id: [one and one.box for one in track.outlines] for track in sample.tracks}


def test_each_folder_is_a_sequence_in_natural_order(tmp_path):
    for name in ("a/f10.jpg", "a/f2.jpg", "a/F1.png", "b/c/1.jpg", "b/c/2.jpg", "lone/1.jpg"):
        save(tmp_path / "frames" / name)
    found = pulled("frames", tmp_path, root="frames")
    assert {one.id: [image.name for image in one.images] for one in found.samples} == {
        "a": ["a/F1.png", "a/f2.jpg", "a/f10.jpg"],
        "b/c": ["b/c/1.jpg", "b/c/2.jpg"],
    }
    assert [(one.ordered, one.times) for one in found.samples] == [(True, ())] * 2
    assert found.drops == [("clip too short", "lone")]
    assert [one.id for one in pulled("frames", tmp_path, root="frames/a").samples] == ["a"]


def test_a_folder_is_thinned_timed_and_cut_into_clips(tmp_path):
    for index in range(18):
        save(tmp_path / f"frames/run/1/{index}.jpg")
    settings = {"every": 2, "clip_frames": 4, "fps": 10, "pattern": "{action}/**"}
    found = pulled("frames", tmp_path, root="frames", **settings)
    assert [one.times for one in found.samples] == [(0, 0.2, 0.4, 0.6), (0.8, 1, 1.2, 1.4)]
    assert {(one.action, one.group) for one in found.samples} == {("run", "run/1")}
    assert found.drops == [("clip too short", "run/1/16.jpg")]


@pytest.mark.parametrize("form", ["palette", "grey", "colours"])
def test_numbers_are_tracks_and_void_is_none(tmp_path, form):
    masks = [numbered({1: LEFT, 2: RIGHT, 255: RIM}), numbered({255: RIM}), numbered({2: LEFT})]
    if form == "grey":
        masks = [Image.fromarray(np.asarray(one)) for one in masks]
    elif form == "colours":
        masks = [one.convert("RGB") for one in masks]
    (sample,) = with_masks(tmp_path, *masks).samples
    assert sorted(boxes(sample).values()) == [[LEFT, None, None], [RIGHT, None, LEFT]]


def painted(box):
    layer = Image.new("RGBA", (40, 30))
    layer.paste((0, 0, 0, 255), box)
    return layer


@pytest.mark.parametrize(
    ("draw", "suffix"),
    [
        (mask, "png"),
        (mask, "jpg"),
        (painted, "png"),
        (lambda box: mask(box).convert("1"), "png"),
        (lambda box: mask(box).convert("P"), "png"),
        (lambda box: mask(box).convert("RGB"), "png"),
        (lambda box: mask(box, value=1), "png"),
        (lambda box: mask(box).filter(ImageFilter.BoxBlur(1)), "png"),
        (lambda box: mask(box).resize((80, 60), Image.NEAREST), "png"),
    ],
)
def test_a_black_and_white_mask_is_one_track_however_it_is_saved(tmp_path, draw, suffix):
    found = with_masks(tmp_path, draw(LEFT), draw(RIGHT), suffix=suffix)
    assert (boxes(found.samples[0]), found.drops) == ({"1": [LEFT, RIGHT]}, [])


def test_single_frames_have_objects(tmp_path):
    masks = numbered({1: LEFT, 2: RIGHT}), numbered({})
    first, second = with_masks(tmp_path, *masks, single_frames=True, category="dog").samples
    assert [(one.category, one.box) for one in first.objects] == [("dog", LEFT), ("dog", RIGHT)]
    assert np.array_equal(
        decode_mask(first.objects[1].mask, Size(40, 30)), np.asarray(masks[0]) == 2
    )
    assert (second.id, second.objects, second.group) == ("walk/1.jpg", (), "walk")


def test_a_mask_on_the_stored_frame_turns_with_it(tmp_path):
    save(tmp_path / "frames/1.jpg", exif=on_its_side())
    save(tmp_path / "frames/masks/1.png", mask(LEFT))
    found = pulled("frames", tmp_path, root="frames", masks="frames/masks", single_frames=True)
    assert [one.objects[0].box for one in found.samples] == [Box(10, 4, 24, 16)]


def test_a_bad_mask_is_counted_and_leaves_its_frame_unlabelled(tmp_path):
    save(tmp_path / "masks/walk/9.png", mask())
    found = with_masks(tmp_path, mask(LEFT), None, mask(LEFT, size=(30, 30)), photo())
    assert boxes(found.samples[0]) == {"1": [LEFT, None, None, None]}
    assert reasons(found.drops) == [
        "corrupt mask",
        "mask of another shape than its image",
        "mask without a frame",
        "missing mask",
    ]


def test_a_redrawn_mask_is_read_afresh(tmp_path):
    with_masks(tmp_path, mask(LEFT), mask(LEFT))
    assert boxes(with_masks(tmp_path, mask(LEFT), mask(RIGHT)).samples[0]) == {"1": [LEFT, RIGHT]}


def test_masks_that_fit_no_frame_stop_the_build(tmp_path):
    save(tmp_path / "masks/walk/0_mask.png", mask())
    with pytest.raises(InputError, match=r"walk/0\.jpg should be walk/0\.png"):
        with_masks(tmp_path, None, None)


def test_an_action_has_one_spelling_although_its_folders_are_in_different_shards(tmp_path):
    for name in ("High jump/a", "high_jump/b", "run/c"):
        for index in range(2):
            save(tmp_path / f"frames/{name}/{index}.jpg")
            save(tmp_path / f"masks/{name}/{index}.png", mask(LEFT))
    found = pulled("frames", tmp_path, root="frames", masks="masks", pattern="{action}/**")
    assert [one.action for one in found.samples] == ["High jump", "High jump", "run"]
