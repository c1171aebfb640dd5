"""Measures how many items keep their ids when a source of 100 images gains one.

uv run python benchmarks/id_stability.py [--seeds 10]
"""

import argparse
import json
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from m4forge.pipeline.build import run_build
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.runner import ThreadRunner
from m4forge.schemas.record import Record
from m4forge.store.workspace import Workspace

TASKS = (
    "state_invariance",
    "state_comparison",
    "detailed_difference",
    "spatial_perception",
    "instance_comparison",
)


def ids(workspace, seed, images):
    recipe = {
        "seed": seed,
        "sources": {"s": {"kind": "scenes", "count": images}},
        "tasks": [{"task": task, "source": "s", "count": 100} for task in TASKS],
    }
    report = run_build(check_recipe(recipe, Path(), "recipe"), workspace, ThreadRunner(), "records")
    return {
        Path(file).stem: {
            Record.model_validate(json.loads(line)).id
            for line in Path(file).read_text().splitlines()
        }
        for file in report.outputs
    }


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
