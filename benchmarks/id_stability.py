"""Measures how many items under review keep their ids when a source of 100 images gains one.

uv run python benchmarks/id_stability.py [--seeds 10]
"""

import argparse
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from m4forge.pipeline.build import run_build
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.runner import ThreadRunner
from m4forge.review.queue import ReviewQueue
from m4forge.store.workspace import Workspace

TASKS = {
    "state_invariance": "single",
    "state_comparison": "single",
    "detailed_difference": "group",
    "spatial_perception": "single",
    "instance_comparison": "variants",
}


def ids(workspace, seed, images):
    recipe = {
        "seed": seed,
        "sources": {
            one: {"kind": "scenes", "layout": one, "count": images} for one in TASKS.values()
        },
        "audit": {"repair": False, "further_items": 0},
        "tasks": [{"task": task, "source": own, "count": 100} for task, own in TASKS.items()],
    }
    run_build(check_recipe(recipe, Path(), "recipe"), workspace, ThreadRunner())
    entries = (queue := ReviewQueue(workspace)).entries()
    queue.decide([entry.id for entry in entries], "script", "accept")
    return {task: {entry.id for entry in entries if entry.task == task} for task in TASKS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    kept = {task: [] for task in TASKS}
    for seed in range(parser.parse_args().seeds):
        with TemporaryDirectory() as folder:
            before, after = (ids(Workspace.at(folder), seed, images) for images in (100, 101))
        for task, shares in kept.items():
            shares.append(len(before[task] & after[task]) / len(before[task]))
    for task, shares in kept.items():
        print(f"{task}: mean {statistics.mean(shares):.0%}, least {min(shares):.0%}")


if __name__ == "__main__":
    main()
