"""How long a build takes to read an annotation file of COCO train's size, and in how much memory.

    python benchmarks/coco_file.py [SCALE]

The file is generated like instances_train2017.json: 118,000 images and 860,000 annotations in
450 MB, in no order, nearly all of them polygons. The images are empty files, as reading a source
only checks that they are there. Masks that are polygons are drawn when a task first needs their
image, so that is not in these figures.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import measured

IMAGES, ANNOTATIONS, CATEGORIES = 118_000, 860_000, 80
SIZES = [(640, 480), (640, 427), (480, 640), (500, 375), (427, 640), (612, 612), (640, 360)]
SHAPES_A_SIZE = 1000


def measure(folder: Path, scale: float = 1) -> dict:
    """Leaves about 1 GB in `folder` at full scale."""
    images, annotations = round(IMAGES * scale), round(ANNOTATIONS * scale)
    file = write_file(folder, images, annotations)
    result = read_by(Path(__file__).resolve().parents[1], file)
    if (result["samples"], result["masks"]) != (images, annotations):
        raise RuntimeError(f"{images} images and {annotations} masks were read as {result}")
    return result | {"megabytes": round(file.stat().st_size / 1e6)}


def read_by(checkout: Path, file: Path) -> dict:
    script = checkout / "benchmarks/coco_file.py"
    child = measured(script, "--read", file, command=[sys.executable], checkout=checkout)
    return json.loads(child.output) | {"peak_mb": round(child.peak_mb)}


def read(file: Path) -> dict:
    """Up to the table of samples, which is all that a plan waits for."""
    from m4forge.flows.processes import PoolRunner, collect_garbage_rarely, process_pool
    from m4forge.pipeline.sample_table import open_tables
    from m4forge.schemas.recipe import Recipe
    from m4forge.sources.readers.coco.reader import Coco
    from m4forge.store.workspace import Workspace

    collect_garbage_rarely()  # As `m4forge build` does.
    settings = {"kind": "coco", "annotations": file.name, "images": "train2017"}
    sources = {"coco": Coco.model_validate(settings, context={"folder": file.parent})}
    with tempfile.TemporaryDirectory(dir=file.parent) as folder, process_pool(2) as pool:
        start, runner = time.perf_counter(), PoolRunner(pool, 2, None)
        table = open_tables(sources, Recipe.model_construct(), Workspace.at(folder), runner)["coco"]
        seconds = time.perf_counter() - start
        masks = sum(bool(thing.mask) for sample in table for thing in sample.objects)
    return {"seconds": round(seconds, 1), "samples": len(table), "masks": masks}


def write_file(folder: Path, images: int, annotations: int) -> Path:
    random = np.random.default_rng(0)
    shapes = [[_shape(random, *size) for _ in range(SHAPES_A_SIZE)] for size in SIZES]
    (folder / "train2017").mkdir(parents=True, exist_ok=True)
    entries = [_image(id) for id in range(images)]
    for entry in entries:
        (folder / "train2017" / entry["file_name"]).touch()
    head = {
        "licenses": [{"id": 1, "url": "http://creativecommons.org/licenses/by/2.0/"}],
        "categories": [
            {"id": id, "name": f"thing {id}", "supercategory": f"family {id // 7}"}
            for id in range(CATEGORIES)
        ],
        "images": entries,
    }
    # Most images have a few objects, and some have dozens.
    weights = random.exponential(size=images)
    owners = random.choice(images, annotations, p=weights / weights.sum()).tolist()
    path = folder.absolute() / "instances.json"
    with path.open("w") as file:
        file.write(_compact(head)[:-1] + ',"annotations":[')
        for id, image in enumerate(owners):
            shape = shapes[image % len(SIZES)][id % SHAPES_A_SIZE]
            ids = f'"image_id":{image},"category_id":{id % CATEGORIES},"id":{id}'
            file.write(f"{',' if id else ''}{shape[:-1]},{ids}}}")
        file.write("]}")
    return path


def _image(id: int) -> dict:
    (width, height), name = SIZES[id % len(SIZES)], f"{id:012}.jpg"
    return {
        "license": 1,
        "file_name": name,
        "coco_url": f"http://images.cocodataset.invalid/train2017/{name}",
        "height": height,
        "width": width,
        "date_captured": "2013-11-21 01:37:46",
        "flickr_url": f"http://farm4.staticflickr.invalid/3448/{id:010}_ba19663418_z.jpg",
        "id": id,
    }


def _shape(random: np.random.Generator, width: int, height: int) -> str:
    """As in COCO, 1 in 85 is a crowd in plain runs, and 1 in 10 is in two pieces."""
    frame = np.array([width, height])
    sides = np.clip(random.lognormal(4.1, 1, 2), 6, frame - 1).round(2)
    corner = random.uniform(0, frame - sides).round(2)
    if crowd := random.random() < 1 / 85:
        ends = np.sort(random.choice(width * height, 600, replace=False))
        runs = np.diff(ends, prepend=0, append=width * height)
        segmentation = {"counts": runs.tolist(), "size": [height, width]}
    else:
        segmentation = []
        for _ in range(1 + (random.random() < 0.1)):
            angles = np.sort(random.uniform(0, 2 * np.pi, 5 + round(random.exponential(17.1))))
            rays = np.stack([np.cos(angles), np.sin(angles)], axis=1)
            points = corner + sides / 2 * (1 + rays * random.uniform(0.7, 1, (len(rays), 1)))
            segmentation.append(points.round(2).ravel().tolist())
    box = [*corner.tolist(), *sides.tolist()]
    area = float(sides.prod()) * 0.55
    return _compact(
        {"segmentation": segmentation, "area": area, "iscrowd": int(crowd), "bbox": box}
    )


def _compact(content: dict) -> str:
    return json.dumps(content, separators=(",", ":"))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        print(json.dumps(read(Path(sys.argv[2]))))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            print(json.dumps(measure(Path(scratch), *map(float, sys.argv[1:2]))))
