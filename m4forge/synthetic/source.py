"""The `scenes` source: its settings, and scenes as Samples."""

import io
import math
from collections.abc import Iterator
from functools import partial
from typing import Self

from PIL import Image
from pydantic import Field, field_validator, model_validator

from m4forge.errors import InputError, suggest
from m4forge.imaging.depth_maps import millimetre_png
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.schemas.space import Depth
from m4forge.sources.base import SOURCES, Reading, Source
from m4forge.synthetic.drawing import LAYOUTS, Drawing
from m4forge.synthetic.kinds import KINDS
from m4forge.synthetic.layouts import FAMILY_SIZE
from m4forge.synthetic.subjects import basic

# The manifest has it as the revision: raise it with any change to a pixel or an annotation.
_DRAWING_VERSION = "5"
_SHARD_SIZE = 3 * FAMILY_SIZE
_SHORTEST_SIDE, _LONGEST_SIDE = 240, 4096
_WITH_KINDS = {"single": basic.single, "variants": basic.variants, "group": basic.group}


@SOURCES.register("scenes")
class Scenes(Source):
    """Seeded drawings with exact annotations. Needs no files and no network."""

    license: str = "CC0-1.0"
    """Of the drawings."""
    credit: str | None = "Synthetic drawings made by m4forge"
    """Shown on the card."""
    count: int = Field(240, ge=1)
    """How many images, or clips, to draw. Raising it keeps the earlier ones."""
    layout: str = Field("single", json_schema_extra=lambda own: own.update(enum=[*LAYOUTS.all()]))
    """What to draw. The default is one object in a state."""
    size: Size = Size(640, 480)
    """Width and height, in pixels."""
    kinds: tuple[str, ...] | None = Field(None, min_length=1)
    """The kinds of object to draw. Default: all."""
    seed: int | None = None
    """Default: the recipe's."""

    @field_validator("layout")
    @classmethod
    def _known_layout(cls, name: str) -> str:
        try:
            LAYOUTS.get(name)
        except InputError as error:
            raise ValueError(str(error)) from None
        return name

    @field_validator("size")
    @classmethod
    def _drawable_size(cls, size: Size) -> Size:
        if min(size) < _SHORTEST_SIDE or max(size) > _LONGEST_SIDE:
            raise ValueError(f"Each side must be {_SHORTEST_SIDE} to {_LONGEST_SIDE} pixels long.")
        return size

    @field_validator("kinds")
    @classmethod
    def _known_kinds(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for name in names or ():
            if name not in KINDS:
                raise ValueError(f"Unknown kind of object '{name}'. {suggest(name, KINDS)}")
        return names

    @model_validator(mode="after")
    def _kinds_fit_the_layout(self) -> Self:
        if self.kinds and self.layout not in _WITH_KINDS:
            raise ValueError(
                f"`layout: {self.layout}` has no kinds to choose from. Remove `kinds`."
            )
        return self

    def shards(self) -> int:
        return math.ceil(self.count / _SHARD_SIZE)

    def revision(self) -> str:
        return _DRAWING_VERSION

    def read(self, reading: Reading) -> Iterator[Sample]:
        seed = reading.seed if self.seed is None else self.seed
        first = reading.shard * _SHARD_SIZE
        draw = LAYOUTS.get(self.layout)
        if self.kinds:
            draw = partial(_WITH_KINDS[self.layout], kinds=self.kinds)
        for number in range(first, min(first + _SHARD_SIZE, self.count)):
            yield self._sample(
                reading, f"{self.layout}-{number:05d}", draw(seed, number, self.size)
            )

    def _sample(self, reading: Reading, name: str, drawing: Drawing) -> Sample:
        store, numbered = reading.workspace.images, len(drawing.images) > 1
        images = [
            self._stored(reading, f"{name}-{at}" if numbered else name, pixels)
            for at, pixels in enumerate(drawing.images)
        ]
        files = (store.put(millimetre_png(metres), "png") for metres in drawing.depths)
        depths = [Depth(location=str(store.path(file))) for file in files]
        fields = {"complete": True, **drawing.fields}
        return self.sample(reading, id=name, images=images, depths=depths, **fields)

    def _stored(self, reading: Reading, name: str, pixels: Pixels) -> SourceImage:
        store = reading.workspace.images
        path = store.path(store.put(_jpeg(pixels), "jpg"))
        return SourceImage(location=str(path), name=f"{name}.jpg", size=size_of(pixels))


def _jpeg(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=94, subsampling="4:4:4")
    return file.getvalue()
