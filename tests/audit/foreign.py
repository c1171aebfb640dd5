"""Small benchmarks as someone else might publish them, fair unless a test plants a leak."""

import json
import random

import numpy as np

from m4forge.audit.targets import Reading, read_benchmark
from m4forge.pipeline.auditing import Audit
from m4forge.pipeline.runner import Runner
from tests.building import save

NOUNS = ["cat", "horse", "umbrella", "bus", "kite", "sandwich", "oven", "zebra", "giraffe", "cup"]
SIDE = 64


def rows_of(make, count=160, seed=0):
    rng = random.Random(seed)
    return [
        {"id": f"{rng.getrandbits(40):x}", "question": "Which is it?", **make(rng, row)}
        for row in range(count)
    ]


def words(rng, _=None):
    return {"options": rng.sample(NOUNS, 4), "answer": rng.choice("ABCD")}


def yes_or_no(rng, _=None):
    return {"options": ["Yes", "No"], "answer": rng.choice("AB")}


def boxes(rng, _=None):
    """One in each quarter of the image."""
    quarters = rng.sample([(0, 0), (32, 0), (0, 32), (32, 32)], 4)
    drawn = [[x, y, x + rng.randint(12, 30), y + rng.randint(12, 30)] for x, y in quarters]
    options = [f"{box} in image 1 and {box} in image 2" for box in drawn]
    return {"options": options, "answer": rng.choice("ABCD"), "boxes": drawn}


def key_of(row):
    return "ABCD".index(row["answer"])


def noise(rng, side=SIDE):
    return np.random.default_rng(rng.getrandbits(32)).integers(60, 160, (side, side, 3), np.uint8)


def stored(folder, rng, *images):
    names = [f"{rng.getrandbits(40):x}.png" for _ in images]
    for name, image in zip(names, images, strict=True):
        save(image, folder / name)
    return {"images": names}


def write(folder, rows):
    path = folder / "items.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def audit_all(folder, rows, **settings):
    audit = Audit(read_benchmark(str(write(folder, rows)), Reading(), folder), **settings)
    return {task.task: task for task in audit.run(Runner(), folder).tasks}


def audit(folder, rows, **settings):
    [task] = audit_all(folder, rows, **settings).values()
    return task


def finding(task, probe):
    [found] = [finding for finding in task.findings if finding.probe == probe]
    return found
