"""Images under a no-derivatives licence are shown whole and unedited, or not at all."""

import numpy as np
import pytest

from tests.building import build, build_one, photo, pixels, save

REASON = "its licence forbids the edits that this task makes"


@pytest.fixture
def table(tmp_path):
    lines = ["image,identity,category,license"]
    for number in range(12):
        size = (480, 320) if number % 2 else (320, 320)
        image = photo(number, size)
        image[:, :12] = (255, 0, 255)
        save(image, tmp_path / f"{number}.png")
        license = ("CC BY 4.0", "CC BY-NC-ND 2.0", "CC BY 4.0", "Attribution-NoDerivs")[number % 4]
        lines.append(f"{number}.png,{number // 3},toy,{license}")
    (tmp_path / "t.csv").write_text("\n".join(lines))
    return {"kind": "table", "path": "t.csv"}


@pytest.mark.parametrize(
    "entry",
    [{"task": "masked_patch"}, {"task": "subtle_quality"}, {"task": "homography"}],
)
def test_a_task_that_edits_leaves_them_out_and_counts_them(tmp_path, table, entry):
    built = build(tmp_path, {"s": table}, [{"source": "s", "count": 8, **entry}])
    assert {item.license for item in built.items().values()} == {"CC BY 4.0"}
    assert built.dropped()[REASON].count == 6


def test_a_task_that_does_not_edit_shows_them_uncropped(tmp_path, table):
    built = build_one(tmp_path, table, "state_invariance", 8)
    items, samples = built.items(), built.samples()
    shown = [
        pixels(image)
        for row in built.rows("state_invariance")
        for image, picture in zip(row["images"], items[row["id"]].images, strict=True)
        if samples[picture.sample].license != "CC BY 4.0"
    ]
    assert REASON not in built.dropped()
    assert shown
    for image in shown:
        assert np.abs(image[len(image) // 2, 2].astype(int) - (255, 0, 255)).max() < 30
