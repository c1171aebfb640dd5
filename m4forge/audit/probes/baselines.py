"""Probes that do compare the images, by simple means. They show how hard a task is."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from m4forge.audit.dataset import AuditDataset
from m4forge.audit.features import Features
from m4forge.audit.image_features import GAPS
from m4forge.audit.models import forest
from m4forge.audit.probe import PROBES, Attempt, Probe
from m4forge.audit.thumb_rules import best_rule, rules_from


class _Comparison(Probe):
    sees = "all images"
    gap: ClassVar[str]

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        at = GAPS.index(self.gap)
        by_option = dataset.padded(
            [image_features.option_gaps[:, at] for image_features in dataset.image_features]
        )
        features = Features(
            amounts={self.gap: by_option},
            facts={
                f"the images' {self.gap}": np.array(
                    [image_features.gaps[at] for image_features in dataset.image_features]
                ),
                f"the options' largest {self.gap}": np.fmax.reduce(by_option, axis=1),
            },
        )
        if not all(np.isnan(values).all() for values in features.facts.values()):
            yield from best_rule(dataset, rules_from(dataset, features))
            yield from forest(dataset, features, self.gap)


@PROBES.register("pixel_difference")
class PixelDifference(_Comparison):
    gap = "pixel difference"


@PROBES.register("colour_histogram")
class ColourHistogram(_Comparison):
    gap = "colour histogram distance"


@PROBES.register("edge_matching")
class EdgeMatching(_Comparison):
    gap = "edge mismatch"
