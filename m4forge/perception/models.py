"""Asks the models only what they have not been asked. A model is loaded when it first must run."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from m4forge.imaging.pixels import load_pixels
from m4forge.perception.batching import batched
from m4forge.perception.checkpoints import Checkpoint
from m4forge.perception.results import Detection, Segment, Vectors
from m4forge.schemas.base import digest
from m4forge.schemas.geometry import Box
from m4forge.schemas.recipe import VisionSettings
from m4forge.schemas.sample import SourceImage
from m4forge.store.parts import BYTES, FILES, TEXT, TEXTS, KeyedParts, write_part

T = TypeVar("T")
Prompt = tuple[SourceImage, Sequence[Box]]
"""A checked image, and the regions to ask about."""

IMAGES_A_PART = 8
"""What a kill can lose."""

# Not a hash of the code, or each upgrade would cost hours. Raise it if the networks' input changes.
_FORMAT = 1
_ANSWERS = pa.schema({"key": TEXT, "answer": BYTES, FILES: TEXTS})


class CachedModel(Generic[T]):
    images_a_part = IMAGES_A_PART

    def __init__(
        self,
        network: str,
        written: str,
        folder: Path,
        dump: Callable[[T], bytes],
        load: Callable[[bytes], T],
    ) -> None:
        self._kind, self._written, self._folder = network, written, folder
        self._dump, self._load = dump, load

    def __str__(self) -> str:
        return str(self._checkpoint)

    def answers(self, prompts: Sequence[Prompt]) -> list[T]:
        keys = [digest(image.sha256, list(boxes))[:32] for image, boxes in prompts]
        new = [
            (k, p) for k, p in dict(zip(keys, prompts, strict=True)).items() if k not in self._parts
        ]
        for some in map(dict, batched(new, self.images_a_part)):
            inputs = [(load_pixels(image.location), boxes) for image, boxes in some.values()]
            answers = map(self._dump, self._network(inputs))
            rows: list[tuple[object, ...]] = [
                (key, answer, []) for key, answer in zip(some, answers, strict=True)
            ]
            write_part(self._parts.promise(list(some)), _ANSWERS, rows)
        stored = dict(self._parts.rows(keys, "answer"))
        return [self._load(stored[key]) for key in keys]

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return Checkpoint.named(self._written)

    @cached_property
    def _parts(self) -> KeyedParts:
        name = digest(_FORMAT, self._kind, self._checkpoint.revision)[:32]
        return KeyedParts(self._folder / name, bool)

    @cached_property
    def _network(self) -> Callable[[Any], Iterable[T]]:
        return loaded(self._kind, self._checkpoint)


def loaded(network: str, checkpoint: Checkpoint) -> Callable[[Any], Any]:
    kind = getattr(import_module("m4forge.perception.networks"), network)
    model: Callable[[Any], Any] = kind(checkpoint)
    return model


class Models:
    """Answers are kept in `folder`, by the image's hash and the model's revision."""

    def __init__(self, settings: VisionSettings, folder: Path) -> None:
        json = msgspec.json
        self.detector = CachedModel[list[Detection]](
            "Detector", settings.detector, folder, json.encode, json.Decoder(list[Detection]).decode
        )
        self.segmenter = CachedModel[list[Segment]](
            "Segmenter", settings.segmenter, folder, json.encode, json.Decoder(list[Segment]).decode
        )
        self.embedder = CachedModel[Vectors](
            "Embedder", settings.embedder, folder, np.ndarray.tobytes, floats_in
        )

    def detect(self, images: Sequence[SourceImage]) -> list[list[Detection]]:
        return self.detector.answers([(image, ()) for image in images])

    def segment(self, prompts: Sequence[Prompt]) -> list[list[Segment]]:
        found = iter(self.segmenter.answers([one for one in prompts if one[1]]))
        return [next(found) if boxes else [] for _, boxes in prompts]

    def embed(self, prompts: Sequence[Prompt]) -> list[Vectors]:
        found = iter(self.embedder.answers([one for one in prompts if one[1]]))
        nothing = np.empty((0, 0), np.float32)
        return [next(found).reshape(len(boxes), -1) if boxes else nothing for _, boxes in prompts]


def floats_in(data: bytes) -> Vectors:
    return np.frombuffer(data, np.float32)
