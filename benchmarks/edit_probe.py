"""How often a linear probe on DINOv2's features tells an edited region from its original.

    python benchmarks/edit_probe.py IMAGES COCO_FILE

It builds `detailed_difference`, and cuts the right box out of both images of 300 changed pairs. The
probe is shown both, and its folds are by photo. It exits with 1 if that is right over 70% of the
time.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from m4forge import build
from m4forge.imaging.pixels import load_pixels
from m4forge.perception.checkpoints import Checkpoint
from m4forge.perception.networks import Embedder
from m4forge.review.queue import ReviewQueue
from m4forge.schemas.recipe import VisionSettings
from m4forge.store.workspace import Workspace

PAIRS, TARGET = 300, 0.7


def pairs_in(workspace):
    """The kind of edit, the photo, and the original and the edited region."""
    for item, _ in ReviewQueue(workspace).items():
        if box := next((r.box for r in item.regions if r.belongs_to(item.answer)), None):
            [edit] = [one for one in item.evidence["candidates"] if len(set(one["applied"])) > 1]
            images = item.images[::-1] if edit["applied"][0] else item.images
            regions = [(load_pixels(workspace.images.path(one.file)), [box]) for one in images]
            yield edit["edit"], item.group_id, regions


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("images", type=Path)
    parser.add_argument("labels", type=Path)
    options = parser.parse_args()
    source = {"images": options.images.resolve(), "annotations": options.labels.resolve()}
    recipe = {
        "sources": {"photos": {"kind": "coco", **source}},
        "tasks": [{"task": "detailed_difference", "source": "photos", "count": PAIRS * 3 // 2}],
        "audit": {"repair": False, "further_items": 0},
    }
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "recipe.yaml")).write_text(json.dumps(recipe, default=str))
        build(file, workspace=Path(scratch, "workspace"))
        pairs = list(pairs_in(Workspace.at(Path(scratch, "workspace"))))[:PAIRS]
    kinds, photos, regions = zip(*pairs, strict=True)
    embed = Embedder(Checkpoint.named(VisionSettings().embedder))
    vectors = np.concatenate(embed([one for two in regions for one in two]))
    steps = vectors[1::2] - vectors[::2]
    steps /= steps.std()
    right = np.zeros(len(steps), bool)
    for taught, tested in GroupKFold(5).split(steps, groups=photos):
        both = np.concatenate([steps[taught], -steps[taught]])
        probe = LogisticRegression(fit_intercept=False, max_iter=2000)
        right[tested] = probe.fit(both, np.arange(len(both)) < len(taught)).predict(steps[tested])
    print(f"{len(steps)} pairs from {len(set(photos))} photos: {right.mean():.1%} are told apart")
    for kind, count in Counter(kinds).most_common():
        print(f"{kind}: {right[np.array(kinds) == kind].sum()} of {count}")
    sys.exit(bool(right.mean() > TARGET))


if __name__ == "__main__":
    main()
