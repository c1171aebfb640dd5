"""The bundled m4bench-v2 recipe, on small fixtures in the layouts of its real sources."""

import io
import json
import zipfile
from random import Random

import datasets
import numpy as np
import pytest
import yaml
from PIL import Image

from m4forge.pipeline.recipe_files import bundled_recipes
from tests.building import build_file, labelled_folders, photo, save

# A lone change gives one item, and each of the four answers needs two.
PAIRS = 32


def changed_pair(index):
    """A pair whose change lies in a cell of its own, and the change's mask."""
    before, mask = photo(index, (256, 256)), np.zeros((256, 256), np.uint8)
    x, y = 20 + index % 3 * 80, 20 + index // 3 % 3 * 80
    mask[y : y + 40, x : x + 40] = 255
    return before, np.where(mask[..., None], before + 128, before), mask


def magicbrush(folder):
    def cell(array):
        file = io.BytesIO()
        Image.fromarray(array).save(file, "PNG")
        return {"bytes": file.getvalue(), "path": None}

    rows = [
        {
            "img_id": str(index // 2),
            "turn_index": index % 2 + 1,
            "source_img": cell(before),
            "mask_img": cell(np.dstack([before, 255 - mask]).repeat(2, 0).repeat(2, 1)),
            "instruction": "make a change",
            "target_img": cell(after),
        }
        for index, (before, after, mask) in enumerate(map(changed_pair, range(PAIRS)))
    ]
    table = datasets.Dataset.from_list(rows)
    for column in ("source_img", "mask_img", "target_img"):
        table = table.cast_column(column, datasets.Image())
    table.to_parquet(folder / "data/train-00000-of-00001.parquet")


def paco(folder):
    parts, places = (
        ("zip", "handle", "base", "rim"),
        [(150, 140), (260, 170), (150, 240), (260, 270)],
    )
    categories = [{"id": 1, "name": "handbag_(purse)", "supercategory": "OBJECT"}] + [
        {"id": 2000 + n, "name": f"handbag_(purse):{name}", "supercategory": "PART"}
        for n, name in enumerate(parts)
    ]
    images, annotations = [], []
    for index in range(16):
        name, image = f"train2017/{index:012}.jpg", photo(100 + index, (480, 480))
        own = Random(index).sample(places, len(places))
        for bit, (x, y) in enumerate(own):
            image[y : y + 60, x : x + 60] = 220 if index >> bit & 1 else 40
        save(image, folder / name)
        images.append({"id": index, "file_name": name, "width": 480, "height": 480})
        shapes = [(1, 130, 130, 220)] + [(2000 + n, *p, 60) for n, p in enumerate(own)]
        annotations += [
            {
                "id": 10 * index + offset,
                "obj_ann_id": 10 * index,
                "image_id": index,
                "category_id": category,
                "attribute_ids": [index >> offset - 1 & 1] if offset else [],
                "bbox": [x, y, side, side],
                "segmentation": [[x, y, x + side, y, x + side, y + side, x, y + side]],
            }
            for offset, (category, x, y, side) in enumerate(shapes)
        ]
    document = {"images": images, "annotations": annotations, "categories": categories}
    document["attributes"] = [{"id": 0, "name": "black"}, {"id": 1, "name": "white"}]
    with zipfile.ZipFile(folder / "paco.zip", "w") as archive:
        archive.writestr("paco_lvis_v1_train.json", json.dumps(document))
        archive.writestr("paco_lvis_v1_val.json", "{}")


def test_it_asks_for_the_papers_sizes():
    tasks = yaml.safe_load(bundled_recipes()["m4bench-v2"].read_text())["tasks"]
    sizes = {}
    for entry in tasks:
        sizes[entry["task"]] = sizes.get(entry["task"], 0) + entry["count"]
    assert list(sizes.values()) == [2000, 500, 1000, 2000, 200]


@pytest.mark.slow
def test_it_builds_every_task_and_calls_itself_a_reconstruction(tmp_path):
    objects = tmp_path / "data/OWSC/SI"
    labelled_folders(objects / "train", {str(identity): 3 for identity in range(4)})
    np.save(objects / "train/train_o2c.npy", np.array([0, 0, 1, 1]))
    for index in range(PAIRS):
        for name, array in zip(("A", "B", "label"), changed_pair(PAIRS + index), strict=True):
            save(array, tmp_path / f"data/LEVIR-CD/train/{name}/train_{index}.png")
    magicbrush(tmp_path / "MagicBrush")
    paco(tmp_path)

    recipe = yaml.safe_load(bundled_recipes()["m4bench-v2"].read_text())
    recipe["sources"]["magicbrush"]["dataset"] = str(tmp_path / "MagicBrush")
    recipe["sources"]["paco"].update(annotations="paco.zip", sha256=None, image_url=None)
    recipe["sources"]["states"]["count"] = 16
    for entry in recipe["tasks"]:
        entry["count"] = 8
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))

    built = build_file(tmp_path / "recipe.yaml", tmp_path / "workspace")

    assert [task.built for task in built.report.tasks] == [8] * 6
    assert all(" object" in row["question"] for row in built.rows("state_invariance"))
    assert all(" handbag" in row["question"] for row in built.rows("spatial_perception"))
    card = (built.folder() / "README.md").read_text()
    assert "This is a reconstruction" in card
    assert "(LEVIR-CD, by its authors and annotators) stands in for the paper's natural" in card
