"""Sources and a recipe of M4Bench-v2's shape, at any scale, as files that the real readers read.

The pictures are drawn objects with exact parts, pasted on crops of photographs.
"""

import json
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import yaml

from m4forge import Reading
from m4forge.imaging.masks import decode_mask
from m4forge.imaging.pixels import IMAGE_SUFFIXES, load_pixels
from m4forge.pipeline.recipe import check_source
from m4forge.pipeline.recipe_files import bundled_recipes
from m4forge.store.workspace import Workspace

BUNDLED_PHOTOS = bundled_recipes()["demo"].parent / "photos"
DRAWINGS, OBJECTS, PAIRS = 96, 960, 560
TASKS = (
    ("state_invariance", "states", 2000),
    ("state_comparison", "states", 500),
    ("detailed_difference", "groups", 500),
    ("detailed_difference", "pairs", 500),
    ("spatial_perception", "objects", 2000),
    ("instance_comparison", "variants", 200),
)
SOURCES = {
    "states": {"kind": "folders", "root": "objects", "pattern": "{category}/{identity}/{state}/*"},
    "objects": {"kind": "coco", "annotations": "parts.json", "images": "objects"},
    "pairs": {"kind": "pairs", "before": "pairs/A", "after": "pairs/B", "masks": "pairs/label"},
}


def write_workload(folder, scale, size, photos=BUNDLED_PHOTOS):
    """Returns the recipe's path. A folder that has one is used as it is."""
    if (recipe := folder / "m4forge.yaml").exists():
        return recipe
    files = photos_in(photos)
    drawn, copies = drawings(folder, size), range(max(1, round(OBJECTS * scale / DRAWINGS)))
    with ProcessPoolExecutor() as pool:
        names = pool.map(partial(write_objects, folder, drawn, files, size), copies)
        pairs = range(round(PAIRS * scale))
        list(pool.map(partial(write_pair, folder, files, size), pairs, chunksize=50))
        write_annotations(folder, [pair for own in names for pair in zip(own, drawn, strict=True)])
    tasks = [
        {"task": task, "name": f"{task}_{source}", "source": source, "count": round(count * scale)}
        | ({"waive": {"one_image": "The pasted changes are crude."}} if source == "pairs" else {})
        for task, source, count in TASKS
    ]
    # One object a picture would give no differences, and no two that are nearly alike.
    scenes = {"kind": "scenes", "size": list(size), "count": max(16, round(DRAWINGS * scale))}
    drawn = {"groups": scenes | {"layout": "group"}, "variants": scenes | {"layout": "variants"}}
    recipe.write_text(yaml.safe_dump({"sources": SOURCES | drawn, "tasks": tasks}))
    return recipe


def write_light_workload(folder, items, photos=BUNDLED_PHOTOS):
    """Small, cheap items, so that 200,000 fit on a disk. Its source has an image for every ten."""
    if (recipe := folder / "m4forge.yaml").exists():
        return recipe
    size = (320, 240)
    write = partial(write_objects, folder, drawings(folder, size), photos_in(photos), size)
    with ProcessPoolExecutor() as pool:
        list(pool.map(write, range(round(items / 10 / DRAWINGS))))
    patch = {"task": "masked_patch", "size": "160x120", "grid": "4x3", "image_format": "jpeg"}
    tasks = [
        {"task": "state_invariance", "count": items // 10, "unanswerable": 0.1, "max_side": 224},
        {**patch, "name": "patches", "count": items * 9 // 20},
        {**patch, "name": "twinned_patches", "count": items * 9 // 20, "unanswerable": 0.2},
    ]
    tasks = [task | {"source": "states"} for task in tasks]
    # A probe can solve so coarse a grid, and repairing that is not what is measured.
    settings = {"sources": {"states": SOURCES["states"]}, "audit": {"repair": False}}
    recipe.write_text(yaml.safe_dump(settings | {"tasks": tasks}))
    return recipe


def photos_in(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)


def drawings(folder, size):
    source = check_source({"kind": "scenes", "count": DRAWINGS, "size": size}, folder, "s")
    readings = (Reading("s", Workspace.at(folder / "drawn"), 0, n) for n in range(source.shards()))
    return [sample for reading in readings for sample in source.read(reading)]


@cache
def photo(path):
    return load_pixels(path)


def backdrop(files, size, random):
    """With a tint of its own, so that few photographs give many that are no copies."""
    whole = photo(files[random.integers(min(len(files), 64))])
    height, width = (int(side * random.uniform(0.6, 1)) for side in whole.shape[:2])
    y, x = random.integers(whole.shape[0] - height + 1), random.integers(whole.shape[1] - width + 1)
    crop = cv2.resize(whole[y : y + height, x : x + width], size)
    tint = cv2.resize(random.integers(0, 256, (3, 4, 3), np.uint8), size)
    return cv2.addWeighted(crop, 0.7, tint, 0.3, 0)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), pixels[..., ::-1] if pixels.ndim == 3 else pixels)


def write_objects(folder, drawn, files, size, copy):
    names = []
    for number, sample in enumerate(drawn):
        pixels = backdrop(files, size, np.random.default_rng([copy, number]))
        inside = decode_mask(sample.objects[0].mask, sample.images[0].size).astype(bool)
        pixels[inside] = photo(Path(sample.images[0].location))[inside]
        identity = f"{sample.identity}-{copy}".replace("/", "-")
        names.append(f"{sample.category}/{identity}/{sample.state}/{copy}-{number}.jpg")
        save(folder / "objects" / names[-1], pixels)
    return names


def write_pair(folder, files, size, number):
    random = np.random.default_rng(number)
    before = backdrop(files, size, random)
    width, height = (int(side * random.uniform(0.12, 0.25)) for side in size)
    x, y = random.integers(size[0] - width), random.integers(size[1] - height)
    changed = np.zeros(before.shape[:2], np.uint8)
    changed[y : y + height, x : x + width] = 255
    after = np.where(changed[..., None], 255 - backdrop(files, size, random), before)
    for name, pixels in {"A/{}.jpg": before, "B/{}.jpg": after, "label/{}.png": changed}.items():
        save(folder / "pairs" / name.format(number), pixels)


def write_annotations(folder, named):
    """In PACO's layout."""
    images, annotations, categories = [], [], {}

    def add(shape, label, owner, size):
        box, id = shape.box, len(annotations) + 1
        annotations.append(
            {
                "id": id,
                "image_id": len(images),
                "obj_ann_id": owner or id,
                "category_id": categories.setdefault(label, len(categories) + 1),
                "bbox": [box.x1, box.y1, box.width, box.height],
                "segmentation": {"size": [size.height, size.width], "counts": shape.mask.counts},
            }
        )
        return id

    for name, sample in named:
        [thing], size = sample.objects, sample.images[0].size
        images.append({"id": len(images) + 1, "file_name": name, **size._asdict()})
        owner = add(thing, thing.category, None, size)
        for part in thing.parts:
            add(part, f"{thing.category}:{part.name}", owner, size)
    listed = [
        {"id": id, "name": name, "supercategory": "PART" if ":" in name else "OBJECT"}
        for name, id in categories.items()
    ]
    content = {"images": images, "annotations": annotations, "categories": listed}
    (folder / "parts.json").write_text(json.dumps(content))
