"""Box arithmetic, against sets of pixels."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from m4forge import Sample
from m4forge.imaging.masks import bounding_box, decode_mask, encode_mask, mask_area, mask_box
from m4forge.imaging.pixels import load_pixels
from m4forge.schemas.geometry import Box, Size
from m4forge.schemas.sample import Object, SourceImage
from m4forge.sources.image_checks import clipped_to
from m4forge.store.workspace import Workspace
from tests.properties.support import boxes, scratch, tried
from tests.sources.support import mask, on_its_side, save, take_in

FRAME = Size(12, 9)
anywhere = st.builds(Box.shifted, boxes(FRAME), st.integers(-4, 4), st.integers(-4, 4))
sizes = st.builds(Size, st.integers(1, 9000), st.integers(1, 9000))


def pixels(box):
    return set(product(range(box.x1, box.x2), range(box.y1, box.y2)))


@tried(100)
@given(anywhere, anywhere)
def test_two_boxes_relate_as_their_pixels_do(one, other):
    ours, theirs = pixels(one), pixels(other)
    assert pixels(one.intersection(other)) == ours & theirs
    assert one.intersection(other).area == len(ours & theirs)
    assert one.overlaps(other) == bool(ours & theirs)
    assert one.contains(other) == (theirs <= ours)
    assert one.iou(other) == len(ours & theirs) / len(ours | theirs)
    xs, ys = zip(*(ours | theirs), strict=True)
    assert Box.around([one, other]) == (min(xs), min(ys), max(xs) + 1, max(ys) + 1)


@tried(60)
@given(anywhere)
def test_a_box_is_clipped_only_if_four_fifths_are_inside(box):
    inside, clipped = pixels(box) & pixels(Box.whole(FRAME)), clipped_to(box, FRAME)
    assert (clipped and pixels(clipped)) == (inside if 5 * len(inside) >= 4 * box.area else None)


@tried(100)
@given(st.data(), sizes, sizes)
def test_a_rescaled_box_is_the_smallest_that_covers_it(data, old, new):
    x1, y1, x2, y2 = box = data.draw(boxes(old))
    low = x1 * new.width // old.width, y1 * new.height // old.height
    high = -(-x2 * new.width // old.width), -(-y2 * new.height // old.height)
    assert box.rescaled(old, new) == (*low, *high)


@tried(40)
@given(st.lists(boxes(FRAME), min_size=1, max_size=3))
def test_a_stored_mask_keeps_its_pixels_area_and_box(pieces):
    bitmap = np.asarray(mask(*pieces, size=FRAME)) > 0
    stored = encode_mask(bitmap)
    assert np.array_equal(decode_mask(stored, FRAME), bitmap)
    assert mask_area(stored) == len(set().union(*map(pixels, pieces)))
    assert mask_box(stored) == bounding_box(bitmap) == Box.around(pieces)


@pytest.mark.parametrize("orientation", range(1, 9))
@tried(5)
@given(box=boxes(FRAME))
def test_a_box_and_its_mask_turn_with_the_image(orientation, box):
    exif, picture = on_its_side(), mask(box, size=FRAME)
    exif[0x0112] = orientation
    thing = Object(id="1", category="a", box=box, mask=encode_mask(np.asarray(picture) > 0))
    with scratch() as folder:
        path = save(folder / "a.png", picture, exif=exif)
        image = SourceImage(location=str(path), name="a")
        sample = Sample(
            id="a", source="s", license="x", images=[image], objects=[thing], upright=False
        )
        [turned] = take_in(sample, Workspace(folder)).sample.objects
        shown = load_pixels(path)[..., 0] > 0
    assert turned.box == mask_box(turned.mask) == bounding_box(shown)
