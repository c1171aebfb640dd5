"""Offers to have models label what has no labels. It runs none, as that may take hours."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from m4forge.perception.encoders import encoders_are_on
from m4forge.pipeline.suggest.report import Fit, FoundSource, Offer
from m4forge.rules.catalogue import listing
from m4forge.schemas.sample import Annotation, Sample

# For the default models, on two cores: see benchmarks/perception.py.
_SECONDS_AN_IMAGE = 6
_MOST_CHECKED = 2000
_CHECKED = [Annotation(kind) for kind in ("category", "identity", "state", "emotion", "action")]
# Items a sample, roughly as on everyday photos and fixed cameras.
_YIELDS: dict[str, dict[str, float]] = {
    "folders": {"detailed_difference": 1.5, "subtle_existence": 0.4, "subtle_attribute": 0.2},
    "video": {"detailed_difference": 2, "track_object": 2},
}


def with_label_checks(entry: dict[str, Any], samples: Sequence[Sample]) -> dict[str, Any]:
    """Has the embedder look for doubtful labels, where that takes no more than minutes."""
    is_labelled = any(s.has(Annotation.IMAGE) and s.has(k) for s in samples for k in _CHECKED)
    if is_labelled and len(samples) <= _MOST_CHECKED and encoders_are_on():
        return entry | {"annotate": entry.get("annotate", ["look_alikes"])}
    return entry


def offer_for(found: Sequence[tuple[FoundSource, Sequence[Sample]]]) -> Offer | None:
    for source, samples in found:
        is_bare = not any(s.objects or s.tracks or s.category or s.identity for s in samples)
        if is_bare and source.entry["kind"] in _YIELDS and "single_frames" not in source.entry:
            is_video = source.entry["kind"] == "video"
            annotate = ["objects", *["look_alikes"] * (not is_video)]
            images = sum(len(sample.images) for sample in samples)
            return Offer(
                source=source.model_copy(update={"entry": source.entry | {"annotate": annotate}}),
                tasks=tuple(_fits(source)),
                images=images,
                minutes=math.ceil(images * _SECONDS_AN_IMAGE / 60),
            )
    return None


def _fits(source: FoundSource) -> Iterator[Fit]:
    for task, each in _YIELDS[source.entry["kind"]].items():
        yield Fit(
            name=task,
            task=task,
            settings={},
            source=source.name,
            asks=listing(task).asks,
            items=math.ceil(each * source.samples),
            why_none=None,
        )
