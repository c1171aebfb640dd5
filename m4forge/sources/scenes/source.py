"""The `scenes` source: its settings, and scenes as Samples."""

import io
import math
from collections.abc import Iterator
from typing import Literal, Self

from PIL import Image
from pydantic import Field, field_validator, model_validator

from m4forge.errors import suggest
from m4forge.schemas.geometry import Size
from m4forge.schemas.sample import Sample, SourceImage
from m4forge.sources.base import SOURCES, Reading, Source
from m4forge.sources.scenes.cast import action_scene, face_scene
from m4forge.sources.scenes.clips import clip_scene
from m4forge.sources.scenes.kinds import KINDS
from m4forge.sources.scenes.layouts import FAMILY_SIZE, Scene, group_scene, single_scene
from m4forge.store.pixels import Pixels

# Samples are cached under this name: raise it with any change to a pixel or an annotation.
_DRAWING_VERSION = "4"
_SHARD_SIZE = 3 * FAMILY_SIZE
_SHORTEST_SIDE, _LONGEST_SIDE = 240, 4096


@SOURCES.register("scenes")
class Scenes(Source):
    """Seeded drawings with exact annotations. Needs no files and no network."""

    license: str = "CC0-1.0"
    """Of the drawings."""
    credit: str | None = "Synthetic drawings made by m4forge"
    """Shown on the card."""
    count: int = Field(240, ge=1)
    """How many images, or clips, to draw. Raising it keeps the earlier ones."""
    layout: Literal["single", "group", "faces", "actions", "clips"] = "single"
    """One object in a state; several small ones; a face; a figure in action; or nine frames."""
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

    @model_validator(mode="after")
    def _kinds_fit_the_layout(self) -> Self:
        if self.kinds and self.layout not in ("single", "group"):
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
        draw = self._clip if self.layout == "clips" else self._still
        for number in range(first, min(first + _SHARD_SIZE, self.count)):
            yield draw(reading, f"{self.layout}-{number:05d}", seed, number)

    def _still(self, reading: Reading, name: str, seed: int, number: int) -> Sample:
        scene = self._scene(seed, number)
        return self.sample(
            reading,
            id=name,
            images=(self._stored(reading, name, scene.pixels),),
            objects=scene.objects,
            captions=(scene.caption,),
            category=scene.category,
            identity=scene.identity,
            state=scene.state,
            emotion=scene.emotion,
            action=scene.action,
            group=scene.family,
            complete=True,
        )

    def _scene(self, seed: int, number: int) -> Scene:
        if self.layout == "faces":
            return face_scene(seed, number, self.size)
        if self.layout == "actions":
            return action_scene(seed, number, self.size)
        kinds = [KINDS[name] for name in sorted(set(self.kinds or KINDS))]
        draw = single_scene if self.layout == "single" else group_scene
        return draw(seed, number, kinds, self.size)

    def _clip(self, reading: Reading, name: str, seed: int, number: int) -> Sample:
        clip = clip_scene(seed, number, self.size)
        return self.sample(
            reading,
            id=name,
            images=tuple(
                self._stored(reading, f"{name}-{at}", frame) for at, frame in enumerate(clip.frames)
            ),
            captions=(clip.caption,),
            ordered=True,
            times=clip.times,
            tracks=(clip.track,),
            complete=True,
        )

    def _stored(self, reading: Reading, name: str, pixels: Pixels) -> SourceImage:
        store = reading.workspace.images
        path = store.path(store.put(_jpeg(pixels), "jpg"))
        return SourceImage(location=str(path), name=f"{name}.jpg", size=self.size)


def _jpeg(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=94, subsampling="4:4:4")
    return file.getvalue()
