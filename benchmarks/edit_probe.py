"""How often a linear probe on DINOv2's features tells an edited region from its original.

    python benchmarks/edit_probe.py IMAGES COCO_FILE [--seed N]

It builds `detailed_difference`, and cuts the edited box out of both images of up to 300 pairs.
The probe is shown both, and its folds are by photo. It exits with 1 if that is right over 70% of
the time. As controls, the probe also tells each original from itself saved once more as a JPEG, and
tells the recoloured regions by their median colours alone.
"""

import argparse
import io
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from m4forge import build
from m4forge.imaging.edits import lab_of
from m4forge.imaging.pixels import load_pixels
from m4forge.perception.checkpoints import Checkpoint
from m4forge.perception.networks import Embedder
from m4forge.review.queue import ReviewQueue
from m4forge.schemas.geometry import Box
from m4forge.schemas.recipe import VisionSettings
from m4forge.store.workspace import Workspace

PAIRS, SHUFFLES, TARGET = 300, 20, 0.7


def pairs_in(workspace):
    """The kind of edit, the photo, and the original and the edited region."""
    for item, _ in ReviewQueue(workspace).items():
        if changed := [one for one in item.evidence["candidates"] if len(set(one["applied"])) > 1]:
            [edit], box = changed, Box(*changed[0]["box"])
            images = item.images[::-1] if edit["applied"][0] else item.images
            regions = [(load_pixels(workspace.images.path(one.file)), [box]) for one in images]
            yield edit["edit"], item.group_id, regions


def saved_again(pixels, boxes):
    """Off the first encoding's grid of blocks, on which a second would change nothing."""
    Image.fromarray(pixels[1:, 1:]).save(file := io.BytesIO(), "JPEG", quality=95)
    return np.pad(Image.open(file), ((1, 0), (1, 0), (0, 0)), "edge"), boxes


def colour_step(pair):
    """In lightness, chroma and hue, of the pixels that changed."""
    before, after = (lab_of(pixels[box.slices]) for pixels, [box] in pair)
    gaps = np.linalg.norm(after - before, axis=2)

    def described(lab):
        lightness, a, b = np.median(lab[gaps >= gaps.max() / 3], axis=0)
        turns = np.exp(1j * np.arctan2(b, a) * np.array([1, 2]))
        return np.r_[lightness / 20, np.hypot(a, b) / 15, turns.real, turns.imag]

    return described(after) - described(before)


def told_apart(steps, photos):
    """For each pair, the share of the shuffles in which the probe is right."""
    steps, right = steps / steps.std(), np.zeros(len(steps))
    # With so few photos, one deal of them into folds moves the score by several points.
    for shuffle in range(SHUFFLES):
        folds = GroupKFold(5, shuffle=True, random_state=shuffle)
        for taught, tested in folds.split(steps, groups=photos):
            both = np.concatenate([steps[taught], -steps[taught]])
            probe = LogisticRegression(fit_intercept=False, max_iter=2000)
            right[tested] += probe.fit(both, np.arange(len(both)) < len(taught)).predict(
                steps[tested]
            )
    return right / SHUFFLES


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("images", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    source = {"images": options.images.resolve(), "annotations": options.labels.resolve()}
    recipe = {
        "seed": options.seed,
        "sources": {"photos": {"kind": "coco", **source}},
        "tasks": [{"task": "detailed_difference", "source": "photos", "count": PAIRS * 2}],
        "audit": {"repair": False, "further_items": 0},
    }
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "recipe.yaml")).write_text(json.dumps(recipe, default=str))
        build(file, workspace=Path(scratch, "workspace"))
        pairs = list(pairs_in(Workspace.at(Path(scratch, "workspace"))))[:PAIRS]
    kinds, photos, regions = zip(*pairs, strict=True)
    embed = Embedder(Checkpoint.named(VisionSettings().embedder))
    originals, edited = (np.concatenate(embed(own)) for own in zip(*regions, strict=True))
    right = told_apart(edited - originals, photos)
    print(f"{len(right)} pairs from {len(set(photos))} photos: {right.mean():.1%} are told apart")
    for kind, count in Counter(kinds).most_common():
        print(f"{kind}: {right[np.array(kinds) == kind].mean():.1%} of {count}")
    saved = np.concatenate(embed([saved_again(*original) for original, _ in regions]))
    print(f"control, saved again at quality 95: {told_apart(saved - originals, photos).mean():.1%}")
    dyed = np.array(kinds) == "recolour"
    steps = np.array(list(map(colour_step, regions)))[dyed]
    print(f"control, by colours alone: {told_apart(steps, np.array(photos)[dyed]).mean():.1%}")
    sys.exit(bool(right.mean() > TARGET))


if __name__ == "__main__":
    main()
