"""Video files, cut into clips."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from m4forge.errors import InputError
from m4forge.schemas.drops import Drop
from m4forge.schemas.sample import Sample
from m4forge.schemas.settings import RecipePath
from m4forge.sources.base import MOST_SHARDS, SOURCES, Reading, missing_paths
from m4forge.sources.image_checks import Unusable
from m4forge.sources.io.image_files import files_under, fingerprint
from m4forge.sources.io.stored_images import store_image
from m4forge.sources.io.video_decoding import decode_video
from m4forge.sources.labels.sequences import Frame, SequenceSource

_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"}
    | {".wmv", ".flv", ".ogv", ".3gp", ".mxf", ".h264", ".gif"}
)


@SOURCES.register("video")
class Video(SequenceSource):
    """Clips or single frames from video files. Needs the extra `video`."""

    path: RecipePath
    """A video file, or a folder to search for them."""
    fps: float = Field(5, gt=0, le=240)
    """How many frames to take from each second."""
    clip_seconds: float = Field(2, gt=0, allow_inf_nan=False)
    """The length of a clip. A cut or the video's end may shorten it by half at most."""
    max_side: int = Field(1920, ge=32)
    """Larger frames are reduced to this many pixels."""

    @model_validator(mode="after")
    def _clips_have_frames(self) -> Self:
        if not self.single_frames and self.fps * self.clip_seconds < 2:
            raise ValueError(
                "a clip needs two frames: raise `fps` or `clip_seconds`, or set `single_frames`"
            )
        return self

    def missing(self) -> list[str]:
        if find_spec("av") is None:
            raise InputError(
                "Reading videos needs PyAV. Install the `video` extra, in a clone: "
                '`pip install ".[video]"`, `uv tool install ".[video]"` or `uv sync --extra video`.'
            )
        return missing_paths(path=self.path)

    def shards(self) -> int:
        return min(MOST_SHARDS, len(self._names()))

    def revision(self) -> str:
        return fingerprint(self._folder, self._names())

    def read(self, reading: Reading) -> Iterator[Sample | Drop]:
        for name in self._names()[reading.shard :: MOST_SHARDS]:
            if (labels := self.labels_of(name, name)) is None:
                yield Drop("path does not match the pattern", name)
            else:
                yield from self._samples(name, labels, reading)

    @property
    def _folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def _names(self) -> list[str]:
        names = files_under(self.path, _SUFFIXES) if self.path.is_dir() else [self.path.name]
        if not names:
            raise InputError(
                f"There are no videos in {self.path}. Check `path`; for folders of images, "
                "use `kind: frames`."
            )
        self.require_a_match(names)
        return names

    def _samples(
        self, name: str, labels: dict[str, Any], reading: Reading
    ) -> Iterator[Sample | Drop]:
        clip: list[Frame] = []
        shot = first = last = 0
        length = round(self.fps * self.clip_seconds)

        def finished() -> Iterator[Sample | Drop]:
            if clip:
                full = 2 * (last - first + 1) >= length
                yield from self.clip_samples(reading, clip[0].image.name, clip, full, labels)

        for still in decode_video(self._folder / name, self.fps, self.max_side):
            if isinstance(still, Unusable):
                yield still.drop(name)
                continue
            if still.shot != shot or still.slot - first >= length:
                yield from finished()
                clip, shot, first = [], still.shot, still.slot
            image = store_image(still.pixels, f"{name}@{still.time:.3f}s", reading.workspace.images)
            clip.append(Frame(image, still.time))
            last = still.slot
        yield from finished()
