"""The stage `annotate`: adds what pretrained models find to a source's samples.

It runs in the driver, which then has the GPU, or all cores, for one copy of each model.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from m4forge.perception import objects
from m4forge.perception.batching import batched
from m4forge.perception.footage import footage_of, labelled_footage
from m4forge.perception.models import IMAGES_A_PART, Models
from m4forge.perception.neighbours import Entry, Neighbours
from m4forge.pipeline.fingerprints import code_of
from m4forge.pipeline.ingest import SAMPLES, Stored
from m4forge.pipeline.runner import Runner
from m4forge.rules.pools import unit_of
from m4forge.schemas.geometry import Box, Mask, Size
from m4forge.schemas.recipe import VisionSettings
from m4forge.schemas.sample import Annotation, Sample, SourceImage
from m4forge.sources.question_groups import leaders_of
from m4forge.store.parts import is_whole, part_in, write_part
from m4forge.store.workspace import Workspace

_labels_of = attrgetter("category", "identity", "state", "emotion", "action")


@dataclass(frozen=True)
class Annotator:
    source: str
    settings: VisionSettings
    workspace: Workspace
    runner: Runner

    def part(self, kind: str, samples: Collection[Sample], content: str) -> Path:
        """The samples with this kind of `annotate`, and any new ones. `content` is their hash."""
        models = self._models
        used = [models.embedder] + [models.detector, models.segmenter] * (kind == "objects")
        inputs = kind, content, list(map(str, used)), self.settings.min_score
        part = part_in(self.workspace.parts("annotate"), code_of(Annotator), inputs)

        def write() -> None:
            made = (self._with_objects if kind == "objects" else self._with_look_alikes)(samples)
            write_part(part, SAMPLES, ((sample.id, *Stored.of(sample)) for sample in made))

        if not is_whole(part):
            self.runner.call("annotate", self.source, write)
        return part

    @cached_property
    def _models(self) -> Models:
        return Models(self.settings, self.workspace.model_answers)

    def _with_objects(self, samples: Collection[Sample]) -> Iterator[Sample]:
        # A detector's classes would not mix with the source's own.
        is_labelled = any(sample.objects or sample.tracks for sample in samples)
        advance = self._counter("objects", sum(map(_images_seen, samples)))
        for footage, own in groupby(samples, lambda s: footage_of(s) if _is_a_clip(s) else None):
            if footage is not None and not is_labelled:
                yield from labelled_footage(
                    list(own), self._models, self.settings.min_score, advance
                )
                continue
            for some in batched(own, IMAGES_A_PART):
                yield from self._with_masks(some) if is_labelled else self._detected(some)
                advance(sum(map(_images_seen, some)))

    def _detected(self, samples: Sequence[Sample]) -> Iterator[Sample]:
        models, images = self._models, [sample.images[0] for sample in samples]
        found = models.detect(images)
        boxes = ([one.box for one in objects.distinct(own, objects.LEAST_SCORE)] for own in found)
        segments = models.segment(list(zip(images, boxes, strict=True)))
        by = {"objects": str(models.detector), "masks": str(models.segmenter)}
        for sample, own, masks in zip(samples, found, segments, strict=True):
            things = objects.objects_from(own, masks, self.settings.min_score, by["masks"])
            yield sample.model_copy(update={"objects": things, "labelled_by": by})

    def _with_masks(self, samples: Sequence[Sample]) -> Iterator[Sample]:
        """For the boxes that have none."""
        bare: dict[SourceImage, list[Box]] = {}
        for sample in samples:
            shapes = [(sample.images[0], one) for one in sample.objects if not one.crowd]
            outlines = (zip(sample.images, t.outlines, strict=True) for t in sample.tracks)
            for image, one in [*shapes, *(pair for own in outlines for pair in own)]:
                if one and not one.mask:
                    bare.setdefault(image, []).append(one.box)
        by = str(self._models.segmenter)
        masks: dict[tuple[SourceImage, Box], Mask | None] = {
            (image, box): objects.mask_for(box, segment, by)
            for image, own in zip(bare, self._models.segment(list(bare.items())), strict=True)
            for box, segment in zip(bare[image], own, strict=True)
        }
        for sample in samples:
            things = tuple(
                replace(one, mask=one.mask or masks.get((sample.images[0], one.box)))
                for one in sample.objects
            )
            tracks = []
            for track in sample.tracks:
                filled = tuple(
                    one and one.model_copy(update={"mask": one.mask or masks[image, one.box]})
                    for image, one in zip(sample.images, track.outlines, strict=True)
                )
                tracks.append(track.model_copy(update={"outlines": filled}))
            changes = {"objects": things, "tracks": tuple(tracks), "labelled_by": {"masks": by}}
            yield sample.model_copy(update=changes) if bare.keys() & sample.images else sample

    def _with_look_alikes(self, samples: Collection[Sample]) -> Iterator[Sample]:
        advance, entries, vectors = self._counter("look-alikes", len(samples)), [], []
        for some in batched(samples, IMAGES_A_PART):
            firsts = [sample.images[0] for sample in some]
            vectors += self._models.embed([(i, [Box.whole(i.size or Size(0, 0))]) for i in firsts])
            entries += [Entry(s.id, s.images[0].location, unit_of(s), *_labels_of(s)) for s in some]
            advance(len(some))
        neighbours = Neighbours(entries, np.concatenate(vectors))
        leaders, alike = leaders_of(neighbours.copies()), dict(neighbours.look_alikes())
        doubts: dict[str, dict[str, str]] = {}
        for id, kind, label in neighbours.outvoted():
            doubts.setdefault(id, {})[kind] = label
        for sample in samples:
            changes: dict[str, object] = {"group": leaders.get(unit_of(sample), sample.group)}
            # A clip's first frame need not show what its label says.
            if sample.id in doubts and sample.has(Annotation.IMAGE):
                changes["looks_like"] = doubts[sample.id]
            if sample.id in alike:
                by = sample.labelled_by | {"look_alikes": str(self._models.embedder)}
                changes |= {"look_alikes": alike[sample.id], "labelled_by": by}
            yield sample.model_copy(update=changes)

    def _counter(self, what: str, total: int) -> Callable[[int], None]:
        done = 0

        def advance(by: int) -> None:
            nonlocal done
            self.runner.progress("annotate", f"{self.source}: {what}", done := done + by, total)

        advance(0)
        return advance


def _is_a_clip(sample: Sample) -> bool:
    return sample.has(Annotation.SEQUENCE)


def _images_seen(sample: Sample) -> int:
    return len(sample.images) if _is_a_clip(sample) else 1
