"""The `scenes` source: its settings, and scenes as Samples."""

import io
import math
from collections.abc import Iterator
from typing import Literal

from PIL import Image
from pydantic import Field, field_validator

from m4forge.errors import suggest
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.sources.base import SOURCES, Reading, Source
from m4forge.sources.scenes.kinds import KINDS
from m4forge.sources.scenes.layouts import FAMILY_SIZE, group_scene, single_scene
from m4forge.store.pixels import Pixels

# Samples are cached under this name: raise it with any change to a pixel or an annotation.
_DRAWING_VERSION = "4"
_SHARD_SIZE = 3 * FAMILY_SIZE
_SHORTEST_SIDE, _LONGEST_SIDE = 240, 4096


@SOURCES.register("scenes")
class Scenes(Source):
    """Seeded drawings of objects with exact annotations. Needs no files and no network."""

    license: str = "CC0-1.0"
    """Of the drawings."""
    credit: str | None = "Synthetic drawings made by m4forge"
    """Shown on the card."""
    count: int = Field(240, ge=1)
    """How many images to draw. Raising it keeps the earlier ones."""
    layout: Literal["single", "group"] = "single"
    """One large object with an identity and a state, or four to six small ones."""
    size: Size = Size(640, 480)
    """Width and height, in pixels."""
    kinds: tuple[str, ...] | None = Field(None, min_length=1)
    """The kinds of object to draw. Default: all."""
    seed: int | None = None
    """Default: the recipe's."""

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

    def shards(self) -> int:
        return math.ceil(self.count / _SHARD_SIZE)

    def revision(self) -> str:
        return _DRAWING_VERSION

    def read(self, reading: Reading) -> Iterator[Sample]:
        seed = reading.seed if self.seed is None else self.seed
        kinds = [KINDS[name] for name in sorted(set(self.kinds or KINDS))]
        draw = single_scene if self.layout == "single" else group_scene
        store, first = reading.workspace.images, reading.shard * _SHARD_SIZE
        for number in range(first, min(first + _SHARD_SIZE, self.count)):
            scene, name = draw(seed, number, kinds, self.size), f"{self.layout}-{number:05d}"
            path = store.path(store.put(_jpeg(scene.pixels), "jpg"))
            yield self.sample(
                reading,
                id=name,
                images=(SourceImage(location=str(path), name=f"{name}.jpg", size=self.size),),
                objects=scene.objects,
                captions=(scene.caption,),
                category=scene.category,
                identity=scene.identity,
                state=scene.state,
                group=scene.family,
                complete=True,
            )


def _jpeg(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=94, subsampling="4:4:4")
    return file.getvalue()
