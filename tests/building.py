"""Builds recipes in this process, without Prefect, and reads back what they wrote."""

import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pyarrow.parquet as pq
import yaml
from PIL import Image

from m4forge import BuildReport
from m4forge.pipeline.build import run_build
from m4forge.pipeline.ingest import Stored
from m4forge.pipeline.recipe import load_recipe
from m4forge.pipeline.recipe_files import find_recipe
from m4forge.pipeline.release import run_release
from m4forge.pipeline.runner import Runner
from m4forge.review.queue import ReviewQueue
from m4forge.store.parts import read_part
from m4forge.store.workspace import Workspace


@dataclass
class Built:
    workspace: Workspace
    report: BuildReport

    @property
    def queue(self):
        return ReviewQueue(self.workspace)

    def folder(self, naming="neutral", version="draft"):
        return self.workspace.release(version) / naming

    def rows(self, name, naming="neutral", version="draft"):
        return pq.read_table(self.folder(naming, version) / name).to_pylist()

    def items(self, name=None):
        return {item.id: item for item, _ in self.queue.items() if name in (None, item.task)}

    def samples(self):
        parts = sorted(self.workspace.parts("ingest").glob("*.parquet"))
        read = (part for part in parts if "drop" in pq.read_schema(part).names)
        rows = (row for part in read for row in read_part(part, "fields", "objects") if row[0])
        return {sample.id: sample for sample in (Stored(*row).sample() for row in rows)}

    def dropped(self):
        reports = (*self.report.sources, *self.report.tasks)
        return {drop.reason: drop for report in reports for drop in report.dropped}


def write_recipe(folder, sources, tasks, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "recipe.yaml"
    # They would multiply the time of every small build. Tests of the gate ask for them.
    settings["audit"] = {"further_items": 0} | settings.get("audit", {})
    path.write_text(yaml.safe_dump({"sources": sources, "tasks": tasks, **settings}))
    return path


def build_file(path, workspace, runner=None, until=None):
    place = Workspace.at(workspace)
    return Built(place, run_build(load_recipe(find_recipe(path)), place, runner or Runner(), until))


def build(folder, sources, tasks, runner=None, until=None, **settings):
    recipe = write_recipe(folder, sources, tasks, **settings)
    return build_file(recipe, folder / "workspace", runner, until)


def build_one(folder, source, task, count, **settings):
    return build(folder, {"s": source}, [{"task": task, "source": "s", "count": count, **settings}])


def release(built, version="1.0.0", **settings):
    """Most tests' tasks are too small to be shown clean. A leak still stops it."""
    waived = {task.name: "A small test." for task in built.report.tasks} if built.report else {}
    return run_release(version, built.workspace, Runner(), **{"waived": waived} | settings)


def command(*arguments, cwd, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"}
    return subprocess.run(
        [sys.executable, "-m", "m4forge", *map(str, arguments)],
        cwd=cwd,
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )


def pixels(image):
    return np.asarray(Image.open(io.BytesIO(image["bytes"])).convert("RGB"))


def right_option(row):
    return row["options"][ord(row["answer"]) - ord("A")]


def option_boxes(row, image):
    return {
        region["option"]: region["box"]
        for region in row["regions"]
        if region["option"] and region["image"] == image
    }


def photo(seed, size=(160, 120)):
    """Colourful shapes that no other seed's resemble."""
    random = np.random.default_rng(seed)
    image = cv2.resize(random.integers(0, 256, (3, 4, 3), np.uint8), size)
    for _ in range(25):
        x, y = (int(random.integers(side)) for side in size)
        reach = random.integers(4, max(size) // 7, 2).tolist()
        colour = random.integers(0, 256, 3).tolist()
        cv2.rectangle(image, (x, y), (x + reach[0], y + reach[1]), colour, -1)
    return image


def save(array, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


def labelled_folders(root, counts):
    """`counts` maps a folder to how many different photos it holds."""
    for folder, count in counts.items():
        for index in range(count):
            save(photo([*folder.encode(), index]), root / folder / f"{index}.png")
