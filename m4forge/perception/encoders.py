"""The two models of the audit's pretrained probes. They are the same for every benchmark."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from m4forge.errors import InputError
from m4forge.perception.checkpoints import Checkpoint, has_vision
from m4forge.perception.models import CachedModel, Prompt, floats_in, loaded
from m4forge.perception.results import Vectors

_SWITCH = "M4FORGE_PRETRAINED_PROBES"
_IMAGES = "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056"
_TEXTS = "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"

# Each of a worker's jobs needs them. Neither loading nor a tokenizer is safe in two threads.
_kept, _alone = cache(loaded), Lock()


def encoders_are_on() -> bool:
    return os.environ.get(_SWITCH) != "0" and has_vision()


def fetch_encoders() -> tuple[bool, list[str]]:
    """Whether they are to be used, and a note if they should be and cannot."""
    if not encoders_are_on():
        return False, []
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            for name in (_IMAGES, _TEXTS):
                Checkpoint.named(name).folder()
    except InputError as error:
        cause = str(error.__cause__).splitlines()[0]
        return False, [f"The pretrained probes did not run, as a download failed: {cause}"]
    return True, []


class _ImageEncoder(CachedModel[Vectors]):
    images_a_part = 32

    @property
    def _network(self) -> Callable[[Any], Any]:
        return _kept(self._kind, self._checkpoint)


def encode_regions(prompts: Sequence[Prompt], folder: Path) -> list[Vectors]:
    """Unit vectors, which are kept in `folder`."""
    with _alone:
        model = _ImageEncoder("ImageEncoder", _IMAGES, folder, np.ndarray.tobytes, floats_in)
        found = model.answers(prompts)
    return [own.reshape(len(boxes), -1) for own, (_, boxes) in zip(found, prompts, strict=True)]


def encode_texts(texts: Sequence[str]) -> Vectors:
    with _alone:
        vectors: Vectors = _kept("TextEncoder", Checkpoint.named(_TEXTS))(texts)
    return vectors
