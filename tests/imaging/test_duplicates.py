import cv2
import numpy as np
import pytest

from m4forge.imaging.duplicates import CopyIndex, Likeness, thumbnail
from tests.building import photo

ORIGINAL = photo(5, (480, 360))


def with_a_detail_changed():
    changed = ORIGINAL.copy()
    changed[100:130, 100:130] += 128
    return changed


@pytest.mark.parametrize(
    "copy",
    [
        ORIGINAL[30:, 60:].copy(),
        ORIGINAL[:, ::-1].copy(),
        (ORIGINAL * 0.85).astype(np.uint8),
        cv2.resize(ORIGINAL, (240, 180), interpolation=cv2.INTER_AREA),
    ],
    ids=["cropped", "mirrored", "darker", "smaller"],
)
def test_a_copy_is_recognised(copy):
    assert Likeness(copy).is_copy_of(Likeness(ORIGINAL))


@pytest.mark.parametrize(
    "other", [photo(6, (480, 360)), with_a_detail_changed(), np.zeros((2, 900, 3), np.uint8)]
)
def test_another_picture_is_no_copy(other):
    assert not Likeness(other).is_copy_of(Likeness(ORIGINAL))
    assert not CopyIndex().add([("a", thumbnail(ORIGINAL)), ("b", thumbnail(other))])


def test_the_index_remembers_earlier_images():
    index = CopyIndex()
    assert index.add([(str(seed), thumbnail(photo(seed))) for seed in range(50)]) == {}
    assert index.add([("again", thumbnail(photo(7) // 2 * 2))]) == {"again": "7"}
