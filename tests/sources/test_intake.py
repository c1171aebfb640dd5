import hashlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from m4forge import Sample
from m4forge.imaging.masks import bounding_box, decode_mask, encode_mask
from m4forge.imaging.pixels import load_pixels, size_of
from m4forge.schemas.geometry import Box
from m4forge.schemas.sample import Keypoint, Object, Part, SourceImage
from tests.sources.support import encoded, mask, photo, reasons, save, take_in


def sample_of(location, *objects, size=None, upright=True):
    image = SourceImage(location=str(location), name="a.png", size=size)
    return Sample(id="a", source="s", license="x", images=[image], objects=objects, upright=upright)


def thing(box, **fields):
    return Object(id="1", category="cup", box=box, **fields)


def annotated(image):
    """An object that is the white pixels of the image."""
    bitmap = np.asarray(image) > 0
    box, runs = bounding_box(bitmap), encode_mask(bitmap)
    row, column = np.argwhere(np.asarray(image) == 255)[0]
    tip = Keypoint(name="tip", x=column + 0.5, y=row + 0.5)
    return thing(box, mask=runs, parts=[Part(name="rim", box=box, mask=runs)], keypoints=[tip])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("upright", [True, False])
@pytest.mark.parametrize("size_is_stated", [True, False])
def test_annotations_fit_after_exif_rotation(
    tmp_path, workspace, orientation, upright, size_is_stated
):
    stored = mask((3, 2, 15, 6), (3, 2, 6, 11), value=200)
    stored.putpixel((14, 2), 255)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = save(tmp_path / "a.png", stored, exif=exif)
    with Image.open(path) as opened:
        displayed = ImageOps.exif_transpose(opened)
    seen = displayed if upright else stored
    size = seen.size if size_is_stated else None

    checked = take_in(sample_of(path, annotated(seen), size=size, upright=upright), workspace)

    pixels = load_pixels(path)
    (cup,) = checked.sample.objects
    assert np.array_equal(pixels[..., 0], displayed)
    assert cup == annotated(displayed)
    assert np.array_equal(decode_mask(cup.mask, size_of(pixels)), pixels[..., 0] > 0)


def test_a_url_is_fetched_measured_and_hashed(site, workspace):
    data = site.pages["/a.png"] = encoded(photo())
    (image,) = take_in(sample_of(f"{site.url}/a.png"), workspace).sample.images
    assert (image.size, image.sha256) == ((40, 30), hashlib.sha256(data).hexdigest())
    assert image.location.startswith(str(workspace.downloads))


def test_unusable_images_are_dropped_by_name(tmp_path, site, workspace):
    (tmp_path / "cut.png").write_bytes(encoded(photo())[:200])
    expected = {
        tmp_path / "absent.png": "missing image",
        tmp_path / "nul\0.png": "missing image",
        f"{site.url}/absent.png": "missing image",
        tmp_path / "cut.png": "corrupt image",
        tmp_path: "unreadable image",
    }
    for location, reason in expected.items():
        checked = take_in(sample_of(location), workspace)
        assert (checked.sample, reasons(checked.drops)) == (None, [reason])
        assert checked.drops[0].example.startswith("a.png")
        assert str(tmp_path) not in checked.drops[0].example


def test_a_box_may_stray_a_little_but_not_far(tmp_path, workspace):
    things = thing(Box(20, 0, 42, 10)), thing(Box(35, 0, 60, 10))
    checked = take_in(sample_of(save(tmp_path / "a.png"), *things), workspace)
    assert [kept.box for kept in checked.sample.objects] == [(20, 0, 40, 10)]
    assert reasons(checked.drops) == ["box outside its image"]


def test_an_image_that_was_resized_after_labelling_is_dropped(tmp_path, workspace):
    sample = sample_of(save(tmp_path / "a.png"), thing(Box(0, 0, 9, 9)), size=(80, 60))
    checked = take_in(sample, workspace)
    assert checked.sample is None
    assert reasons(checked.drops) == ["image size differs from its annotations"]
