"""What a task works with while it makes one draw's records."""

import random
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from m4forge.imaging.encoding import EXTENSIONS, ImageFormat, encode, padded_alike
from m4forge.imaging.pixels import Pixels, load_pixels
from m4forge.imaging.views import View, covering
from m4forge.schemas.geometry import Size
from m4forge.schemas.record import Picture, Record, Split, Unanswerable
from m4forge.schemas.sample import Sample
from m4forge.store.files import replacing_file
from m4forge.store.images import ImageStore

T = TypeVar("T")

_USUAL_BYTES = 2 << 20


class Memo:
    """Keeps recent results for the next draws of a batch, which mostly use the same images."""

    def __init__(self, fewest: int = 32, most_bytes: int = 80 << 20) -> None:
        self._fewest, self._most_bytes = fewest, most_bytes
        self._results: OrderedDict[Hashable, Any] = OrderedDict()
        self._bytes = 0

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = compute()
            self._bytes += getattr(self._results[key], "nbytes", _USUAL_BYTES)
        self._results.move_to_end(key)
        result: T = self._results[key]
        while len(self._results) > self._fewest and self._bytes > self._most_bytes:
            self._bytes -= getattr(self._results.popitem(last=False)[1], "nbytes", _USUAL_BYTES)
        return result


@dataclass(frozen=True)
class Studio:
    task: str
    group_id: str
    split: Split
    samples: tuple[Sample, ...]
    random: random.Random
    """Seeded by the recipe, the task and the draw."""
    memo: Memo
    store: ImageStore
    image_format: ImageFormat
    scratch: Path | None = None
    """Where pixels can be kept for the build's other tasks, if any use the same source."""
    released: dict[Path, Pixels] = field(default_factory=dict)
    """The files that it has stored, with their pixels before they were encoded."""

    def view(self, sample: Sample, index: int = 0) -> View:
        image = sample.images[index]
        pixels = self.memo(("pixels", image.sha256), lambda: load_pixels(image.location))
        return View(pixels, sample, image)

    def covering(self, sample: Sample, size: Size) -> View:
        """The image cropped and resized to fill `size`. A build decodes it once for all tasks."""
        image = sample.images[0]
        kept = self.scratch and self.scratch / "{}-{}x{}.rgb".format(image.sha256, *size)
        if kept and kept.exists():
            pixels = np.fromfile(kept, np.uint8).reshape(size.height, size.width, 3)
        else:
            pixels = covering(self.view(sample).pixels, size)
            if kept:
                with replacing_file(kept) as file:
                    file.write_bytes(pixels.tobytes())
        return View(pixels, sample, image)

    def square(self, sample: Sample, side: int) -> View:
        return self.covering(sample, Size(side, side))

    def seen(self, picture: Picture) -> Pixels:
        """A released image as its users get it."""
        return load_pixels(self.store.path(picture.file))

    def release(self, views: Sequence[View], ballast: Sequence[View] = ()) -> list[Picture]:
        """Encodes and stores views. Pass all of a draw's at once: they get one file size.

        That size is also enough for the `ballast`, which is not stored.
        """
        files = padded_alike(list(map(self._encoded, (*views, *ballast))), self.image_format)
        names = [
            self.store.put(file, EXTENSIONS[self.image_format]) for file in files[: len(views)]
        ]
        paths = map(self.store.path, names)
        self.released.update(zip(paths, (view.pixels for view in views), strict=True))
        return [
            Picture(
                file=name,
                size=view.size,
                sample=view.sample.id,
                origin=view.image.sha256,
                edits=view.edits,
                folders=view.folders,
            )
            for view, name in zip(views, names, strict=True)
        ]

    def record(self, images: Sequence[Picture], **fields: Any) -> Record:
        """A Record with its provenance filled in."""
        shown = self._shown(images)
        fields.setdefault("group_id", self.group_id)
        fields["metadata"] = shown[0].metadata | fields.get("metadata", {})
        return Record(
            task=self.task,
            split=self.split,
            images=tuple(images),
            source=shown[0].source,
            **_terms(shown),
            **fields,
        )

    def unanswerable(self, images: Sequence[Picture], **fields: Any) -> Unanswerable:
        """For a record's `unanswerable`."""
        return Unanswerable(images=tuple(images), **_terms(self._shown(images)), **fields)

    def _encoded(self, view: View) -> bytes:
        """An image that is shown as it is comes again in the next draws."""
        work = partial(encode, view.pixels, self.image_format)
        if view.edits:
            return work()
        pixels, file = self.memo(("file", view.image.sha256), lambda: (view.pixels, work()))
        return file if pixels is view.pixels or np.array_equal(pixels, view.pixels) else work()

    def _shown(self, images: Sequence[Picture]) -> list[Sample]:
        by_id = {sample.id: sample for sample in self.samples}
        return [by_id[picture.sample] for picture in images]


def _terms(samples: Sequence[Sample]) -> dict[str, Any]:
    return {
        "license": "; ".join(sorted({sample.license for sample in samples})),
        "credits": tuple(sorted({sample.credit for sample in samples if sample.credit})),
    }
