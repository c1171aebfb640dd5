import json
import random

import numpy as np
import pytest

from m4forge import check_task
from m4forge.schemas.geometry import Box
from tests.building import build_one, photo, save

KINDS = {"ant": ((200, 40, 40), 40), "bee": ((40, 200, 40), 70), "cow": ((40, 40, 200), 110)}


def squares(folder, count, kinds=KINDS):
    """Each kind has a colour and a size of its own, and may lie anywhere."""
    images, found = [], []
    for seed in range(count):
        pixels, draw = photo(seed, (480, 360)) // 4 + 96, random.Random(seed)
        for number, ((colour, side), column) in enumerate(
            zip(kinds.values(), draw.sample(range(3), len(kinds)), strict=True)
        ):
            x, y = 160 * column + draw.randint(5, 40), draw.randint(5, 240)
            pixels[y : y + side, x : x + side] = colour
            box = {"image_id": seed, "category_id": number, "bbox": [x, y, side, side]}
            found.append({"id": len(found), **box})
        save(pixels, folder / f"{seed}.png")
        images.append({"id": seed, "file_name": f"{seed}.png", "width": 480, "height": 360})
    categories = [{"id": number, "name": name} for number, name in enumerate(kinds)]
    file = folder / "coco.json"
    file.write_text(json.dumps({"images": images, "annotations": found, "categories": categories}))
    return {"kind": "coco", "annotations": str(file), "images": str(folder)}


def key(item, images):
    def colour(region):
        x, y = map(round, region.box.centre)
        return np.argmax(images[region.image][y, x])

    [asked] = [region for region in item.regions if region.role == "asked"]
    return next(r.option for _, r in item.option_regions() if colour(r) == colour(asked))


@pytest.mark.slow
def test_its_keys_are_right_and_sizes_do_not_give_them_away(tmp_path):
    assert check_task("same_kind", squares(tmp_path, 80), key=key, count=240).verdict == "clean"


def test_the_red_square_is_alike_for_all_kinds_and_from_another_photo(tmp_path):
    items = build_one(tmp_path, squares(tmp_path, 6), "same_kind", 9).items().values()
    assert {item.evidence["marked"] for item in items} == set(KINDS)
    for item in items:
        [asked] = [region.box for region in item.regions if region.role == "asked"]
        assert abs(asked.width - 160) <= 2
        assert Box.whole(item.images[0].size).contains(asked)
        assert item.images[0].origin != item.images[1].origin


def test_one_kind_alone_gives_no_item(tmp_path):
    source = squares(tmp_path, 6, {"ant": KINDS["ant"]})
    assert not build_one(tmp_path, source, "same_kind", 4).report.tasks[0].built
