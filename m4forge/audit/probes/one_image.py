"""The probe that sees the text and a single image: does an item need more than one?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from m4forge.audit.dataset import AuditDataset
from m4forge.audit.features import Features
from m4forge.audit.geometry import box_amounts
from m4forge.audit.image_features import QUALITIES, REGION_QUALITIES, Floats, Seen
from m4forge.audit.models import forest
from m4forge.audit.probe import PROBES, Attempt, Probe
from m4forge.audit.thumb_rules import best_rule, rules_from


@PROBES.register("one_image")
class OneImage(Probe):
    sees = "one image"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        for index in range(
            max(len(image_features.images) for image_features in dataset.image_features)
        ):
            name = f"image {index + 1}"
            seen = [
                next(iter(image_features.images[index:]), None)
                for image_features in dataset.image_features
            ]
            if not any(seen):
                continue
            regions = [one and one.regions for one in seen]
            features = Features(
                amounts=_amounts(dataset, regions, f"in {name}"),
                facts=_facts([one and one.qualities for one in seen], f"{name}'s", QUALITIES),
            )
            yield from best_rule(dataset, rules_from(dataset, features))
            # What one image shows may say where in the other the answer must lie.
            layout = _facts([one and one.layout for one in seen], f"{name}'s layout, cell")
            boxes = box_amounts(dataset, index)
            fuller = replace(
                features, amounts={**features.amounts, **boxes}, facts={**features.facts, **layout}
            )
            yield from forest(dataset, fuller, f"{name} alone")
        yield from _among_option_images(dataset)


def _among_option_images(dataset: AuditDataset) -> Iterator[Attempt]:
    """Where the options are images: judges each without the image that the question is about."""
    rows: list[Floats | None] = []
    for question, image_features in zip(dataset.questions, dataset.image_features, strict=True):
        own = [
            _own_qualities(image_features.images, image, option)
            for option, image in enumerate(question.option_images)
        ]
        rows.append(
            np.array(own) if any(image is not None for image in question.option_images) else None
        )
    if any(row is not None for row in rows):
        features = Features(amounts=_amounts(dataset, rows, "in its own image"))
        yield from best_rule(dataset, rules_from(dataset, features))
        yield from forest(dataset, features, "each option's own image")


def _own_qualities(images: Sequence[Seen | None], image: int | None, option: int) -> Floats:
    seen = None if image is None else images[image]
    if seen is None or seen.regions is None:
        return np.full(len(REGION_QUALITIES), np.nan)
    return np.asarray(seen.regions[option])


def _amounts(dataset: AuditDataset, rows: Sequence[Floats | None], where: str) -> dict[str, Floats]:
    table = np.full((*dataset.offered.shape, len(REGION_QUALITIES)), np.nan)
    for index, row in enumerate(rows):
        if row is not None:
            table[index, : len(row)] = row
    return {f"{label} {where}": table[..., at] for at, label in enumerate(REGION_QUALITIES)}


def _facts(
    rows: Sequence[NDArray[np.number] | None], whose: str, labels: Sequence[str] = ()
) -> dict[str, Floats]:
    width = next(len(row) for row in rows if row is not None)
    table = np.array([np.full(width, np.nan) if row is None else row for row in rows], float)
    return {f"{whose} {label}": table[:, at] for at, label in enumerate(labels or range(width))}
