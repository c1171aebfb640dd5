"""Probes that do compare the images, by simple means. They show how hard a task is."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from m4forge.audit.benchmark import Place
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.embeddings import asked_about
from m4forge.audit.features import Features
from m4forge.audit.image_features import GAPS, Floats
from m4forge.audit.models import forest
from m4forge.audit.probe import PROBES, Attempt, Probe
from m4forge.audit.thumb_rules import best_rule, rules_from
from m4forge.perception.results import Vectors


class _Comparison(Probe):
    sees = "all images"
    gap: ClassVar[str]

    def _gaps(self, dataset: AuditDataset) -> tuple[Floats, Floats]:
        """Of each question's images, and of each option."""
        at, measured = GAPS.index(self.gap), dataset.image_features
        by_option = dataset.padded([own.option_gaps[:, at] for own in measured])
        return np.array([own.gaps[at] for own in measured]), by_option

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        overall, by_option = self._gaps(dataset)
        features = Features(
            amounts={
                self.gap: by_option,
                f"{self.gap}, if any is clear": _or_none(dataset, by_option),
            },
            facts={
                f"the images' {self.gap}": overall,
                f"the options' largest {self.gap}": np.fmax.reduce(by_option, axis=1),
            },
        )
        if not all(np.isnan(values).all() for values in features.facts.values()):
            yield from best_rule(dataset, rules_from(dataset, features))
            yield from forest(dataset, features, self.gap)


def _or_none(dataset: AuditDataset, gaps: Floats) -> Floats:
    """Gives an option such as "No difference" the gap above which it should seldom be right."""
    largest, placeless = np.fmax.reduce(gaps, axis=1), dataset.offered & np.isnan(gaps)
    if not (rows := placeless.any(axis=1) & ~np.isnan(largest)).any():
        return gaps
    threshold = np.quantile(largest[rows], dataset.chances[rows].mean())
    return np.where(placeless & rows[:, None], threshold, gaps)


@PROBES.register("pixel_difference")
class PixelDifference(_Comparison):
    gap = "pixel difference"


@PROBES.register("colour_histogram")
class ColourHistogram(_Comparison):
    gap = "colour histogram distance"


@PROBES.register("edge_matching")
class EdgeMatching(_Comparison):
    gap = "edge mismatch"


@PROBES.register("embedding_matching")
class EmbeddingMatching(_Comparison):
    gap = "distance in DINOv2's features"
    is_pretrained = True

    def _gaps(self, dataset: AuditDataset) -> tuple[Floats, Floats]:
        overall, by_option = [], []
        for question, vectors in zip(dataset.questions, dataset.embeddings, strict=True):
            others = range(1, max(2, len(question.images)))
            overall.append(np.mean([_distance(vectors, [Place(0), Place(at)]) for at in others]))
            query = asked_about(question)
            by_option.append([_distance(vectors, [*own, *query]) for own in question.places])
        return np.array(overall), dataset.padded(by_option)


def _distance(vectors: Mapping[Place | str, Vectors], places: Sequence[Place]) -> float:
    """Between the first two places."""
    found = [vectors[place] for place in places[:2] if place in vectors]
    return round(1 - float(found[0] @ found[1]), 4) if len(found) == 2 else np.nan
