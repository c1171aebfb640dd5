"""How many of the objects that models find are right, by people's labels, and how long they take.

    python benchmarks/perception.py IMAGES COCO_FILE [--workspace DIR]

It counts the objects that are in no doubt, and of a size that tasks ask about. One is right if the
file has an object of its category whose mask it overlaps with an IoU of 0.7. It exits with 1 if
under 90% are.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from m4forge.imaging.masks import decode_mask
from m4forge.pipeline.recipe import check_source
from m4forge.pipeline.runner import Runner
from m4forge.pipeline.sample_table import open_tables
from m4forge.schemas.geometry import Box
from m4forge.schemas.recipe import Recipe
from m4forge.store.workspace import Workspace

LEAST_IOU, TARGET = 0.7, 0.9
SHORTEST_SIDE, LARGEST_SHARE = 22, 0.25
"""No task edits a thinner object, or one whose box is more of its image."""


def samples_of(entry, workspace):
    sources = {"photos": check_source(entry, Path.cwd(), "photos")}
    table = open_tables(sources, Recipe.model_construct(), workspace, Runner())["photos"]
    return {Path(sample.images[0].name).name: sample for sample in table}


def is_right(thing, truth):
    size = truth.images[0].size
    ours = decode_mask(thing.mask, size)
    masks = (
        decode_mask(o.mask, size) for o in truth.objects if o.category == thing.category and o.mask
    )
    return any((ours & theirs).sum() >= LEAST_IOU * (ours | theirs).sum() for theirs in masks)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("images")
    parser.add_argument("labels")
    parser.add_argument(
        "--workspace", help="Keeps the models' answers, which spoils a second timing."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace, start = Workspace.at(options.workspace or scratch), time.perf_counter()
        workspace.create()
        found = samples_of(
            {"kind": "folders", "root": options.images, "annotate": ["objects"]}, workspace
        )
        seconds = time.perf_counter() - start
        truths = samples_of(
            {"kind": "coco", "annotations": options.labels, "images": options.images}, workspace
        )
    counts, right = Counter(), Counter()
    for name, sample in found.items():
        for thing in sample.objects:
            box, frame = thing.box, Box.whole(sample.images[0].size)
            if (
                min(box.width, box.height) >= SHORTEST_SIDE
                and box.area <= LARGEST_SHARE * frame.area
            ):
                counts[kind := thing.doubt or "used"] += 1
                right[kind] += bool(thing.mask) and is_right(thing, truths[name])
    print(f"{len(found)} images, {seconds / len(found):.1f} seconds an image")
    for kind, count in counts.most_common():
        print(f"{kind}: {right[kind]} of {count} objects are right ({right[kind] / count:.1%})")
    sys.exit(not counts["used"] or right["used"] < TARGET * counts["used"])


if __name__ == "__main__":
    main()
