"""Backgrounds that are not black, and pixels that nobody labelled, in every reader of masks."""

import numpy as np
import pytest
from PIL import Image

from m4forge.imaging.masks import decode_mask
from tests.mmiu.checks import try_entry
from tests.sources.support import mask, numbered, photo, pulled, reasons, save

BOX, VOID = (5, 6, 19, 17), (26, 18, 36, 26)


def painted(mode, background, *marks, size=(40, 30)):
    image = Image.new(mode, size, background)
    for value, box in marks:
        image.paste(value, box)
    return image


OTHER_BACKGROUNDS = {
    "red on white": painted("RGB", "white", ((128, 0, 0), BOX)),
    "palette on white": painted("RGB", "white", ((128, 0, 0), BOX)).quantize(2),
    "grey on white": painted("L", 255, (100, BOX)),
    "2 on 1": painted("L", 1, (2, BOX)),
    "2 on 1, 16 bits": Image.fromarray(np.asarray(painted("L", 1, (2, BOX)), np.uint16)),
}
WITH_VOID = {
    "palette": numbered({1: BOX, 255: VOID}),
    "colours": numbered({1: BOX, 255: VOID}).convert("RGB"),
    "grey": painted("L", 0, (1, BOX), (255, VOID)),
}


@pytest.fixture(params=["pairs", "table"])
def changes(request, tmp_path):
    def write_and_read(*masks, **settings):
        for n, image in enumerate(masks):
            for folder, one in {"A": photo(n), "B": photo(n + 50), "M": image}.items():
                save(tmp_path / f"{folder}/{n}.png", one)
        rows = "".join(f"A/{n}.png,B/{n}.png,M/{n}.png\n" for n in range(len(masks)))
        (tmp_path / "t.csv").write_text(f"before,after,mask\n{rows}")
        files = {"pairs": {"before": "A", "after": "B", "masks": "M"}, "table": {"path": "t.csv"}}
        found = pulled(request.param, tmp_path, **files[request.param], **settings)
        return [sample.change for sample in found.samples], reasons(found.drops)

    return write_and_read


@pytest.fixture
def tracked(tmp_path):
    def write_and_read(image):
        for n in range(2):
            save(tmp_path / f"frames/{n}.png", photo(n))
            save(tmp_path / f"masks/{n}.png", image)
        found = pulled("frames", tmp_path, root="frames", masks="masks")
        return [track.outlines[0].box for track in found.samples[0].tracks], reasons(found.drops)

    return write_and_read


@pytest.mark.parametrize("name", OTHER_BACKGROUNDS)
def test_a_background_is_no_change(changes, name):
    (change,), _ = changes(OTHER_BACKGROUNDS[name])
    assert change.boxes == (BOX,)


@pytest.mark.parametrize("name", OTHER_BACKGROUNDS)
def test_a_background_is_no_object(tracked, name):
    assert tracked(OTHER_BACKGROUNDS[name]) == ([BOX], [])


def test_what_may_be_inverted_names_the_setting(changes):
    masks = painted("L", 255, (0, BOX)), painted("L", 255), OTHER_BACKGROUNDS["red on white"]
    found, dropped = changes(*masks)
    assert (len(found), ["`mask_marks`" in reason for reason in dropped]) == (1, [True, True])
    found, _ = changes(*masks, mask_marks="dark")
    assert [change.boxes for change in found] == [(BOX,), (), (BOX,)]


def test_black_on_white_is_not_taken_for_a_huge_object(tracked):
    boxes, dropped = tracked(painted("L", 255, (0, BOX)))
    assert (boxes, ["invert it" in reason for reason in dropped]) == ([], [True, True])


@pytest.mark.parametrize("name", WITH_VOID)
def test_void_is_neither_changed_nor_unchanged(changes, name):
    (change,), _ = changes(WITH_VOID[name])
    assert change.boxes == (BOX,)
    assert np.array_equal(decode_mask(change.mask, change.size), np.asarray(mask(BOX, VOID)) > 0)


def test_void_alone_is_no_label(changes):
    assert changes(numbered({255: VOID})) == ([], ["mask marks only pixels to ignore"])


def test_void_alone_is_no_object(tracked):
    assert tracked(numbered({255: VOID})) == ([], [])


def test_255_is_void_where_other_masks_hold_classes(changes):
    masks = mask(VOID), mask(BOX, value=1)
    (change,), (reason,) = changes(*masks)
    assert change.boxes == (BOX,)
    assert "`mask_marks: bright`" in reason
    found, _ = changes(*masks, mask_marks="bright")
    assert [change.boxes for change in found] == [(VOID,), (BOX,)]


def test_no_option_lies_on_void(tmp_path):
    change, void = (20, 20, 70, 70), (0, 100, 320, 240)
    for n in range(8):
        after = photo(n, (320, 240))
        save(tmp_path / f"A/{n}.png", after)
        after.paste("red", change)
        save(tmp_path / f"B/{n}.png", after)
        save(tmp_path / f"M/{n}.png", numbered({1: change, 255: void}, (320, 240)))
    source = {"kind": "pairs", "before": "A", "after": "B", "masks": "M"}
    items = try_entry(tmp_path, source, "detailed_difference", 8, marks="text").items
    lowest = [r.box.y2 / item.images[0].size.height for item in items for r in item.regions]
    assert len(lowest) >= 16
    assert max(lowest) <= 100 / 240
